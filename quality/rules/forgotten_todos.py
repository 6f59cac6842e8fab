from collections.abc import Iterator
from datetime import timedelta

from ..notes.todos import is_task
from . import AgentNotes, Finding, counted, excerpt, in_file, rule

_LEFT_BEHIND_AFTER = timedelta(days=60)
_TODOS_IN_A_LIST = 3


@rule("stale", "lead", weight=4)
def forgotten_todos(memory: AgentNotes) -> Iterator[Finding]:
    """A prompt file or curated note has open to-dos that nobody touched while the agent wrote on for 60 days.

    They were probably done or dropped.
    """
    if not memory.last_written:
        return
    cutoff = memory.last_written - _LEFT_BEHIND_AFTER
    for note in (note for note in memory.notes if note.is_standing):
        old = [line for line in note.lines if line.written.latest and line.written.latest < cutoff]
        if len(todos := [line for line in old if line.is_prose and is_task(line)]) >= _TODOS_IN_A_LIST:
            yield Finding(
                cause=f"To-dos in {in_file(note)} that were left behind",
                evidence=f"{counted(len(todos), 'open to-do')} from before {cutoff:%Y-%m-%d}, such as {excerpt(todos[0].text, 120)}",
                suggested_fix="Tick those that were done, and move those that were dropped to a dated note.",
                lines=todos,
                exposure=min(len(todos) / _TODOS_IN_A_LIST, 4) ** 0.5,
            )
