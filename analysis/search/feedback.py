"""Record feedback on hits, and turn it into precision over time and a list of unanswered questions."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from ...models.words import WORD
from ...store.cleaning.redaction import redacted
from ...store.errors import UsageError, require_choice
from ...store.journal.database import Journal, timestamp
from ...store.stages import Build, Metrics, Stage
from ...store.tables.feedback import SEARCH_PRECISION, UNANSWERED_QUESTIONS
from ..citations import cited_chunks
from ..view import View
from . import RELEVANT_SCORE

RATINGS = ("good", "bad", "neutral")
_MAX_CHARACTERS = 4000


def record_feedback(view: View, query: str, chunk_id: str, rating: str, note: str | None) -> None:
    require_choice("rating", rating, RATINGS)
    if not query.strip() or max(len(query), len(note or "")) > _MAX_CHARACTERS:
        raise UsageError(
            f"Feedback needs the query that found the hit. It and the note may hold {_MAX_CHARACTERS:,} characters each."
        )
    row = {
        "chunk_id": cited_chunks(view, chunk_id)[0]["chunk_id"],
        "rating": rating,
        "note": note and redacted(note),
    }
    Journal(view.home).add("feedback", _asked(view, query) | row)


def ratings_for(view: View, query: str) -> dict[str, str]:
    """Return the latest rating of each chunk that has one for this query."""
    own = "select chunk_id, rating from feedback where query = ? and agent is ? order by id"
    return {row["chunk_id"]: row["rating"] for row in Journal(view.home).rows(own, redacted(query), view.access.agent)}


def log_query(view: View, query: str, best_score: float | None) -> None:
    if view.settings.search.log_queries:
        Journal(view.home).add("queries", _asked(view, query) | {"best_score": best_score})


def _asked(view: View, query: str) -> dict[str, Any]:
    return {
        "at": timestamp(),
        "agent": view.access.agent,
        "audience": view.access.audience,
        "query": redacted(query),
    }


def _question(row: dict[str, Any]) -> tuple[str, str | None]:
    return " ".join(WORD.findall(row["query"].casefold())), row["agent"]


def _precision(ratings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    weeks: dict[tuple[date, str | None], Counter[str]] = defaultdict(Counter)
    # Rating a hit again in the same week is a change of mind, not a second vote.
    latest = {(_monday(row["at"]), _question(row), row["chunk_id"]): row["rating"] for row in ratings}
    for (week, (_, agent), _), rating in latest.items():
        weeks[week, agent][rating] += 1
    return [
        {"week": week, "agent": agent, **{rating: counts[rating] for rating in RATINGS}}
        | {"precision": counts["good"] / judged if (judged := counts["good"] + counts["bad"]) else None}
        for (week, agent), counts in weeks.items()
    ]


def _monday(at: str) -> date:
    day = datetime.fromisoformat(at).date()
    return day - timedelta(day.weekday())


def _unanswered(ratings: list[dict[str, Any]], queries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    verdicts: dict[tuple[str, str | None], dict[str, str]] = defaultdict(dict)
    for row in ratings:
        verdicts[_question(row)][row["chunk_id"]] = row["rating"]
    times_asked = Counter(map(_question, queries))
    last_score = {_question(row): row["best_score"] or 0 for row in queries}
    rows = []
    for question, last in {_question(row): row for row in sorted(ratings + queries, key=lambda r: r["at"])}.items():
        given = verdicts[question].values()
        if "good" not in given and ("bad" in given or last_score.get(question, 1) < RELEVANT_SCORE):
            rows.append(
                {
                    "question": last["query"],
                    "agent": last["agent"],
                    "reason": "rated_bad" if "bad" in given else "nothing_relevant",
                    "times_asked": max(1, times_asked[question]),
                    "last_asked_at": datetime.fromisoformat(last["at"]),
                }
            )
    return rows


def _update(build: Build) -> Metrics:
    ratings, queries = (
        Journal(build.home).rows(f"select * from {table} order by id") for table in ("feedback", "queries")
    )
    build.warehouse.replace(SEARCH_PRECISION, _precision(ratings))
    build.warehouse.replace(UNANSWERED_QUESTIONS, _unanswered(ratings, queries))
    return {"ratings": len(ratings), "logged_queries": len(queries)}


RATE_SEARCH = Stage(
    "rate_search",
    (SEARCH_PRECISION, UNANSWERED_QUESTIONS),
    _update,
    group="7_serve",
    reads=("chunks", "search_index"),
    watch=lambda build: Journal(build.home).mark("feedback", "queries"),
)
