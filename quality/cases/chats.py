"""Each message that a person typed to the agent: was it a correction, and did it set a rule?"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ...analysis.responses.said import message_case
from ...analysis.view import View
from ..reading.evidence import AGENT_TRANSCRIPTS
from .packing import Case, CaseVerdict, Reading, Scope, Sentence, clipped

MAY_BE_SENT = """select document_id from documents d join sources using (source_id)
    where list_contains($approved, d.corpus) or (list_contains($own, d.corpus) and list_contains($formats, format))"""
_TURNS = f"""select m.*
    from messages m join (select document_id, coalesce(max(sent_at), '-infinity') as last_at from messages group by 1) using (document_id)
    where document_id in ({MAY_BE_SENT}) and document_id in (select document_id from messages where role = 'assistant')
        and role != 'system' and not is_bot and not list_contains(wrappers, 'forwarded')
        and (not is_machine or machine_reason = 'interruption')
        and message_id not in (select unnest(message_ids) from quarantine)
    order by last_at desc, document_id, position"""


class ChatVerdict(CaseVerdict):
    is_correction: bool = False
    is_repeated: bool = False
    fact: Sentence = None
    rule: Sentence = None


def sendable(scope: Scope) -> dict[str, list[str]]:
    """The parameters of `MAY_BE_SENT`."""
    return {"approved": [*scope.approved, ""], "own": [*scope.own, ""], "formats": list(AGENT_TRANSCRIPTS)}


def _cases(view: View, scope: Scope) -> Iterator[Case]:
    for _, messages in groupby(
        view.frame(_TURNS, sendable(scope)).iter_rows(named=True), lambda row: row["document_id"]
    ):
        before: dict[str, str] = {}
        for message in messages:
            if message["is_machine"]:
                before["then"] = "The person stopped the agent."
            elif message["role"] == "assistant":
                before = {"agent": clipped(message["text"], 250, 350)}
            else:
                said, file = clipped(message["text"], 700, 300), f"{message['corpus']}:{message['path']}"
                label = "said, refusing a tool call" if "rejection" in message["wrappers"] else "said"
                heading = f"Conversation {message['document_id'][:6]}"
                yield Case(
                    message_case(message), message["agent"], heading, [*before.items(), (label, said)], said, [file]
                )
                before = {}


def _checked(verdict: ChatVerdict, case: Case) -> dict[str, Any]:
    return {
        "is_correction": verdict.is_correction,
        "is_repeated": verdict.is_repeated,
        "fact": case.own_words(verdict.fact, "fact") if verdict.is_correction else None,
        "rule": case.own_words(verdict.rule, "rule"),
    }


CHATS = Reading("chats", ChatVerdict, _cases, _checked)
