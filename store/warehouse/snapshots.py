"""Published, read-only copies of the warehouse. Readers open only these, so they never block a run."""

import json
import os
import shutil
import uuid
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from .. import tables
from ..access import literal
from ..errors import MemlensError
from ..home import FORMAT_VERSION, Home, write_atomically
from .database import OFFLINE, Database, Warehouse


@dataclass(frozen=True)
class Snapshot:
    file: str
    revision: str
    published_at: str
    index_table: str
    index_version: int
    is_whole: bool = True
    """False for one that a first run published before every chunk had its vector."""
    is_audited: bool = True
    """False where its findings are of an earlier state of the notes."""


def published(home: Home) -> list[Snapshot]:
    """The snapshots that are kept, newest first."""
    try:
        pointer = json.loads(home.snapshot_pointer.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except ValueError:
        raise MemlensError(f"{home.snapshot_pointer} is damaged. Run `memlens run` to publish again.") from None
    if pointer["format_version"] > FORMAT_VERSION:
        raise MemlensError(f"{home.root} was written by a newer memlens. Upgrade memlens to use it.")
    return [Snapshot(**entry) for entry in pointer["snapshots"]]


def current(home: Home) -> Snapshot:
    snapshots = published(home)
    if not snapshots:
        demo = Home.of_demo()
        other = f" For the demo, add --home {demo.root}" if demo.snapshot_pointer.exists() else ""
        raise MemlensError(f"Nothing has been published in {home.root} yet. Run `memlens run PATH` first.{other}")
    return snapshots[0]


def publish(home: Home, warehouse: Warehouse, revision: str, keep: int, is_audited: bool) -> list[Snapshot]:
    """Copy the warehouse, point readers at the copy, and delete snapshots beyond `keep`."""
    now = datetime.now(UTC)
    ((table, version, is_whole),) = warehouse.rows("select table_name, version, without_vector = 0 from search_index")
    # A new name each time: DuckDB goes on serving a replaced file to a process that still has it open.
    name = f"{now:%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}.duckdb"
    home.snapshots.mkdir(exist_ok=True)
    warehouse.execute("checkpoint")
    draft = home.snapshots / "draft"
    try:
        shutil.copyfile(warehouse.path, draft)
        with draft.open("rb+") as copy:
            os.fsync(copy.fileno())
        draft.rename(home.snapshots / name)
    finally:
        draft.unlink(missing_ok=True)
    kept = [Snapshot(name, revision, now.isoformat(), table, version, is_whole, is_audited), *published(home)][:keep]
    point_to(home, kept)
    link_latest(home)
    for file in home.snapshots.glob("*.duckdb"):
        if file.name not in {snapshot.file for snapshot in kept}:
            file.unlink()
    return kept


def rewrite(home: Home, snapshot: Snapshot, index_version: int) -> Snapshot:
    """Write a snapshot that nobody reads afresh, from its live rows, and make it name another version of its index."""
    file, draft = home.snapshots / snapshot.file, home.snapshots / "draft"
    with duckdb.connect(config={**OFFLINE, "temp_directory": str(home.root / "spilled")}) as connection:
        connection.execute(
            f"""set enable_progress_bar = false;
            attach {literal(str(file))} as written (read_only); attach {literal(str(draft))} as rewritten;
            copy from database written to rewritten;
            update rewritten.search_index set version = {index_version}; detach rewritten"""
        )
    draft.replace(file)
    return replace(snapshot, index_version=index_version)


def point_to(home: Home, kept: list[Snapshot]) -> None:
    pointer = {"format_version": FORMAT_VERSION, "snapshots": [asdict(snapshot) for snapshot in kept]}
    write_atomically(home.snapshot_pointer, json.dumps(pointer, indent=1))


def link_latest(home: Home) -> None:
    draft = home.snapshots / "link"
    draft.unlink(missing_ok=True)
    draft.symlink_to(Path(home.snapshots.name, current(home).file))
    draft.replace(home.latest)


def connect(home: Home, snapshot: Snapshot | None, writes_to: Path | None = None) -> Database:
    """A connection that can read the snapshot and nothing else, and write in no folder but that one. None gives empty tables."""
    connection = duckdb.connect(config={**OFFLINE, "python_enable_replacements": False})
    if snapshot:
        connection.execute(
            f"attach {literal(str(home.snapshots / snapshot.file))} as snapshot (read_only); use snapshot"
        )
        _show_in_todays_layout(connection)
    else:
        connection.execute(
            ";".join(["attach ':memory:' as snapshot; use snapshot", *(t.ddl for t in tables.ALL.values())])
        )
    connection.execute("set global TimeZone = 'UTC'; set enable_progress_bar = false; set temp_directory = ''")
    if writes_to:
        connection.execute(f"set allowed_directories = [{literal(str(writes_to))}]")
    connection.execute("set enable_external_access = false; set lock_configuration = true")
    return Database(connection)


def _show_in_todays_layout(connection: duckdb.DuckDBPyConnection) -> None:
    """Until the next run, the snapshot of an earlier release serves: with its new tables empty, and its new columns filled."""
    query = "select table_name, list(column_name) from duckdb_columns() where database_name = 'snapshot' group by 1"
    present = dict(connection.execute(query).fetchall())
    if all(set(table.names) <= set(present.get(table.name, ())) for table in tables.ALL.values()):
        return
    (file,) = connection.execute("select path from duckdb_databases() where database_name = 'snapshot'").fetchall()[0]
    connection.execute(f"use memory; detach snapshot; attach {literal(file)} as older (read_only)")
    connection.execute("attach ':memory:' as snapshot; use snapshot; create view stages as from older.stages")
    for table in tables.ALL.values():
        if table.name in present:
            columns = (
                f'"{one.name}"'
                if one.name in present[table.name]
                else f'({one.in_older_snapshots})::{one.type} as "{one.name}"'
                for one in table.columns
            )
            connection.execute(f"create view {table.name} as select {', '.join(columns)} from older.{table.name}")
        else:
            connection.execute(table.ddl)
