"""Write, audit, publish: the last checks before readers are pointed at a new snapshot."""

import time
from collections.abc import Sequence
from dataclasses import replace

from ..analysis.indexing import EMBED, drop_unused_spaces
from ..quality.audits.stage import AUDIT
from ..quality.gate.stage import gate_problems
from ..quality.gate.table_expectations import broken_table_expectations
from ..sources.finding.vanishing import vanished_corpora
from ..sources.ingest import INGEST
from ..sources.writing.curated import ingest_curated
from ..sources.writing.withholding import Withheld
from ..store import tables
from ..store.cleaning import deletions, scrubbing
from ..store.cleaning.expunged import Cleaner
from ..store.cleaning.journal_text import clean_journal
from ..store.errors import MemlensError
from ..store.hashing import digest
from ..store.home import Home
from ..store.journal.copies import keep_copy
from ..store.journal.database import Journal
from ..store.journal.purges import pending_purge
from ..store.journal.sightings import record_sightings
from ..store.settings.file import load_settings
from ..store.stages import Build, Metrics, Stage, in_order, open_build, revisions, run_stages
from ..store.warehouse import snapshots
from ..store.warehouse.contracts import broken_contracts
from ..store.warehouse.packs import CHUNKS_AND_BLOCKS
from .stages import INDEX_STAGES, LATER_STAGES

_FINDINGS = tables.ALL["findings"]
_QUOTING_THE_JOURNAL = (
    *(
        tables.ALL[name]
        for name in ("entities", "cards", "claims", "relations", "people", "topics", "unanswered_questions")
    ),
    replace(_FINDINGS, columns=tuple(column for column in _FINDINGS.columns if column.name == "note")),
)
"""These were filled before the purge redacted the journal again."""


def publish(build: Build) -> Metrics:
    """Publish unless nothing changed, and carry out any purge that is waiting or scrub that is due.

    The blocking checks are repeated here, because Dagster honours a check only in a run that includes it.
    """
    _refuse(vanished_corpora(build.warehouse))
    broken = list(broken_table_expectations(build))
    _refuse([problem for expectation, problem in broken if expectation.is_blocking])
    warnings = {"warnings": " ".join(problem for _, problem in broken)} if broken else {}
    if scrubbing.has_work(build.home):
        return {**_purge(build), **warnings}
    metrics = _publish(build)
    _safeguard_journal(build.home)
    return {**metrics, **warnings}


def publish_partial(build: Build) -> Metrics:
    """Publish though some chunks have no vector yet."""
    _refuse(vanished_corpora(build.warehouse))
    _refuse([problem for expectation, problem in broken_table_expectations(build) if expectation.is_blocking])
    return _publish(build, required=[stage for stage in INDEX_STAGES if stage is not EMBED])


def _safeguard_journal(home: Home) -> None:
    Journal(home).record_progress()
    keep_copy(home)


def purge_now(home: Home) -> None:
    """Carry out a waiting purge, or a scrub that is due. It reads no source, so it works while a disk is away."""
    journal = Journal(home)
    with home.writer_lock(load_settings(home).run.lock_wait_seconds):
        if not scrubbing.has_work(home):
            return
        if not (home.warehouse.exists() or snapshots.published(home)):
            if purge := _clean_journal(home):
                scrubbing.finish_purge(journal, purge)
            deletions.note_scrub(home)
            return
        with open_build(home) as build:
            # A warehouse that was lost, or read by an earlier release, has to be filled before it can be published.
            if INGEST.starts_afresh(build):
                INGEST.run(build)
                _refuse(vanished_corpora(build.warehouse))
            _purge(build)


def _clean_journal(home: Home) -> int | None:
    """Do the journal's part of a waiting purge, and return the purge's number."""
    if purge := pending_purge(Journal(home)):
        with Journal(home).writing() as connection:
            clean_journal(connection)
        keep_copy(home, replaces_all=True)
    return purge


def _purge(build: Build) -> Metrics:
    """Each step can be done twice, so a purge that was cut short is simply finished by the next run."""
    scrubbing.drop_spare_copies(build.home)
    if purge := _clean_journal(build.home):
        _clear_rows(build)
    metrics = _scrub(build)
    if purge:
        scrubbing.finish_purge(Journal(build.home), purge)
    _safeguard_journal(build.home)
    return {**metrics, "up_to_date": False}


