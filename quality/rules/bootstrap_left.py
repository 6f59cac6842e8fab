import re
from collections.abc import Iterator
from datetime import timedelta

from . import AgentNotes, Finding, at_lines, rule

_LEFT_AFTER, _FIRST_DAYS = timedelta(14), timedelta(7)
_ASKS_TO_GO = re.compile(r"(?i)\b(?:delete|remove) (?:this file|it|me|`?BOOTSTRAP\.md)|删除(?:这个|此|本)文件")


@rule("stale", "sure", weight=20)
def bootstrap_left(memory: AgentNotes) -> Iterator[Finding]:
    """OpenClaw's first-run script, `BOOTSTRAP.md`, is still loaded after two weeks or more of daily notes.

    In every turn the agent is told that it has just been born. A file that its owner has since made into something
    else is passed over: Git must show it untouched since the first week, or it must ask to be deleted.
    """
    for prompt in (one for one in memory.prompts if one.host == "openclaw" and one.note.name == "BOOTSTRAP.md"):
        note = prompt.note
        daily = (one for one in memory.notes if one.role == "history" and note.location.parent in one.location.parents)
        days = sorted(filter(None, (one.lines[0].written.earliest for one in daily if one.lines)))
        if not days or days[-1] - days[0] < _LEFT_AFTER:
            continue
        is_untouched = all(line.written.latest and line.written.latest < days[0] + _FIRST_DAYS for line in note.lines)
        if is_untouched or _ASKS_TO_GO.search(note.text):
            yield Finding(
                cause=f"{note.path} is still loaded",
                evidence=f"It is for the first run, and the daily notes run from {days[0]:%Y-%m-%d} to {days[-1]:%Y-%m-%d}.",
                suggested_fix="Delete the file, once IDENTITY.md and USER.md are filled in.",
                place=at_lines(note, 1, note.lines[-1].number),
                about=("bootstrap", note.path),
            )
