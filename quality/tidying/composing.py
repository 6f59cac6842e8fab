"""Put changes into a note's text, and know where each new line came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..notes.model import Line, Note
from ..notes.parsing import note_from_text
from ..notes.runs import context_lines
from .changes import Change, Place
from .corrections import Correction


@dataclass(frozen=True)
class Composed:
    note: Note
    kept: dict[int, Line]
    """The lines that stayed, by their old numbers."""
    written: dict[Change, list[Line]]


def replacements(note: Note, changes: Iterable[Change]) -> dict[int, tuple[Change, list[str]]]:
    """Return what takes the place of each old line that changes."""
    found: dict[int, tuple[Change, list[str]]] = {}
    for change in changes:
        found |= {number: (change, []) for own, number in change.places if own is note}
        if change.note is note and change.text:
            found[change.runs[0][1][0]] = change, change.text.split("\n")
    return found


def compose(note: Note, changes: Iterable[Change]) -> Composed:
    replaced, lines = replacements(note, changes), []
    origins: list[Change | int] = []
    for number, raw in enumerate(note.text.split("\n"), 1):
        origin, new = replaced.get(number, (number, [raw]))
        lines += new
        origins += [origin] * len(new)
    result = Composed(note_from_text(note.location, "\n".join(lines), note.format == "markdown"), {}, {})
    for line in result.note.lines:
        if isinstance(origin := origins[line.number - 1], int):
            result.kept[origin] = line
        else:
            result.written.setdefault(origin, []).append(line)
    return result


def moved_text(change: Change, corrected: Mapping[Place, Correction]) -> str:
    """Return a move's lines word for word, but for their corrections, under the headings and lead-ins that they had."""
    parts: list[str] = []
    for note in dict.fromkeys(note for note, _ in change.runs):
        numbers = {number for own, number in change.places if own is note}
        context = {one.number for line in note.lines if line.number in numbers for one in context_lines(line)}
        for number, raw in enumerate(note.text.split("\n"), 1):
            correction = corrected.get((note, number)) if number in numbers else None
            if correction and correction.text is not None:
                parts += [correction.text] if correction.text and number == correction.numbers[0] else []
            elif number in numbers or number in context or (not raw.strip() and parts and parts[-1].strip()):
                parts.append(raw)
    return "\n".join(parts).strip("\n")
