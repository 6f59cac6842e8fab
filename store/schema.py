"""How a table is declared. Its DDL, Dagster schema, contract and docs all come from the declaration."""

from dataclasses import dataclass
from typing import Any

TEXT = "VARCHAR"
TEXTS = "VARCHAR[]"
INTEGER = "BIGINT"
INTEGERS = "BIGINT[]"
REAL = "DOUBLE"
FLAG = "BOOLEAN"
TIME = "TIMESTAMP WITH TIME ZONE"
DATE = "DATE"
BYTES = "BLOB"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    meaning: str
    optional: bool = False
    choices: tuple[str, ...] = ()
    is_internal: bool = False
    in_older_snapshots: str = "null"
    """SQL for its value in a snapshot that was published before it existed."""


def internal(name: str, type: str, meaning: str, optional: bool = False, older: str = "null") -> Column:
    """Bookkeeping: not documented, and free to change."""
    return Column(name, type, meaning, optional, is_internal=True, in_older_snapshots=older)


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    is_internal: bool = False
    """Bookkeeping: neither an asset nor documented, and free to change."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def public_columns(self) -> list[Column]:
        return [column for column in self.columns if not column.is_internal]

    @property
    def ddl(self) -> str:
        # Keys are checked by the contract: DuckDB's own constraints slow bulk writes several times over.
        columns = ", ".join(f'"{column.name}" {column.type}' for column in self.columns)
        return f"create table if not exists {self.name} ({columns})"

    @property
    def polars_schema(self) -> dict[str, Any]:
        import polars as pl

        types = {
            TEXT: pl.String,
            TEXTS: pl.List(pl.String),
            INTEGER: pl.Int64,
            INTEGERS: pl.List(pl.Int64),
            REAL: pl.Float64,
            FLAG: pl.Boolean,
            TIME: pl.Datetime("us", "UTC"),
            DATE: pl.Date,
            BYTES: pl.Binary,
        }
        return {column.name: types[column.type] for column in self.columns}
