"""Dates and times as sources write them, turned into UTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from ...store.decoding import UnreadableError
from ...store.settings.corpus import DateOrder

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept)"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_DATES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<!\d)(?P<year>(?:19|20)\d\d)([-_./])(?P<month>\d{1,2})\2(?P<day>\d{1,2})(?!\d)",
        r"(?<![\da-z])(?P<year>20\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?![\da-su-z])",
        rf"\b{_DAY}(?: of)?[ -](?P<month>{MONTH})\.?,?[ -](?P<year>(?:19|20)\d\d)\b",
        rf"\b(?P<month>{MONTH})\.? {_DAY},? (?P<year>(?:19|20)\d\d)\b",
    )
)
# Only abbreviations that mean one offset. CST, IST and BST each mean several.
_ZONES = {"UTC": "+0", "GMT": "+0", "Z": "+0", "CET": "+1", "CEST": "+2", "JST": "+9"}
_ZONES |= {"EST": "-5", "EDT": "-4", "MST": "-7", "MDT": "-6", "PST": "-8", "PDT": "-7"}
# "09:00-10:00" is a span, so a minus alone begins an offset only after seconds, in ISO form, or as "-0500".
CLOCK = re.compile(
    r"(?:(?<![\w:])|(?<=T)(?P<iso>))(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)?"
    rf"(?:\s?(?P<half>[ap])\.?m\b\.?)?(?:\s?(?P<zone>(?-i:{'|'.join(_ZONES)})|utc|gmt)\b)?"
    r"(?P<offset>(?(zone)[+-](?:1[0-4]|0?\d)(?::?[0-5]\d)?|(?:(?: ?\+|(?(iso)-|(?!)))[01]\d:?[0-5]\d| -[01]\d[0-5]\d))(?![\d:]))?",
    re.IGNORECASE,
)
_LOOKS_LIKE_A_DATE = re.compile(r"(?<![\d.-])(?:19|20)\d\d-\d\d-\d\d(?!\d)")

_LONGEST_DATE = 200
_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_YEAR = r"(?P<year>(?:19|20)\d\d|\d\d)(?![\d:])"
_NUMERIC_DATE = re.compile(rf"(?<![\d:./-])(?P<first>\d\d?)(?P<mark>[./-]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}")
_NAMED_MONTHS = (
    re.compile(rf"(?<![\d:]){_DAY}\.?[ /-]?(?P<month>{MONTH})\.?,?[ /-]?{_YEAR}", re.IGNORECASE),
    re.compile(rf"\b(?P<month>{MONTH})\.?[ /-]{_DAY},?[ /-]{_YEAR}", re.IGNORECASE),
)
# As `date` prints it: Sat Mar 14 09:02:00 UTC 2026.
_YEAR_LAST = re.compile(rf"({MONTH} \d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{{4}})$", re.IGNORECASE)
_FULL_CLOCK = re.compile(
    r"(?<![\d:])(?P<hour>[01]?\d|2[0-3])[:.h](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?"
    rf"(?: ?(?P<half>[ap])\.? ?m\b\.?)?(?: ?(?P<zone>{'|'.join(_ZONES)})\b)?"
    r"(?: ?(?P<offset>[+-](?:1[0-4]|0?\d)(?::?[0-5]\d)?)\b)?",
    re.IGNORECASE,
)


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].lower()) + 1


def find_date(text: str) -> tuple[datetime, tuple[int, int]] | None:
    """The first unambiguous date in the text, without a zone, and where it stands."""
    if "20" not in text and "19" not in text:
        return None
    for pattern in _DATES:
        for match in pattern.finditer(text):
            month = match["month"]
            try:
                number = int(month) if month.isdigit() else month_number(month)
                return datetime(int(match["year"]), number, int(match["day"])), match.span()
            except ValueError:
                continue
    return None


def is_plausible(moment: datetime) -> bool:
    """Programs write the year 1, 1601 or 9999 where they mean "none"."""
    return 1900 <= moment.year <= 2200


def impossible_date(text: str) -> str | None:
    """Return the first thing that is written as a date, and is none."""
    return next((written for written in _LOOKS_LIKE_A_DATE.findall(text) if not find_date(written)), None)


def at_clock(day: datetime, text: str, zone: tzinfo) -> datetime:
    """That day at the first time of day in the text, or at its start."""
    clock = time()
    if match := CLOCK.search(text):
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
        clock = time(hour, int(match["minute"]), int(match["second"] or 0))
        if offset := match["offset"] or _ZONES.get((match["zone"] or "").upper()):
            zone = timezone(_offset(offset.strip()))
    return datetime.combine(day.date(), clock, zone).astimezone(UTC)


def _offset(written: str) -> timedelta:
    digits = written[1:].replace(":", "")
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    return timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if written[0] == "-" else 1)


def parse_time(value: object, zone: tzinfo = UTC, order: DateOrder | None = None) -> datetime | None:
    """An epoch number, a spreadsheet's day number, an ISO time or a written date, in UTC.

    Anything else is unknown, as are zero and, without an `order`, a date such as 01/02/2026.
    """
    try:
        if isinstance(value, (int, float)) and 1e8 < value < 1e14:
            return datetime.fromtimestamp(value if value < 1e11 else value / 1000, UTC)
        if isinstance(value, str):
            try:
                moment = datetime.fromisoformat(value) if value[4:5] == "-" else _written(value, order)
            except ValueError:
                moment = _written(value, order)
        elif isinstance(value, int | float) and not isinstance(value, bool):
            moment = _numbered(value)
        elif isinstance(value, date):
            moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        else:
            return None
        return moment and (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None


def settle_date_order(values: Iterable[object], configured: DateOrder | None) -> DateOrder | None:
    """The order for `parse_time`, from the setting or else from a file's dates. Raises UnreadableError if in doubt."""
    if configured:
        return configured
    orders: set[DateOrder] = set()
    doubtful: set[str] = set()
    for value in values:
        if isinstance(value, str) and (match := _NUMERIC_DATE.search(value[:_LONGEST_DATE])):
            first, second = int(match["first"]), int(match["second"])
            if (first > 12) != (second > 12):
                orders.add("day_first" if first > 12 else "month_first")
            elif first != second and first <= 12:
                doubtful.add(match["mark"])
    # Dots are a day-first habit.
    if len(orders) == 1 or doubtful <= {"."}:
        return orders.pop() if len(orders) == 1 else None
    raise UnreadableError(
        "ambiguous_date",
        'Its dates could be day first or month first. Set the corpus\'s `date_order` to "day_first" or "month_first".',
    )


