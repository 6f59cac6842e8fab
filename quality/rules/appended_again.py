from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..notes.wordings import exact, without_times
from . import AgentNotes, Edit, Finding, Line, Note, Section, excerpt, extent, removable, removals, rule

# Less than this can be alike by chance, as the results of two runs are.
_CHARACTERS_OF_A_BLOCK, _LINES_OF_A_BLOCK = 100, 3


class _Repeat(NamedTuple):
    first: list[Line]
    copy: list[Line]
    is_safe: bool


@rule("junk", "sure", weight=4, action="remove", fix="safe")
def appended_again(memory: AgentNotes) -> Iterator[Finding]:
    """A whole section, or a block of three lines or more, stands twice in one note under the same headings.

    A memory flush or a summary job adds its whole text each time. The fix keeps the first copy. It waits for review
    if the headings give different times, or other lines stand between two blocks, since each copy may then mean something.
    """
    found: dict[tuple[str, str], list[Edit]] = defaultdict(list)
    for note in (note for note in memory.memory_notes() if note.text and not note.is_archived):
        taken: set[Line] = set()
        for first, copy, is_safe in (*_repeated_sections(note), *_repeated_blocks(note)):
            if taken.isdisjoint((*first, *copy)) and set(spare := removable(copy)).issuperset(_said(copy)):
                taken.update(copy)
                kept = dict(zip(_said(copy), _said(first), strict=True))
                found[without_times(first[0].text), note.scope] += removals(spare, kept, is_safe)
    for (opening, _), edits in found.items():
        lines, original = [line for edit in edits for line in edit.lines], edits[0].keeps[0]
        yield Finding(
            cause="Blocks that were appended again",
            evidence=f"{extent(lines)}. The block {excerpt(original.text, 100)} stands at {original.place}, "
            f"and again at {lines[0].place}.",
            suggested_fix="Keep the first copy. Tell the agent or its job to read a note first, and add only what is new.",
            lines=lines,
            others=[original],
            edits=edits,
            about=("appended_again", opening),
            is_pattern=True,
            details={"lines": len(lines)},
            exposure=min(len(lines), 400) ** 0.25,
        )


def _said(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if line.shape not in ("layout", "wrapped")]


def _characters(lines: Sequence[Line]) -> int:
    return sum(len(line.text) for line in lines if line.is_prose)


def _repeated_sections(note: Note) -> Iterator[_Repeat]:
    """Yield each section that an earlier one has the title and the text of."""
    by_title: dict[object, list[Section]] = defaultdict(list)
    for section in note.sections:
        if section.heading and not section.heading.turn:
            by_title[without_times(section.heading.text), *section.titles()[1:]].append(section)
    for sections in sorted((own for own in by_title.values() if len(own) > 1), key=lambda own: own[0].level):
        bodies: dict[tuple[str, ...], list[list[Line]]] = defaultdict(list)
        for section in sections:
            lines = list(section.lines())
            bodies[tuple(map(exact, _said(lines)[1:]))].append(lines)
        for first, *copies in bodies.values():
            # A title that recurs with other text too is a field of a record, and each record needs its own.
            is_plain = note.is_standing and len(bodies) == 1 and not first[0].is_dated_entry and _characters(first)
            for copy in copies if is_plain or _characters(first) >= _CHARACTERS_OF_A_BLOCK else ():
                if len(bodies) == 1 or _has_no_other_between(sections, first[0], copy[0]):
                    yield _Repeat(first, copy, exact(first[0]) == exact(copy[0]))


def _has_no_other_between(sections: Sequence[Section], first: Line, copy: Line) -> bool:
    """If another version came between them, the later copy says that things are back as they were."""
    between = [one for one in sections if one.heading and first.number < one.heading.number < copy.number]
    body = list(map(exact, _said(list(first.section.lines()))[1:]))
    return all(list(map(exact, _said(list(one.lines()))[1:])) == body for one in between)


def _repeated_blocks(note: Note) -> Iterator[_Repeat]:
    """Yield each run of lines that stands earlier in its section too. It is safe only straight after a copy of itself."""
    for section in (section for section in note.sections if len(section.body) >= 2 * _LINES_OF_A_BLOCK):
        lines = [line for line in _said(section.body) if not line.turn]
        keys, first_seen, at, end_of_copy = list(map(exact, lines)), dict[str, int](), 0, 0
        fields = {field for line in lines if (field := line.key_and_value)}
        holds_records = len(fields) > len({key for key, _ in fields})
        while at < len(lines):
            start = first_seen.setdefault(keys[at], at)
            most = min(at - start, len(lines) - at)
            size = next((step for step in range(most) if keys[start + step] != keys[at + step]), most)
            first, copy = lines[start : start + size], lines[at : at + size]
            is_next = at in (start + size, end_of_copy)
            is_block = (
                len(set(keys[at : at + size])) >= _LINES_OF_A_BLOCK and _characters(first) >= _CHARACTERS_OF_A_BLOCK
            )
            is_one_list = (
                is_block and not holds_records and all(line.shape == "item" for line in lines[start : at + size])
            )
            if is_block and first[0].parent is copy[0].parent and (is_next or is_one_list):
                yield _Repeat(first, copy, is_next)
                end_of_copy = at + size
            at += size if is_block else 1
