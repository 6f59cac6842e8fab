"""The stage that runs every rule and keeps `findings`, `prompt_files`, `todos` and the tables of what has been read."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from ...store.journal.database import Journal, timestamp
from ...store.journal.decisions import keep_reviews, reviewed
from ...store.journal.readings import readings_mark
from ...store.settings.file import REPOSITORY_SETTINGS
from ...store.stages import Build, Metrics, Stage
from ...store.tables.audits import (
    AUDIT_COVERAGE,
    AUDITED_AGENTS,
    FINDING_COUNTS,
    FINDINGS,
    LINE_VERDICTS,
    PROMPT_FILES,
    STANDING_LINES,
    TODOS,
)
from ...store.warehouse.agent_states import agent_states, keep_only, remember_states, unchanged_agents
from ..linter.choices import Choices
from ..linter.registry import registry
from ..linter.running import Linter
from ..notes.hosts import host_settings
from ..notes.in_warehouse import WarehouseNotes
from ..reading.departed import forget_departed
from ..tidying.rewrites import notice_rewrites
from ..tidying.stored import forget_spent_changes
from .following import follow_findings
from .history import record_counts, with_first_seen
from .judging import judge_chunks, passage_panel
from .linting import Audit

RULES_VERSION = 7
# What the rules about notes and transcripts read of each table.
_READ_OF_AN_AGENT = {
    "documents": "revision",
    "line_dates": "document_id, start_line, end_line, commit_id, is_imported",
    "messages": "document_id, message_key",
    "tool_calls": "document_id, call_key",
    "chunks": "row_hash, event_time",
    "packed_blocks": "row_hash, served_as, event_time",
    "quarantine": "row_hash, reasons",
    **dict.fromkeys(("memory_events", "standing_instructions", "memory_gaps"), "*columns(*)"),
}
_PER_AGENT = (PROMPT_FILES, TODOS, STANDING_LINES, LINE_VERDICTS)


def _update(build: Build) -> Metrics:
    warehouse, journal, now = build.warehouse, Journal(build.home), datetime.now(UTC)
    audit = _audit(build, now, is_whole=True)
    _record_coverage(build, audit.linter.problems)
    record_counts(build, journal, now)
    return dict(warehouse.rows("select if(tier = 'sure', kind, 'leads'), count(*) from findings group by 1"))


def audit_by_rule(build: Build) -> Metrics:
    """The part of the stage that can run before any vector exists. It leaves the journal's history of findings alone."""
    _audit(build, datetime.now(UTC), is_whole=False)
    return {"is_unfinished": True}


def _audit(build: Build, now: datetime, is_whole: bool) -> Audit:
    """An agent keeps its findings if nothing that its rules read has changed."""
    warehouse, journal = build.warehouse, Journal(build.home)
    notice_rewrites(build)
    audit = Audit(WarehouseNotes(build), Linter(Choices(build.settings.audit)), now, journal)
    of_agents = [rule.id for rule in audit.linter.choices.rules if rule.reads != "warehouse"]
    read = agent_states(warehouse, _READ_OF_AN_AGENT, (_outside_state(build), journal.mark("rewrites")))
    unchanged = unchanged_agents(warehouse, AUDITED_AGENTS, _with_results(build, read, of_agents))
    audit.run([agent for agent in audit.store.agents() if agent not in unchanged])
    if is_whole:
        audit.run_on_warehouse(build)
    keep_only(warehouse, (FINDINGS, *_PER_AGENT), unchanged)
    kept = warehouse.frame("from findings where list_contains(?::varchar[], rule)", [of_agents])
    findings = pl.concat([kept, pl.DataFrame(audit.findings(), FINDINGS.polars_schema)], how="vertical_relaxed")
    keep_reviews(warehouse, journal)
    with warehouse.lend(found=with_first_seen(findings, journal, now) if is_whole else findings):
        warehouse.replace(FINDINGS, warehouse.frame(f"{reviewed('found')} order by harm desc, finding_id"))
    for table, rows in zip(
        _PER_AGENT, (audit.prompt_files, audit.todos, audit.standing_lines, audit.verdicts), strict=True
    ):
        warehouse.insert(table, rows)
    forget_departed(build)
    forget_spent_changes(build)
    # A rule that failed is tried again.
    remember_states(warehouse, AUDITED_AGENTS, {} if audit.linter.problems else _with_results(build, read, of_agents))
    return audit