def _numbered(number: float) -> datetime | None:
    if 20_000 < number < 80_000:
        return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
    if 19_000_101 <= number <= 20_991_231 and number == int(number):
        return datetime.strptime(str(int(number)), "%Y%m%d")
    per_second = 1 if number < 1e11 else 1e3 if number < 1e14 else 1e6 if number < 1e17 else 1e9
    return datetime.fromtimestamp(number / per_second, UTC) if number > 0 else None


def _written(text: str, order: DateOrder | None) -> datetime | None:
    text = " ".join(_INVISIBLE.sub("", text[:_LONGEST_DATE]).split())
    if re.fullmatch(r"\d{5}(?:\.\d+)?|\d{8,19}(?:\.\d+)?", text) and not re.fullmatch(r"20\d{12}", text):
        return _numbered(float(text))
    with suppress(ValueError):
        return datetime.fromisoformat(re.sub(r"^(20\d{6})(\d{6})$", r"\1T\2", text))
    text = re.sub(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3 ", text)
    text = _YEAR_LAST.sub(r"\1 \3 \2", text)
    found = find_date(text) or _short_date(text, order)
    if not found:
        return None
    day, (start, end) = found
    clock = _FULL_CLOCK.search(f"{text[end:]} {text[:start]}")
    if not clock:
        return day
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    offset = clock["offset"] or _ZONES.get((clock["zone"] or "").upper())
    return day.replace(
        hour=hour,
        minute=int(clock["minute"]),
        second=int(clock["second"] or 0),
        microsecond=int((clock["fraction"] or "").ljust(6, "0")[:6]),
        tzinfo=timezone(_offset(offset)) if offset else None,
    )


def _short_date(text: str, order: DateOrder | None) -> tuple[datetime, tuple[int, int]] | None:
    """Spellings that are too loose to look for in prose, but are dates in a field that should hold one."""
    if match := _NUMERIC_DATE.search(text):
        day, month = int(match["first"]), int(match["second"])
        if month > 12 or (day <= 12 and order == "month_first"):
            day, month = month, day
        elif day <= 12 and day != month and not order and match["mark"] != ".":
            return None
    elif match := next(filter(None, (pattern.search(text) for pattern in _NAMED_MONTHS)), None):
        day, month = int(match["day"]), month_number(match["month"])
    else:
        return None
    year = int(match["year"])
    return datetime(year + (0 if year > 99 else 2000 if year < 69 else 1900), month, day), match.span()
