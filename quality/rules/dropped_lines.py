from collections.abc import Iterator

from ...models.terms import TermIndex, terms
from ...sources.tools.memory_files import fingerprint
from . import AgentNotes, Finding, Line, at_lines, counted, rule

_MOST_COMPARED, _MOST_QUOTED, _REWORDED_FROM = 200, 20, 0.5


@rule("lost_write", "sure", weight=30)
def dropped_lines(memory: AgentNotes) -> Iterator[Finding]:
    """A write replaces a whole note, and leaves out lines that no other note holds.

    It needs the note as it was, so it speaks in the guards. A line that was reworded counts as kept.
    """
    for note, earlier in memory.earlier.items():
        kept, index = {fingerprint(line.raw) for line in note.lines}, TermIndex(note.lines)
        gone = [line for line in earlier.lines if line.is_prose and fingerprint(line.raw) not in kept]
        lost = [
            line
            for line in gone[:_MOST_COMPARED]
            if terms(line.text)
            and not _is_reworded(line, index)
            and not any(line.raw.strip() in other.text for other in memory.notes)
        ]
        if lost:
            quoted = "".join(f"\n{line.number}: {line.whole_raw[:300]}" for line in lost[:_MOST_QUOTED])
            yield Finding(
                cause=f"{note.path} lost lines",
                evidence=f"This write drops {counted(len(lost), 'line')} of {note.name} that no other note holds:{quoted}",
                suggested_fix="Keep what still matters, by appending or by moving it.",
                place=at_lines(note, 1),
                about=[line.text for line in lost],
            )


def _is_reworded(line: Line, index: TermIndex[Line]) -> bool:
    own = terms(line.text)
    return any(len(own & index.terms[other]) >= _REWORDED_FROM * len(own) for other in index.like(own, 3))
