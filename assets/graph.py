"""The asset graph."""

from dataclasses import asdict

import dagster as dg

from ..analysis.chunking import CHUNK
from ..analysis.indexing import EMBED, INDEX
from ..analysis.knowledge.maintenance import MAINTAIN
from ..analysis.knowledge.proposals import PROPOSE_CARDS
from ..analysis.knowledge.stage import DERIVE_GRAPH
from ..analysis.people.senders import FIND_PEOPLE
from ..analysis.people.stage import PRIME_PEOPLE
from ..analysis.responses.exchanges import FIND_EXCHANGES
from ..analysis.responses.gaps import TRACE_GAPS
from ..analysis.responses.judging import JUDGE_RESPONSES, missing_judgments
from ..analysis.search.feedback import RATE_SEARCH
from ..analysis.topics.stage import CLUSTER
from ..analysis.usage.stage import TRACE_USAGE
from ..quality.audits.history import record_finished_run
from ..quality.audits.judging import JUDGE_CHUNKS
from ..quality.audits.stage import AUDIT, unavailable_judgments
from ..quality.gate import DOCUMENT_GATE, GATE, blocked_counts, gate_problems
from ..quality.publication import publish
from ..quality.rules import RULES
from ..report.publishing import refresh_report
from ..report.vault import publish_vault
from ..sources.ingest import INGEST
from ..sources.vanishing import vanished_corpora
from ..store.journal import Journal
from ..store.stages import Build
from ..store.warehouse import Database
from .factory import Check, Verdict, stage_assets
from .partitions import RESPONSE_DAYS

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


CORPORA_PRESENT = Check(
    "corpora_present",
    "No corpus has suddenly vanished.",
    lambda database: Verdict(vanished_corpora(database)),
)
GATE_HOLDS = Check(
    "gate_expectations",
    "Great Expectations judged every candidate. The metadata counts the chunks that each rule blocked.",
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


@dg.asset(
    deps=[stage.tables[0].name for stage in (INDEX, DOCUMENT_GATE, CLUSTER, PROPOSE_CARDS, RATE_SEARCH)],
    group_name="publication",
    kinds={"duckdb"},
)
def snapshot(context: dg.AssetExecutionContext, home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
    """A read-only copy of the warehouse that names its index version. Every reader opens this."""
    metrics = publish(home)
    if context.job_name != "index" and AUDIT.is_current(home):
        record_finished_run(Journal(home.home))
    for run_id in context.instance.get_run_ids(filters=_FINISHED_RUNS)[home.settings.run.keep_runs :]:
        context.instance.delete_run(run_id)
    return dg.MaterializeResult(metadata=dict(metrics))


@dg.asset(deps=[snapshot], group_name="publication", kinds={"html"})
def report(home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
    """One self-contained HTML file for the owner: what to fix, health, the map, topics, findings and sources."""
    return dg.MaterializeResult(metadata=refresh_report(home.home))


@dg.asset(
    deps=[snapshot],
    group_name="publication",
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


ASSETS = [
    stage_assets(INGEST, "ingestion", [CORPORA_PRESENT]),
    stage_assets(CHUNK, "gate"),
    stage_assets(GATE, "gate", [GATE_HOLDS, OWN_EXPECTATIONS], kinds=("duckdb", "greatexpectations")),
    stage_assets(EMBED, "index", kinds=("onnx", "lancedb")),
    stage_assets(INDEX, "index", kinds=("lancedb",)),
    stage_assets(CLUSTER, "topics", [TOPICS_FITTED], kinds=("duckdb", "scikitlearn")),
    stage_assets(DOCUMENT_GATE, "gate", kinds=("greatexpectations",)),
    stage_assets(JUDGE_CHUNKS, "audits", kinds=("duckdb", "scikitlearn")),
    stage_assets(AUDIT, "audits", [JUDGES_ANSWERED]),
    stage_assets(TRACE_USAGE, "usage"),
    stage_assets(FIND_EXCHANGES, "responses"),
    stage_assets(JUDGE_RESPONSES, "responses", [RESPONSES_JUDGED], kinds=("duckdb", "onnx"), after=[RESPONSE_DAYS]),
    stage_assets(TRACE_GAPS, "responses", kinds=("duckdb", "lancedb")),
    stage_assets(FIND_PEOPLE, "people"),
    stage_assets(PRIME_PEOPLE, "people", kinds=("duckdb", "onnx")),
    stage_assets(DERIVE_GRAPH, "knowledge"),
    stage_assets(MAINTAIN, "knowledge"),
    stage_assets(PROPOSE_CARDS, "knowledge"),
    stage_assets(RATE_SEARCH, "feedback"),
    snapshot,
    report,
    vault,
]
