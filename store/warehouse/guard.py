"""Read from DuckDB's own parse tree which tables a query names, and refuse what reaches past an agent's views."""

import json
from collections.abc import Iterator
from typing import Any

from .. import tables
from ..errors import UsageError
from .database import Database

Node = dict[str, Any]
_FUNCTIONS_THAT_READ_NOTHING = ("range", "generate_series", "unnest", "json_each", "json_tree", "repeat")
_RELATIONS = "select table_name from duckdb_tables() union select view_name from duckdb_views() where not internal"


def _nodes(tree: object) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


def _parse(database: Database, query: str) -> Node:
    return json.loads(database.value("select json_serialize_sql(?::varchar)", [query]))


def _is_qualified(table: Node) -> bool:
    return bool(table["schema_name"] or table["catalog_name"])


def plain_table_names(database: Database, query: str) -> set[str]:
    found = (node for node in _nodes(_parse(database, query)) if node.get("type") == "BASE_TABLE")
    return {table["table_name"].lower() for table in found if not _is_qualified(table)}


def require_only_views(database: Database, query: str) -> None:
    """An agent's tables are filtered views. A qualified name, a working table or a table function would reach behind them."""
    tree = _parse(database, query)
    unfiltered = {name.lower() for (name,) in database.rows(_RELATIONS)} - tables.ALL.keys()
    if tree["error"] or not all(_is_allowed(node, unfiltered) for node in _nodes(tree)):
        raise UsageError("With an agent, sql can read only the tables, by their plain names.")


def _is_allowed(node: Node, unfiltered: set[str]) -> bool:
    if node.get("type") == "TABLE_FUNCTION":
        return node["function"].get("function_name") in _FUNCTIONS_THAT_READ_NOTHING
    if node.get("type") == "SHOW_REF":
        # SUMMARIZE and DESCRIBE hold a query, which is checked like any other, or else only a name.
        name = node["table_name"].strip('"').lower()
        return bool(node.get("query")) or name in (*tables.ALL, "tables")
    if node.get("type") != "BASE_TABLE":
        return True
    if _is_qualified(node):
        return not node["catalog_name"] and node["schema_name"].lower() == "information_schema"
    return node["table_name"].lower() not in unfiltered
