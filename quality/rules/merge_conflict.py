import re
from collections.abc import Iterator

from . import AgentNotes, Finding, Line, rule

# Git's markers, and those of the edit format that several coding agents use.
_OPENS, _CLOSES = re.compile(r"<{7}(?: .*)?"), re.compile(r">{7}(?: .*)?")


@rule("contradiction", "sure", weight=15, action="repair")
def merge_conflict(memory: AgentNotes) -> Iterator[Finding]:
    """A merge was never finished, so the note holds two versions of some lines between conflict markers."""
    for note in (note for note in memory.memory_notes() if "<<<<<<<" in note.text):
        opened: Line | None = None
        for line in note.lines:
            if line.shape != "code" and _OPENS.fullmatch(line.raw.rstrip()):
                opened = line
            elif opened and _CLOSES.fullmatch(line.raw.rstrip()):
                yield Finding(
                    cause=f"An unfinished merge in {note.path}",
                    evidence=f"Lines {opened.number} to {line.number} hold two versions, between conflict markers.",
                    suggested_fix="Keep the right version, and take out the markers.",
                    lines=[one for one in note.lines if opened.number <= one.number <= line.number],
                    about="merge",
                )
                opened = None
