"""A stage keeps some tables up to date, in one transaction, and costs nothing when nothing has changed."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING, Any, NamedTuple

from .hashing import digest
from .home import Home
from .journal.database import Journal
from .progress import announce
from .schema import Table
from .settings.declared import Settings
from .settings.file import load_settings

if TYPE_CHECKING:
    from .warehouse.database import Database, Warehouse

Metrics = Mapping[str, Any]


@dataclass
class Build:
    """What a stage works with while it holds the writer lock."""

    home: Home
    settings: Settings
    warehouse: "Warehouse"
    confirmed_deletions: tuple[str, ...] = ()
    refit_topics: bool = False
    job: str | None = None
    unfinished: set[str] = field(default_factory=set)
    """The stages that this run has left for the next, so that none spends its budget or its retries twice."""
    failed: set[str] = field(default_factory=set)
    """The stages that began and did not end."""


@contextmanager
def open_build(
    home: Home,
    confirmed_deletions: tuple[str, ...] = (),
    rebuild: bool = False,
    refit_topics: bool = False,
    job: str | None = None,
) -> Iterator[Build]:
    # Rules name `Build`, and must load where DuckDB is not installed.
    from .warehouse import integrity
    from .warehouse.database import Warehouse

    with home.writer_lock(load_settings(home).run.lock_wait_seconds):
        Journal(home).require_whole()
        integrity.drop_damaged(home, checks_all=rebuild)
        warehouse = Warehouse(home.warehouse, rebuild)
        build = Build(home, load_settings(home), warehouse, confirmed_deletions, refit_topics, job)
        try:
            yield build
        finally:
            warehouse.close()
            (integrity.forget_sound if build.failed else integrity.remember_sound)(home)


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    tables: tuple[Table, ...]
    update: Callable[[Build], Metrics]
    group: str
    """Its group of assets in Dagster."""
    kinds: tuple[str, ...] = ("duckdb",)
    version: int = 1
    """Raise it when the code gives other rows for the same input. The tables are then built afresh."""
    reads: tuple[str, ...] = ()
    """Every table that it reads, other than its own. A stage with none reads the outside world, and always runs."""
    after: tuple[str, ...] = ()
    """Assets that are no tables, and must come first."""
    recipe: Callable[[Build], object] = lambda build: None
    """The settings that shape every row. When it changes the tables are emptied first."""
    watch: Callable[[Build], object] = lambda build: None
    """Other state that it depends on. When that changes it runs on the rows it has."""

    before_pruning: Callable[[Build], object] = lambda build: None
    """Saves what it can of its rows about deleted chunks, before a run that left it out drops them."""

    after_pruning: Callable[[Build], None] = lambda build: None
    """Mends its summaries when a run that left it out has dropped its rows about deleted chunks."""

    is_forced: Callable[[Build], bool] = lambda build: False
    """Whether this run was asked to do its work even if nothing has changed."""

    prepare: Callable[[Build], Metrics] = lambda build: {}
    """Settles any setting that is still open, before the recipe is read."""

    def run(self, build: Build) -> dict[str, Any]:
        started, settled = time.perf_counter(), self.prepare(build)
        if self.name in build.unfinished:
            return {"is_unfinished": True}
        if self.reads and self.is_current(build) and not self.is_forced(build):
            return {"up_to_date": True, "seconds": round(time.perf_counter() - started, 3)}
        warehouse, recipe = build.warehouse, digest(self.version, self.recipe(build))
        saved = revisions(warehouse).get(self.tables[0].name)
        announce(f"Updating {self.tables[0].name.replace('_', ' ')}")
        build.failed.add(self.name)
        with warehouse.transaction():
            if self.starts_afresh(build):
                for table in self.tables:
                    warehouse.execute(f"delete from {table.name}")
            metrics = self.update(build)
            # An unfinished stage gets a revision that nothing matches, so that the next run goes on with it.
            revision = uuid.uuid4().hex if metrics.get("is_unfinished") else self._revision(build)
            if self.is_forced(build):
                # Nothing that the revision covers has changed, and yet the result must be published.
                warehouse.execute("update stages set revision = uuid() where name = ''")
            for table in self.tables if saved != (recipe, revision) else ():
                warehouse.execute(f"delete from stages where name = '{table.name}'")
                warehouse.execute(f"insert into stages values ('{table.name}', '{recipe}', '{revision}')")
        build.failed.discard(self.name)
        if metrics.get("is_unfinished"):
            build.unfinished.add(self.name)
        return {**metrics, **settled, "up_to_date": False, "seconds": round(time.perf_counter() - started, 3)}

    def is_current(self, build: Build) -> bool:
        saved = revisions(build.warehouse).get(self.tables[0].name)
        return saved is not None and saved.revision == self._revision(build)

    def starts_afresh(self, build: Build) -> bool:
        """Return whether its next run begins with empty tables."""
        saved = revisions(build.warehouse).get(self.tables[0].name)
        return saved is None or saved.recipe != digest(self.version, self.recipe(build))

    def mark_current(self, build: Build) -> None:
        """For when what it reads was written again with the same rows."""
        revision = self._revision(build)
        for table in self.tables:
            build.warehouse.execute("update stages set revision = ? where name = ?", [revision, table.name])

    def invalidate(self, build: Build) -> None:
        """Make its next run happen, on the rows it has."""
        for table in self.tables:
            build.warehouse.execute(f"update stages set revision = '' where name = '{table.name}'")

    def _revision(self, build: Build) -> str:
        saved = revisions(build.warehouse)
        return digest([saved.get(name) for name in self.reads], self.version, self.recipe(build), self.watch(build))


def in_order(stages: Iterable[Stage]) -> list[Stage]:
    """Return the stages so that each comes after those whose tables it reads. Dagster's graph follows the same `reads`."""
    writers = {table.name: stage for stage in stages for table in stage.tables}
    needs = {stage: [writers[name] for name in stage.reads if name in writers] for stage in writers.values()}
    return list(TopologicalSorter(needs).static_order())


def run_stages(build: Build, stages: Iterable[Stage]) -> dict[str, dict[str, Any]]:
    """Bring their tables up to date without Dagster, and return the metrics of each by its name."""
    return {stage.name: stage.run(build) for stage in in_order(stages)}


class Revision(NamedTuple):
    recipe: str
    revision: str


def revisions(database: "Database") -> dict[str, Revision]:
    """The state of each table that has been built, by name."""
    return {name: Revision(*state) for name, *state in database.rows("from stages")}
