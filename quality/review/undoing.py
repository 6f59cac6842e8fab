"""Take a decision back, with the blocks that were made together with it."""

import sqlite3
from collections.abc import Sequence

from ...analysis.view import View
from ...store.journal.database import Journal, insert, timestamp

_NEVER_DECIDED = {"status": "open", "note": None, "until": None, "replacement": None, "edits": "[]"}


def last_decided_at(journal: Journal, content_key: str) -> str | None:
    """Return the time of the latest decision on a finding. It names that decision for `undo`."""
    rows = journal.rows("select at from decisions where content_key = ? order by id desc limit 1", content_key)
    return rows[0]["at"] if rows else None


def undo(view: View, decided_at: str) -> list[str]:
    """Give each finding of that decision the status that it had before, and return their content keys.

    One that now stands otherwise than that decision left it stays as it is. A later decision that was undone is no bar.
    """
    view.access.require_owner("review findings")
    undone, now = [], timestamp()
    with Journal(view.home).writing() as connection:
        for row in connection.execute("select * from decisions where at = ?", [decided_at]).fetchall():
            query = "select * from decisions where content_key = ? order by id desc"
            history = connection.execute(query, [row["content_key"]]).fetchall()
            if all(history[0][name] == row[name] for name in ("status", "until", "edits")):
                earlier = next((one for one in history if one["id"] < row["id"]), {**row, **_NEVER_DECIDED})
                insert(connection, "decisions", {**earlier, "id": None, "at": now})
                undone.append(row["content_key"])
        if undone:
            restore_overrides(connection, decided_at, now)
    return undone


def restore_overrides(
    connection: sqlite3.Connection, made_at: str, now: str, only: Sequence[str] | None = None
) -> None:
    """Give the chunks that were blocked or released at that moment the value that they had before."""
    for row in connection.execute("select * from overrides where at = ? and field = 'serving'", [made_at]).fetchall():
        query = "select id, value from overrides where chunk_id = ? and field = 'serving' order by id desc"
        history = connection.execute(query, [row["chunk_id"]]).fetchall()
        if history[0]["value"] == row["value"] and (only is None or row["chunk_id"] in only):
            earlier = next((one["value"] for one in history if one["id"] < row["id"]), None)
            insert(connection, "overrides", {**row, "id": None, "at": now, "value": earlier, "note": None})
