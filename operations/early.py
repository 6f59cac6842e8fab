"""A first run's early snapshots: findings and keyword search before any vector, and then more vectors each time."""

from dataclasses import replace
from typing import Any

from ..analysis.indexing import EMBED, INDEX, embed_chunks, index_chunks
from ..analysis.usage.stage import TRACE_USAGE
from ..quality.audits.stage import AUDIT, audit_by_rule
from ..quality.review.decisions import finding_groups
from ..store.cleaning import scrubbing
from ..store.journal.database import Journal
from ..store.journal.purges import pending_purge
from ..store.progress import tell
from ..store.stages import Build, Metrics, Stage, run_stages
from ..store.warehouse import snapshots
from .publication import publish_partial
from .stages import INDEX_STAGES

# Fewer texts than this are embedded about as fast as an early snapshot is made.
_FEWEST_TEXTS = 1000
_TEXTS_IN_FIRST_ROUND = 10_000
_CAUSES_TOLD = 5
_PARTIAL_INDEX = replace(INDEX, update=lambda build: index_chunks(build, is_partial=True))


def publish_early(build: Build) -> Metrics:
    """Does nothing once a whole snapshot exists, since that serves better than a partial one."""
    if any(snapshot.is_whole for snapshot in snapshots.published(build.home)):
        return {}
    texts = build.warehouse.value("select count(distinct text_hash) from chunks")
    if texts < _FEWEST_TEXTS or pending_purge(Journal(build.home)):
        return {}
    waiting = _run_parts(build, _embedding(0))[EMBED.name]["postponed"]
    if waiting < _FEWEST_TEXTS:
        return {}
    findings = () if build.job == "index" else (TRACE_USAGE, replace(AUDIT, update=audit_by_rule))
    _run_parts(build, _PARTIAL_INDEX, *findings)
    publish_partial(build)
    tell(_news(build, waiting))
    embedded, seconds, limit = 0, 0.0, _TEXTS_IN_FIRST_ROUND
    # Each round is twice the last, so that publishing costs little beside embedding.
    while waiting >= 2 * limit:
        done = _run_parts(build, _embedding(limit), _PARTIAL_INDEX)[EMBED.name]
        publish_partial(build)
        embedded, seconds = embedded + done["embedded"], seconds + done["seconds"]
        waiting, limit = done["postponed"], 2 * limit
    return {"embedded": embedded, "embedding_seconds": seconds}


def publish_findings(build: Build) -> bool:
    """Publish findings and keyword search with no vector, unless a whole snapshot exists. Return whether it did."""
    if any(snapshot.is_whole for snapshot in snapshots.published(build.home)):
        return False
    run_stages(build, (stage for stage in INDEX_STAGES if stage not in (EMBED, INDEX)))
    if scrubbing.has_work(build.home):
        return False
    _run_parts(build, _embedding(0), _PARTIAL_INDEX, TRACE_USAGE, replace(AUDIT, update=audit_by_rule))
    publish_partial(build)
    return True


def _embedding(limit: int) -> Stage:
    return replace(EMBED, update=lambda build: embed_chunks(build, limit))


def _run_parts(build: Build, *parts: Stage) -> dict[str, dict[str, Any]]:
    """Each stage still has its whole turn later in this run."""
    for part in parts:
        part.invalidate(build)
    metrics = run_stages(build, parts)
    build.unfinished.difference_update(metrics)
    return metrics


def _news(build: Build, waiting: int) -> str:
    rest = f"{waiting:,} texts are still to embed."
    if build.job == "index":
        return f"Keyword search is ready. {rest}"
    groups = finding_groups(build.warehouse, "status = 'open' and tier = 'sure'").head(_CAUSES_TOLD).to_dicts()
    first = "".join(f"\n  {number}. {row['cause']} ({row['example']})" for number, row in enumerate(groups, 1))
    return f"The first findings and keyword search are ready: try `{build.home.command} findings` in another terminal. {rest}{first}"
