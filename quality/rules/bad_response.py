from collections.abc import Iterator

from ...store.stages import Build
from . import Finding, excerpt, rule

_CLEAR_FROM = 0.85
_CAUSES = {
    "unused": "Corrections about something that was in memory",
    "cut": "Corrections about something that is cut from the prompt",
    "stale": "Corrections caused by stale memory",
    "unsaved": "Corrections about something said and never saved",
    "never_recorded": "Corrections about something that memory lacks",
    "answer": "Answers that did not deliver",
}


@rule("response", "lead", weight=5, reads="warehouse")
def bad_response(build: Build) -> Iterator[Finding]:
    """An answer clearly fell short, or drew a strong complaint.

    A finding is keyed by its exchange alone, so a decision on it survives any rescoring.
    """
    from ...analysis.responses.rates import AUDITED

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
            cause=_CAUSES.get(row["gap"])
            or _CAUSES.get(row["basis"])
            or "Answers that drew a correction or a complaint",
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
