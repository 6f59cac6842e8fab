"""Agents side by side."""

from ..schema import INTEGER, REAL, Column, Table
from .common import AGENT

AGENT_SUMMARIES = Table(
    "agent_summaries",
    "An agent, as the last whole run found it.",
    ("agent",),
    (
        AGENT,
        Column("chunks", INTEGER, "Its accepted chunks."),
        Column("prompt_tokens", INTEGER, "An estimate, for the host that loads most."),
        Column("files_cut", INTEGER, "The prompt files that a host cuts short."),
        Column("share_read", REAL, "Of its prompt's lines, by a reader. Null without a prompt.", optional=True),
        Column("sure_findings", INTEGER, "Open at that run."),
        Column("exchanges", INTEGER, "Those that were audited."),
        Column("correction_rate", REAL, "Of those with a reaction.", optional=True),
    ),
)
