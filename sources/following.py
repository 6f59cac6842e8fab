"""In a process that stays up, parse only the lines that were appended to a transcript since it was last read."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from ..store.hashing import digest
from .conversations import ChatEntry
from .parsing.json_lines import START, Position
from .records import Document, Source

_MOST_FILES = 8
# A followed transcript's messages stay in memory.
_LARGEST_BYTES = 512 << 20
_BLOCK_BYTES = 1 << 20


class Reading(Protocol):
    """What a reader knows of one transcript so far."""

    def go_on(self, source: Source, since: Position, earlier: list[ChatEntry]) -> Document | None:
        """Return the whole conversation, or None if the new lines change what the earlier ones mean."""


@dataclass(frozen=True)
class _Extent:
    """The beginning of a file."""

    end: Position = START
    checksum: int = 0


@dataclass(frozen=True)
class _Bookmark:
    extent: _Extent
    reading: Reading
    entries: list[ChatEntry]
    notice: tuple[str, str] | None


class Follower:
    def __init__(self) -> None:
        self.is_on = False
        self._bookmarks: dict[str, _Bookmark] = {}

    def read(self, source: Source, begin: Callable[[], Reading]) -> Iterator[Document]:
        if not (self.is_on and _can_be_followed(source)):
            yield _from_the_start(source, begin())
            return
        key = digest(str(source.location), source.corpus, source.agent, source.timezone, source.facts)
        # It is put back only once all has gone well, since a reading that failed is in no known state.
        mark = self._bookmarks.pop(key, None)
        known = _extend(source, _Extent(), mark.extent.end.offset if mark else 0)
        whole = _extend(source, known, source.size)
        if mark and known == mark.extent and (document := mark.reading.go_on(source, known.end, mark.entries)):
            reading, source.notice = mark.reading, source.notice or mark.notice
        else:
            document = _from_the_start(source, reading := begin())
        document.entries = entries = list(document.entries)
        # Not so if it ends in half a line, or grew while it was read.
        was_read_whole = whole.end.offset == source.size
        yield document
        if was_read_whole:
            self._bookmarks[key] = _Bookmark(whole, reading, entries, source.notice)  # pyright: ignore[reportArgumentType]
            self._bookmarks = dict(list(self._bookmarks.items())[-_MOST_FILES:])


FOLLOWER = Follower()


def _from_the_start(source: Source, reading: Reading) -> Document:
    document = reading.go_on(source, START, [])
    assert document, "Only lines that were read before can change their meaning."
    return document


def _can_be_followed(source: Source) -> bool:
    """Only as hosts write them: not compressed, in UTF-8, and with Unix line ends."""
    with source.open() as stream:
        head = stream.read(4096)
    return head.startswith(b'{"') and b"\r" not in head and source.size <= _LARGEST_BYTES


def _extend(source: Source, extent: _Extent, size: int) -> _Extent:
    """Carry it on to `size`, if a line ends there. A checksum costs far less than parsing, and notices any edit."""
    offset, line = extent.end
    checksum, last = extent.checksum, b""
    with source.open() as stream:
        stream.seek(offset)
        while block := stream.read(min(_BLOCK_BYTES, max(0, size - offset))):
            offset, line, checksum = offset + len(block), line + block.count(b"\n"), zlib.crc32(block, checksum)
            last = block
    return _Extent(Position(offset, line), checksum) if last.endswith(b"\n") else extent
