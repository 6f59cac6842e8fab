"""Follow the published snapshot, and run the owner's SQL on it."""

import re
import threading
from collections.abc import Callable
from typing import TypeVar

import duckdb
import polars as pl

from ..analysis.knowledge.copies import COPIED, visible_knowledge
from ..analysis.people.directory import visible_people
from ..analysis.topics.reading import visible_topics
from ..analysis.view import View
from ..store import snapshots
from ..store.access import Access
from ..store.decisions import decisions_mark
from ..store.errors import MemlensError, UsageError
from ..store.home import Home
from ..store.interrupts import raise_if_interrupt
from ..store.items import last_change
from ..store.journal import Journal
from ..store.settings_file import load_settings
from ..store.warehouse import Parameters

Result = TypeVar("Result")


class Reader:
    def __init__(self, home: Home, access: Access) -> None:
        self.home, self.access = home, access
        self._lock = threading.Lock()
        self._opened: dict[bool, tuple[object, View]] = {}

    def view(self, with_curated: bool = True) -> View:
        """The newest snapshot, with the newest settings, decisions, cards and claims."""
        with self._lock:
            state = self._state(with_curated)
            if with_curated not in self._opened or self._opened[with_curated][0] != state:
                view = View.of_snapshot(
                    self.home, load_settings(self.home), self.access, state[0], with_curated=with_curated
                )
                self._opened[with_curated] = state, view
            return self._opened[with_curated][1]

    def sources_view(self) -> View:
        """For checking a write. It does not follow cards and claims, so a run of writes opens it once."""
        return self.view(with_curated=False)

    def read(self, call: Callable[[View], Result]) -> Result:
        """A run may prune the snapshot or index version under a slow call, which is then made again."""
        state = self._state()
        try:
            return call(self.view())
        except MemlensError:
            raise
        except Exception as error:
            raise_if_interrupt(error)
            if self._state() != state:
                return call(self.view())
            if state[0] and not (
                (self.home.snapshots / state[0].file).exists() and any(self.home.index.glob("chunks_*"))
            ):
                raise MemlensError("The snapshot or its index is missing. Run `memlens run` to build it.") from error
            if isinstance(error, duckdb.IOException | duckdb.SerializationException) or "lance" in str(error).lower():
                raise MemlensError(
                    f"The snapshot or its index cannot be read ({type(error).__name__}). Run `memlens doctor`."
                ) from error
            raise

    def _state(self, with_curated: bool = True) -> tuple[snapshots.Snapshot | None, int, object]:
        settings, journal = self.home.settings, Journal(self.home)
        latest = next(iter(snapshots.published(self.home)), None)
        return (
            latest or (None if last_change(journal) else snapshots.current(self.home)),
            settings.stat().st_mtime_ns if settings.exists() else 0,
            decisions_mark(journal, *["item_changes"] * with_curated),
        )


def run_sql(view: View, query: str, parameters: Parameters) -> pl.DataFrame:
    view.access.require_owner("run SQL")
    try:
        statements = duckdb.extract_statements(query)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise UsageError("sql takes exactly one query that reads, such as SELECT, DESCRIBE or SHOW TABLES.")
        # An agent's tables are filtered views, and a qualified name would reach behind them.
        if view.access.agent and re.search(r"(?i)\b(?:snapshot|main)\W{0,3}\.|\bquery(?:_table)?\W*\(", query):
            raise UsageError("With an agent, sql can read only the tables, by their plain names.")
        if "topics" in query.lower():
            view.derived(visible_topics)
        if "people" in query.lower():
            view.derived(visible_people)
        if any(table.name in query.lower() for table in COPIED):
            view.derived(visible_knowledge)
        return view.frame(query, parameters)
    except duckdb.Error as error:
        lines = str(error).partition("\n\nLINE")[0].splitlines()
        raise UsageError(" ".join(lines)) from None
