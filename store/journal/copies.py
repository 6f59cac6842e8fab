"""The last few copies of the journal, from which `memlens restore` brings a lost one back."""

import shutil
import sqlite3
import time
from contextlib import closing, suppress
from datetime import UTC, datetime

from ..archive import copy_settings, copy_sqlite, write_archive
from ..errors import MemlensError
from ..hashing import digest
from ..home import Home, connect_sqlite
from .loss import authored_mark, automatic_copies

_COPIES = 3
_ALWAYS_COPIED_BYTES = 1_000_000
_BYTES_A_SECOND = 100_000


def copy_after_write(home: Home) -> None:
    """A small journal is copied at every write. A large one rests between copies, and the next run catches up."""
    # The write itself is saved, and must not be reported as failed. A run reports what keeps a copy from being made.
    with suppress(OSError, sqlite3.Error, MemlensError):
        size = home.journal.stat().st_size
        ages = [abs(time.time() - copy.stat().st_mtime) for copy in automatic_copies(home)[:1]]
        if size <= _ALWAYS_COPIED_BYTES or not ages or ages[0] >= size / _BYTES_A_SECOND:
            keep_copy(home)


def keep_copy(home: Home, replaces_all: bool = False) -> None:
    """Copy the journal if somebody has written to it since the last copy, and delete all but the last few.

    With `replaces_all` only the new copy stays, since the earlier ones hold what has been purged.
    """
    if not home.journal.exists():
        return
    from filelock import FileLock

    with FileLock(home.root / "journal-copies.lock"):
        with closing(connect_sqlite(home.journal)) as connection:
            mark = authored_mark(connection)
        ending, earlier = f"-{digest(mark)[:8]}.zip", automatic_copies(home)
        is_copied = any(copy.name.endswith(ending) for copy in earlier[:1])
        if any(mark) and (replaces_all or not is_copied):
            _write_copy(home, f"journal-{datetime.now(UTC):%Y%m%dT%H%M%S%f}{ending}")
        elif not replaces_all:
            return
        for copy in earlier[0 if replaces_all else _COPIES - 1 :]:
            copy.unlink()


def _write_copy(home: Home, name: str) -> None:
    # Always the same folder, so that the next copy clears what a killed one left.
    staged = Home(home.journal_copies / "draft")
    shutil.rmtree(staged.root, ignore_errors=True)
    staged.root.mkdir(parents=True)
    try:
        copy_settings(home, staged)
        copy_sqlite(home.journal, staged.journal)
        with closing(connect_sqlite(staged.journal)) as connection:
            if connection.execute("pragma quick_check").fetchone()[0] != "ok":
                raise MemlensError(f"The journal {home.journal} is damaged. Run `memlens restore BACKUP --replace`.")
        write_archive(staged.root, staged.root / "draft.zip")
        (staged.root / "draft.zip").rename(home.journal_copies / name)
    finally:
        shutil.rmtree(staged.root, ignore_errors=True)