def _with_results(build: Build, read: dict[str, str], rules: list[str]) -> dict[str, str]:
    """Add to each agent's state how many rows it has, since a run of the index alone may have dropped some."""
    others = "".join(f" union all select agent from {table.name}" for table in _PER_AGENT)
    query = f"select agent, count(*) from (select agent from findings where list_contains(?::varchar[], rule){others}) group by 1"
    counts = dict(build.warehouse.rows(query, [rules]))
    return {agent: f"{state} {counts.get(agent, 0)}" for agent, state in read.items()}


def _record_coverage(build: Build, broken_rules: list[str]) -> None:
    statuses = ("answered", "abstained", "unavailable")
    counts = ", ".join(f"count(*) filter (status = '{status}') as {status}" for status in statuses)
    (passages,) = build.warehouse.frame(
        f"""select 'passages' as cases, {counts}, count(*) filter (problem = 'postponed') as postponed,
            min(problem) filter (status = 'unavailable') as problem from chunk_judgments"""
    ).to_dicts()
    rows = [passages]
    if broken_rules:
        rules = {"cases": "rules", "unavailable": len(broken_rules), "problem": " ".join(broken_rules)}
        rows.append(dict.fromkeys((*statuses, "postponed"), 0) | rules)
    build.warehouse.replace(AUDIT_COVERAGE, rows)


def unavailable_judgments(rows: Callable[[str], list[tuple[Any, ...]]]) -> list[str]:
    found = rows("select unavailable, cases, problem from audit_coverage where unavailable > 0 order by cases")
    return [
        problem if cases == "rules" else f"{count:,} {cases} were not judged. {problem}"
        for count, cases, problem in found
    ]


def is_audit_behind(rows: Callable[[str], list[tuple[Any, ...]]]) -> bool:
    """True after a run of the index job alone, and while a first run is still embedding."""
    unjudged = "select 1 from chunks anti join chunk_judgments using (chunk_id) where kind != 'skill' limit 1"
    return not rows("select 1 from audit_coverage") or bool(rows(unjudged))


def preview_remote(build: Build) -> list[dict[str, Any]]:
    """What the next run would send to the remote judge about the chunks that are indexed now. Nothing is sent."""
    outbox: list[dict[str, Any]] = []
    panel = passage_panel(build)
    panel.outbox = outbox
    if panel.remote:
        list(judge_chunks(build, panel))
    return outbox


def _outside_state(build: Build) -> object:
    """Today's date is part of it, since notes go stale by themselves. So are files that only a link or a path names."""
    warehouse = build.warehouse
    roots = [Path(root) for (root,) in warehouse.rows("select root from corpora order by 1")]
    return (
        build.settings.audit,
        timestamp()[:10],
        warehouse.value("select bit_xor(hash(source_id)) from sources"),
        warehouse.rows("from repositories order by all"),
        warehouse.value(
            "select bit_xor(hash(fingerprint)) from sources where regexp_matches(path, '(?i)(makefile|package.json)$')"
        ),
        host_settings(roots),
        _repository_settings(build, roots),
        Journal(build.home).mark("decisions", "confirmations", "dossier_changes"),
        readings_mark(Journal(build.home)),
    )


def _repository_settings(build: Build, roots: list[Path]) -> object:
    query = "select root || '/' || s.path from sources s join corpora c on c.corpus = configured_corpus where parse_filename(s.path) = ?"
    inside = [Path(file) for (file,) in build.warehouse.rows(query, [REPOSITORY_SETTINGS])]
    above = [folder / REPOSITORY_SETTINGS for root in roots for folder in (root, *root.parents)]
    return [(file, file.stat().st_mtime_ns) for file in sorted({*inside, *above}) if os.path.isfile(file)]  # noqa: PTH113


def _recipe(build: Build) -> object:
    return RULES_VERSION, list(registry().rules), registry().packages


_READS = (
    "sources",
    "corpora",
    "repositories",
    "documents",
    "messages",
    "tool_calls",
    "line_dates",
    "redactions",
    "candidate_chunks",
    "chunks",
    "packed_blocks",
    "quarantine",
    "chunk_judgments",
    "memory_events",
    "standing_instructions",
    "exchanges",
    "response_audits",
    "memory_gaps",
    "person_evidence",
    "claim_evidence",
    "claims",
    "entity_mentions",
)
AUDIT = Stage(
    "audit",
    (FINDINGS, PROMPT_FILES, TODOS, STANDING_LINES, LINE_VERDICTS, AUDIT_COVERAGE, FINDING_COUNTS, AUDITED_AGENTS),
    _update,
    group="5_audit",
    version=RULES_VERSION,
    reads=_READS,
    recipe=_recipe,
    watch=_outside_state,
    before_pruning=follow_findings,
)
