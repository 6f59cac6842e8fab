"""The stage that runs every detector and keeps `findings`, `prompt_files` and `todos`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from ...models.judges.panel import Panel
from ...models.judges.questions import IS_RIGHT
from ...sources.history.git import Repositories
from ...store.journal.database import Journal, timestamp
from ...store.journal.decisions import keep_reviews, reviewed, standing_decisions
from ...store.stages import Build, Metrics, Stage
from ...store.tables.audits import AUDIT_COVERAGE, FINDING_COUNTS, FINDINGS, PROMPT_FILES, TODOS
from .detectors import audit_notes, audit_usage
from .dossiers import find_unsupported_dossiers
from .exposure import find_denylisted, find_instructions, find_secrets, find_sensitive
from .finding import AgentNotes, Finding
from .front_matter import find_bad_front_matter
from .history import record_counts, with_first_seen
from .hosts import find_prompt_files, host_settings
from .judging import judge_chunks, passage_panel
from .knowledge import find_knowledge_faults
from .links import LinkTargets, find_broken_links
from .loading import load_messages, load_notes
from .prompt_files import prompt_file_rows
from .responses import drop_retired_responses, find_bad_responses
from .roles import assign_roles
from .second_opinion import lead_panel, with_second_opinions
from .todos import todo_rows
from .usage.record import Record

DETECTORS_VERSION = 5
_DETECTORS_OF_TABLES = (
    find_secrets,
    find_instructions,
    find_sensitive,
    find_denylisted,
    find_bad_front_matter,
    find_bad_responses,
    find_unsupported_dossiers,
    find_knowledge_faults,
)


@dataclass
class _Results:
    findings: list[dict[str, Any]] = field(default_factory=list)
    prompt_files: list[dict[str, Any]] = field(default_factory=list)
    todos: list[dict[str, Any]] = field(default_factory=list)


def agents_notes(build: Build, now: datetime, decided: frozenset[str] = frozenset()) -> Iterator[AgentNotes]:
    """One agent's notes are in memory at a time."""
    warehouse, settings, repositories = build.warehouse, build.settings, Repositories()
    query = "select agent from candidate_chunks where kind = 'note' union select agent from tool_calls order by 1"
    for (agent,) in warehouse.rows(query):
        notes = load_notes(warehouse, settings, agent)
        prompts = find_prompt_files(notes)
        assign_roles(notes, prompts)
        chats = load_messages(warehouse, settings, agent) if any(note.is_standing for note in notes) else []
        yield AgentNotes(agent, notes, prompts, settings, now, chats, repositories, decided)


def _audit(build: Build, panel: Panel, now: datetime) -> _Results:
    results, decided = _Results(), frozenset(standing_decisions(Journal(build.home))["content_key"])

    def keep(findings: list[Finding]) -> None:
        wanted = [finding for finding in findings if finding.kind not in build.settings.audit.off_kinds]
        results.findings += [finding.row(now) for finding in with_second_opinions(wanted, panel, decided, now)]

    targets = LinkTargets(build)
    for memory in agents_notes(build, now, decided):
        found = list(audit_notes(memory))
        dead = {one.lines[0] for one in found if one.kind == "dead_reference" and one.rule != "missing"}
        links = list(find_broken_links(memory, targets, dead))
        linking = {one.lines[0] for one in links}
        keep([*links, *(one for one in found if not (one.rule == "missing" and one.lines[0] in linking))])
        keep(list(audit_usage(Record(build.warehouse, memory), found)))
        results.prompt_files += prompt_file_rows(memory)
        results.todos += todo_rows(memory)
    keep([finding for detect in _DETECTORS_OF_TABLES for finding in detect(build)])
    return results


def _update(build: Build) -> Metrics:
    warehouse, journal, panel, now = build.warehouse, Journal(build.home), lead_panel(build), datetime.now(UTC)
    results = _audit(build, panel, now)
    rows = _with_distinct_ids(pl.DataFrame(results.findings, FINDINGS.polars_schema))
    keep_reviews(warehouse, journal)
    with warehouse.lend(found=with_first_seen(rows, journal, now)):
        warehouse.replace(FINDINGS, warehouse.frame(f"{reviewed('found')} order by harm desc, finding_id"))
    warehouse.replace(PROMPT_FILES, results.prompt_files)
    warehouse.replace(TODOS, results.todos)
    _record_coverage(build, panel)
    record_counts(build, journal, now)
    counts = dict(warehouse.rows("select if(tier = 'sure', kind, 'leads'), count(*) from findings group by 1"))
    return {**counts, "is_unfinished": panel.is_unfinished}


def _with_distinct_ids(findings: pl.DataFrame) -> pl.DataFrame:
    """The same text can be at fault twice in one file."""
    nth = pl.int_range(pl.len()).over("finding_id")
    return findings.with_columns(
        finding_id=pl.when(nth == 0).then("finding_id").otherwise(pl.format("{}-{}", "finding_id", nth + 1))
    )


def _record_coverage(build: Build, panel: Panel) -> None:
    statuses = ("answered", "abstained", "unavailable")
    counts = ", ".join(f"count(*) filter (status = '{status}') as {status}" for status in statuses)
    (passages,) = build.warehouse.frame(
        f"""select 'passages' as cases, {counts}, count(*) filter (problem = 'postponed') as postponed,
            min(problem) filter (status = 'unavailable') as problem from chunk_judgments"""
    ).to_dicts()
    leads = {name: panel.counts[name] for name in (*statuses, "postponed")}
    build.warehouse.replace(AUDIT_COVERAGE, [passages, {"cases": "leads", "problem": panel.problem, **leads}])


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
    about_passages, about_leads = passage_panel(build), lead_panel(build)
    about_passages.outbox = about_leads.outbox = outbox
    if about_passages.remote:
        list(judge_chunks(build, about_passages))
    if about_leads.remote:
        _audit(build, about_leads, datetime.now(UTC))
    return outbox


def _outside_state(build: Build) -> object:
    """Today's date is part of it, since notes go stale by themselves. So are files that only a link or a path names."""
    warehouse = build.warehouse
    return (
        build.settings.audit,
        timestamp()[:10],
        warehouse.value("select bit_xor(hash(source_id)) from sources"),
        warehouse.rows("from repositories order by all"),
        warehouse.value(
            "select bit_xor(hash(fingerprint)) from sources where regexp_matches(path, '(?i)(makefile|package.json)$')"
        ),
        host_settings([Path(root) for (root,) in warehouse.rows("select root from corpora order by 1")]),
        Journal(build.home).mark("decisions", "confirmations", "dossier_changes"),
    )


def _recipe(build: Build) -> object:
    panel = lead_panel(build)
    return DETECTORS_VERSION, panel.remote and panel.remote.version([IS_RIGHT])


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
)
AUDIT = Stage(
    "audit",
    (FINDINGS, PROMPT_FILES, TODOS, AUDIT_COVERAGE, FINDING_COUNTS),
    _update,
    group="audits",
    version=DETECTORS_VERSION,
    reads=_READS,
    recipe=_recipe,
    watch=_outside_state,
    before_pruning=drop_retired_responses,
)
