"""Tell whether each store can be read, and drop the derived ones that cannot, so that a run builds them again.

Reading everything is slow, so a run checks only the stores whose files are not as the last run left them.
"""

import json
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from ..errors import storage_fault
from ..hashing import digest
from ..home import Home, connect_sqlite, write_atomically
from ..interrupts import raise_if_interrupt
from .database import OFFLINE


@dataclass(frozen=True)
class DerivedStore:
    name: str
    path: Path
    read_whole: Callable[[], None]

    def damage(self) -> str | None:
        """What goes wrong when it is read. A fault of the disk or of permissions is not damage, and is raised."""
        try:
            self.read_whole()
        except (SystemExit, MemoryError, ImportError):
            raise
        except BaseException as error:  # A panic in LanceDB is not an Exception.
            raise_if_interrupt(error)
            if storage_fault(str(error)):
                raise
            return type(error).__name__
        return None

    def state(self) -> str:
        files = sorted(self.path.rglob("*")) if self.path.is_dir() else self.path.parent.glob(f"{self.path.name}*")
        stats = ((file.name, file.stat()) for file in sorted(files) if file.is_file())
        return digest([(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats])

    def drop(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        for file in self.path.parent.glob(f"{self.path.name}*"):
            file.unlink()


def _read_duckdb(path: Path) -> None:
    """DuckDB checks each block's checksum as it reads it."""
    with duckdb.connect(path, read_only=True, config=OFFLINE) as connection:
        for (name,) in connection.execute("select table_name from duckdb_tables()").fetchall():
            connection.execute(f"select bit_xor(hash(columns(*))) from {name}").fetchall()


def read_sqlite(path: Path) -> None:
    with closing(connect_sqlite(path)) as connection:
        if (verdict := connection.execute("pragma quick_check").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)


def _read_table(home: Home, name: str) -> None:
    from .index import read_whole

    read_whole(home, name)


def derived_stores(home: Home) -> Iterator[DerivedStore]:
    if home.warehouse.exists():
        yield DerivedStore("warehouse", home.warehouse, partial(_read_duckdb, home.warehouse))
    for file in sorted(home.snapshots.glob("*.duckdb")):
        yield DerivedStore("snapshot", file, partial(_read_duckdb, file))
    if (pointer := home.snapshot_pointer).exists():
        yield DerivedStore("list of snapshots", pointer, lambda: json.loads(pointer.read_bytes())["snapshots"])
    for folder in sorted(home.index.glob("*.lance")):
        yield DerivedStore("index", folder, partial(_read_table, home, folder.stem))
    if home.judgments.exists():
        yield DerivedStore("cache of judgments", home.judgments, partial(read_sqlite, home.judgments))


def drop_damaged(home: Home, checks_all: bool = False) -> None:
    """Under the writer lock, with the warehouse closed."""
    sound = {} if checks_all else _remembered(home)
    for store in derived_stores(home):
        if sound.get(store.path.name) != store.state() and (damage := store.damage()):
            print(f"The {store.name} ({store.path.name}) is damaged: {damage}. Building it again.", file=sys.stderr)
            store.drop()


def remember_sound(home: Home) -> None:
    states = {store.path.name: store.state() for store in derived_stores(home)}
    if states != _remembered(home):
        with suppress(OSError):  # Without it, the next run only checks more.
            write_atomically(home.root / "sound.json", json.dumps(states))


def forget_sound(home: Home) -> None:
    """After a failure, whose cause may be damage that changed no file's size or time."""
    with suppress(OSError):
        (home.root / "sound.json").unlink()


def _remembered(home: Home) -> dict[str, str]:
    try:
        return dict(json.loads((home.root / "sound.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
