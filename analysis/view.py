"""One published snapshot and its index version, as one agent and audience may see them."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from ..models.encoder import Encoder
from ..store import tables
from ..store.access import Access, literal, literals
from ..store.errors import require_choice
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.journal.decisions import overlays
from ..store.settings.declared import CURATED, Settings
from ..store.warehouse import snapshots
from ..store.warehouse.database import Database, Parameters
from ..store.warehouse.guard import plain_table_names, require_only_views
from ..store.warehouse.packs import CHUNKS_AND_BLOCKS
from .knowledge.fresh import keep_fresh_rows
from .withheld import screen_snapshot

Derived = TypeVar("Derived")


class View:
    """Its connection shadows each scoped table with a filtered view, so no query can forget the filter."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        access: Access,
        database: Database,
        is_fresh: bool = False,
        has_loose_blocks: bool = False,
    ) -> None:
        self.home, self.settings, self.access = home, settings, access
        self.is_fresh = is_fresh
        """Whether cards or claims have changed since the index was made."""
        self.has_loose_blocks = has_loose_blocks
        """Whether a decision has taken apart a pack that the index holds whole."""
        self._database, self._lock = database, threading.RLock()
        self.live_tables: Mapping[str, Callable[[View], object]] = {}
        """The tables that are made afresh for this view, each with what makes it when a query first names it."""
        self.findings_of_any_scope = "findings"
        """To use in a query whose result is never shown."""
        self._derived: dict[object, Any] = {}
        self._counts: dict[str, int] = {}
        self._values: dict[str, list[str]] = {}

    @classmethod
    def of_snapshot(
        cls,
        home: Home,
        settings: Settings,
        access: Access,
        snapshot: snapshots.Snapshot | None,
        hidden_chunks: Sequence[str] = (),
        with_curated: bool = True,
        withholds_sensitive: bool = False,
        writes_to: Path | None = None,
    ) -> "View":
        """The journal is laid over it. `hidden_chunks` are left out, to ask "what if they were gone?".

        With no snapshot, there are only the journal's cards and claims.
        """
        database, journal = snapshots.connect(home, snapshot, writes_to), Journal(home)
        if snapshot is None:
            encoder = Encoder.from_settings(home, settings)
            database.rows("insert into search_index values ('', 0, ?, ?, 0, 0)", [encoder.name, encoder.to_json()])
        else:
            screen_snapshot(database, journal)
        if access.agent is not None:
            agents = database.rows("select agent from sources union select agent from records")
            if (access.agent,) not in agents:
                writers = [row["agent"] for row in journal.rows("select distinct agent from item_changes")]
                require_choice("agent", access.agent, {*writers, *(agent for (agent,) in agents)})
        is_fresh = with_curated and keep_fresh_rows(database, journal, settings, access)
        overlaid = overlays(database, journal, hidden_chunks, is_fresh, withholds_sensitive)
        for table in tables.ALL.values():
            if access.allowed or table.name in overlaid:
                rows = f"({overlaid[table.name]})" if table.name in overlaid else f"snapshot.{table.name}"
                database.connection.execute(
                    f"create temp view {table.name} as from {rows} where {_visible(table, access)}"
                )
        view = cls(home, settings, access, database, is_fresh, "packed_blocks" in overlaid)
        view.findings_of_any_scope = f"({overlaid['findings']})" if "findings" in overlaid else "snapshot.findings"
        return view

    def frame(self, query: str, parameters: Parameters = None) -> pl.DataFrame:
        with self._lock:
            self._make_live_tables(query)
            return self._database.frame(query, parameters)

    def copy(self, query: str, file: Path) -> int:
        """Write a query's rows as Parquet, in the folder that this view may write to. Return their count."""
        with self._lock:
            self._make_live_tables(query)
            return self._database.value(f"copy ({query}) to {literal(str(file))} (format parquet)")

    def _make_live_tables(self, query: str) -> None:
        # Parsing costs as much as a small query, so it is skipped where no such name can stand.
        waiting = {
            name for name, make in self.live_tables.items() if make not in self._derived and name in query.lower()
        }
        for name in waiting & plain_table_names(self._database, query) if waiting else ():
            self.derived(self.live_tables[name])

    def check_query(self, query: str) -> None:
        """Raise UsageError unless this view's agent and audience may run it."""
        self.access.require_owner("run SQL")
        if self.access.agent:
            with self._lock:
                require_only_views(self._database, query)

    def rows(self, query: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        return self.frame(query, parameters).to_dicts()

    def chunks(self, chunk_ids: Sequence[str]) -> list[dict[str, Any]]:
        """The visible ones among these, in this order. The id of a packed block gives that block alone."""
        rows = self.rows(f"from {CHUNKS_AND_BLOCKS} where chunk_id in {literals(chunk_ids)}")
        found = {row["chunk_id"]: row for row in rows}
        return [found[chunk_id] for chunk_id in chunk_ids if chunk_id in found]

    def derived(self, build: Callable[["View"], Derived]) -> Derived:
        """Something made from this view, built once and kept as long as the view is."""
        with self._lock:
            if build not in self._derived:
                self._derived[build] = build(self)
            return self._derived[build]

    def stand_in(self, table: str, rows: pl.DataFrame) -> None:
        """From now on, queries see these rows under the table's name."""
        with self._lock:
            self._database.keep(f"shown_{table}", rows)
            self._database.connection.execute(f"create or replace temp view {table} as from shown_{table}")

    @cached_property
    def has_hidden_chunks(self) -> bool:
        indexed = "document_id not in (select document_id from outdated)" if self.is_fresh else "true"
        return self.has_loose_blocks or self.count(indexed) < self.index_size

    def count(self, where: str) -> int:
        """Of the visible chunks."""
        if where not in self._counts:
            self._counts = dict(list(self._counts.items())[-256:])
            self._counts[where] = self.frame(f"select count(*) from chunks where {where}").item()
        return self._counts[where]

    def values(self, column: str) -> list[str]:
        """The distinct values of a column of the visible chunks."""
        if column not in self._values:
            self._values[column] = self.frame(f"select distinct {column} from chunks")[column].drop_nulls().to_list()
        return self._values[column]

    @cached_property
    def corpora(self) -> list[str]:
        listed = " union ".join(f"select corpus from {table}" for table in ("documents", "sources", "records"))
        return sorted({*self.frame(listed)["corpus"], CURATED})

    @cached_property
    def busiest_agent(self) -> str:
        found = self.rows("select agent from chunks group by 1 order by count(*) desc, 1 limit 1")
        return found[0]["agent"] if found else "main"

    @cached_property
    def encoder(self) -> Encoder:
        """The one that made the index, whatever the settings say now."""
        return Encoder.from_json(self.rows("from search_index")[0]["encoder"])

    @cached_property
    def index_size(self) -> int:
        return self.rows("from search_index")[0]["chunk_count"]

    @cached_property
    def embedded_share(self) -> float:
        """Under 1 only while a first run is still embedding."""
        return 1 - self.rows("from search_index")[0]["without_vector"] / max(self.index_size, 1)

    @cached_property
    def index(self) -> Any:
        from ..store.warehouse.index import open_version

        state = self.rows("from search_index")[0]
        return open_version(self.home, state["table_name"], state["version"])


def _visible(table: tables.Table, access: Access) -> str:
    names = set(table.names)
    if not access.allowed:
        return "true"
    if table.name == "findings" and access.audience != "owner":
        # A finding quotes its chunks, and must not serve one that has since been blocked.
        blocked = "select chunk_id from quarantine union select served_as from loosened"
        return f"{access.sql} and not list_has_any(chunk_ids, (select coalesce(list(chunk_id), []) from ({blocked})))"
    if {"agent", "scope"} <= names:
        return access.sql
    if "chunk_id" in names:
        return f"chunk_id in (select chunk_id from snapshot.chunks where {access.sql})"
    if table.name == "search_index":
        return "true"
    if table.name.startswith("topic") or table.name == "people":
        return "false"  # Made from every agent's text. `visible_topics` and `visible_people` stand in for them.
    # A table with no scope of its own is private.
    return "false" if access.audience != "owner" else access.sql if "agent" in names else "true"
