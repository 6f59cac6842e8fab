import re
from collections.abc import Iterator

from ..notes.todos import is_task
from . import AgentNotes, Edit, Finding, Line, excerpt, in_file, rule

_OPEN, _TICKED = re.compile(r"\[ \] +(.+)"), re.compile(r"\[[xX]\] +(.+)")
_FEWEST_WORDS = 4


@rule("contradiction", "lead", weight=10, action="supersede", fix="review")
def ticked_elsewhere(memory: AgentNotes) -> Iterator[Finding]:
    """A to-do is open in a prompt file or curated note, and a later line has the very same to-do ticked.

    It is a lead, since a task can come round again. The fix ticks it.
    """
    ticked: dict[str, list[Line]] = {}
    for line in (line for note in memory.memory_notes() for line in note.lines):
        if done := _TICKED.match(line.text):
            ticked.setdefault(done[1].casefold(), []).append(line)
    for line in memory.standing_lines():
        if not (todo := _OPEN.match(line.text)) or line.word_count - 2 < _FEWEST_WORDS or not is_task(line):
            continue
        later = [one for one in ticked.get(todo[1].casefold(), ()) if one.written.is_after(line.written)]
        # In one note, the same words under two headings are two projects' tasks.
        if newer := next((one for one in later if one.note is not line.note), None):
            yield Finding(
                cause=f"To-dos in {in_file(line.note)} that were ticked elsewhere",
                evidence=f"Open ({line.written}, {line.place}): {excerpt(line.text)}\n"
                f"Ticked ({newer.written}, {newer.place}): {excerpt(newer.text)}",
                suggested_fix="Tick it here too, or take it out.",
                lines=[line],
                others=[newer],
                edits=[Edit("swap", [line], swaps=[("[ ]", "[x]")])],
                details={
                    "is_update": True,
                    "newer_citation": f"{newer.note.corpus}:{newer.place}",
                    "older_date": str(line.written),
                    "newer_date": str(newer.written),
                },
            )
