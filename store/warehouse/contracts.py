"""Check a table against its declaration. Problems name columns and counts, never values."""

from collections.abc import Iterable

from ..schema import Table
from .database import Database


def broken_contracts(database: Database, tables: Iterable[Table]) -> list[str]:
    return [
        f"Table {table.name} breaks its contract: {problem}. Run `memlens run --rebuild`."
        for table in tables
        for problem in _problems(database, table)
    ]


def _problems(database: Database, table: Table) -> list[str]:
    actual = {row[1]: row[2] for row in database.rows(f"pragma table_info('{table.name}')")}
    mismatched = [
        f"column {column.name} is {actual.get(column.name, 'missing')}, not {column.type}"
        for column in table.columns
        if actual.get(column.name) != column.type
    ]
    if mismatched or not database.count(table):
        return mismatched
    counts: dict[str, str] = {}
    for column in table.columns:
        if not column.optional:
            counts[f"{column.name} is null"] = f'count(*) - count("{column.name}")'
        if column.choices:
            allowed = ", ".join(f"'{choice}'" for choice in column.choices)
            counts[f"{column.name} is not an allowed value"] = f'count(*) filter ("{column.name}" not in ({allowed}))'
    if table.key:
        key = ", ".join(table.key)
        counts[f"the key ({key}) repeats"] = f"count(*) - count(distinct hash({key}))"
    found = database.rows(f"select {', '.join(counts.values())} from {table.name}")[0]
    return [f"{problem} in {count:,} rows" for problem, count in zip(counts, found, strict=True) if count]
