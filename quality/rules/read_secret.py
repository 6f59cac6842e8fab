from collections.abc import Iterator

from ..reading.ledger import secret_place
from . import AgentNotes, Finding, rule


@rule("secret", "sure", weight=100, action="rotate", reads="verdicts")
def read_secret(memory: AgentNotes) -> Iterator[Finding]:
    """A reader saw a credential that the patterns had missed.

    memlens redacts it from then on, wherever it stands. Dismissing the finding lifts that at the next run.
    """
    for verdict in (one for one in memory.verdicts if one.verdict == "secret"):
        yield Finding(
            cause="Secrets that a reader noticed",
            evidence="A secret stands on this line of the source. It was in a packet, so the reader has seen it.",
            suggested_fix="Replace the secret where it was issued. In the file, say where it is kept, and not its value.",
            lines=verdict.lines,
            about=secret_place(verdict),
            is_pattern=True,
            details={"verdict_id": verdict.verdict_id, "verdict": "secret"},
            judge=verdict.reader,
            is_doubted=verdict.confidence != "high",
        )
