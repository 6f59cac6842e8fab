"""Blocks of lines that were appended again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .finding import AgentNotes, Finding
from .junk import Copies, Pattern, junk_findings
from .notes import Line, Note
from .wordings import without_times

APPENDED_AGAIN = Pattern(
    "appended_again",
    "Blocks that were appended again",
    "The first copy stays. A memory flush or a summary job adds its whole text each time: tell it to read the note"
    " first, and add only what is new.",
)
_LINES_IN_A_BLOCK = 3
# Two days can be alike by chance, as when someone does the same exercises. Less is needed to be sure within one file.
_CHARACTERS_IN_ONE_FILE, _CHARACTERS_IN_MANY_FILES, _CHARACTERS_IN_TWO_FILES = 100, 200, 600


@dataclass(frozen=True)
class _Repeat:
    lines: list[Line]
    original: Line
    """The first line of the earlier copy."""


def find_repeated_blocks(memory: AgentNotes) -> Iterator[Finding]:
    notes = sorted((note for note in memory.notes if note.role != "other" and note.text), key=_age)
    repeats = list(_repeats(notes, memory.spare))
    times = Counter(repeat.original for repeat in repeats)
    copies: Copies = defaultdict(list)
    for repeat in repeats:
        if _is_spare(repeat, times[repeat.original]):
            copies[without_times(repeat.original.text)] += repeat.lines
    yield from junk_findings(memory, APPENDED_AGAIN, copies)


def _age(note: Note) -> tuple[object, ...]:
    """The copy that stays is the first one in this order."""
    written = next(filter(None, (line.written.moment for line in note.lines)), None)
    return written is None, written or 0, note.corpus, note.path


def _repeats(notes: Sequence[Note], spare: set[Line]) -> Iterator[_Repeat]:
    """The longest runs of lines that stand earlier too, in the same order."""
    first_seen: dict[tuple[object, ...], tuple[list[Line], list[str], int]] = {}
    for note in notes:
        # A curated note that quotes a daily one is doing its job, so it is compared only with itself.
        circle = note if note.is_standing else note.scope
        lines = [line for line in note.lines if _counts(line) and line not in spare]
        keys, at = [without_times(line.text) for line in lines], 0
        while at + _LINES_IN_A_BLOCK <= len(lines):
            opening = (circle, *keys[at : at + _LINES_IN_A_BLOCK])
            earlier_lines, earlier_keys, start = first_seen.setdefault(opening, (lines, keys, at))
            most = min(len(lines) - at, (at if earlier_lines is lines else len(earlier_lines)) - start)
            length = next((step for step in range(most) if keys[at + step] != earlier_keys[start + step]), most)
            # One line written many times over is a duplicate, and not a block.
            if length >= _LINES_IN_A_BLOCK and len(set(keys[at : at + length])) > 1:
                yield _Repeat(lines[at : at + length], earlier_lines[start])
            at += length if length >= _LINES_IN_A_BLOCK else 1


def _counts(line: Line) -> bool:
    return line.shape in ("heading", "code") or line.is_prose


def _is_spare(repeat: _Repeat, times: int) -> bool:
    note, prose = repeat.lines[0].note, [line for line in repeat.lines if line.is_prose]
    characters = sum(len(line.text) for line in prose)
    if not _stands_by_itself(repeat):
        return False
    if repeat.original.note is note:
        return characters >= _CHARACTERS_IN_ONE_FILE
    return characters >= (_CHARACTERS_IN_MANY_FILES if times > 1 else _CHARACTERS_IN_TWO_FILES)


def _stands_by_itself(repeat: _Repeat) -> bool:
    """Two records, such as two reviews or two reports, can share some lines, and each needs them."""
    first, original, lines = repeat.lines[0], repeat.original, set(repeat.lines)
    if first.turn:
        turn = [line for line in first.note.lines if line.turn == first.turn and _counts(line)]
        is_summary = first.shape == "heading" and lines.issuperset(filter(_counts, first.section.lines()))
        return turn[0] is first or len(set(turn) - lines) <= 1 or (is_summary and len(lines) > 2 * _LINES_IN_A_BLOCK)
    if first.section is original.section:
        return first.context() == original.context()
    headings = [line for line in repeat.lines if line.shape == "heading"]
    is_whole = any(lines.issuperset(filter(_counts, heading.section.body)) for heading in headings)
    return is_whole and bool(headings) and _record_of(headings[0]) == _record_of(original)


def _record_of(line: Line) -> list[str]:
    """Return the title of the section above a line's own, but for that of the whole file."""
    return [without_times(title) for title in line.section.titles()[1:-1][:1]]
