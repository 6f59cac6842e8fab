"""What every reader of conversations does last: turn entries into documents, and account for the rest."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import Any

from ..store.decoding import UnreadableError
from .parsing.times import is_plausible
from .records import Document, Message, Source, ToolCall

ChatEntry = Message | ToolCall
_HELD_CHARACTERS, _ENTRY_OVERHEAD = 64 << 20, 400


def conversation(
    source: Source, entries: Iterable[ChatEntry], left_out: Counter[str], scope: str = "private", **fields: Any
) -> Document:
    """A very long conversation stays lazy after its beginning."""
    rest = iter(entries)
    held: list[ChatEntry] = []
    times: list[datetime] = []
    room = _HELD_CHARACTERS
    for entry in rest:
        held.append(entry)
        room -= _ENTRY_OVERHEAD
        if isinstance(entry, Message):
            room -= len(entry.text)
            if entry.sent_at and is_plausible(entry.sent_at):
                times.append(entry.sent_at)
        if room < 0:
            break
    document = Document("conversation", scope, entries=held, left_out=left_out, **fields)
    if times and not document.event_time:
        document.event_time = times[0]
    if document.event_time and document.event_time_basis == "mtime":
        document.event_time_basis = "conversation"
    if room < 0:
        document.entries = _to_the_end(source, chain(held, rest), left_out)
        times.append(source.modified_at)
    else:
        note_unknown(source, left_out)
    # Of overlapping exports, the one that runs latest knows the edits, and keeps the chat in one piece.
    document.copy_rank = -int(max(times).timestamp()) if times else 0
    return document


def _to_the_end(source: Source, entries: Iterable[ChatEntry], left_out: Counter[str]) -> Iterator[ChatEntry]:
    yield from entries
    note_unknown(source, left_out)


def note_unknown(source: Source, left_out: Counter[str]) -> None:
    if not source.notice and (left_out["unknown_entry"] or left_out["unknown_block"]):
        source.notice = (
            "unknown_entries",
            "Entries of an unknown kind were passed over. `documents.left_out` counts them.",
        )


def forwarded(carrier: Message, text: str, author: str | None, author_id: str | None = None, part: int = 1) -> Message:
    """Return a message that another one passes on. It is its author's, so nothing in it is taken for the sender's own word."""
    fields = {"speaker": author or "somebody else", "speaker_id": author_id, "is_owner": False, "is_bot": False}
    return replace(
        carrier,
        role="user",
        text=text,
        machine_reason=None,
        wrappers=("forwarded",),
        part=carrier.part + part,
        **fields,
    )


def checksum(text: str, before: int = 0) -> int:
    """Tells apart messages that have no ids. With `before`, it stands for the whole conversation up to this one."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass"), before)


def distinct(name: str, seen: Counter[str]) -> str:
    """The name, numbered from its second use on."""
    seen[name] += 1
    return name if seen[name] == 1 else f"{name}~{seen[name]}"


def note_passed_over(source: Source, reason: str, count: int, what: str, is_all: bool = False) -> None:
    """Raises UnreadableError if that was all there is."""
    if count and is_all:
        raise UnreadableError(reason, "No message could be read: the file is damaged or half written. Export it again.")
    if count:
        source.notice = (reason, f"{count:,} {what} were passed over.")


def note_bad_lines(source: Source, left_out: Counter[str], is_all: bool = False) -> None:
    note_passed_over(source, "bad_lines", left_out["bad_line"], "damaged or half-written line(s)", is_all)


def skip(source: Source, reason: str, detail: str) -> Iterator[Document]:
    source.skipped = (reason, detail)
    return iter(())
