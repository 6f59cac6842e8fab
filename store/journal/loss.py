"""Notice a journal that was deleted, emptied or replaced by an older one. A file beside it says how far it had got."""

import json
import sqlite3
from pathlib import Path

from ..errors import MemlensError
from ..home import Home, write_atomically

AUTHORED = (
    *("item_changes", "decisions", "overrides", "dossier_changes", "person_events"),
    *("expunged", "erased_senders", "topic_names", "annotations", "feedback"),
)
"""The tables that hold what no run could make again."""


def _mark(home: Home) -> Path:
    return home.root / "journal-mark.json"


def automatic_copies(home: Home) -> list[Path]:
    """Return them, the newest first."""
    return sorted(home.journal_copies.glob("journal-*.zip"), reverse=True)


def authored_mark(connection: sqlite3.Connection) -> list[int | None]:
    """Changes whenever somebody writes."""
    lasts = ", ".join(f"(select max(rowid) from {table})" for table in AUTHORED)
    return list(connection.execute(f"select {lasts}").fetchone())


def record_progress(home: Home, connection: sqlite3.Connection, only_first: bool = False) -> None:
    if only_first and _mark(home).exists():
        return
    if any(authored_mark(connection)):
        write_atomically(_mark(home), json.dumps(tuple(connection.execute("select * from progress").fetchone())))


def require_whole(home: Home, connection: sqlite3.Connection | None) -> None:
    """Raise MemlensError if the journal is behind its mark. `connection` is None where there is no journal."""
    try:
        journal_id, writes = json.loads(_mark(home).read_bytes())
    except (FileNotFoundError, ValueError):
        return
    now = connection.execute("select * from progress").fetchone() if connection else None
    if now and now[0] == journal_id and now[1] >= writes:
        return
    fault = "is older than the snapshot" if now and now[0] == journal_id else "is gone, or was emptied or replaced"
    backup = next(iter(automatic_copies(home)), "BACKUP")
    raise MemlensError(
        f"The journal, which holds your cards and decisions, {fault}. Bring it back with "
        f"`memlens restore {backup} --replace`, or go on without what it lost with `memlens run --accept-journal`."
    )


def accept_journal(home: Home) -> None:
    _mark(home).unlink(missing_ok=True)
