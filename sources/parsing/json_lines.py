"""Stream JSON Lines, plain or Zstandard, counting the lines that cannot be used."""

import io
import json
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from ...store.decoding import UnreadableError, decode, wide_encoding
from ..finding import limits
from ..records import Source

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
Record = dict[str, Any]


class Position(NamedTuple):
    """Where a line of a file starts."""

    offset: int
    line: int


START = Position(0, 1)


class _DamagedError(Exception):
    """The rest of a compressed file cannot be read."""


class _Expanding(io.RawIOBase):
    """Zstandard need not declare its size, so the limit on expansion is checked on the way."""

    def __init__(self, raw: IO[bytes]) -> None:
        import zstandard

        self._raw, self._damage = raw, zstandard.ZstdError
        self._reader = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        limits.check_expansion(self._reader.tell(), self._raw.tell())
        try:
            return self._reader.readinto(buffer)
        except self._damage:
            raise _DamagedError from None


@contextmanager
def _opened(origin: Source | Path | bytes, offset: int) -> Iterator[io.BufferedReader]:
    origin = origin.location if isinstance(origin, Source) else origin
    raw: Any = origin.open("rb") if isinstance(origin, Path) else io.BytesIO(origin)
    with raw:
        is_compressed = raw.read(4) == _ZSTD_MAGIC
        raw.seek(offset)
        yield io.BufferedReader(_Expanding(raw) if is_compressed else raw, 1 << 18)


def records(
    origin: Source | Path | bytes,
    left_out: Counter[str],
    only: Iterable[int] | None = None,
    is_unneeded: Callable[[bytes], bool] | None = None,
    since: Position = START,
) -> Generator[tuple[int, Record]]:
    """Each object with its line number. Lines end at `\\n` only, since JSON strings may hold U+2028.

    `only` has a flag for each line, so that a second pass parses no more than it needs. `is_unneeded` does the
    same for a first pass by a line's bytes, and is not asked in wide encodings.
    """
    fallback = origin.corpus.encoding if isinstance(origin, Source) else None
    longest = limits.MAX_LINE_BYTES
    try:
        with _opened(origin, since.offset) as stream:
            lines = enumerate(_lines(stream), since.line)
            for number, line in lines if only is None else compress(lines, only):
                if len(line) >= longest:
                    raise limits.line_too_long()
                if is_unneeded and isinstance(line, bytes) and is_unneeded(line):
                    continue
                try:
                    record = orjson.loads(line)
                except orjson.JSONDecodeError:
                    if not line.strip():
                        continue
                    record = _leniently(line, fallback)
                if record and isinstance(record, dict):
                    yield number, record
                else:
                    left_out["bad_line"] += 1
    except _DamagedError:
        left_out["bad_line"] += 1
    except RecursionError:
        raise limits.too_deep() from None


def first_records(source: Source, count: int) -> list[Record]:
    with closing(records(source, Counter())) as lines:
        return [record for _, record in islice(lines, count)]


def parse_record(line: bytes | str) -> Record | None:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:
        try:
            value = _leniently(line)
        except RecursionError:
            return None
    return value if isinstance(value, dict) else None


def _leniently(line: bytes | str, fallback: str | None = None) -> object:
    """The slower parser takes what JavaScript and old editors write: half an emoji, NaN, Windows-1252."""
    try:
        return json.loads(decode(line, fallback).text if isinstance(line, bytes) else line, strict=False)
    except (ValueError, UnreadableError):
        return None


def _lines(stream: io.BufferedReader) -> Iterator[bytes | str]:
    head = stream.peek(4096)
    encoding = wide_encoding(head[:4096])
    if encoding:
        return iter(partial(io.TextIOWrapper(stream, encoding, "replace").readline, limits.MAX_LINE_BYTES), "")
    if b"}\r{" in head and b"\n" not in head.rstrip():
        # Latin-1 carries the bytes through unchanged.
        lines = iter(partial(io.TextIOWrapper(stream, "latin-1").readline, limits.MAX_LINE_BYTES), "")
        return (line.encode("latin-1") for line in lines)
    return iter(partial(stream.readline, limits.MAX_LINE_BYTES), b"")


def as_object(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_string(value: object) -> str:
    return value if isinstance(value, str) else ""


def text_in(content: object) -> str:
    """Return the text of a string, or of a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(as_string(as_object(block).get("text")) for block in as_list(content))


def as_text(*values: object) -> str | None:
    """The first value that is text or a whole number. A field of the wrong type counts as absent."""
    for value in values:
        if value is not None and ((isinstance(value, str) and value) or type(value) is int):
            return str(value)
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
    return None
