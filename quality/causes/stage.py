"""The stage that asks, for each correction, whether memory was the cause."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ...analysis.responses.exchanges import Exchange, conversations, text_of
from ...analysis.search.hits import citation_of
from ...sources.tools.memory_files import fingerprints
from ...store.errors import MemlensError
from ...store.hashing import digest
from ...store.journal.cases import CaseReading, case_readings, cases_mark, forget_cases
from ...store.journal.database import Journal
from ...store.progress import progress
from ...store.stages import Build, Metrics, Stage
from ...store.tables.responses import MEMORY_GAPS
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from .disputes import Dispute
from .given import SENTENCES, Given, Prompts
from .hindsight import Evidence, Gap, Hindsight, cause_case, gap_by_rule

Row = dict[str, Any]
_PER_BATCH = 500
_CITES_DELETED_TEXT = f"""exchange_id in (
    select exchange_id from (select exchange_id, unnest(block_ids) as chunk_id from memory_gaps)
    anti join {ACCEPTED_BLOCKS} using (chunk_id))"""
_FOLLOW_REPACKED_BLOCKS = f"""update memory_gaps g set chunk_ids = now.chunk_ids from (
        select exchange_id, list(served_as order by number) as chunk_ids
        from (select exchange_id, unnest(block_ids) as chunk_id, generate_subscripts(block_ids, 1) as number from memory_gaps)
        join {ACCEPTED_BLOCKS} using (chunk_id) group by 1) now
    where g.exchange_id = now.exchange_id and g.chunk_ids != now.chunk_ids"""
# A gap with no cause yet is redone when what memory held before it changes, and not when something is added later.
_CORRECTIONS = """
    with changes as (
        select agent, greatest(absent_at, least(seen_at, written_by)) as since, bit_xor(hash(text_hash, chunk_id)) as mark
        from held group by all),
    states as (select agent, since, bit_xor(mark) over (partition by agent order by since) as mark from changes)
    select e.*, is_repeated, is_read, a.fact, coalesce(mark, 0) as mark, g.revision as traced, g.kind as cause, g.has_changed
    from exchanges e join response_audits a using (exchange_id) left join memory_gaps g using (exchange_id)
        asof left join states s on s.agent = e.agent and e.asked_at >= s.since
    where is_repeated or (feedback = 'correction' and is_about_agent is not false) order by e.document_id, e.position"""
_EXPLANATIONS = {
    "stale": "Memory held an older or different version.",
    "unused": "It was in memory and went unused.",
    "unsaved": "It was said before, and no note recorded it.",
    "never_recorded": "Memory did not hold it.",
    "unknown": "Memory had no part in it.",
}


def _gap_by_reader(verdict: Mapping[str, Any], found: Sequence[Evidence], fact: str | None) -> Gap:
    cited = [item for item in found if item.chunk["chunk_id"] == verdict["block_id"]]
    return Gap(verdict["cause"], _EXPLANATIONS[verdict["cause"]], cited, fact)


def _suggestion(kind: str, gap: Gap, given: Given | None, line: str | None) -> str | None:
    place = citation_of(gap.evidence[0].chunk) if gap.evidence else ""
    if kind == "stale":
        right = " ".join(gap.evidence[1].window.split()) if gap.evidence[1:] else gap.fact
        return f"Rewrite {place} as: {line}" if line else f"Correct {place}, or mark it as old. What holds: {right}"
    if kind == "cut":
        return f"Move {place} to the top of its file, or shorten the file with `memlens tidy`."
    if kind == "unused" and given != "no":
        return f"Word {place} more plainly, and as people ask for it."
    own = " ".join(gap.evidence[0].window.split()) if gap.evidence else gap.fact
    return None if kind == "unknown" else f"Add to a prompt file: {line or own}"


def _row(hindsight: Hindsight, prompts: Prompts, row: Row, exchange: Exchange, reading: CaseReading | None) -> Row:
    dispute = Dispute.of(text_of(exchange.request), text_of(exchange.answer), text_of(exchange.reaction), row["fact"])
    has_fact = bool(row["fact"] or (dispute.said and not row["is_read"]))
    found = hindsight.search(dispute, row) if has_fact else []
    verdict = reading.verdicts[0] if reading and reading.verdicts else None
    if verdict:
        gap = _gap_by_reader(verdict, found, row["fact"])
    else:
        gap = (
            gap_by_rule(dispute, found, row)
            if has_fact
            else Gap("unknown", "The reaction states nothing that memory could have held.")
        )
    events = hindsight.events_before(row["document_id"], exchange.reaction[0]["position"])
    did_search = any(event["action"] == "search" and event["position"] > row["position"] for event in events)
    given = (
        prompts.how_given(gap.evidence[0].chunk, row, events)
        if gap.kind in ("stale", "unused") and gap.evidence
        else None
    )
    kind = "cut" if (gap.kind, given) == ("unused", "cut") else gap.kind
    looked = "" if given != "no" else " It searched its memory first." if did_search else " It did not search."
    fix = verdict["fix"] if verdict else None
    held = [{"block_id": item.chunk["chunk_id"], "window": item.span} for item in found if item.basis]
    return {
        **{name: row[name] for name in ("exchange_id", "document_id", "agent", "scope")},
        "kind": kind,
        "explanation": f"{gap.explanation} {SENTENCES[given]}{looked}" if given else gap.explanation,
        "given": given,
        "did_search": did_search,
        "was_read": given == "read",
        "as_of": row["asked_at"],
        "as_of_basis": min((item.basis or "file_date" for item in gap.evidence), default=None),
        "chunk_ids": [item.chunk["served_as"] for item in gap.evidence],
        "block_ids": [item.chunk["chunk_id"] for item in gap.evidence],
        "citations": [citation_of(item.chunk) for item in gap.evidence],
        "evidence": "\n".join(" ".join(item.window.split()) for item in gap.evidence) or None,
        "line_hashes": [one for item in gap.evidence for one in fingerprints(item.chunk["text"].split("\n"))],
        "has_changed": False,
        "suggestion": _suggestion(kind, gap, given, fix),
        "fix": fix,
        "fact": row["fact"] or gap.fact,
        "candidates": json.dumps(held) if row["fact"] else None,
        "judge": reading.reader if reading and verdict else hindsight.judge,
        "revision": row["wanted"],
    }


def _retire(build: Build) -> None:
    """Fixing a note must not rewrite what was found at the time. Its text goes, as all deleted text does."""
    warehouse, journal = build.warehouse, Journal(build.home)
    warehouse.execute(
        f"""update memory_gaps set chunk_ids = [], block_ids = [], evidence = null, suggestion = null, fix = null, candidates = null,
            has_changed = true, explanation = explanation || ' That line has since been changed or deleted.'
        where kind != 'unknown' and {_CITES_DELETED_TEXT}"""
    )
    warehouse.execute(
        f"delete from memory_gaps where split_part(revision, '/', 1) not in (select revision from exchanges) or {_CITES_DELETED_TEXT}"
    )
    warehouse.execute(_FOLLOW_REPACKED_BLOCKS)
    if readings := case_readings(journal, "causes"):
        standing = set(map(cause_case, warehouse.frame("select exchange_id, reaction from exchanges").to_dicts()))
        blocks = {None, *warehouse.frame(f"select chunk_id from {ACCEPTED_BLOCKS}")["chunk_id"]}
        spent = [
            key
            for key, one in readings.items()
            if key not in standing or any(v["block_id"] not in blocks for v in one.verdicts)
        ]
        forget_cases(journal, "causes", spent)


def _is_traced(row: Row) -> bool:
    """A cause that was found stays, whatever becomes of the notes."""
    if row["has_changed"] or not row["traced"]:
        return bool(row["traced"])
    return row["traced"] == row["wanted"] or (
        row["cause"] != "unknown" and row["traced"].split("/")[:2] == row["wanted"].split("/")[:2]
    )


def _update(build: Build) -> Metrics:
    warehouse, hindsight = build.warehouse, Hindsight(build)
    _retire(build)
    readings, prompts = case_readings(Journal(build.home), "causes"), Prompts(hindsight.view)
    corrections = warehouse.frame(_CORRECTIONS).to_dicts()
    for row in corrections:
        row["wanted"] = (
            f"{row['revision']}/{digest(row['is_read'], row['fact'], readings.get(cause_case(row)))}/{row['mark']}"
        )
    pending = [row for row in corrections if not _is_traced(row)]
    kept = [row["exchange_id"] for row in corrections if _is_traced(row)]
    warehouse.execute("delete from memory_gaps where exchange_id not in (select unnest(?::varchar[]))", [kept])
    try:
        with progress("Tracing corrections", len(pending)) as advance:
            for batch in (pending[at : at + _PER_BATCH] for at in range(0, len(pending), _PER_BATCH)):
                found = conversations(warehouse, sorted({row["document_id"] for row in batch}))
                by_id = {exchange.exchange_id: exchange for _, exchanges in found for exchange in exchanges}
                known = (row for row in batch if row["exchange_id"] in by_id)
                rows = [
                    _row(hindsight, prompts, row, by_id[row["exchange_id"]], readings.get(cause_case(row)))
                    for row in known
                ]
                warehouse.insert(MEMORY_GAPS, rows)
                advance(len(batch))
    except MemlensError as error:  # The model could not be fetched. The rest of the run is still worth publishing.
        return {"problem": str(error), "is_unfinished": True}
    return {"traced": len(pending), **dict(warehouse.rows("select kind, count(*) from memory_gaps group by 1"))}


TRACE_GAPS = Stage(
    "trace_gaps",
    (MEMORY_GAPS,),
    _update,
    group="5_audit",
    kinds=("duckdb", "lancedb"),
    reads=(
        "corpora",
        "sources",
        "documents",
        "line_dates",
        "messages",
        "tool_calls",
        "candidate_chunks",
        "quarantine",
        "chunks",
        "packed_blocks",
        "search_index",
        "exchanges",
        "response_audits",
        "memory_events",
    ),
    version=4,
    watch=lambda build: cases_mark(Journal(build.home), "causes"),
    before_pruning=_retire,
)
