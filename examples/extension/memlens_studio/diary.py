"""A source: files that end in `.diary`, with a date at the start of each line."""

from collections.abc import Iterator

from memlens.sources import Document, Reader, Source, StoredMemory, UnreadableError, parse_time


def entries(source: Source) -> Iterator[StoredMemory]:
    for number, line in enumerate(source.lines(), 1):
        day, _, text = line.partition(" ")
        if written_at := parse_time(day, source.timezone, source.corpus.date_order):
            yield StoredMemory(f"diary {line}", text, number, number, written_at=written_at)
        elif line.strip():
            raise UnreadableError("no_date", f"Line {number} does not start with a date.")


def read(source: Source) -> Iterator[Document]:
    yield Document(kind="note", scope=source.corpus.scope or "private", entries=entries(source))


READER = Reader("diary", lambda source: source.suffix == ".diary", read)
