from collections.abc import Iterator

from ..linter.verdicts import verdict_findings
from . import AgentNotes, Finding, rule


@rule("contradiction", "sure", weight=20, action="supersede", fix="review", reads="verdicts")
def read_outdated(memory: AgentNotes) -> Iterator[Finding]:
    """A reader found a line that something later has overtaken, and its quotations were checked.

    It comes from `memlens verify`, and is a lead if the reader was not confident.
    """
    return verdict_findings(memory, "outdated", "Outdated", "Say how things are now, or take it out.")
