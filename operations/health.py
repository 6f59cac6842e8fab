"""What `memlens doctor` checks. Nothing here writes, downloads or sends any text."""

import os
import shlex
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from ..analysis.knowledge.ontology import load_ontology
from ..analysis.languages import MULTILINGUAL, needs_multilingual_models
from ..models.catalogue import wanted_models
from ..models.onnx.cluster import require_reachable
from ..models.onnx.preparation import is_prepared
from ..models.remote.endpoint import read_key
from ..quality.gate.user_expectations import load_expectations
from ..sources.ingest import sources_are_unchanged
from ..store.cleaning.deletions import is_scrub_due, scrub_due_at
from ..store.errors import MemlensError
from ..store.home import Home
from ..store.journal.alerts import undelivered
from ..store.journal.database import Journal
from ..store.journal.loss import automatic_copies
from ..store.journal.purges import pending_purge
from ..store.settings.declared import Endpoint, Settings
from ..store.settings.file import load_settings, resolve_path, split_glob
from ..store.warehouse import integrity, snapshots

_LEAST_FREE_BYTES = 500_000_000


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    fix: str | None = None
    """A command."""


def check_home(home: Home) -> list[Check]:
    return list(_Doctor(home).checks())


class _Doctor:
    def __init__(self, home: Home) -> None:
        self.home, self.root = home, shlex.quote(str(home.root))
        self.memlens = home.command

    def checks(self) -> Iterator[Check]:
        home = self.home
        if not home.root.is_dir():
            yield Check("home", "problem", f"There is no folder {home.root}.", f"{self.memlens} run PATH")
            return
        yield self._access()
        yield self._disk()
        try:
            home.require_known_format()
        except MemlensError as error:
            yield Check("format", "problem", str(error), "pip install --upgrade memlens")
            return
        yield (journal := self._journal())
        yield from (stores := list(self._stores()))
        if journal.status == "ok":
            yield from self._forgetting()
        for path, load in (
            (home.expectations, load_expectations),
            (home.ontology, load_ontology),
            (home.settings, load_settings),
        ):
            try:
                load(home)
            except MemlensError as error:
                yield Check("settings", "problem", str(error), f"$EDITOR {shlex.quote(str(path))}")
                return
        settings = load_settings(home)
        yield Check("settings", "ok", "They are valid.")
        yield from self._corpora(settings)
        yield from self._models(settings)
        yield from self._services(settings)
        if settings.alerts.enabled and journal.status == "ok":
            yield self._alerts()
        if all(check.status != "problem" for check in stores):
            yield from self._freshness(settings)

    def _access(self) -> Check:
        if not os.access(self.home.root, os.W_OK):
            return Check("home", "problem", f"{self.home.root} cannot be written to.", f"chmod -R u+w {self.root}")
        if self.home.root.stat().st_mode & 0o077:
            return Check("home", "warning", f"Other users can look in {self.home.root}.", f"chmod 700 {self.root}")
        return Check("home", "ok", str(self.home.root))

    def _disk(self) -> Check:
        """Compacting and publishing write a new copy before they delete the old."""
        free = shutil.disk_usage(self.home.root).free
        used = sum(_size(Path(folder, name)) for folder, _, names in os.walk(self.home.root) for name in names)
        detail = f"The home takes {used / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free."
        if free < (needed := max(used, _LEAST_FREE_BYTES)):
            return Check("disk", "problem", f"{detail} A run may need {needed / 1e6:,.0f} MB.", f"df -h {self.root}")
        return Check("disk", "ok", detail)

    def _journal(self) -> Check:
        try:
            if self.home.journal.exists():
                integrity.read_sqlite(self.home.journal)
            Journal(self.home).require_whole()
        except MemlensError as error:
            backup = shlex.quote(str(next(iter(automatic_copies(self.home)), "BACKUP")))
            return Check("journal", "problem", str(error), f"{self.memlens} restore {backup} --replace")
        except sqlite3.DatabaseError as error:
            return Check("journal", "problem", f"It is damaged: {error}.", f"{self.memlens} restore BACKUP --replace")
        return Check(
            "journal", "ok", "It reads whole." if self.home.journal.exists() else "Nothing has been written yet."
        )

    def _stores(self) -> Iterator[Check]:
        lock = FileLock(self.home.lock, timeout=0) if os.access(self.home.root, os.W_OK) else nullcontext()
        try:
            with lock:
                damaged = [(s, damage) for s in integrity.derived_stores(self.home) if (damage := s.damage())]
        except Timeout:
            yield Check("stores", "warning", "A run is writing to them.", f"{self.memlens} doctor")
            return
        faults = [f"The {store.name} ({store.path.name}) is damaged: {damage}." for store, damage in damaged]
        for latest in () if damaged else snapshots.published(self.home)[:1]:
            needed = (self.home.snapshots / latest.file, self.home.index / f"{latest.index_table}.lance")
            faults += [f"{path} is missing." for path in needed if not path.exists()]
        yield from (Check("stores", "problem", fault, f"{self.memlens} run --rebuild") for fault in faults)
        if not faults:
            yield Check("stores", "ok", "Those that exist read whole.")

    def _forgetting(self) -> Iterator[Check]:
        scrub = f"{self.memlens} doctor --scrub"
        if pending_purge(Journal(self.home)):
            detail = "A purge is not finished, so the home's files still hold what it is to remove."
            yield Check("forgetting", "problem", detail, scrub)
        elif is_scrub_due(self.home):
            yield Check("forgetting", "warning", "The bytes of deleted text are due to be cleared.", scrub)
        elif due_at := scrub_due_at(self.home):
            detail = f"The bytes of deleted text will be cleared from {due_at:%Y-%m-%d %H:%M} UTC, or now with --scrub."
            yield Check("forgetting", "ok", detail)

    def _corpora(self, settings: Settings) -> Iterator[Check]:
        for name, corpus in settings.corpora.items():
            path = split_glob(resolve_path(self.home, corpus.path))[0]
            if os.access(path, os.R_OK):
                yield Check("corpus", "ok", f"{name}: {path}")
            else:
                fix = f"{self.memlens} run NEW_PATH --name {name}"
                yield Check("corpus", "problem", f"{name}: {path} is missing or unreadable.", fix)

    def _models(self, settings: Settings) -> Iterator[Check]:
        is_ready: dict[str, bool] = {}
        for name, is_classifier, is_inner in wanted_models(settings):
            try:
                is_ready[name] = is_ready.get(name, True) and is_prepared(name, is_classifier, self.home.root, is_inner)
            except MemlensError as error:
                yield Check("model", "problem", str(error), f"$EDITOR {shlex.quote(str(self.home.settings))}")
        for name in is_ready:
            missing = Check("model", "warning", f"{name} is not fetched yet.", f"{self.memlens} doctor --fetch-models")
            yield Check("model", "ok", name) if is_ready[name] else missing

    def _services(self, settings: Settings) -> Iterator[Check]:
        if settings.embedding.url:
            yield self._key("embedding", settings.embedding)
        if settings.judge.kind != "none":
            yield self._key("judge", settings.judge, "TYPESAFE_API_KEY" if settings.judge.kind == "typesafe" else None)
        if address := settings.ray.address:
            try:
                require_reachable(settings.ray)
                yield Check("ray", "ok", f"{address} answers.")
            except MemlensError as error:
                yield Check("ray", "problem", str(error), f"ray start --head --port {address.rpartition(':')[2]}")

    def _alerts(self) -> Check:
        if not (failed := undelivered(Journal(self.home), datetime.now(UTC))):
            return Check("alerts", "ok", "No delivery has failed.")
        if failed[0]["status"] == "sending":
            return Check(
                "alerts",
                "warning",
                "A delivery was cut off. It is not repeated, in case it arrived.",
                f"{self.memlens} alerts",
            )
        return Check(
            "alerts",
            "problem",
            f"{len(failed):,} could not be delivered. {failed[0]['problem']}",
            f"{self.memlens} alerts send",
        )

    def _key(self, section: str, endpoint: Endpoint, default_env: str | None = None) -> Check:
        try:
            key = read_key(endpoint, self.home.root, default_env)
        except MemlensError as error:
            file = endpoint.key_file and shlex.quote(str(resolve_path(self.home, endpoint.key_file)))
            fix = f"$EDITOR {file}" if file else f"export {endpoint.key_env or default_env}=KEY"
            return Check("key", "problem", f"{section}: {error}", fix)
        return Check("key", "ok", f"{section}: {'present' if key else 'none is named'}.")

    def _freshness(self, settings: Settings) -> Iterator[Check]:
        run = f"{self.memlens} run"
        if not (published := snapshots.published(self.home)):
            yield Check(
                "freshness", "problem", "Nothing has been published yet.", run if settings.corpora else f"{run} PATH"
            )
            return
        detail = f"Published {datetime.fromisoformat(published[0].published_at).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        with closing(snapshots.connect(self.home, published[0])) as database:
            for (name,) in database.rows(
                "select corpus from corpora except select configured_corpus from sources where status = 'read' order by 1"
            ):
                yield Check("corpus", "warning", f"{name}: no file could be read as memory.", f"{run} --dry-run")
            if needs_multilingual_models(database, settings):
                lines = " and ".join(
                    f'{part}.{key} = "{name}"' for part, names in MULTILINGUAL.items() for key, name in names.items()
                )
                advice = (
                    f"Much of this memory is not in English, and the search models are. Set {lines}, and run again."
                )
                yield Check("language", "warning", advice, f"$EDITOR {shlex.quote(str(self.home.settings))}")
            try:
                change = (
                    "" if sources_are_unchanged(self.home, settings, database) else "Sources or cards have changed."
                )
            except MemlensError as error:
                change = str(error)
        if change:
            yield Check("freshness", "warning", f"{detail}. {change}", run)
        else:
            yield Check("freshness", "ok", f"{detail}, and nothing has changed since.")


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except FileNotFoundError:  # A run has just deleted it.
        return 0
