"""Clear shortfalls and strong complaints, as findings."""

from collections.abc import Iterator

from ...analysis.responses.rates import AUDITED
from ...store.stages import Build
from .finding import Finding, excerpt

_CLEAR_FROM = 0.85
_CAUSES = {
    "unused": "Corrections about something that was in memory",
    "stale": "Corrections caused by stale memory",
    "unsaved": "Corrections about something said and never saved",
    "never_recorded": "Corrections about something that memory lacks",
    "answer": "Answers that did not deliver",
}


def find_bad_responses(build: Build) -> Iterator[Finding]:
    """A finding is keyed by its exchange alone, so a decision on it survives any rescoring."""
    rows = build.warehouse.frame(
        f"""select e.*, g.kind as gap, g.explanation, g.suggestion from ({AUDITED}) e left join memory_gaps g using (exchange_id)
        where (outcome = 'shortfall' and confidence >= {_CLEAR_FROM}) or (is_dissatisfied and (intensity >= 2 or is_frustrated))
        order by asked_at, exchange_id"""
    )
    for row in rows.iter_rows(named=True):
        is_strong = bool(row["is_dissatisfied"] and ((row["intensity"] or 0) >= 2 or row["is_frustrated"]))
        said = (
            f"{name}: {excerpt(row[name.lower()], 160)}"
            for name in ("Request", "Answer", "Reaction")
            if row[name.lower()]
        )
        yield Finding(
            kind="response",
            rule="response",
            cause=_CAUSES.get(row["gap"])
            or _CAUSES.get(row["basis"])
            or "Answers that drew a correction or a complaint",
            action="check",
            confidence=row["confidence"] if row["outcome"] == "shortfall" else row["feedback_confidence"] or 0.5,
            evidence="\n".join(filter(None, (*said, row["detail"], row["explanation"] if row["suggestion"] else None))),
            suggested_fix=row["suggestion"] or f"Read it with `memlens responses {row['exchange_id']}`.",
            place=row,
            about=row["exchange_id"],
            details={
                "exchange_id": row["exchange_id"],
                "basis": row["basis"],
                "gap": row["gap"],
                "is_strong": is_strong,
            },
            judge=row["judge"],
            exposure=1 + is_strong + bool(row["suggestion"]),
        )


def drop_retired_responses(build: Build) -> None:
    """Findings that quote a transcript go when it changes, and the next audit raises them again."""
    build.warehouse.execute(
        """delete from findings
        where (kind = 'response' and (details ->> 'exchange_id') not in (select exchange_id from response_audits))
            or (kind in ('unsaved_instruction', 'ignored_rule', 'lost_write') and not list_has_all(
                (select coalesce(list(citation), []) from (
                    select citation from standing_instructions union select citation from memory_events)), citations))"""
    )
