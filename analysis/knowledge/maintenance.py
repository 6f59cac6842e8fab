"""The daily stage that relinks claims to their evidence, and leaves a dated summary."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from ...models.judges.interface import Case
from ...models.judges.panel import Panel
from ...models.judges.questions import SUPPORT
from ...models.judges.statements import fact_terms
from ...store.access import Access, narrowest
from ...store.journal.database import Journal, insert, timestamp
from ...store.journal.items import TRASH_DAYS, Item, items
from ...store.settings.declared import CURATED
from ...store.stages import Build, Metrics, Stage
from ...store.tables.knowledge import CLAIM_EVIDENCE, MAINTENANCE_RUNS
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..search.hits import citation_of

Row = dict[str, Any]
MAINTENANCE_JOB = "maintenance"
_LIKE_FROM, _WEAK_BELOW = 0.4, 0.1
_COLUMNS = "chunk_id, document_id, agent, scope, corpus, path, start_line, end_line, context, text"


def _successor(build: Build, quotation: Row) -> Row | None:
    """The block of the same document that is most like the quotation, if any is much like it."""
    wanted = fact_terms(quotation["quote"])

    def likeness(chunk: Row) -> float:
        terms = fact_terms(chunk["text"])
        return len(wanted & terms) / max(1, len(wanted | terms))

    chunks = build.warehouse.frame(
        f"select {_COLUMNS} from {ACCEPTED_BLOCKS} where document_id = ?", [quotation["document_id"]]
    ).to_dicts()
    best = max(chunks, key=likeness, default=None)
    return best if best and likeness(best) >= _LIKE_FROM else None


def _trace(build: Build, panel: Panel, cited: list[tuple[Item, Row]]) -> list[tuple[str, Row | None]]:
    query = f"""select {_COLUMNS} from {ACCEPTED_BLOCKS} where corpus != '{CURATED}'
        and text in (select unnest(?::varchar[])) order by corpus, path, position"""
    same_text: dict[tuple[str, str], list[Row]] = {}
    for chunk in build.warehouse.frame(query, [sorted({quotation["quote"] for _, quotation in cited})]).iter_rows(
        named=True
    ):
        same_text.setdefault((chunk["agent"], chunk["text"]), []).append(chunk)
    states: list[tuple[str, Row | None]] = []
    for item, quotation in cited:
        if copies := same_text.get((quotation["agent"], quotation["quote"])):
            chunk = max(copies, key=lambda one: [one[key] == quotation[key] for key in ("chunk_id", "document_id")])
            states.append(("standing" if citation_of(chunk) == quotation["citation"] else "moved", chunk))
        elif chunk := _successor(build, quotation):
            fields = {
                "claim": item.body["text"][:1200],
                "evidence": f"{chunk['context']}: {chunk['text']}".removeprefix(": "),
            }
            verdict = panel.ask([SUPPORT], [Case(fields, frozenset([chunk["corpus"], CURATED]))])[0][
                SUPPORT.name
            ].likeliest
            states.append(({"supports": "reworded", None: "unchecked"}.get(verdict, "unsupported"), chunk))
        else:
            states.append(("gone", None))
    return states


def _update(build: Build) -> Metrics:
    journal, panel = Journal(build.home), Panel(build.home, build.settings, "claims")
    active = items(journal, Access(), "status = 'active' and kind in ('card', 'claim')")
    cited = [(item, quotation) for item in active for quotation in item.body["evidence"]]
    known = {(row["item_id"], row["chunk_id"]): row for row in journal.rows("select * from evidence_places")}
    places, rows, counts = [], [], Counter[str]()
    for (item, quotation), (state, chunk) in zip(cited, _trace(build, panel, cited), strict=True):
        before = known.get((item.item_id, quotation["chunk_id"])) or quotation | {"state": "standing"}
        now = (
            {"citation": citation_of(chunk), "scope": chunk["scope"]}
            if chunk
            else {key: before[key] for key in ("citation", "scope")}
        )
        if (state, now["citation"]) != (before["state"], before["citation"]):
            places.append({"item_id": item.item_id, "chunk_id": quotation["chunk_id"], "state": state, **now})
            counts["relinked"] += state in ("standing", "moved", "reworded")
        if item.kind == "claim":
            counts[state] += 1
            scope, number = (
                narrowest([item.scope, now["scope"], quotation["scope"]]),
                item.body["evidence"].index(quotation),
            )
            rows.append(
                now | {"claim_id": item.item_id, "number": number, "agent": item.agent, "scope": scope, "state": state}
            )
    build.warehouse.replace(CLAIM_EVIDENCE, rows)
    summary = _summary(build, journal, counts)
    with journal.writing() as connection:
        for place in places:
            insert(connection, "evidence_places", place, "replace")
        insert(connection, "maintenance_runs", summary)
    history = journal.rows("select * from maintenance_runs")
    build.warehouse.replace(
        MAINTENANCE_RUNS, [row | {"ran_at": datetime.fromisoformat(row["ran_at"])} for row in history]
    )
    return {"summary": summary["summary"], "is_unfinished": panel.is_unfinished}


def _summary(build: Build, journal: Journal, states: Counter[str]) -> Row:
    (totals,) = build.warehouse.frame(
        f"""select (select count(*) from cards) as cards, (select count(*) from cards where strength < {_WEAK_BELOW}) as weak_cards,
            (select count(*) from entities) as entities, (select count(*) from claims where status = 'active') as claims"""
    ).to_dicts()
    due = items(
        journal, Access(), "status = 'trashed' and at < ?", timestamp(datetime.now(UTC) - timedelta(TRASH_DAYS))
    )
    counts = (
        totals | {name: states[name] for name in ("relinked", "gone", "unsupported")} | {"ready_to_purge": len(due)}
    )
    summary = (
        "Cards: {cards:,} ({weak_cards:,} weak). Entities: {entities:,}. Claims: {claims:,}. Evidence relinked: {relinked:,}, "
        "gone: {gone:,}, no longer supporting: {unsupported:,}. In the trash and ready to purge: {ready_to_purge:,}."
    )
    return {"ran_at": timestamp(), "summary": summary.format(**counts), "counts": json.dumps(counts)}


MAINTAIN = Stage(
    "maintain",
    (CLAIM_EVIDENCE, MAINTENANCE_RUNS),
    _update,
    group="5_audit",
    reads=("chunks", "packed_blocks", "entities", "cards", "claims"),
    is_forced=lambda build: build.job == MAINTENANCE_JOB,
    before_pruning=lambda build: build.warehouse.execute(
        "delete from claim_evidence where claim_id not in (select claim_id from claims)"
    ),
)
