"""Find the header in a grid of cells, under whatever titles and empty rows stand above it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...store.settings.corpus import Corpus
from ..records import Source
from .columns import find_columns, has_text_column, known_names, no_text_column, plain, refuse_credentials, unique_names
from .rows import Row, Table, cell_text

OPENING_ROWS = 50


class Line(NamedTuple):
    first: int
    last: int
    cells: Sequence[object]


def width(cells: Sequence[object]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in cells)


def find_header(opening: Sequence[Line], corpus: Corpus) -> Line | None:
    """A title or a cell may read "Notes" too, so a row with one known name must be the first of full width."""
    widths = [width(line.cells) for line in opening]
    usual = Counter(widths).most_common(1)[0][0] if widths else 0
    first_full = next((number for number, own in enumerate(widths) if own >= usual), 0)
    best, most = None, 0
    for number, line in enumerate(opening):
        known = known_names(line.cells, corpus) if has_text_column(line.cells, corpus) else 0
        if known > most and (known > 1 or number == first_full or usual == 1):
            best, most = line, known
    return best


def grid_table(
    source: Source, lines: Callable[[], Iterator[Line]], part: str = "", delimiter: str = ""
) -> Table | None:
    """`lines` gives the rows that are not empty, afresh each time. None if there are none."""
    opening = list(islice(lines(), OPENING_ROWS))
    if not opening:
        return None
    header = find_header(opening, source.corpus)
    if header is None:
        refuse_credentials(opening[0].cells)
        raise no_text_column(source.corpus)
    written = [cell_text(cell) for cell in header.cells]
    names, start = unique_names(written), header.first
    columns = find_columns(names, source.corpus)
    text_at, plain_names = names.index(columns["text"]), [plain(name) for name in written]

    def rows(left_out: Counter[str]) -> Iterator[Row]:
        for first, last, cells in lines():
            if first < start:
                left_out["above_header"] += 1
            elif first == start:
                continue
            elif cells[text_at : text_at + 1] == [written[text_at]] and list(map(plain, cells)) == plain_names:
                left_out["repeated_header"] += 1
            else:
                if delimiter and width(cells[len(names) :]):
                    cells = [*cells[: len(names) - 1], delimiter.join(map(str, cells[len(names) - 1 :]))]
                    source.notice = source.notice or (
                        "ragged_rows",
                        f"Line {first:,} has more cells than the header, and the last were joined. "
                        "Put quotes around text that holds the separator.",
                    )
                yield Row(first, last, dict(zip(names, cells, strict=False)))

    return Table(source, columns, rows, part)
