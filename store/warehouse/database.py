"""The DuckDB file that holds every derived table. Only the holder of the writer lock opens it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from .. import tables
from ..access import literal
from ..hashing import digest
from ..schema import Table

# The wheel ships few extensions; anything that needs another should fail at once, not go online.
OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
Parameters = Sequence[Any] | Mapping[str, Any] | None


class Database:
    """Queries shared by the warehouse and its snapshots."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def frame(self, query: str, parameters: Parameters = None) -> pl.DataFrame:
        return pl.DataFrame(self.connection.sql(query, params=parameters).to_arrow_table())

    def rows(self, query: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        return self.connection.execute(query, parameters).fetchall()

    def stream(self, query: str) -> Iterator[tuple[Any, ...]]:
        """No other query can be made until the last row is read."""
        result = self.connection.execute(query)
        while rows := result.fetchmany(10_000):
            yield from rows

    def value(self, query: str, parameters: Parameters = None) -> Any:
        found = self.rows(query, parameters)
        return found[0][0] if found else None

    def count(self, table: Table) -> int:
        return self.value(f"select count(*) from {table.name}")

    @contextmanager
    def lend(self, **frames: pl.DataFrame) -> Iterator[None]:
        """Make frames visible to SQL under the given names."""
        for name, frame in frames.items():
            self.connection.register(name, frame.to_arrow())
        yield
        # After an error the transaction is aborted, and unregistering would hide that error with another.
        for name in frames:
            self.connection.unregister(name)

    def keep(self, name: str, frame: pl.DataFrame) -> None:
        """Make a frame a temporary table for the life of this connection."""
        with self.lend(incoming=frame):
            self.connection.execute(f"create or replace temp table {name} as from incoming")

    def close(self) -> None:
        self.connection.close()


class Warehouse(Database):
    def __init__(self, path: Path, rebuild: bool = False) -> None:
        """Open or create it. One made from other declarations is started afresh, since all of it is derived."""
        self.path = path
        layout = digest([table.ddl for table in tables.ALL.values()])
        if not rebuild and path.exists():
            super().__init__(self._connect())
            if self.value("select comment from duckdb_tables() where table_name = 'stages'") == layout:
                return
            self.close()
        for stale in (path.with_name(path.name + ".wal"), path):
            stale.unlink(missing_ok=True)
        super().__init__(self._connect())
        with self.transaction():
            for table in tables.ALL.values():
                self.execute(table.ddl)
            self.execute("create table stages (name varchar, recipe varchar, revision varchar)")
            # So that a rebuilt warehouse is published even though its sources have not changed.
            self.execute("insert into stages values ('', '', uuid())")
            self.execute(f"comment on table stages is '{layout}'")

    def _connect(self) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect(self.path, config=OFFLINE)
        connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        return connection

    def rewrite(self) -> None:
        """Copy the live rows to a new file, which then takes this one's place."""
        draft = self.path.with_name("rewritten.duckdb")
        for stale in (draft, draft.with_name(draft.name + ".wal")):
            stale.unlink(missing_ok=True)
        self.execute(f"attach {literal(str(draft))} as rewritten")
        self.execute(f"copy from database {self.path.stem} to rewritten; detach rewritten")
        self.close()
        draft.replace(self.path)
        self.connection = self._connect()

    def execute(self, statement: str, parameters: Parameters = None) -> None:
        self.connection.execute(statement, parameters)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):  # After a fatal error this fails too, and would hide the cause.
                self.connection.rollback()
            raise
        self.connection.commit()

    def insert(self, table: Table, rows: pl.DataFrame | Sequence[Mapping[str, Any]]) -> None:
        if len(rows) == 0:
            return
        frame = rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, schema=table.polars_schema)
        with self.lend(incoming=frame.select(table.names)):
            self.execute(f"insert into {table.name} by name select * from incoming")

    def replace(self, table: Table, rows: pl.DataFrame | Sequence[Mapping[str, Any]]) -> None:
        self.execute(f"delete from {table.name}")
        self.insert(table, rows)

    def delete(self, table: Table, column: str, values: Sequence[str]) -> None:
        if values:
            with self.lend(doomed=pl.DataFrame({"value": values})):
                self.execute(f"delete from {table.name} where {column} in (select value from doomed)")
