"""Have the judge compare statements that look alike, and report contradictions. Duplicates use the same answers."""

from collections.abc import Iterator, Sequence

from ...models.judges.interface import Case
from ...models.judges.questions import RELATION
from ...models.judges.statements import UPDATE_CUE, differ_in_fact, parse
from ...store.tables.chunks import CHUNKS
from .duplicates import find_duplicates
from .finding import Audit, Finding, excerpt, where
from .pairing import Judged, Said, promising_pairs, statements_in

_MIN_TOKEN_BUDGET = 8000
_COMPARED = """not is_prompt and block not in ('code', 'table', 'html', 'front_matter')
    and (kind = 'note' or role = 'user') and status is distinct from 'superseded'"""


def judged_pairs(audit: Audit) -> list[Judged]:
    """The NLI model costs seven times the encoder for each token, so it may read a sixth as many."""
    warehouse, most = audit.build.warehouse, audit.build.settings.audit.max_compared
    newest = "from chunks" + f" order by event_time desc, chunk_id limit {most}" * (warehouse.count(CHUNKS) > most)
    tokens = warehouse.value(f"select coalesce(sum(token_count), 0) from ({newest})")
    statements = statements_in(audit.chunks(f"{_COMPARED} and chunk_id in (select chunk_id {newest})"))
    pairs = promising_pairs(statements, max(_MIN_TOKEN_BUDGET, tokens // 6), audit.focus)
    cases = [
        Case({"older": older.text, "newer": newer.text}, frozenset((older.chunk["corpus"], newer.chunk["corpus"])))
        for older, newer in pairs
    ]
    return [
        (*pair, answers[RELATION.name]) for pair, answers in zip(pairs, audit.panel.ask([RELATION], cases), strict=True)
    ]


def find_repeats(audit: Audit) -> Iterator[Finding]:
    pairs = judged_pairs(audit)
    yield from find_duplicates(audit, pairs)
    yield from _contradictions(pairs, audit.build.settings.audit.min_contradiction)


def _prior_odds(older: Said, newer: Said) -> float:
    """How much likelier a conflict is here than among the judge's training pairs, which have no setting."""
    if "conversation" not in (older.chunk["kind"], newer.chunk["kind"]):
        return 1
    if not differ_in_fact(older.text, newer.text):
        return 1 / 12  # Moods and small talk clash all the time.
    is_retold = None not in (older.voice, newer.voice) and older.chunk["document_id"] != newer.chunk["document_id"]
    return 3 if is_retold and parse(newer.text).numbers else 1


def _contradictions(pairs: Sequence[Judged], min_confidence: float) -> Iterator[Finding]:
    seen: set[tuple[str, str]] = set()
    for older, newer, answer in pairs:
        confidence, ids = (
            answer.probabilities.get("contradiction", 0),
            (older.chunk["chunk_id"], newer.chunk["chunk_id"]),
        )
        if answer.judge.startswith("local"):
            odds = _prior_odds(older, newer)
            confidence = odds * confidence / (odds * confidence + 1 - confidence)
        if confidence < min_confidence or ids in seen:
            continue
        seen.add(ids)
        dates = [
            None if said.chunk["event_time_basis"] == "mtime" else said.chunk["event_time"].date()
            for said in (older, newer)
        ]
        is_order_known = None not in dates and older.chunk["event_time"] < newer.chunk["event_time"]
        is_update = bool(UPDATE_CUE.search(newer.text)) or (is_order_known and dates[0] != dates[1])
        sides = (
            f"{label} ({date or 'undated'}, {where(said.chunk)}): {excerpt(said.text)}"
            for label, date, said in zip(
                ("Older", "Newer") if is_order_known else ("One", "The other"), dates, (older, newer), strict=True
            )
        )
        yield Finding(
            "contradiction",
            "Facts that changed, with the old version still in memory" if is_update else "Statements that disagree",
            "supersede" if is_update else "check",
            confidence,
            "\n".join(sides),
            f"This looks like an update. Mark {where(older.chunk)} as superseded, or rewrite it."
            if is_update
            else "Find out which is right, and correct the other.",
            [older.chunk, newer.chunk],
            details={
                "newer": ids[1] if is_order_known else None,
                "older_date": dates[0],
                "newer_date": dates[1],
                "is_update": is_update,
                "is_whole_chunk": older.is_whole_chunk,
            },
            judge=answer.judge,
        )
