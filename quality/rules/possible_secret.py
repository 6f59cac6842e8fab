from collections.abc import Iterator

from ..linter.secrets import secret_findings
from . import AgentNotes, Finding, rule


@rule("secret", "lead", weight=25, action="rotate")
def possible_secret(memory: AgentNotes) -> Iterator[Finding]:
    """A value may be a credential, and may as well be an id, a public key or a program's well-known default.

    It is redacted all the same.
    """
    return secret_findings(
        memory.secrets,
        is_sure=False,
        cause="Values that may be secrets",
        evidence="What may be a secret ({}) stands on this line of the source. memlens kept no copy of it.",
        fix="If it opens anything, replace it where it was issued.",
    )
