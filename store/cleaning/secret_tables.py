"""Credentials in a table: in the column or the row that a label heads."""

import re
from collections.abc import Iterator

from .secret_labels import Sort, sort_of_name
from .secret_spans import Span, several_words, value_at
from .secret_values import Tie, looks_chosen


def _cells(line: str, start: int, delimiter: str) -> list[tuple[int, str]]:
    pattern = r'(?:^|(?<={0}))(?: *"[^"]*" *|[^{0}]*)(?={0}|$)'.format(re.escape(delimiter))
    return [(start + match.start(), match[0]) for match in re.finditer(pattern, line)]


def in_table(text: str, start: int, end: int) -> Iterator[Span]:
    """The line has a label. If that is a whole cell, it names the rest of its row or its column."""
    line = text[start:end]
    if not (delimiter := next((one for one in "|\t;," if one in line), None)):
        return
    cells = _cells(line, start, delimiter)
    named: list[tuple[int, Sort]] = [
        (column, sort)
        for column, (_, cell) in enumerate(cells)
        if (sort := sort_of_name(cell)) and not re.search(r"[:=]\s*\S", cell)
    ]
    is_markdown, following = delimiter == "|", text[end + 1 : end + 300].partition("\n")[0]
    is_header = (
        bool(re.fullmatch(r"[\s>|:-]+", following))
        if is_markdown
        else delimiter not in text[text.rfind("\n", 0, max(0, start - 1)) + 1 : start]
    )
    # "Pass" beside "fail" counts tests.
    if "fail" in line.lower():
        return
    if not named or (not is_markdown and any(cell.count(" ") > 3 for _, cell in cells)):
        return
    for column, sort in named if is_header else ():
        for row_start, row in _lines_after(text, end):
            own = _cells(row, row_start, delimiter) if delimiter in row else []
            if len(own) != len(cells):
                break
            yield from _in_cell(*own[column], sort, Tie.ASSIGNED)
    column, sort = named[0]
    for at, cell in (
        cells[column + 1 :]
        if not (is_header and is_markdown) and "PASS" not in cells[column][1].strip(" `*").split()
        else ()
    ):
        is_only_value = is_markdown and sum(bool(cell.strip()) for _, cell in cells) == 2
        yield from _in_cell(at, cell, sort, Tie.ASSIGNED if is_only_value else Tie.SAID)


def _lines_after(text: str, end: int) -> Iterator[tuple[int, str]]:
    while end < len(text):
        start, end = end + 1, text.find("\n", end + 1)
        end = len(text) if end < 0 else end
        yield start, text[start:end]


def _in_cell(at: int, cell: str, sort: Sort, tie: Tie) -> Iterator[Span]:
    found = list(several_words(cell, sort, 0, len(cell), tie)) or list(value_at(cell, 0, sort, tie, must_be_alone=True))
    # A cell can hold more than the password, such as the user's name before it.
    words = re.finditer(r"[^\s`\"]+", cell) if not found and sort == "password" and tie is Tie.ASSIGNED else ()
    found += [Span(*word.span(), sort) for word in words if looks_chosen(word[0])][-1:]
    yield from (span._replace(start=at + span.start, end=at + span.end) for span in found)
