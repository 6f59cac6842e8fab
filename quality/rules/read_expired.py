from collections.abc import Iterator

from ..linter.verdicts import verdict_findings
from . import AgentNotes, Finding, rule


@rule("stale", "sure", weight=8, action="check", fix="review", reads="verdicts")
def read_expired(memory: AgentNotes) -> Iterator[Finding]:
    """A reader found a line that was for a time which has passed.

    It comes from `memlens verify`, and is a lead if the reader was not confident.
    """
    return verdict_findings(memory, "expired", "Expired", "Say what came of it, or take it out.")
