from collections.abc import Iterator

from ..linter.verdicts import verdict_findings
from . import AgentNotes, Finding, rule


@rule("contradiction", "sure", weight=14, action="check", fix="review", reads="verdicts")
def read_conflict(memory: AgentNotes) -> Iterator[Finding]:
    """A reader found two standing lines that disagree, and its quotations were checked.

    It comes from `memlens verify`, and is a lead if the reader was not confident.
    """
    return verdict_findings(memory, "conflict", "Lines that disagree", "Decide which is right, and correct the other.")
