"""How a table is declared. Its DDL, Dagster schema, contract and docs all come from the declaration."""

from dataclasses import dataclass
from typing import Any


class FreeText(str):
    """The SQL type of a column that holds what somebody wrote or named. Expunging reaches every such column."""

    is_json = False


class FreeJson(FreeText):
    is_json = True


FREE_TEXT = FreeText("VARCHAR")
FREE_TEXTS = FreeText("VARCHAR[]")
FREE_JSON = FreeJson("VARCHAR")
TEXT = "VARCHAR"
"""For ids, codes and hashes."""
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
    def free_text(self) -> dict[str, FreeText]:
        return {column.name: column.type for column in self.columns if isinstance(column.type, FreeText)}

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
