"""Open another program's SQLite file without changing it or anything beside it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...store.decoding import UnreadableError


@contextmanager
def open_read_only(path: Path) -> Iterator[sqlite3.Connection]:
    # Opening a closed WAL database read-only leaves -wal and -shm files beside it. With no log there is no
    # writer, so `immutable` is safe; one that starts meanwhile changes the fingerprint and forces a reread.
    is_live = any(path.with_name(path.name + suffix).exists() for suffix in ("-wal", "-journal"))
    try:
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable={int(not is_live)}"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda raw: raw.decode("utf-8", "replace")
            connection.execute("begin")
            yield connection
    except sqlite3.Error as error:
        raise UnreadableError("unreadable", f"SQLite could not read it: {error}.") from None
