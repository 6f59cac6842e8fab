"""Requests to remove deleted text from every file of the home."""

import sqlite3

from .database import Journal, timestamp


def request_purge(connection: sqlite3.Connection) -> None:
    """In the transaction that deletes from the journal. Whichever run publishes next carries it out."""
    connection.execute("insert into purges (at) values (?)", [timestamp()])


def pending_purge(journal: Journal) -> int | None:
    """The number of the latest unfinished one."""
    found = journal.rows("select max(rowid) as number from purges where finished_at is null")
    return found[0]["number"] if found else None
