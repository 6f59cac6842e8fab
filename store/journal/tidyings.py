"""The changes that a reader proposed to the prompt files, what the owner chose of them, and the rewrites that lost lines."""

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from .database import Journal, insert, timestamp

_REPORTED_FOR = timedelta(days=30)


def record_changes(journal: Journal, packet: str, rows: Sequence[Mapping[str, Any]], replaced: Collection[str]) -> None:
    """They take the place of an earlier answer to that packet, and of the changes that `replaced` names."""
    with journal.writing() as connection:
        connection.execute("delete from tidy_changes where packet = ?", [packet])
        connection.executemany("delete from tidy_changes where change_id = ?", [(one,) for one in replaced])
        for row in rows:
            insert(connection, "tidy_changes", {**row, "packet": packet, "at": timestamp()}, "insert or replace")


def drop_changes(journal: Journal, change_ids: Sequence[str]) -> None:
    with journal.writing() as connection:
        connection.executemany("delete from tidy_changes where change_id = ?", [(one,) for one in change_ids])
    journal.flush()


def choices(journal: Journal, choice: str) -> set[str]:
    """Return the keys of the lines that are `kept`, the ids that are `accepted`, or the hashes of files that are `tidy`."""
    return {row["target"] for row in journal.rows("select target from tidy_choices where choice = ?", choice)}


def choose(journal: Journal, choice: str, targets: Collection[str], is_chosen: bool = True) -> None:
    verb = "insert or ignore into tidy_choices values (?, ?)"
    undo = "delete from tidy_choices where choice = ? and target = ?"
    if targets:
        with journal.writing() as connection:
            connection.executemany(verb if is_chosen else undo, [(choice, target) for target in targets])


def record_rewrite(journal: Journal, agent: str, document_id: str, hashes: Sequence[str], commit: str | None) -> None:
    row = {"agent": agent, "document_id": document_id, "hashes": json.dumps(hashes), "last_commit": commit}
    with journal.writing() as connection:
        insert(connection, "rewrites", row | {"at": timestamp()}, "insert or ignore")


def recent_rewrites(journal: Journal, agent: str) -> list[dict[str, Any]]:
    """Each has its `document_id`, when it was noticed as `at`, and the `hashes` of the lost lines."""
    since = timestamp(datetime.now(UTC) - _REPORTED_FOR)
    rows = journal.rows("select * from rewrites where agent = ? and at >= ?", agent, since)
    return [row | {"hashes": json.loads(row["hashes"])} for row in rows]
