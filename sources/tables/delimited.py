"""CSV and TSV, with commas, semicolons, tabs or bars."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from ...store.decoding import UnreadableError
from ..finding import limits
from ..records import Document, Reader, Source
from .columns import known_names
from .grids import OPENING_ROWS, Line, find_header, grid_table, width

_DELIMITERS = ",;\t|"


def read(source: Source) -> Iterator[Document]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    marks = _DELIMITERS if source.suffix == ".csv" else "\t" + _DELIMITERS
    delimiter = max(marks, key=lambda mark: _fit(source, mark))
    has_quotes = _uses_quotes(source, delimiter)
    if table := grid_table(source, lambda: _lines(source.lines(), delimiter, has_quotes), delimiter=delimiter):
        yield from table.documents()


def _fit(source: Source, delimiter: str) -> tuple[int, int]:
    opening: list[Line] = []
    with suppress(UnreadableError):
        for line in islice(_lines(source.head.split("\n"), delimiter, is_strict=False), OPENING_ROWS):
            opening.append(line)
    if header := find_header(opening, source.corpus):
        # With one column, the right delimiter is the one that cuts no line.
        overflow = sum(len(line.cells) > len(header.cells) for line in opening)
        return known_names(header.cells, source.corpus), -overflow
    return 0, len(opening[0].cells) if opening else 0


def _uses_quotes(source: Source, delimiter: str) -> bool:
    """Many programs write TSV with no quoting, so that a quotation mark is just text."""
    try:
        deque(_lines(source.lines(), delimiter) if delimiter == "\t" else (), maxlen=0)
    except UnreadableError:
        return False
    return True


def _lines(text: Iterable[str], delimiter: str, has_quotes: bool = True, is_strict: bool = True) -> Iterator[Line]:
    reader = csv.reader(
        (line + "\n" for line in text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        # Otherwise one stray quotation mark swallows the rows below it.
        strict=is_strict,
    )
    first = 1
    try:
        for cells in reader:
            if cells and (cells[0].strip() or width(cells)):
                yield Line(first, reader.line_num, cells)
            first = reader.line_num + 1
    except csv.Error:
        raise UnreadableError(
            "bad_quotes",
            f"The row at line {first:,} has a quotation mark that is not closed or not doubled. Correct it.",
        ) from None


READER = Reader("csv", lambda source: source.suffix in (".csv", ".tsv", ".tab"), read)
