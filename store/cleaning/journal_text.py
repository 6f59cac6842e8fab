"""Clean again what the journal already holds, after a string is expunged or the secret detector has improved."""

import sqlite3

from ..journal.migrations import FREE_TEXT_COLUMNS
from .expunged import Cleaner
from .originals import clean_originals


def clean_journal(connection: sqlite3.Connection) -> set[str]:
    """Take secrets and expunged strings out of its free text and its originals. Return the ids of the items that changed."""
    cleaner, changed = Cleaner(connection.execute("select * from expunged").fetchall()), set()
    for table, columns in FREE_TEXT_COLUMNS.items():
        for name, kind in columns.items():
            for row in connection.execute(f"select rowid as row, * from {table} where {name} is not null").fetchall():
                written = cleaner.json(row[name]) if kind.is_json else cleaner.text(row[name])
                if written == row[name]:
                    continue
                connection.execute(f"update or replace {table} set {name} = ? where rowid = ?", (written, row["row"]))
                if table == "item_changes":
                    changed.add(row["item_id"])
    clean_originals(connection, cleaner)
    return changed
