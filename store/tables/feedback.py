"""How well search is doing, from the journal's feedback and query log."""

from ..schema import DATE, FREE_TEXT, INTEGER, REAL, TEXT, TIME, Column, Table

_AGENT = Column("agent", TEXT, "The agent that was searched. Null for all.", optional=True)

SEARCH_PRECISION = Table(
    "search_precision",
    "A week of feedback on hits.",
    ("week", "agent"),
    (
        Column("week", DATE, "Its Monday."),
        _AGENT,
        Column("good", INTEGER, "Hits rated good."),
        Column("bad", INTEGER, "Hits rated bad."),
        Column("neutral", INTEGER, "Hits rated neutral."),
        Column("precision", REAL, "Good as a share of good and bad. Null when there were neither.", optional=True),
    ),
)

UNANSWERED_QUESTIONS = Table(
    "unanswered_questions",
    "A question that memory could not answer.",
    ("question", "agent"),
    (
        Column("question", FREE_TEXT, "As it was last asked."),
        _AGENT,
        Column("reason", TEXT, "How that is known.", choices=("rated_bad", "nothing_relevant")),
        Column("times_asked", INTEGER, "In the query log, and at least 1."),
        Column("last_asked_at", TIME, "When it was last asked or rated."),
    ),
)
