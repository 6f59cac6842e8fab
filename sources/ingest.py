"""The stage that brings the warehouse in line with the files on disk, reading only those that changed."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from ..store.cleaning.deletions import note_deletion
from ..store.cleaning.expunged import noticed_secrets
from ..store.errors import UsageError, require_choice
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.journal.items import last_change
from ..store.journal.purges import pending_purge, request_purge
from ..store.progress import progress
from ..store.settings.declared import Settings
from ..store.stages import Build, Metrics, Stage, revisions
from ..store.tables import sources as tables
from ..store.tables.knowledge import CURATED_STATE
from ..store.warehouse.database import Database
from .finding.discovery import CorpusWalk, claim
from .finding.fingerprints import fingerprint
from .finding.vanishing import device_of, why_vanished
from .history.line_dates import repositories_are_unchanged, update_line_dates
from .reading import read_source
from .records import Document, Source, Unchanged
from .writing.batches import PER_DOCUMENT
from .writing.copies import settle_copies
from .writing.curated import ingest_curated, ingested_change
from .writing.rows import Row, document_id, label, source_id_of, source_row
from .writing.withholding import Withheld
from .writing.writer import Writer

READER_VERSION = 9


class _Ingestion:
    def __init__(self, build: Build) -> None:
        self.build, self.warehouse, self.withheld = build, build.warehouse, Withheld.load(Journal(build.home))
        self.writer = Writer(build.warehouse, self.withheld)
        self.documents: dict[str, dict[str, tuple[str, str | None]]] = defaultdict(dict)
        self.revisions: dict[str, tuple[str, str | None]] = {}
        query = "select source_id, document_id, revision, path, fingerprint from documents"
        for source_id, identifier, revision, path, mark in self.warehouse.rows(query):
            self.documents[source_id][identifier] = (path, mark)
            self.revisions[identifier] = (revision, mark)

    def run(self) -> Metrics:
        known = _known_fingerprints(self.build.warehouse)
        seen, changed = self._discover(known)
        gone = [source_id for source_id in known if source_id not in seen]
        self.writer.remove([identifier for source_id in gone for identifier in self.documents[source_id]])
        self.warehouse.delete(tables.SOURCES, "source_id", gone + [row["source_id"] for _, row in changed])
        rows: list[Row] = []
        if gone or changed:
            with self.writer.working(), progress("Reading", len(changed)) as advance:
                for source, row in changed:
                    rows.append(row | self._read(source, row["source_id"], row["corpus"]))
                    advance(1)
            self.warehouse.insert(tables.SOURCES, self.withheld.expunged.rows(tables.SOURCES, rows))
            settle_copies(self.warehouse)
            if gone or self.writer.departures.has_lost_text():
                note_deletion(self.build.home)
        return {
            "files_read": sum(row["format"] is not None for row in rows),
            "files_removed": len(gone),
            "documents_changed": len(self.writer.revisions.items() - self.revisions.items()),
        }

    def _discover(self, known: dict[str, str | None]) -> tuple[set[str], list[tuple[Source, Row]]]:
        """The ids of all sources, and those that need reading. A vanished corpus is left as it was."""
        before = {row[0]: row for row in self.warehouse.rows("select corpus, root, device, problem from corpora")}
        earlier: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
        for name, *rest in self.warehouse.rows("select configured_corpus, source_id, path, status from sources"):
            earlier[name].append(tuple(rest))
        seen: set[str] = set()
        claimed: set[str] = set()
        changed: list[tuple[Source, Row]] = []
        corpora: list[tuple[str, str, str | None, str | None]] = []
        for name in self.build.settings.corpora:
            walk = CorpusWalk(self.build.home, self.build.settings, name)
            found = list(walk)
            if name not in before:
                walk.require_target()
            _, root, device, _ = before.get(name, (name, "", None, None))
            read_before = [path for _, path, status in earlier[name] if status == "read"]
            problem = why_vanished(walk, found, read_before, root, device)
            if problem and name not in self.build.confirmed_deletions:
                seen.update(source_id for source_id, _, _ in earlier[name])
                corpora.append((name, root, device, problem))
                continue
            folder = walk.root if walk.target.exists() else Path(root)
            corpora.append((name, str(folder), device_of(folder), None))
            for source in claim(found, claimed):
                row = source_row(name, source, seen) | {"fingerprint": fingerprint(source)}
                seen.add(row["source_id"])
                if known.get(row["source_id"]) != row["fingerprint"]:
                    changed.append((source, row))
        self._record_corpora(corpora)
        return seen, changed

    def _record_corpora(self, states: list[tuple[str, str, str | None, str | None]]) -> None:
        settings = self.build.settings.corpora
        rows = [(*state, settings[state[0]].scope, list(map(label, settings[state[0]].keywords))) for state in states]
        if sorted(rows) != sorted(self.warehouse.rows("from corpora")):
            self.warehouse.replace(tables.CORPORA, [dict(zip(tables.CORPORA.names, r, strict=True)) for r in rows])

    def _read(self, source: Source, source_id: str, corpus: str) -> Row:
        earlier = self.documents[source_id]
        source.known_parts = {path.rpartition("#")[2]: mark for path, mark in earlier.values() if mark}
        kept: set[str] = set()
        repeats = Counter[str]()

        def take(source: Source, document: Document | Unchanged) -> bool:
            if isinstance(document, Unchanged):
                kept.add(document_id(source_id, document.part))
                return True
            # An export can hold one conversation twice.
            while (identifier := document_id(source_id, document.part)) in kept:
                repeats[document.part] += 1
                document.part += f"~{repeats[document.part]}"
            kept.add(identifier)
            self.writer.remove([identifier] if identifier in earlier else [])
            return self.writer.add(source, source_id, corpus, document)

        outcome = read_source(source, take)
        if outcome.status == "failed" and kept:
            self.writer.abandon(list(kept))
        self.writer.remove([identifier for identifier in earlier if identifier not in kept])
        return outcome.row


def _known_fingerprints(database: Database) -> dict[str, str | None]:
    """A file that could not be opened has none, so that it is tried again."""
    rows = database.rows("select source_id, fingerprint, reason from sources")
    return {source_id: None if reason == "unreadable" else mark for source_id, mark, reason in rows}


def sources_are_unchanged(home: Home, settings: Settings, database: Database) -> bool:
    if ingested_change(database) != last_change(Journal(home)):
        return False
    known = _known_fingerprints(database)
    found: dict[str, str] = {}
    claimed: set[str] = set()
    for name in settings.corpora:
        for source in claim(CorpusWalk(home, settings, name), claimed):
            found[source_id_of(name, source, found)] = fingerprint(source)
    corpora = set(database.rows("select corpus, problem from corpora"))
    is_same = found == known and corpora == {(name, None) for name in settings.corpora}
    return is_same and repositories_are_unchanged(database, settings)


def _update(build: Build) -> Metrics:
    journal = Journal(build.home)
    if not (build.settings.corpora or build.warehouse.count(tables.CORPORA) or last_change(journal)):
        raise UsageError("There is no corpus yet. Name one: `memlens run PATH`.")
    for name in build.confirmed_deletions:
        require_choice("corpus", name, build.settings.corpora)
    return {
        **_Ingestion(build).run(),
        "curated_changed": ingest_curated(build.warehouse, journal),
        "notes_blamed": update_line_dates(build.warehouse, build.settings),
    }


def _content(build: Build) -> object:
    return build.warehouse.rows(
        """select count(*), bit_xor(hash(revision)), (select bit_xor(hash(document_id, state)) from blamed_documents)
        from documents"""
    )


def _recipe(build: Build) -> object:
    """A secret that a reader has noticed, or that the owner has dismissed, changes what every file reads as."""
    noticed = [row["proof"] for row in noticed_secrets(Journal(build.home))]
    return (READER_VERSION, noticed) if noticed else READER_VERSION


def _purge_earlier_reading(build: Build) -> None:
    """Nothing tells what a reading from scratch leaves out, and that may be a secret which the last one missed."""
    journal = Journal(build.home)
    was_read = (
        tables.SOURCES.name in revisions(build.warehouse) or build.home.index.exists() or build.home.snapshots.exists()
    )
    if was_read and not pending_purge(journal):
        with journal.writing() as connection:
            request_purge(connection)


class _IngestStage(Stage):
    def run(self, build: Build) -> dict[str, Any]:
        if self.starts_afresh(build):
            _purge_earlier_reading(build)
        usual = build.warehouse.value("select current_setting('memory_limit')")
        try:
            return super().run(build)
        finally:
            build.warehouse.execute(f"set memory_limit = '{usual}'")


_FROM_GIT = (tables.LINE_DATES, tables.BLAMED_DOCUMENTS, tables.REPOSITORIES)
INGEST = _IngestStage(
    "ingest",
    (tables.SOURCES, tables.CORPORA, *PER_DOCUMENT, *_FROM_GIT, CURATED_STATE),
    _update,
    group="1_ingest",
    version=READER_VERSION,
    recipe=_recipe,
    watch=_content,
)
