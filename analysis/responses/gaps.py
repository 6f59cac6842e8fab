"""The stage that asks, for each correction, whether memory was the cause."""

import re
from collections.abc import Sequence
from typing import Any

from ...store.errors import MemlensError
from ...store.packs import ACCEPTED_BLOCKS
from ...store.progress import progress
from ...store.stages import Build, Metrics, Stage
from ...store.tables.chunks import SEARCH_INDEX
from ...store.tables.responses import MEMORY_GAPS, RESPONSE_AUDITS
from ..search.hits import citation_of
from .disputes import Dispute
from .exchanges import Exchange, conversations, text_of
from .hindsight import Gap, Hindsight

_MEMORY_TOOL = re.compile(r"(?i)(?:memor|memlens|knowledge).*(?:search|get|recall|query|read)|recall|search.*memor")
# Something that outlasts the task: about the person, their people and things, or how they want things done.
_LASTING = re.compile(
    r"(?i)\b(?:my|our|mine|i'm|i am|i (?:live|work|prefer|hate|like|don't|never|always|have|use|moved|switched|go|take)|"
    r"we (?:use|moved|switched|don't|never|always|are)|always|never|she|he|her|his|from now on|any ?more|no longer)\b"
)
_PERSONAL_QUESTION = re.compile(r"(?i)\b(?:what|when|where|who|which|how)\b[^.?!]*\b(?:my|our|i|we)\b[^.?!]*\?")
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


def _without_evidence(dispute: Dispute, is_repeated: bool) -> Gap:
    if not dispute.assertions:
        return Gap("unknown", "The reaction states nothing that memory could have held.")
    if is_repeated or _LASTING.search(dispute.fact) or _PERSONAL_QUESTION.search(dispute.request):
        return Gap("never_recorded", "No note and no earlier message holds it.")
    return Gap("unknown", "Nothing in memory bears on it, and it seems to be about this task alone.")


def _suggestion(gap: Gap, row: dict[str, Any], fact: str, did_search: bool) -> str | None:
    note = f'"{fact}" ({row["speaker"] or "the user"}, {row["day"]})'
    place = citation_of(gap.evidence[0].chunk) if gap.evidence else ""
    return {
        "unused": f"Move {place} to MEMORY.md, or word it as people ask for it."
        if did_search
        else f"Have the agent search before it answers, or move {place} to MEMORY.md.",
        "stale": f"Rewrite {place} to say: {note}",
        "unsaved": f"Add a note: {note}",
        "never_recorded": f"Add a note: {note}",
    }.get(gap.kind)


def _row(hindsight: Hindsight, row: dict[str, Any], exchange: Exchange) -> dict[str, Any]:
    dispute = Dispute.of(*map(text_of, (exchange.request, exchange.answer, exchange.reaction)))
    gap = (hindsight.gap(dispute, row) if dispute.assertions else None) or _without_evidence(
        dispute, row["is_repeated"]
    )
    did_search = any(map(_MEMORY_TOOL.search, row["tools"]))
    bases = {item.basis or "file_date" for item in gap.evidence}
    searched = f" The agent {'searched its memory first' if did_search else 'did not search'}." * (gap.kind == "unused")
    return {
        **{name: row[name] for name in ("exchange_id", "document_id", "agent", "scope")},
        "kind": gap.kind,
        "explanation": gap.explanation + searched,
        "did_search": did_search,
        "as_of": row["asked_at"],
        "as_of_basis": min(bases, default=None),
        "chunk_ids": [item.chunk["served_as"] for item in gap.evidence],
        "block_ids": [item.chunk["chunk_id"] for item in gap.evidence],
        "citations": [citation_of(item.chunk) for item in gap.evidence],
        "evidence": "\n".join(" ".join(item.window.split()) for item in gap.evidence) or None,
        "suggestion": _suggestion(gap, row, dispute.fact, did_search),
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
    reads=(RESPONSE_AUDITS, SEARCH_INDEX),
    recipe=lambda build: 1,
    before_pruning=_retire,
)
