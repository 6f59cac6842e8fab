"""Transcripts kept as JSONL: live files, and archives from before a reset or a deletion."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from ...store.hashing import digest
from ..conversations import ChatEntry, note_bad_lines
from ..following import FOLLOWER
from ..parsing.json_lines import START, Position, Record, first_records, records
from ..records import Document, Reader, Source
from .events import SessionReading
from .sessions import describe

_COPY = re.compile(r"\.(?:bak(?:\.|$)|checkpoint\.|migrated(?:\.\d+)?$)")
_TRACE = (".trajectory.jsonl", ".trajectory-path.json")
_LARGEST_HELD = 4 << 20
_DELETED = ("deleted_transcript", "Deleted in OpenClaw. Set the corpus's `include_deleted` to read it.")
_FORGOTTEN = ("forgotten", "Purged with `openclaw memory forget`.")


def skip_reason(name: str, include_deleted: bool) -> tuple[str, str] | None:
    """Files beside transcripts that the name alone rules out."""
    if any(trace in name for trace in _TRACE):
        return "runtime_trace", "A trace of the runtime, not a conversation."
    if ".json" in name and _COPY.search(name):
        return "copy", "A backup of another file."
    if name == "sessions.json" or (".json" in name and name.endswith((".lock", ".tmp"))):
        return "bookkeeping", "OpenClaw's own record keeping."
    return _DELETED if ".jsonl.deleted." in name and not include_deleted else None


def recognises(source: Source) -> bool:
    if ".jsonl" not in source.location.name.lower():
        return False
    if source.facts.get("in_sessions_folder"):
        return True
    return any(
        (event.get("type") == "session" and "id" in event)
        or (event.get("type") == "message" and isinstance(event.get("message"), dict))
        for event in first_records(source, 5)
    )


class _File:
    def __init__(self, source: Source) -> None:
        session = describe(source.facts.get("session_key"), source.facts.get("session_entry", {}))
        stem = source.location.name.partition(".jsonl")[0]
        # Elsewhere, two files of one name with no header need not be one conversation.
        fallback_id = stem if source.facts.get("in_sessions_folder") else f"{stem}-{digest(_first_event(source))[:8]}"
        self._session = SessionReading(source, Counter(), session, fallback_id)

    def go_on(self, source: Source, since: Position, earlier: list[ChatEntry]) -> Document | None:
        events = records(source, self._session.left_out, since=since)
        if since == START:
            read_again = partial(records, source, Counter()) if source.size > _LARGEST_HELD else None
            return self._session.read(source, events, read_again=read_again)
        if document := self._session.read_more(source, events):
            document.entries = [*earlier, *document.entries]
        return document


def read(source: Source) -> Iterator[Document]:
    for document in FOLLOWER.read(source, lambda: _File(source)):
        if document.conversation_id in source.facts.get("forgotten", ()):
            source.skipped = _FORGOTTEN
            return
        note_bad_lines(source, document.left_out, is_all=not document.entries)
        document.copy_rank = 2 if source.location.name.endswith(".jsonl") else 3
        yield document


def _first_event(source: Source) -> Record | None:
    return next(iter(first_records(source, 1)), None)


READER = Reader("openclaw_jsonl", recognises, read)
