"""The day that a line says something is for."""

import re
from datetime import date, datetime

from ...sources.parsing.times import MONTH, find_date
from .model import Line
from .todos import OPEN_BOX, is_task

_DAY_AND_MONTH = re.compile(rf"(?i)\b(?:\d\d?(?:st|nd|rd|th)?(?: of)? {MONTH}|{MONTH} \d\d?(?:st|nd|rd|th)?)\b")
_CODE_OR_LINK = re.compile(r"`[^`]*`|\]\([^()]*\)|\S*[/_]\d{4}-\d\d\S*|\S+\.md\b")
_DAYS_LOOKED_BACK = 60


def due_date(line: Line) -> date | None:
    """Return the last day that it names. With no year, that is the first such day not long past when it was written."""
    text, days = _CODE_OR_LINK.sub(" ", line.text), []
    while found := find_date(text):
        days.append(found[0].date())
        text = text[: found[1][0]] + " " + text[found[1][1] :]
    if written := line.written.moment:
        for day in _DAY_AND_MONTH.findall(text):
            dates = (found[0].date() for year in (0, 1) if (found := find_date(f"{day} {written.year + year}")))
            days += [one for one in dates if (written.date() - one).days < _DAYS_LOOKED_BACK][:1]
    return max(days, default=None)


def is_overdue_for_sure(line: Line, now: datetime) -> bool:
    if not (OPEN_BOX.match(line.text) and line.written.latest and is_task(line)) or line.is_marked_outdated:
        return False
    day = due_date(line)
    return bool(day and line.written.latest.date() < day < now.date())
