from collections.abc import Iterator

from ..linter.secrets import secret_findings
from . import AgentNotes, Finding, rule


@rule("secret", "sure", weight=100, action="rotate")
def secret(memory: AgentNotes) -> Iterator[Finding]:
    """A credential stands in a note or a transcript.

    Memory is sent to the model and often published. The finding gives the kind and the lines of every copy, and never the value.
    """
    return secret_findings(
        memory.secrets,
        is_sure=True,
        cause="Secrets in source files",
        evidence="A secret ({}) stands on this line of the source. memlens kept no copy of it.",
        fix="Replace the secret where it was issued. In the file, say where it is kept, and not its value.",
    )
