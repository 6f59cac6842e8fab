from collections.abc import Iterator

from ..notes.due_dates import due_date, is_overdue_for_sure
from . import AgentNotes, Finding, excerpt, in_file, rule


@rule("stale", "sure", weight=5)
def overdue_todo(memory: AgentNotes) -> Iterator[Finding]:
    """An open to-do in a prompt file or curated note names a day that lay ahead when it was written, and has passed.

    Git or the note's own date shows when it was written, so the day cannot be the one on which it was added.
    """
    for line in memory.standing_lines():
        if is_overdue_for_sure(line, memory.now):
            yield Finding(
                cause=f"Open to-dos in {in_file(line.note)} whose day has passed",
                evidence=f"Written on {line.written}, for {due_date(line)}: {excerpt(line.text)}",
                suggested_fix="Tick it, give it a new date, or take it out.",
                lines=[line],
                details={"deadline": due_date(line)},
            )
