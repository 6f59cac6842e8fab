"""The stage that asks, for each correction, whether memory was the cause."""

from collections.abc import Sequence
from typing import Any

from ...store.errors import MemlensError
from ...store.progress import progress
from ...store.stages import Build, Metrics, Stage
from ...store.tables.responses import MEMORY_GAPS
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..search.hits import citation_of
from .disputes import Dispute
from .exchanges import Exchange, conversations, text_of
from .hindsight import Gap, Hindsight

_PER_BATCH = 500
_CITES_DELETED_TEXT = f"""exchange_id in (
    select exchange_id from (select exchange_id, unnest(block_ids) as chunk_id from memory_gaps)
    anti join {ACCEPTED_BLOCKS} using (chunk_id))"""
_FOLLOW_REPACKED_BLOCKS = f"""update memory_gaps g set chunk_ids = now.chunk_ids from (
        select exchange_id, list(served_as order by number) as chunk_ids
        from (select exchange_id, unnest(block_ids) as chunk_id, generate_subscripts(block_ids, 1) as number from memory_gaps)
        join {ACCEPTED_BLOCKS} using (chunk_id) group by 1) now
    where g.exchange_id = now.exchange_id and g.chunk_ids != now.chunk_ids"""
# Each gap is redone when what memory held before it changes, and not when something is added later.
_PENDING = """
    with changes as (
        select agent, greatest(absent_at, least(seen_at, written_by)) as since, bit_xor(hash(text_hash, chunk_id)) as mark
        from held group by all),
    states as (select agent, since, bit_xor(mark) over (partition by agent order by since) as mark from changes)
    select e.*, is_repeated, e.revision || '/' || coalesce(mark, 0) as wanted
    from exchanges e join response_audits a using (exchange_id) asof left join states s on s.agent = e.agent and e.asked_at >= s.since
    where is_repeated or (feedback = 'correction' and is_about_agent is not false)"""


def _without_evidence(dispute: Dispute) -> Gap:
    if not dispute.assertions:
        return Gap("unknown", "The reaction states nothing that memory could have held.")
    return Gap("unknown", "No note was found on the same fact.")


def _suggestion(gap: Gap, row: dict[str, Any], was_seen: bool) -> str | None:
    """It points at the person's words, which are seldom fit to be a note as they stand."""
    place = citation_of(gap.evidence[0].chunk) if gap.evidence else ""
    said = f"what {row['speaker'] or 'the user'} said on {row['day']} ({row['corpus']}:{row['path']}:{row['end_line']})"
    return {
        "unused": f"Word {place} more plainly, and as people ask for it."
        if was_seen
        else f"Have the agent search before it answers, or move {place} to a prompt file.",
        "stale": f"Check {place} against {said}, and correct it if it is out of date.",
        "unsaved": f"Write a note of {said}.",
    }.get(gap.kind)


def _row(hindsight: Hindsight, row: dict[str, Any], exchange: Exchange) -> dict[str, Any]:
    dispute = Dispute.of(*map(text_of, (exchange.request, exchange.answer, exchange.reaction)))
    gap = (hindsight.gap(dispute, row) if dispute.assertions else None) or _without_evidence(dispute)
    events = hindsight.events_before(row["document_id"], exchange.reaction[0]["position"])
    did_search = any(event["action"] == "search" and event["position"] > row["position"] for event in events)
    notes = {item.chunk["document_id"] for item in gap.evidence}
    was_read = any(
        event["action"] == "read" and event["outcome"] == "ok" and event["note_id"] in notes for event in events
    )
    bases = {item.basis or "file_date" for item in gap.evidence}
    looked = "had read that note" if was_read else "searched its memory first" if did_search else "did not search"
    return {
        **{name: row[name] for name in ("exchange_id", "document_id", "agent", "scope")},
        "kind": gap.kind,
        "explanation": f"{gap.explanation} The agent {looked}." if gap.kind == "unused" else gap.explanation,
        "did_search": did_search,
        "was_read": was_read,
        "as_of": row["asked_at"],
        "as_of_basis": min(bases, default=None),
        "chunk_ids": [item.chunk["served_as"] for item in gap.evidence],
        "block_ids": [item.chunk["chunk_id"] for item in gap.evidence],
        "citations": [citation_of(item.chunk) for item in gap.evidence],
        "evidence": "\n".join(" ".join(item.window.split()) for item in gap.evidence) or None,
        "suggestion": _suggestion(gap, row, did_search or was_read),
        "fact": dispute.fact or None,
        "judge": hindsight.judge,
        "revision": row["wanted"],
    }


def _retire(build: Build) -> None:
    """Fixing a stale note must not rewrite what was observed at the time. Its text goes, as all deleted text does."""
    build.warehouse.execute(
        f"""update memory_gaps set chunk_ids = [], block_ids = [], evidence = null, suggestion = null,
            revision = split_part(revision, '/', 1),
            explanation = explanation || ' The note has since been changed or deleted.'
        where as_of_basis = 'snapshot' and {_CITES_DELETED_TEXT}"""
    )
    build.warehouse.execute(
        f"delete from memory_gaps where split_part(revision, '/', 1) not in (select revision from exchanges) or {_CITES_DELETED_TEXT}"
    )
    build.warehouse.execute(_FOLLOW_REPACKED_BLOCKS)


def _update(build: Build) -> Metrics:
    warehouse, hindsight = build.warehouse, Hindsight(build)
    _retire(build)
    warehouse.execute(f"create or replace temp table wanted as {_PENDING}")
    warehouse.execute(
        """delete from memory_gaps g
        where not exists (from wanted w where w.exchange_id = g.exchange_id and g.revision in (w.wanted, w.revision))"""
    )
    pending = warehouse.frame("from wanted anti join memory_gaps using (exchange_id) order by document_id, position")
    try:
        with progress("Tracing corrections", len(pending)) as advance:
            for batch in pending.iter_slices(_PER_BATCH):
                warehouse.insert(MEMORY_GAPS, _rows(build, hindsight, batch.to_dicts()))
                advance(len(batch))
    except MemlensError as error:  # The model could not be fetched. The rest of the run is still worth publishing.
        return {"problem": str(error), "is_unfinished": True}
    return {"traced": len(pending), **dict(warehouse.rows("select kind, count(*) from memory_gaps group by 1"))}


def _rows(build: Build, hindsight: Hindsight, rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    found = conversations(build.warehouse, sorted({row["document_id"] for row in rows}))
    by_id = {exchange.exchange_id: exchange for _, exchanges in found for exchange in exchanges}
    return [_row(hindsight, row, by_id[row["exchange_id"]]) for row in rows if row["exchange_id"] in by_id]


TRACE_GAPS = Stage(
    "trace_gaps",
    (MEMORY_GAPS,),
    _update,
    group="responses",
    kinds=("duckdb", "lancedb"),
    reads=(
        "messages",
        "tool_calls",
        "chunks",
        "packed_blocks",
        "search_index",
        "exchanges",
        "response_audits",
        "memory_events",
    ),
    version=3,
    before_pruning=_retire,
)
