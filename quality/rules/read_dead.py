from collections.abc import Iterator

from ..linter.verdicts import verdict_findings
from . import AgentNotes, Finding, rule


@rule("dead_reference", "sure", weight=7, action="check", fix="review", reads="verdicts")
def read_dead(memory: AgentNotes) -> Iterator[Finding]:
    """A reader found a line that tells the agent to use something which is gone.

    It comes from `memlens verify`, and is a lead if the reader was not confident.
    """
    return verdict_findings(memory, "dead", "Gone", "Name what took its place, or take the line out.")