def _clear_rows(build: Build) -> None:
    """Take out of the warehouse's rows what the journal has forgotten."""
    journal = Journal(build.home)
    withheld = Withheld.load(journal)

    def clear_sources(build: Build) -> Metrics:
        ingest_curated(build.warehouse, journal, is_complete=True)
        withheld.drop_erased(build.warehouse)
        withheld.expunge(build.warehouse, INGEST.tables)
        return {}

    replace(INGEST, update=clear_sources).run(build)
    with build.warehouse.transaction():
        withheld.expunge(build.warehouse, [table for stage in LATER_STAGES for table in stage.tables])
        replace(withheld, expunged=Cleaner.load(journal)).expunge(build.warehouse, _QUOTING_THE_JOURNAL)


def _scrub(build: Build) -> Metrics:
    """Write the warehouse and the index afresh, and delete every earlier copy of them."""
    _bring_index_up_to_date(build)
    _prune_later_stages(build)
    current = [stage for stage in in_order(LATER_STAGES) if stage.is_current(build)]

    def index_same_rows() -> None:
        _bring_index_up_to_date(build)
        for stage in current:
            stage.mark_current(build)

    scrubbing.rewrite_index(build)
    index_same_rows()
    _publish(build, is_scrubbing=True)
    scrubbing.drop_history(build)
    index_same_rows()
    metrics = _publish(build)
    deletions.note_scrub(build.home)
    return metrics


def _bring_index_up_to_date(build: Build) -> None:
    run_stages(build, (stage for stage in INDEX_STAGES if stage is not INGEST))


def _publish(build: Build, is_scrubbing: bool = False, required: Sequence[Stage] = INDEX_STAGES) -> Metrics:
    started, warehouse = time.perf_counter(), build.warehouse
    _refuse(
        [
            f"The table {stage.tables[0].name} is out of date. Materialise it first, or run `memlens run`."
            for stage in required
            if not stage.is_current(build)
        ]
    )
    _prune_later_stages(build)
    if is_scrubbing:
        warehouse.rewrite()
    files = warehouse.rows("select count(*), bit_xor(hash(source_id, status, reason, detail, size_bytes)) from sources")
    revision = digest(revisions(warehouse), files, warehouse.rows("from corpora order by 1"))
    latest = next(iter(snapshots.published(build.home)), None)
    is_published = latest and latest.revision == revision and (build.home.snapshots / latest.file).exists()
    if not latest or not is_published or is_scrubbing:
        _refuse(broken_contracts(warehouse, (table for stage in INDEX_STAGES + LATER_STAGES for table in stage.tables)))
        _refuse(gate_problems(warehouse))
        record_sightings(build)
        keep = 1 if is_scrubbing else build.settings.run.keep_snapshots
        is_audited = build.job != "index" and AUDIT.is_current(build)
        latest = snapshots.publish(build.home, warehouse, revision, keep, is_audited)[0]
        drop_unused_spaces(build)
    return {
        "file": latest.file,
        "index_version": latest.index_version,
        "up_to_date": bool(is_published),
        "seconds": round(time.perf_counter() - started, 3),
    }


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        raise MemlensError(" ".join(problems))


def _prune_later_stages(build: Build) -> None:
    for stage in LATER_STAGES:
        if not stage.is_current(build):
            _drop_rows_of_deleted_chunks(build, stage)


def _drop_rows_of_deleted_chunks(build: Build, stage: Stage) -> None:
    """An index-only run leaves later stages behind, but what was deleted must still go from their tables."""
    conditions = {
        "chunk_id": "chunk_id not in (select chunk_id from chunks)",
        "chunk_ids": f"""rowid in (select row from (select rowid as row, unnest(chunk_ids) as chunk_id from {{table}})
            anti join {CHUNKS_AND_BLOCKS} using (chunk_id))""",
        "document_id": "document_id not in (select document_id from documents)",
    }
    with build.warehouse.transaction():
        stage.before_pruning(build)
        dropped = [
            build.warehouse.value(f"delete from {table.name} where {conditions[column].format(table=table.name)}")
            for table in stage.tables
            for column in conditions.keys() & set(table.names)
        ]
        # This also puts the stages that read it out of date, so that their rows are pruned in turn.
        stage.invalidate(build)
        if any(dropped):
            stage.after_pruning(build)
