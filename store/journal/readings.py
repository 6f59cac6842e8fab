"""What readers were given, which lines they have read, and their verdicts. Lines are known here only by hashes."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from .database import Journal, insert, timestamp

Row = Mapping[str, Any]
_PACKETS_KEPT = timedelta(days=30)


def record_packets(journal: Journal, packets: Sequence[Row]) -> None:
    with journal.writing() as connection:
        connection.execute("delete from packets where at < ?", [timestamp(datetime.now(UTC) - _PACKETS_KEPT)])
        for row in packets:
            insert(connection, "packets", {**row, "at": timestamp()}, "insert or replace")


def packet_named(journal: Journal, name: str) -> tuple[str, dict[str, Any]] | None:
    """Return its agent, and its lines by key."""
    rows = journal.rows("select agent, lines from packets where name = ?", name)
    return (rows[0]["agent"], json.loads(rows[0]["lines"])) if rows else None


def record_reading(
    journal: Journal, agent: str, readings: Sequence[Row], verdicts: Sequence[Row], secrets: Sequence[Row]
) -> None:
    """A line's new reading takes the place of its last, and the verdicts that no reading gives any more go."""
    with journal.writing() as connection:
        for table, rows in (("readings", readings), ("verdicts", verdicts)):
            for row in rows:
                insert(connection, table, {**row, "agent": agent, "at": timestamp()}, "insert or replace")
        for row in secrets:
            insert(connection, "noticed_secrets", {**row, "at": timestamp()})
        connection.execute(
            "delete from verdicts where verdict_id not in (select value from readings, json_each(verdict_ids))"
        )


def drop_verdicts(journal: Journal, verdict_ids: Sequence[str]) -> None:
    with journal.writing() as connection:
        connection.executemany("delete from verdicts where verdict_id = ?", [(one,) for one in verdict_ids])
    journal.flush()


def is_dismissed(journal: Journal, finding: Row) -> bool:
    query = "select status from decisions where content_key = ? order by id desc limit 1"
    return journal.rows(query, finding["content_key"]) == [{"status": "dismissed"}]


def readings_mark(journal: Journal) -> object:
    """Changes with each reading."""
    return journal.rows("select max(at) as at from readings")
