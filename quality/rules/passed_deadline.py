import re
from collections.abc import Iterator

from ..notes.due_dates import due_date, is_overdue_for_sure
from ..notes.todos import TICKED_BOX, is_task
from . import AgentNotes, Finding, excerpt, rule

_DUE = re.compile(r"(?i)\b(?:due(?! to)|deadline|expires?|by|before|until)\b\W{0,4}(?:\w+\W+){0,2}\d|截止|到期|期限")
_SETTLED = re.compile(r"(?i)✅|\b(?:done|paid|met|missed|was|were|expired|every|each|annually|submitted|\w+ed by)\b")


@rule("stale", "lead", weight=5)
def passed_deadline(memory: AgentNotes) -> Iterator[Finding]:
    """A line of a prompt file, or an open to-do in a curated note, gives a deadline that has passed."""
    for line in memory.standing_lines():
        if not (line.is_prose and _DUE.search(line.text)) or _SETTLED.search(line.text) or TICKED_BOX.match(line.text):
            continue
        if line.is_marked_outdated or not (line.note.role == "prompt" or is_task(line)):
            continue
        day, written = due_date(line), line.written.earliest
        was_ahead = day and (not written or written.date() <= day)
        if day and was_ahead and day < memory.now.date() and not is_overdue_for_sure(line, memory.now):
            yield Finding(
                cause="Deadlines that have gone by",
                evidence=f"Due on {day}: {excerpt(line.text)}",
                suggested_fix="Record how it ended.",
                lines=[line],
                details={"deadline": day},
            )
