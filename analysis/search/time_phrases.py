"""Find the period that a query speaks of: "last month", "3 days ago", "Q2 2026"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from ...sources.parsing.times import MONTH, find_date, month_number

_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3} | {
    word: number
    for number, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)  # noqa: SIM905
}
_COUNT = r"(?P<count>\d{1,3}|" + "|".join(sorted(_COUNTS, key=len, reverse=True)) + ")"
_UNIT = r"(?P<unit>day|week|month|quarter|year)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_OPEN_END = re.compile(r"\b(since|after|before|until) +(?:the +)?$", re.IGNORECASE)
Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Period:
    phrase: str
    start: datetime
    end: datetime
    """Exclusive."""


def _step(unit: str, count: int = 1) -> relativedelta:
    steps = {"day": (0, 1), "week": (0, 7), "month": (1, 0), "quarter": (3, 0), "year": (12, 0)}
    months, days = steps[unit.lower()]
    return relativedelta(months=months * count, days=days * count)


def _whole(unit: str, day: datetime) -> Span:
    """The calendar day, week, month, quarter or year that holds this day."""
    start = {
        "day": day,
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "quarter": day.replace(month=(day.month - 1) // 3 * 3 + 1, day=1),
        "year": day.replace(month=1, day=1),
    }[unit.lower()]
    return start, start + _step(unit)


def _count(match: re.Match[str]) -> int:
    written = (match["count"] or "a").lower()
    return int(written) if written.isdigit() else _COUNTS[written]


def _ago(match: re.Match[str], today: datetime) -> Span:
    day = today - _step(match["unit"], _count(match))
    # "Two weeks ago" is rough, and means the days around that one.
    slack = timedelta({"day": 0, "week": 4, "month": 16}.get(match["unit"].lower(), 183))
    return day - slack, day + slack + timedelta(1)


def _latest(unit: str, today: datetime, month: int, day: int = 1, year: str | None = None) -> Span:
    """With no year, the most recent one that has begun."""
    start = today.replace(year=int(year or today.year), month=month, day=day)
    return _whole(unit, start - _step("year") if start > today and not year else start)


def _weekday(number: int, today: datetime, days: int = 1) -> Span:
    start = today - timedelta((today.weekday() - number - days) % 7 + days)
    return start, start + timedelta(days)


_PHRASES: tuple[tuple[str, Callable[[re.Match[str], datetime], Span]], ...] = (
    (
        rf"Q(?P<quarter>[1-4])(?:[ ,/-]+{_YEAR})?",
        lambda m, t: _latest("quarter", t, int(m["quarter"]) * 3 - 2, 1, m["year"]),
    ),
    (
        rf"(?P<month>{MONTH})\.?,? (?:of )?{_YEAR}",
        lambda m, t: _latest("month", t, month_number(m["month"]), 1, m["year"]),
    ),
    (
        rf"(?P<month>{MONTH}) (?P<day>\d\d?)(?:st|nd|rd|th)?",
        lambda m, t: _latest("day", t, month_number(m["month"]), int(m["day"])),
    ),
    (
        rf"(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<month>{MONTH})",
        lambda m, t: _latest("day", t, month_number(m["month"]), int(m["day"])),
    ),
    (rf"{_COUNT} {_UNIT}s? ago", _ago),
    (
        rf"(?:the last|past|last(?= (?!{_UNIT.replace('?P<unit>', '?:')})))(?: {_COUNT})? {_UNIT}s?(?! of\b)",
        lambda m, t: (t - _step(m["unit"], _count(m)), t + timedelta(1)),
    ),
    (r"last weekend", lambda m, t: _weekday(5, t, days=2)),
    (rf"(?:last|previous) {_UNIT}(?! of\b)", lambda m, t: _whole(m["unit"], t - _step(m["unit"]))),
    (rf"this {_UNIT}", lambda m, t: _whole(m["unit"], t)),
    (r"day before yesterday", lambda m, t: _whole("day", t - timedelta(2))),
    (r"yesterday|last night", lambda m, t: _whole("day", t - timedelta(1))),
    (r"today|tonight|this (?:morning|afternoon|evening)", lambda m, t: _whole("day", t)),
    (rf"last (?P<day>{'|'.join(_WEEKDAYS)})", lambda m, t: _weekday(_WEEKDAYS.index(m["day"].lower()), t)),
    (
        rf"(?:in|during|last|(?<=since )|(?<=before )|(?<=after )|(?<=until )) ?(?P<month>{MONTH})",
        lambda m, t: _latest("month", t, month_number(m["month"])),
    ),
    (
        rf"(?:in|during|(?<=since )|(?<=before )|(?<=after )|(?<=until )) ?{_YEAR}",
        lambda m, t: _latest("year", t, 1, 1, m["year"]),
    ),
)
_COMPILED = [(re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])", re.IGNORECASE), span) for pattern, span in _PHRASES]


def find_period(query: str, now: datetime) -> Period | None:
    """`now` carries the time zone in which days begin."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if dated := find_date(query):
        return _period(query, dated[1], _whole("day", dated[0].replace(tzinfo=now.tzinfo)), today)
    for pattern, span in _COMPILED:
        if match := pattern.search(query):
            try:
                return _period(query, match.span(), span(match, today), today)
            except ValueError:  # No such day, as in "February 30".
                continue
    return None


def _period(query: str, place: tuple[int, int], span: Span, today: datetime) -> Period:
    start, end = span
    if not (before := _OPEN_END.search(query[: place[0]])):
        return Period(query[place[0] : place[1]], start, end)
    beginning, tomorrow = today.replace(year=1970, month=1, day=2), today + timedelta(1)
    spans = {
        "since": (start, tomorrow),
        "after": (end, tomorrow),
        "before": (beginning, start),
        "until": (beginning, end),
    }
    return Period(query[before.start() : place[1]], *spans[before[1].lower()])
