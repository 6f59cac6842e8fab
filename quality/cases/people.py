"""The passages that may tell of people: who is a person, and what is stated of them?"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from ...analysis.people.in_notes import entries_in
from ...analysis.people.names import possible_names
from ...analysis.people.records import NOTE_BLOCKS, passage_case
from ...analysis.view import View
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..reading.checking import RejectedError, flat
from .chats import MAY_BE_SENT, sendable
from .packing import Case, CaseVerdict, Reading, Scope, Sentence, clipped

_PASSAGES_OF_A_NAME, _LONGEST_PASSAGE = 3, 2500
_EVIDENCE = "select block_id from person_evidence union select block_id from person_doubts"
_SAID = f"""select chunk_id, corpus, agent, path, context, text, speaker from {ACCEPTED_BLOCKS}
    where kind = 'conversation' and chunk_id in ({_EVIDENCE}) and document_id in ({MAY_BE_SENT}) order by agent, path, position"""


class PersonVerdict(CaseVerdict):
    name: Annotated[str, Field(min_length=1, max_length=80)]
    other_names: Sentence = None
    is_owner: bool = False
    tells: Literal["name", "role", "background", "relationship"] = "name"
    statement: Sentence = None
    has_ended: bool = False


def _blocks(view: View, scope: Scope) -> Iterator[dict[str, Any]]:
    """Yield what the local rules made something of, and a few passages for each word that could be a name."""
    quoted = set(view.frame(_EVIDENCE)["block_id"])
    for _, blocks in view.frame(NOTE_BLOCKS, [[]]).group_by("agent", maintain_order=True):
        found, shown = {entry.block["chunk_id"] for entry in entries_in(blocks)}, Counter[str]()
        # Standing notes come before the dated ones.
        rows = sorted(blocks.to_dicts(), key=lambda block: bool(re.search(r"\d{4}", block["path"])))
        for block in (block for block in rows if block["corpus"] in scope.own):
            new = [name for name in possible_names(block["text"]) if shown[name] < _PASSAGES_OF_A_NAME]
            shown.update(new)
            if new or block["chunk_id"] in found | quoted or block["path"].endswith("USER.md"):
                yield block
    yield from view.rows(_SAID, sendable(scope))


def _cases(view: View, scope: Scope) -> Iterator[Case]:
    blocks = list(_blocks(view, scope))
    written = {block["agent"]: "" for block in blocks}
    for block in blocks:
        written[block["agent"]] += f"\n{block['context']}\n{block.get('speaker')}\n{flat(block['text'])}".casefold()
    for block in blocks:
        label = f"said by {block['speaker'] or 'the user'}" if "speaker" in block else clipped(block["context"], 100)
        text, file = clipped(block["text"], _LONGEST_PASSAGE), f"{block['corpus']}:{block['path']}"
        facts = {"all": written[block["agent"]]}
        yield Case(passage_case(block), block["agent"], block["path"], [(label, text)], text, [file], facts)


def _checked(verdict: PersonVerdict, case: Case) -> dict[str, Any]:
    name, *others = (flat(one) for one in (verdict.name, *(verdict.other_names or "").split(",")))
    if not name or name.casefold() not in case.facts["all"]:
        raise RejectedError("No passage has its `name`. Spell it as they do.")
    # The statement may use the fuller name that another passage gives.
    named = Case(case.key, case.agent, f"{case.heading} {name}", case.lines, "", ())
    return {
        "names": [name, *(one for one in others if one and one.casefold() in case.facts["all"])],
        "is_owner": verdict.is_owner,
        "tells": verdict.tells,
        "quote": flat(verdict.quote),
        "statement": named.own_words(verdict.statement, "statement") if verdict.tells != "name" else None,
        "has_ended": verdict.has_ended,
    }


PEOPLE = Reading("people", PersonVerdict, _cases, _checked)
