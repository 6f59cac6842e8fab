"""Follow the published snapshot, and run the owner's SQL on it."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import duckdb
import polars as pl

from ..analysis.knowledge.copies import COPIED, visible_knowledge
from ..analysis.people.directory import visible_people
from ..analysis.topics.reading import visible_topics
from ..analysis.view import View
from ..store.access import Access
from ..store.errors import MemlensError, UsageError
from ..store.home import Home
from ..store.interrupts import raise_if_interrupt
from ..store.journal.database import Journal
from ..store.journal.decisions import decisions_mark
from ..store.journal.items import last_change
from ..store.settings.file import load_settings
from ..store.warehouse import snapshots
from ..store.warehouse.database import Parameters

Result = TypeVar("Result")
_LIVE_TABLES = {"topics": visible_topics, "people": visible_people} | {
    table.name: visible_knowledge for table in COPIED
}


class State(NamedTuple):
    """A view is good for as long as this stays the same."""

    snapshot: snapshots.Snapshot | None
    settings_changed_at: int
    journal_mark: object


class Reader:
    def __init__(self, home: Home, access: Access) -> None:
        self.home, self.access = home, access
        self.withholds_sensitive = False
        self._lock = threading.Lock()
        self._opened: dict[bool, tuple[object, View]] = {}

    def view(self, with_curated: bool = True) -> View:
        """The newest snapshot, with the newest settings, decisions, cards and claims."""
        with self._lock:
            state = self._state(with_curated)
            if with_curated not in self._opened or self._opened[with_curated][0] != state:
                self._opened[with_curated] = state, self._open(state, with_curated, self.withholds_sensitive)
            return self._opened[with_curated][1]

    def view_that_writes_to(self, folder: Path) -> View:
        """Files for a wider audience leave out what an audit found sensitive, as its report does."""
        return self._open(self._state(), True, self.access.audience != "owner", folder)

    def _open(self, state: State, with_curated: bool, withholds_sensitive: bool, writes_to: Path | None = None) -> View:
        settings = load_settings(self.home)
        view = View.of_snapshot(
            self.home, settings, self.access, state.snapshot, (), with_curated, withholds_sensitive, writes_to
        )
        view.live_tables = _LIVE_TABLES
        return view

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
            if state.snapshot and not (
                (self.home.snapshots / state.snapshot.file).exists() and any(self.home.index.glob("chunks_*"))
            ):
                raise MemlensError("The snapshot or its index is missing. Run `memlens run` to build it.") from error
            if isinstance(error, duckdb.IOException | duckdb.SerializationException) or "lance" in str(error).lower():
                raise MemlensError(
                    f"The snapshot or its index cannot be read ({type(error).__name__}). Run `memlens doctor`."
                ) from error
            raise

    def _state(self, with_curated: bool = True) -> State:
        settings, journal = self.home.settings, Journal(self.home)
        latest = next(iter(snapshots.published(self.home)), None)
        return State(
            latest or (None if last_change(journal) else snapshots.current(self.home)),
            settings.stat().st_mtime_ns if settings.exists() else 0,
            decisions_mark(journal, "item_changes") if with_curated else decisions_mark(journal),
        )


def run_sql(view: View, query: str, parameters: Parameters) -> pl.DataFrame:
    view.access.require_owner("run SQL")
    try:
        statements = duckdb.extract_statements(query)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise UsageError("sql takes exactly one query that reads, such as SELECT, DESCRIBE or SHOW TABLES.")
        view.check_query(query)
        return view.frame(query, parameters)
    except duckdb.Error as error:
        lines = str(error).partition("\n\nLINE")[0].splitlines()
        raise UsageError(" ".join(lines)) from None
