"""The date and time that begin a WhatsApp message, as each phone and locale writes them."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple

from ...store.decoding import UnreadableError
from ...store.settings.corpus import DateOrder
from ..parsing.times import settle_date_order

INVISIBLE = "\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u061c\ufeff"
_GAP = rf"[\s{INVISIBLE}]{{0,4}}"
_WORDS = r"[^\d\[\]:,–-]{1,24}?"
_STAMP = re.compile(
    rf"[{INVISIBLE}]{{0,4}}(?P<bracket>\[)?{_GAP}"
    rf"(?P<first>\d{{1,4}}){_GAP}(?P<mark>[./-]){_GAP}(?P<second>\d\d?){_GAP}(?P=mark){_GAP}(?P<third>\d{{1,4}})(?!\d)"
    rf"(?:\.|\s?[гр]\.)?{_GAP}[,،]?{_GAP}(?P<before>{_WORDS})??"
    r"(?P<hour>\d\d?)(?:[:.]|\sh\s)(?P<minute>\d\d)(?:(?:[:.]|\smin\s)(?P<seconds>\d\d))?"
    rf"(?P<after>{_WORDS})??(?(bracket)\]:?\s?|\s[-–]\s)"
)
_NOT_LETTERS = re.compile(rf"[\s.{INVISIBLE}]")
_PERIODS = {
    word: period
    for period, words in {
        "am": "am vorm morgens fm dop de ap sa pg öö πμ ص صباحًا قبلازظهر قظ 上午 凌晨 清晨 早上 午前 오전 "
        "damanhã damadrugada delamañana delamadrugada inthemorning पूर्वाह्न सुबह ก่อนเที่ยง",
        "pm": "pm nachm nachmittags abends em odp du ip ch ptg ös μμ م مساءً بعدازظهر بظ 下午 傍晚 午後 오후 "
        "datarde delatarde intheafternoon intheevening अपराह्न शाम หลังเที่ยง",
        "noon": "中午 mittags meio-dia delmediodía noon दोपहर",
        "night": "晚上 nachts danoite delanoche atnight midnight रात",
        "none": "kl klo à às um uhr h s u น alle ore",
    }.items()
    for word in words.split()
} | {"": "none"}
_HIJRI_1404 = date(2025, 3, 21)


class Stamp(NamedTuple):
    is_ios: bool
    numbers: tuple[int, int, int]
    is_year_first: bool
    mark: str
    clock: time | None
    """None if it is qualified by a word that is not known."""
    end: int


def stamp_of(line: str) -> Stamp | None:
    match = _STAMP.match(line)
    if not match:
        return None
    hour, minute, seconds = int(match["hour"]), int(match["minute"]), int(match["seconds"] or 0)
    if hour > 24 or minute > 59 or seconds > 59:
        return None
    words = [_NOT_LETTERS.sub("", match[side] or "").lower() for side in ("before", "after")]
    periods = {_PERIODS.get(word) for word in words}
    if "am" in periods or ("night" in periods and hour % 12 < 6):
        hour = hour % 12 if hour <= 12 else hour
    elif "pm" in periods or "night" in periods or ("noon" in periods and hour < 6):
        hour = hour % 12 + 12
    return Stamp(
        bool(match["bracket"]),
        (int(match["first"]), int(match["second"]), int(match["third"])),
        len(match["first"]) > 2 or words[0] in ("오전", "오후"),
        match["mark"],
        None if None in periods and hour <= 12 else time(hour % 24, minute, seconds),
        match.end(),
    )


def _day(stamp: Stamp, order: DateOrder | None) -> date | None:
    day, month, year = stamp.numbers[::-1] if stamp.is_year_first else stamp.numbers
    if not stamp.is_year_first and (month > 12 or (order == "month_first" and day <= 12)):
        day, month = month, day
    try:
        if 1388 <= year < 1500:  # Solar Hijri, with eight leap years in 33.
            days = 365 * (year - 1404) + (8 * year + 21) // 33 - 341 + 30 * (month - 1) + min(month - 1, 6) + day - 1
            return _HIJRI_1404 + timedelta(days)
        # WhatsApp began in 2009, the Buddhist year 2552.
        year += 2000 if year < 52 else 2500 if year < 100 else 0
        found = date(year - 543 if year > 2500 else year, month, day)
    except ValueError:
        return None
    return found if 2000 <= found.year < 2200 else None


def _order(stamps: Sequence[Stamp], configured: DateOrder | None) -> DateOrder | None:
    """A field above 12 decides, then the setting, then the order in which time never runs backwards."""
    days = list({stamp.numbers: stamp for stamp in stamps if not stamp.is_year_first}.values())
    written = [stamp.mark.join(f"{number:02}" for number in stamp.numbers[:2]) + f"{stamp.mark}26" for stamp in days]
    is_told = any(max(stamp.numbers[:2]) > 12 for stamp in days)
    try:
        return settle_date_order(written, None if is_told else configured)
    except UnreadableError:
        rising: list[DateOrder] = [
            order
            for order in ("day_first", "month_first")
            if all(a <= b for a, b in pairwise(filter(None, (_day(stamp, order) for stamp in days))))
        ]
        if configured or len(rising) == 1:
            return configured or rising[0]
        raise


def times_of(stamps: Sequence[Stamp], configured: DateOrder | None, zone: tzinfo) -> list[datetime | None]:
    """Raises UnreadableError if day and month cannot be told apart."""
    order = _order(stamps, configured)
    days = (_day(stamp, order) for stamp in stamps)
    return [
        day and datetime.combine(day, stamp.clock or time(), zone).astimezone(UTC)
        for stamp, day in zip(stamps, days, strict=True)
    ]
