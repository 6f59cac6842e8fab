"""The stage that runs every detector and keeps `findings`."""

from collections.abc import Callable
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any

import polars as pl

from ...models.judges.panel import Panel
from ...models.judges.questions import RELATION
from ...store.decisions import standing_decisions
from ...store.hashing import digest
from ...store.journal import Journal, insert, timestamp
from ...store.stages import Build, Metrics, Stage
from ...store.tables.audits import (
    AUDIT_COVERAGE,
    AUDITED_CHUNKS,
    CHUNK_JUDGMENTS,
    FINDING_COUNTS,
    FINDING_KINDS,
    FINDINGS,
)
from ...store.tables.knowledge import CLAIM_EVIDENCE
from ...store.tables.people import PERSON_EVIDENCE
from ...store.tables.responses import MEMORY_GAPS
from ...store.tables.sources import REDACTIONS
from .age import find_stale, find_undated
from .dossiers import find_unsupported_dossiers
from .exposure import find_denylisted, find_instructions, find_secrets, find_sensitive
from .files import find_bad_front_matter, find_broken_links, find_over_budget, host_budgets
from .finding import Audit
from .focus import forget_survivors, redo, refocus
from .judging import judge_chunks, passage_panel
from .junk import find_junk
from .knowledge import find_knowledge_faults
from .repeats import find_repeats, judged_pairs
from .responses import drop_retired_responses, find_bad_responses

DETECTORS_VERSION = 1
_FINDINGS_PER_BATCH = 20_000
# Those before `find_junk` see junk too, since a secret or a command does its harm wherever it stands.
_DETECTORS = (
    find_secrets,
    find_instructions,
    find_sensitive,
    find_denylisted,
    find_over_budget,
    find_bad_front_matter,
    find_broken_links,
    find_junk,
    find_repeats,
    find_stale,
    find_undated,
    find_bad_responses,
    find_unsupported_dossiers,
    find_knowledge_faults,
)


def _panel(build: Build) -> Panel:
    return Panel(build.home, build.settings, build.settings.audit)


def _update(build: Build) -> Metrics:
    warehouse, journal = build.warehouse, Journal(build.home)
    if warehouse.value("select unavailable + postponed from audit_coverage where cases = 'statement_pairs'"):
        warehouse.execute("delete from audited_chunks")  # So that the pairs left over are asked about again.
    focus = refocus(warehouse, digest(build.settings.audit, timestamp()[:10]))
    audit = Audit(build, _panel(build), datetime.now(UTC), focus)
    found = (finding.row() for detect in _DETECTORS for finding in detect(audit))
    # In batches, since a row takes several times less memory in a frame.
    batches = iter(lambda: list(islice(found, _FINDINGS_PER_BATCH)), [])
    rows = pl.concat([pl.DataFrame(batch, FINDINGS.polars_schema) for batch in chain([[]], batches)])
    if focus:
        warehouse.insert(FINDINGS, redo(warehouse, rows))
    else:
        warehouse.replace(FINDINGS, rows.sort("harm", "finding_id", descending=True))
    warehouse.execute("update findings set status = 'open', note = null where status != 'open' or note is not null")
    with warehouse.lend(standing=standing_decisions(journal)):
        warehouse.execute(
            """update findings set status = coalesce(decided, 'open'), note = decision_note
            from standing where standing.content_key = findings.content_key"""
        )
    _record_coverage(audit)
    _record_counts(audit, journal)
    counts = dict(warehouse.rows("select kind, count(*) from findings group by 1"))
    return {**counts, "read_everything": not focus, "is_unfinished": audit.panel.is_unfinished}


def _record_coverage(audit: Audit) -> None:
    statuses = ("answered", "abstained", "unavailable")
    counts = ", ".join(f"count(*) filter (status = '{status}') as {status}" for status in statuses)
    (passages,) = audit.build.warehouse.frame(
        f"""select 'passages' as cases, {counts}, count(*) filter (problem = 'postponed') as postponed,
            min(problem) filter (status = 'unavailable') as problem from chunk_judgments"""
    ).to_dicts()
    pairs = {name: audit.panel.counts[name] for name in (*statuses, "postponed")}
    audit.build.warehouse.replace(
        AUDIT_COVERAGE, [passages, {"cases": "statement_pairs", "problem": audit.panel.problem, **pairs}]
    )


def _record_counts(audit: Audit, journal: Journal) -> None:
    """Zeros are kept too, so that a trend can reach the floor."""
    counts = audit.build.warehouse.frame(
        f"""select kind, agent, scope, count(*) filter (status = 'open') as open, count(*) filter (status != 'open') as closed, chunk_count
        from (select agent, scope, count(*) as chunk_count from chunks group by all)
        cross join (select unnest({list(FINDING_KINDS)}) as kind) left join findings using (kind, agent, scope) group by all"""
    )
    with journal.writing() as connection:
        for row in counts.iter_rows(named=True):
            insert(connection, "finding_counts", {"audited_at": timestamp(audit.now), **row})
    copied = audit.build.warehouse.frame("select max(audited_at) from finding_counts").item()
    history = journal.rows("select * from finding_counts where audited_at > ?", timestamp(copied) if copied else "")
    audit.build.warehouse.insert(
        FINDING_COUNTS, [row | {"audited_at": datetime.fromisoformat(row["audited_at"])} for row in history]
    )


def unavailable_judgments(rows: Callable[[str], list[tuple[Any, ...]]]) -> list[str]:
    found = rows("select unavailable, cases, problem from audit_coverage where unavailable > 0 order by cases")
    return [f"{count:,} {cases.replace('_', ' ')} were not judged. {problem}" for count, cases, problem in found]


def is_audit_behind(rows: Callable[[str], list[tuple[Any, ...]]]) -> bool:
    """True after a run of the index job alone."""
    unjudged = "select 1 from chunks anti join chunk_judgments using (chunk_id) where kind != 'skill' limit 1"
    return not rows("select 1 from audit_coverage") or bool(rows(unjudged))


def preview_remote(build: Build) -> list[dict[str, Any]]:
    """What the next run would send to the remote judge about the chunks that are indexed now. Nothing is sent."""
    outbox: list[dict[str, Any]] = []
    about_passages, about_pairs = passage_panel(build), _panel(build)
    about_passages.outbox = about_pairs.outbox = outbox
    if about_passages.remote:
        list(judge_chunks(build, about_passages))
        audit = Audit(build, about_pairs, datetime.now(UTC))
        list(find_junk(audit))
        judged_pairs(audit)
    return outbox


def _outside_state(build: Build) -> object:
    """Today's date is part of it, since notes go stale by themselves. So are files that only a link names."""
    files = build.warehouse.value("select bit_xor(hash(source_id)) from sources")
    return (
        build.settings.audit,
        timestamp()[:10],
        files,
        host_budgets(build),
        Journal(build.home).mark("decisions", "dossier_changes"),
    )


def _before_pruning(build: Build) -> None:
    drop_retired_responses(build)
    forget_survivors(build.warehouse)


AUDIT = Stage(
    "audit",
    (FINDINGS, AUDIT_COVERAGE, FINDING_COUNTS, AUDITED_CHUNKS),
    _update,
    reads=(CHUNK_JUDGMENTS, REDACTIONS, MEMORY_GAPS, PERSON_EVIDENCE, CLAIM_EVIDENCE),
    recipe=lambda build: (DETECTORS_VERSION, _panel(build).version([RELATION])),
    watch=_outside_state,
    before_pruning=_before_pruning,
)
