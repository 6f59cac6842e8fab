"""What a search is limited to, checked and in a form that both stores can apply before ranking."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from ...sources.parsing.times import parse_time
from ...store.access import literals
from ...store.errors import UsageError, require_choice
from ...store.tables.common import CHAT_TYPE
from ..view import View
from .request import Moment


@dataclass(frozen=True)
class Filters:
    allowed: Mapping[str, Sequence[str]]
    """For each restricted column, the values it may have."""
    since: datetime | None = None
    until: datetime | None = None
    """Exclusive."""

    @property
    def sql(self) -> str:
        tests = [f"{name} in {literals(values)}" for name, values in self.allowed.items()]
        tests += [f"event_time >= '{self.since.isoformat()}'"] if self.since else []
        tests += [f"event_time < '{self.until.isoformat()}'"] if self.until else []
        return " and ".join(tests) or "true"

    def passes(self, row: Mapping[str, Any]) -> bool:
        is_in_period = (not self.since or row["event_time"] >= self.since) and (
            not self.until or row["event_time"] < self.until
        )
        return is_in_period and all(row[name] in values for name, values in self.allowed.items())

    def within(self, since: datetime, until: datetime) -> "Filters":
        since, until = since.astimezone(UTC), until.astimezone(UTC)
        return replace(self, since=max(since, self.since or since), until=min(until, self.until or until))

    def only(self, **allowed: Sequence[str]) -> "Filters":
        return replace(self, allowed={**self.allowed, **allowed})


def moment(value: Moment | None, name: str, zone: str, is_end: bool = False) -> datetime | None:
    """In UTC. As an end it is the first moment left out, so a date includes its whole day."""
    if value is None:
        return None
    written = value if isinstance(value, str) else value.isoformat()
    # Programs write the last or the first day there is for "no limit".
    written = re.sub(r"^9999-12-31.*", "8999-12-31", re.sub(r"^0001-01-01.*", "1901-01-01", written))
    parsed = parse_time(written, ZoneInfo(zone))
    if parsed is None or not 1900 < parsed.year < 9000:
        raise UsageError(f"{name} must be a date such as 2026-03-02 or 2026-03-02T09:00, not {value!r}.")
    if is_end and ":" not in written:
        day = parsed.astimezone(ZoneInfo(zone)).date() + timedelta(1)
        return datetime.combine(day, time(), ZoneInfo(zone)).astimezone(UTC)
    return parsed + timedelta(microseconds=is_end)


def build_filters(
    view: View,
    corpora: Sequence[str] | str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    as_of: Moment | None = None,
    **exact: str | None,
) -> Filters:
    """`exact` holds speaker, channel, chat_type and conversation_id."""
    allowed: dict[str, Sequence[str]] = dict(view.access.allowed)
    if corpora is not None:
        allowed["corpus"] = [corpora] if isinstance(corpora, str) else list(corpora)
        if not allowed["corpus"]:
            raise UsageError("corpora is empty. Name at least one, or leave it out to search them all.")
        for name in allowed["corpus"]:
            require_choice("corpus", name, view.corpora)
    elif "skill" in view.values("kind"):
        allowed["kind"] = ["note", "conversation"]
    if chat_type := exact.get("chat_type"):
        require_choice("chat type", chat_type, CHAT_TYPE.choices)
    for column, wanted in exact.items():
        if wanted is not None:
            allowed[column] = [value for value in view.values(column) if value.casefold() == wanted.casefold()]
    zone = view.settings.timezone
    start = moment(since, "since", zone)
    ends = [moment(value, name, zone, is_end=True) for name, value in (("until", until), ("as_of", as_of))]
    end = min(filter(None, ends), default=None)
    if start and end and end <= start:
        raise UsageError("The period ends before it starts: check since, until and as_of.")
    return Filters(allowed, start, end)
