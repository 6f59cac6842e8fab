"""The SQLite file that holds what people and agents decided or wrote. It survives any rebuild."""

import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from ..cleaning.expunged import Cleaner
from ..errors import MemlensError, storage_fault
from ..home import Home, connect_sqlite
from . import copies, loss
from .migrations import FREE_TEXT_COLUMNS, MIGRATIONS


def timestamp(moment: datetime | None = None) -> str:
    """Times are stored in one fixed form, so that they sort as text."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


def insert(connection: sqlite3.Connection, table: str, row: Mapping[str, Any], verb: str = "insert") -> None:
    """Add a row, with secrets and expunged strings taken out of its free text."""
    if table in FREE_TEXT_COLUMNS:
        row = Cleaner(connection.execute("select * from expunged").fetchall()).row(table, row)
    connection.execute(f"{verb} into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})", [*row.values()])


class Journal:
    """Each call opens its own connection, so any thread or process can use one, and sees every earlier write."""

    def __init__(self, home: Home, wait_seconds: float = 30) -> None:
        self._home, self._wait_seconds = home, wait_seconds

    def rows(self, query: str, *parameters: object) -> list[dict[str, Any]]:
        if not self._home.journal.exists():
            return []
        with self._connect() as connection:
            return [dict(row) for row in connection.execute(query, parameters)]

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction: whole or absent."""
        self._home.require_known_format()
        with self._connect() as connection:
            connection.execute("begin immediate")
            loss.require_whole(self._home, connection)
            changes, authored = connection.total_changes, loss.authored_mark(connection)
            yield connection
            if connection.total_changes > changes:
                connection.execute("update progress set writes = writes + 1")
            is_authored = loss.authored_mark(connection) != authored
            connection.execute("commit")
            with suppress(OSError):  # The write is saved, even if the disk is now full.
                loss.record_progress(self._home, connection, only_first=True)
        if is_authored:
            copies.copy_after_write(self._home)

    def require_whole(self) -> None:
        """Raise MemlensError if it was deleted, emptied or replaced by an older one."""
        if not self._home.journal.exists():
            loss.require_whole(self._home, None)
            return
        with self._connect() as connection:
            loss.require_whole(self._home, connection)

    def record_progress(self) -> None:
        if self._home.journal.exists():
            with self._connect() as connection:
                loss.record_progress(self._home, connection)

    def add(self, table: str, row: Mapping[str, Any]) -> None:
        with self.writing() as connection:
            insert(connection, table, row)

    def mark(self, *tables: str) -> list[object]:
        """Changes whenever a row is added to one of these append-only tables."""
        lasts = ", ".join(f"(select max(rowid) from {table}) as {table}" for table in tables)
        found = self.rows(f"select {lasts}")
        return list(found[0].values()) if found else [None] * len(tables)

    def flush(self) -> None:
        """Empty the write-ahead log, which holds old pages. Deleted rows are already zeroed in the file itself."""
        with self._connect() as connection:
            connection.execute("pragma wal_checkpoint(truncate)")

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(connect_sqlite(self._home.journal, self._wait_seconds)) as connection:
                connection.row_factory = sqlite3.Row
                connection.execute("pragma secure_delete = on")
                if self._version(connection) < len(MIGRATIONS):
                    self._migrate(connection)
                yield connection
        except sqlite3.OperationalError as error:
            # SQLite calls a database read-only when there is no room for its log.
            if storage_fault(str(error)) and shutil.disk_usage(self._home.root).free < 1 << 20:
                raise MemlensError(storage_fault("disk is full")) from error
            advice = " Check that its disk is writable and not full." if storage_fault(str(error)) else ""
            raise MemlensError(f"Cannot use the journal {self._home.journal}: {error}.{advice}") from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:  # Its subclasses are about a statement, not about the file.
                raise
            raise MemlensError(
                f"The journal {self._home.journal} is damaged: {error}. Run `memlens restore BACKUP --replace`."
            ) from error

    def _version(self, connection: sqlite3.Connection) -> int:
        version = connection.execute("pragma user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise MemlensError(f"{self._home.journal} was written by a newer memlens. Upgrade memlens to use it.")
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        from filelock import FileLock

        # Switching to WAL does not wait for a busy database, so the first users of a journal take turns.
        with FileLock(self._home.root / "journal.lock"):
            connection.execute("pragma journal_mode = wal")
            for number in range(self._version(connection), len(MIGRATIONS)):
                connection.execute("begin immediate")
                for statement in MIGRATIONS[number]:
                    connection.execute(statement)
                connection.execute(f"pragma user_version = {number + 1}")
                connection.execute("commit")
