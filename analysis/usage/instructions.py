"""Make `standing_instructions`: what people asked the agent to keep, and whether it did."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import inf
from typing import Any

from ...models.judges.instructions import instructions_in, promises_to_remember
from ...sources.tools.memory_files import fingerprint
from ...store.hashing import digest
from ...store.journal.cases import CaseReading
from ...store.journal.database import Journal
from ...store.journal.sightings import appeared_at
from ...store.queries import Queries
from ..citations import cite
from ..responses.said import message_case
from .note_files import NoteFiles
from .note_lines import SAVED_FROM, NoteLines, rule_terms

Row = Mapping[str, Any]

_SAME_RULE_FROM = 0.6
# A turn ends at the next message of a person. The agent often asks first, so a write in the turn after counts too.
_SAID = """
    with typed as (
        select *, coalesce(lead(position, 1) over turns, 1e18) as turn_end, coalesce(lead(position, 2) over turns, 1e18) as next_end
        from messages where agent = $agent and role = 'user' and not is_machine and not is_bot and not list_contains(wrappers, 'forwarded')
        window turns as (partition by document_id order by position))
    select t.*, coalesce(sent_at, d.event_time) as said_at, working_folder, chunk_id,
        t.document_id in (select document_id from tool_calls where outcome != 'unknown') as has_calls
    from typed t join documents d using (document_id)
    join (select document_id, message_position as position, arg_min(chunk_id, position) as chunk_id from chunks group by all)
        using (document_id, position)
    where t.document_id in (select document_id from messages where role = 'assistant')
    order by said_at, t.document_id, t.position"""
_REPLIES = """select text from messages
    where document_id = ? and position between ? and ? and role = 'assistant' and not is_machine order by position"""


@dataclass(frozen=True)
class _Saving:
    status: str
    citation: str | None = None
    at: datetime | None = None


def instruction_rows(
    database: Queries,
    agent: str,
    files: NoteFiles,
    events: Sequence[Row],
    readings: Mapping[str, CaseReading],
    journal: Journal,
) -> Iterator[dict[str, Any]]:
    notes, groups = NoteLines(database, agent), _Groups()
    writes = [event for event in events if event["action"] in ("write", "edit") and event["outcome"] == "ok"]
    for message in database.frame(_SAID, {"agent": agent}).iter_rows(named=True):
        reading = readings.get(message_case(message))
        if not (found := _as_read(reading) if reading else _by_wording(message["text"])):
            continue
        text, kind, statement = found
        saving = _saving(message, text, kind, notes, files, writes, journal)
        replies = database.frame(_REPLIES, [message["document_id"], message["position"], message["turn_end"]])["text"]
        copied = (
            "document_id",
            "corpus",
            "agent",
            "conversation_id",
            "position",
            "message_id",
            "chunk_id",
            "speaker",
            "said_at",
        )
        yield {
            **{name: message[name] for name in copied},
            "instruction_id": (instruction_id := "i" + message["message_key"][:11]),
            "scope": "private",
            "citation": cite(message["corpus"], message["path"], message["line"], message["line"]),
            "text": text,
            "kind": kind,
            "statement": statement,
            "reader": reading and reading.reader,
            "is_save_claimed": any(map(promises_to_remember, replies)),
            "status": saving.status,
            "saved_citation": saving.citation,
            "saved_at": saving.at,
            "group_id": groups.of(text, instruction_id),
        }


def _as_read(reading: CaseReading) -> tuple[str, str, str | None] | None:
    """Return the text, its kind, and it as a line for a note."""
    if rules := " ".join(one["rule"] for one in reading.verdicts if one["rule"]):
        return rules, "rule", rules
    facts = " ".join(one["fact"] for one in reading.verdicts if one["fact"] and one["is_repeated"])
    return (facts, "fact", facts) if facts else None


def _by_wording(message: str) -> tuple[str, str, str | None] | None:
    if not (found := instructions_in(message)[:3]):
        return None
    return (
        " ".join(one.text for one in found),
        found[0].kind,
        " ".join(filter(None, (one.statement for one in found))) or None,
    )


def _saving(
    message: Row, text: str, kind: str, notes: NoteLines, files: NoteFiles, writes: Sequence[Row], journal: Journal
) -> _Saving:
    line, share = notes.nearest(text)
    # A request to write something down is often planned first, and done at the end.
    end = inf if kind == "write_down" else message["next_end"]
    answered = [
        write
        for write in writes
        if write["document_id"] == message["document_id"] and message["position"] < write["position"] < end
    ]
    if line and share >= SAVED_FROM:
        times = [write["happened_at"] for write in writes if fingerprint(line.text) in write["lines_written"]]
        return _Saving(
            "saved", line.citation, min(times, default=line.written_at or appeared_at(journal, line.text_key))
        )
    if answered:
        standing = (notes.by_fingerprint.get(one) for write in answered for one in write["lines_written"])
        wanted = rule_terms(text)
        best = max(filter(None, standing), key=lambda one: len(wanted & notes.index.terms[one]), default=None)
        return _Saving("saved", best and best.citation, answered[0]["happened_at"])
    return _Saving("unsaved" if message["has_calls"] and files.covers(message["working_folder"]) else "unknown")


class _Groups:
    """A group is named after its first instruction."""

    def __init__(self) -> None:
        self._first: dict[frozenset[str], str] = {}

    def of(self, text: str, instruction_id: str) -> str:
        own = rule_terms(text)
        for earlier, group_id in self._first.items():
            if _is_same_rule(own, earlier):
                return group_id
        group_id = "r" + digest(instruction_id)[:7]
        if own:
            self._first[own] = group_id
        return group_id


def _is_same_rule(one: frozenset[str], other: frozenset[str]) -> bool:
    shared = len(one & other)
    is_most_of_the_shorter = shared >= max(2, _SAME_RULE_FROM * min(len(one), len(other)))
    return one == other or (is_most_of_the_shorter and 3 * shared >= len(one | other))
