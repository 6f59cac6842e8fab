"""The queue of alerts. An alert is taken before it is sent, so a crash can lose one and never sends one twice."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from ..cleaning.expunged import Cleaner
from ..settings.declared import Settings
from .database import Journal, insert, timestamp

Row = dict[str, Any]
_EXPIRES_AFTER, _LONGEST_WAIT_MINUTES = timedelta(days=7), 360


class Raised(NamedTuple):
    key: str
    kind: str
    """`fact`, `finding` or `nudge`."""
    agent: str
    subject: str
    about: str
    """The id of a card, a block, a finding's content or a topic."""


def seen_keys(journal: Journal) -> set[str]:
    return {row["key"] for row in journal.rows("select key from alerts_seen")}


def nudged_since(journal: Journal, moment: datetime) -> set[str]:
    query = (
        "select about from alerts where kind = 'nudge' and (status = 'waiting' or coalesce(tried_at, raised_at) > ?)"
    )
    return {row["about"] for row in journal.rows(query, timestamp(moment))}


def add(journal: Journal, raised: Sequence[Raised], looked_at: Iterable[str], now: datetime) -> int:
    keys = [[key] for key in looked_at]
    if not (raised or keys):
        return 0
    with journal.writing() as connection:
        connection.executemany("insert or ignore into alerts_seen values (?)", keys)
        before = connection.total_changes
        for one in raised:
            insert(
                connection,
                "alerts",
                one._asdict() | {"raised_at": timestamp(now), "status": "waiting"},
                "insert or ignore",
            )
        return connection.total_changes - before


def _is_due(row: Row, now: datetime) -> bool:
    wait = timedelta(minutes=min(2 ** row["attempts"], _LONGEST_WAIT_MINUTES))
    return not row["tried_at"] or datetime.fromisoformat(row["tried_at"]) + wait <= now


def take(
    journal: Journal,
    settings: Settings,
    agent: str | None,
    word: Callable[[Row], str | None],
    now: datetime,
    is_forced: bool,
) -> list[Row]:
    """Mark as `sending` those that are due and within today's caps, and return them with their `text`."""
    waiting = "select * from alerts where status = 'waiting' and agent = coalesce(?, agent) order by kind != 'finding', alert_id"
    texts = {row["alert_id"]: word(row) for row in journal.rows(waiting, agent)}
    zone, taken = ZoneInfo(settings.timezone), []
    midnight = timestamp(datetime.combine(now.astimezone(zone).date(), time(), zone))
    if not texts:
        return taken
    with journal.writing() as connection:
        for row in (dict(row) for row in connection.execute(waiting, [agent]).fetchall() if row["alert_id"] in texts):
            if not texts[row["alert_id"]] or datetime.fromisoformat(row["raised_at"]) < now - _EXPIRES_AFTER:
                connection.execute("update alerts set status = 'dropped' where alert_id = ?", [row["alert_id"]])
                continue
            is_nudge = row["kind"] == "nudge"
            query = """select count(*) from alerts
                where status in ('sending', 'sent') and tried_at >= ? and agent = ? and (kind = 'nudge') = ?"""
            sent_today = connection.execute(query, (midnight, row["agent"], is_nudge)).fetchone()[0]
            if sent_today < (settings.alerts.daily_nudges if is_nudge else settings.alerts.daily_cap) and (
                is_forced or _is_due(row, now)
            ):
                update = (
                    "update alerts set status = 'sending', attempts = attempts + 1, tried_at = ? where alert_id = ?"
                )
                connection.execute(update, (timestamp(now), row["alert_id"]))
                taken.append(row | {"text": texts[row["alert_id"]]})
    return taken


def settle(journal: Journal, alert_id: int, problem: str | None) -> None:
    """With a problem it goes back into the queue."""
    cleaned = problem and Cleaner.load(journal).text(problem)[:300]
    with journal.writing() as connection:
        update = "update alerts set status = ?, problem = ? where alert_id = ? and status = 'sending'"
        connection.execute(update, ("waiting" if problem else "sent", cleaned, alert_id))


def undelivered(journal: Journal, now: datetime) -> list[Row]:
    """Return those whose last delivery failed or was cut off, the latest first."""
    query = """select * from alerts where tried_at > ?
        and (status = 'waiting' and problem is not null or status = 'sending' and tried_at < ?) order by tried_at desc"""
    return journal.rows(query, timestamp(now - _EXPIRES_AFTER), timestamp(now - timedelta(minutes=10)))
