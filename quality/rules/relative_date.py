import re
from collections.abc import Iterator
from datetime import timedelta

from . import AgentNotes, Edit, Finding, excerpt, in_file, rule

_DAYS = {"tomorrow": 1, "tonight": 0, "yesterday": -1, "明天": 1, "昨天": -1, "明日": 1, "mañana": 1, "amanhã": 1}
_WEEKS = {"this week": 0, "next week": 1, "last week": -1, "本周": 0, "下周": 1}
_WORD = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join((*_DAYS, *_WEEKS))})(?![a-z'’])")
# "Read today's and yesterday's notes" is a habit, and says nothing of any one day.
_HABIT = re.compile(r"(?i)\b(?:if|when|always|never|every|each|today|e\.g)\b|[\"“`?]|今天|每")
_RULE_FILES = ("AGENTS.md", "SOUL.md", "CLAUDE.md", "HEARTBEAT.md")
_STALE_AFTER = timedelta(14)


@rule("stale", "lead", weight=5, action="repair", fix="review")
def relative_date(memory: AgentNotes) -> Iterator[Finding]:
    """An old line of the prompt says "tomorrow" or "next week", which the agent reads as counted from now.

    The finding gives the date that it meant, and the fix writes that date.
    """
    for line in memory.standing_lines():
        written = line.written.earliest
        if line.note.role != "prompt" or line.note.name in _RULE_FILES or line.is_dated_entry or not line.is_prose:
            continue
        word = _WORD.search(line.text)
        if not (word and written) or memory.now - written < _STALE_AFTER or _HABIT.search(line.text):
            continue
        if (said := word[0].lower()) in _DAYS:
            meant = f"{written + timedelta(_DAYS[said]):%Y-%m-%d}"
        else:
            meant = f"the week of {written + timedelta(7 * _WEEKS[said] - written.weekday()):%Y-%m-%d}"
        new = f"{'on' if said in _DAYS else 'in'} {meant}" if said.isascii() else meant.removeprefix("the week of ")
        yield Finding(
            cause=f"Old lines of {in_file(line.note)} that count from their own day",
            evidence=f"It was written on {written:%Y-%m-%d}, so {excerpt(word[0])} meant {meant}: {excerpt(line.text)}",
            suggested_fix="Write the date, or take the line out if it is over.",
            lines=[line],
            edits=[Edit("swap", [line], swaps=[(word[0], new.capitalize() if word[0][0].isupper() else new)])],
            about="relative",
            details={"meant": meant},
        )
