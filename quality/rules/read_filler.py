from collections.abc import Iterator

from ..linter.verdicts import verdict_findings
from . import AgentNotes, Finding, rule


@rule("junk", "sure", weight=2, action="remove", fix="review", reads="verdicts")
def read_filler(memory: AgentNotes) -> Iterator[Finding]:
    """A reader found lines that tell the agent nothing.

    It comes from `memlens verify`, and is a lead if the reader was not confident.
    """
    return verdict_findings(memory, "filler", "Filler", "Fill it in, or take it out.")
