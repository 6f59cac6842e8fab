"""The asset graph."""

from dataclasses import asdict

import dagster as dg

from ..analysis.responses.judging import JUDGE_RESPONSES, missing_judgments
from ..analysis.topics.stage import CLUSTER
from ..operations.early import publish_early
from ..operations.publication import publish
from ..operations.stages import STAGES
from ..quality.audits.history import record_finished_run
from ..quality.audits.stage import AUDIT, unavailable_judgments
from ..quality.gate.rules import RULES
from ..quality.gate.stage import GATE, blocked_counts, gate_problems
from ..query import Memory
from ..query.vault.publishing import publish_vault
from ..report.publishing import refresh_report
from ..sources.finding.vanishing import vanished_corpora
from ..sources.ingest import INGEST
from ..store.journal.database import Journal
from ..store.journal.decisions import BLOCKED_BY_REVIEW
from ..store.stages import Build
from ..store.warehouse.database import Database
from .extensions import require_checks_passed
from .factory import Check, Verdict, stage_assets

# A Dagster instance may be shared with other projects, whose history is not ours to prune.
RUN_TAGS = {"memlens": "true"}
_FINISHED_RUNS = dg.RunsFilter(
    tags={"memlens": ["true", "command"]}, statuses=[dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]
)


def _expectations(database: Database) -> Verdict:
    """Blocked chunks are the gate doing its job, so they are counted and not held against the run."""
    return Verdict(gate_problems(database), {rule.code: 0 for rule in RULES} | blocked_counts(database))


def _warnings(database: Database) -> Verdict:
    counts = dict(database.rows("select code, count(*) from gate_warnings group by 1 order by 1"))
    return Verdict([f"{count:,} chunks break {code}." for code, count in counts.items()], counts)


def _reasons(database: Database) -> dict[str, object]:
    meanings = {rule.code: rule.meaning for rule in RULES} | {BLOCKED_BY_REVIEW: "A reviewer blocked it."}
    counts = dict.fromkeys(meanings, 0) | blocked_counts(database)
    rows = [
        f"| `{code}` | {count:,} | {meanings.get(code, 'It breaks this rule of expectations.toml.')} |"
        for code, count in sorted(counts.items(), key=lambda pair: -pair[1])
    ]
    return {"reasons": dg.MetadataValue.md("\n".join(["| Reason | Chunks | Meaning |", "|---|---:|---|", *rows]))}


CORPORA_PRESENT = Check(
    "corpora_present",
    "No corpus has suddenly vanished.",
    lambda database: Verdict(vanished_corpora(database)),
)
GATE_HOLDS = Check(
    "gate_expectations",
    "The gate judged every candidate. The metadata counts the chunks that each rule blocked.",
    _expectations,
)
OWN_EXPECTATIONS = Check("warnings", "No chunk breaks a warning in expectations.toml.", _warnings, is_blocking=False)
JUDGES_ANSWERED = Check(
    "judges_answered",
    "No judgment is missing because a judge was unavailable.",
    lambda database: Verdict(unavailable_judgments(database.rows)),
    is_blocking=False,
)
RESPONSES_JUDGED = Check(
    "judges_answered",
    "No pass over an exchange is missing because a judge was unavailable.",
    lambda database: Verdict(missing_judgments(database.rows)),
    is_blocking=False,
)
TOPICS_FITTED = Check(
    "fitted",
    "The last attempt to fit topics did not fail.",
    lambda database: Verdict(
        [problem for (problem,) in database.rows("select problem from topic_fit where problem is not null")]
    ),
    is_blocking=False,
)


@dg.asset(deps=["chunks"], group_name="4_embed", kinds={"duckdb"}, op_tags={"dagster/priority": 1})
def early_snapshot(home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
    """In a large first run, the findings that need no model and keyword search, published before the embedding."""
    # What it publishes is replaced within the run, so it never makes a later asset stale.
    return dg.MaterializeResult(metadata=dict(publish_early(home)), data_version=dg.DataVersion("1"))


@dg.asset(
    deps=[stage.tables[0].name for stage in STAGES],
    group_name="7_serve",
    kinds={"duckdb"},
)
def snapshot(context: dg.AssetExecutionContext, home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
    """A read-only copy of the warehouse that names its index version. Every reader opens this."""
    require_checks_passed(context)
    metrics = publish(home)
    if context.job_name != "index" and AUDIT.is_current(home):
        record_finished_run(Journal(home.home))
    for run_id in context.instance.get_run_ids(filters=_FINISHED_RUNS)[home.settings.run.keep_runs :]:
        context.instance.delete_run(run_id)
    return dg.MaterializeResult(metadata=dict(metrics), data_version=dg.DataVersion(metrics["file"]))


@dg.asset(deps=[snapshot], group_name="7_serve", kinds={"html"})
def report(home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
    """One self-contained HTML file for the owner: what to fix, health, the map, topics, findings and sources."""
    return dg.MaterializeResult(metadata=refresh_report(home.home))


@dg.asset(
    deps=[snapshot],
    group_name="7_serve",
    kinds={"markdown"},
    check_specs=[
        dg.AssetCheckSpec(
            "in_step", asset="vault", description="No block was edited by hand, and Git has the last publication."
        )
    ],
)
def vault(home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
    """Cards, entities, people, topics and conflicts as an Obsidian vault, where `vault.path` is set."""
    result = publish_vault(home.home)
    check = dg.AssetCheckResult(
        passed=not result.problems, description=" ".join(result.problems) or None, severity=dg.AssetCheckSeverity.WARN
    )
    return dg.MaterializeResult(metadata=asdict(result), check_results=[check])


@dg.asset(deps=[snapshot], group_name="7_serve", kinds={"sqlite"})
def alerts(home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
    """Short messages for the owner, queued in the journal where `alerts.enabled` is set, and sent if Apprise is chosen."""
    if not home.settings.alerts.enabled:
        return dg.MaterializeResult(metadata={"is_enabled": False})
    queue = Memory(home.home.root).alerts
    raised = queue.refresh()
    return dg.MaterializeResult(
        metadata={"raised": raised, **(queue.send() if home.settings.alerts.deliver == "apprise" else {})}
    )


_CHECKS = {
    INGEST: [CORPORA_PRESENT],
    GATE: [GATE_HOLDS, OWN_EXPECTATIONS],
    CLUSTER: [TOPICS_FITTED],
    AUDIT: [JUDGES_ANSWERED],
    JUDGE_RESPONSES: [RESPONSES_JUDGED],
}
ASSETS = [
    *(stage_assets(stage, _CHECKS.get(stage, ()), {"quarantine": _reasons}) for stage in STAGES),
    early_snapshot,
    snapshot,
    report,
    vault,
    alerts,
]
