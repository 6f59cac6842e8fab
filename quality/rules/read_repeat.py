from collections.abc import Iterator

from ..linter.verdicts import verdict_findings
from . import AgentNotes, Finding, rule


@rule("duplicate", "sure", weight=4, action="merge", fix="review", reads="verdicts")
def read_repeat(memory: AgentNotes) -> Iterator[Finding]:
    """A reader found a line that says only what another standing line says.

    It comes from `memlens verify`, and is a lead if the reader was not confident.
    """
    return verdict_findings(memory, "repeat", "Said twice", "Keep one of them.")
