"""Which lines can be taken out of a note without harming what stays."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from .model import Line, Note
from .todos import is_open_todo


def wholes(note: Note) -> Iterator[list[Line]]:
    """Runs of lines that go together or not at all.

    A paragraph, a table, an item with its children, a numbered list and another tool's block are each one.
    """
    for _, lines in groupby(zip(note.lines, _anchors(note), strict=True), lambda pair: pair[1]):
        yield [line for line, _ in lines]


def _anchors(note: Note) -> Iterator[int]:
    """For each line, the place in the note at which its run begins."""
    anchor, previous, is_numbered = 0, None, False
    for at, line in enumerate(note.lines):
        if not (previous and _continues(line, previous, is_numbered)):
            anchor, is_numbered = at, line.is_numbered
        yield anchor
        previous = line


def _continues(line: Line, previous: Line, is_in_numbered_list: bool) -> bool:
    if line.marked_block or previous.marked_block:
        return line.marked_block == previous.marked_block
    if not line.note.text or line.shape == "heading" or previous.shape == "heading":
        return False
    if line.blocks and previous.blocks:
        if line.blocks[0] in previous.blocks or line.shape == previous.shape == "code":
            return True
        # A long block is cut into several, and each piece must stay with the one before.
        if line.blocks[0].shape == previous.blocks[-1].shape and _is_mid_block(line, previous):
            return True
    return is_in_numbered_list and (line.is_numbered or line.raw[:1].isspace())


def _is_mid_block(line: Line, previous: Line) -> bool:
    if line.blocks[0].shape == "item":
        return line.raw[:1].isspace() or line.shape != "item"
    is_same_writer = line.blocks[0].machine_reason == previous.blocks[-1].machine_reason
    return line.number == previous.number + 1 and is_same_writer


def movable(note: Note, wanted: Collection[Line]) -> list[Line]:
    """Those of the lines that make up whole runs with no open to-do. Rules and comments inside a run go with it.

    A heading, or a line that leads in to a list, goes only if all that is under it does.
    """
    if not wanted:
        return []
    runs = [run for run in wholes(note) if _is_wanted(run, wanted)]
    needed = above_what_stays(note, {line for run in runs for line in run})
    return [line for run in runs if needed.isdisjoint(run) for line in run]


def above_what_stays(note: Note, going: Collection[Line]) -> set[Line | None]:
    """Return the headings and parent items of the lines that are not going."""
    needed: set[Line | None] = set()
    for line in (line for line in note.lines if line not in going and line.shape != "layout"):
        needed.add(line.parent)
        section = line.section
        while section:
            needed.add(section.heading)
            section = section.above
    return needed


def _is_wanted(run: list[Line], wanted: Collection[Line]) -> bool:
    if len(run) == 1 and run[0] not in wanted:
        return False
    said = [line for line in run if line.shape not in ("layout", "wrapped")] or run
    return all(line in wanted for line in said) and not any(map(is_open_todo, run))


def left_bare(note: Note, going: Collection[Line]) -> list[Line]:
    """The headings and lead-ins that would have nothing under them, if these lines went."""
    children: dict[Line, list[Line]] = {}
    for line in note.lines:
        if line.parent and line.parent.shape == "text":
            children.setdefault(line.parent, []).append(line)
    bare = {lead_in for lead_in, own in children.items() if all(line in going for line in own)}
    for section in reversed(note.sections):
        under = [
            line
            for line in (*section.body, *(one.heading for one in section.subsections))
            if line and line.shape != "layout"
        ]
        if (
            section.heading
            and under
            and all(line in going or line in bare or line.shape == "wrapped" for line in under)
        ):
            bare.add(section.heading)
    return [line for line in note.lines if line in bare and line not in going and line is not note.lines[0]]


def fences(note: Note) -> Iterator[list[Line]]:
    """Yield each block of code, which is changed whole or not at all."""
    for is_code, lines in groupby(note.lines, lambda line: line.shape == "code"):
        block: list[Line] = []
        for line in lines if is_code else ():
            block.append(line)
            if len(block) > 1 and re.fullmatch(r"`{3,}|~{3,}", line.raw.strip()):
                yield block
                block = []
        yield from [block] if block else ()


def context_lines(line: Line) -> Sequence[Line]:
    """Return the lines that it stands under, with the rule below a table's header. The file's title is not among them."""
    found, above, section = [], line, line.section
    while above := above.parent:
        body = above.section.body
        found += [above, *above.wrapped, *(body[body.index(above) + 1 :][:1] if above.shape == "row" else ())]
    while section and section.heading:
        found += [section.heading] if section.heading is not line.note.lines[0] else []
        section = section.above
    return found
