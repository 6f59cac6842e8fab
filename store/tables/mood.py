"""How each agent's conversations have been going."""

from ..schema import REAL, TEXT, TIME, Column, Table
from .common import AGENT, DOCUMENT_ID, SCOPE

MOODS = Table(
    "moods",
    "An agent's mood just after a person's reaction. There are none unless `mood.enabled` is set.",
    ("exchange_id",),
    (
        Column("exchange_id", TEXT, "The row of `exchanges`."),
        DOCUMENT_ID,
        AGENT,
        SCOPE,
        Column("felt_at", TIME, "When the person reacted."),
        Column("feeling", REAL, "That reaction's, from -1 to 1."),
        Column("mood", REAL, "From -1 to 1. It fades towards 0 until the next row."),
        Column("label", TEXT, "The mood in a word.", choices=("low", "uneasy", "calm", "content", "cheerful")),
    ),
)
