"""Each correction that gave a fact or a rule, beside what memory held on it then."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import StrictInt

from ...analysis.view import View
from ...store.access import literals
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..causes.hindsight import cause_case
from ..reading.checking import RejectedError, flat
from .chats import MAY_BE_SENT, sendable
from .packing import Case, CaseVerdict, Reading, Scope, Sentence, clipped

_GAPS = f"""select e.*, fact, candidates from memory_gaps join exchanges e using (exchange_id)
    where candidates is not null and e.document_id in ({MAY_BE_SENT}) order by asked_at desc, exchange_id"""
_BLOCKS = f"""select chunk_id, corpus, path, kind, context, text from {ACCEPTED_BLOCKS} where chunk_id in {{}}
    and (document_id in ({MAY_BE_SENT}) or (kind = 'note' and list_contains($own, corpus) and path ilike '%.md'))"""


class CauseVerdict(CaseVerdict):
    cause: Literal["stale", "unused", "unsaved", "never_recorded", "unknown"]
    line: StrictInt | None = None
    fix: Sentence = None


def _cases(view: View, scope: Scope) -> Iterator[Case]:
    gaps = [row | {"candidates": json.loads(row["candidates"])} for row in view.rows(_GAPS, sendable(scope))]
    wanted = literals(one["block_id"] for gap in gaps for one in gap["candidates"])
    blocks = {row["chunk_id"]: row for row in view.rows(_BLOCKS.format(wanted), sendable(scope))}
    for gap in gaps:
        held = [(one, blocks[one["block_id"]]) for one in gap["candidates"] if one["block_id"] in blocks]
        lines = [
            ("asked", gap["request"]),
            ("agent", gap["answer"] or ""),
            ("said", gap["reaction"]),
            ("meaning", gap["fact"]),
        ]
        texts = [block["text"][slice(*one["window"])] for one, block in held]
        for number, ((_, block), text) in enumerate(zip(held, texts, strict=True), 1):
            where = f"note, {clipped(block['context'], 60)}" if block["kind"] == "note" else "said before"
            lines.append((f"{number}, {where}", text))
        files = [f"{row['corpus']}:{row['path']}" for row in (gap, *(block for _, block in held))]
        facts = {
            "held": [(block["chunk_id"], block["kind"], text) for (_, block), text in zip(held, texts, strict=True)]
        }
        yield Case(
            cause_case(gap), gap["agent"], "Corrections", lines, "\n".join([gap["reaction"], *texts]), files, facts
        )


def _checked(verdict: CauseVerdict, case: Case) -> dict[str, Any]:
    block_id, held = None, case.facts["held"]
    if verdict.cause in ("stale", "unused", "unsaved"):
        if not (
            verdict.line and 1 <= verdict.line <= len(held) and flat(verdict.quote) in flat(held[verdict.line - 1][2])
        ):
            raise RejectedError(f"`{verdict.cause}` needs the number of a line, and a quotation of that line.")
        block_id, kind, _ = held[verdict.line - 1]
        if (kind == "note") == (verdict.cause == "unsaved"):
            raise RejectedError("`unsaved` rests on what was said before, and `stale` and `unused` on a note.")
    return {"cause": verdict.cause, "block_id": block_id, "fix": case.own_words(verdict.fix, "fix")}


CAUSES = Reading("causes", CauseVerdict, _cases, _checked)
