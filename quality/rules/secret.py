from collections import Counter
from collections.abc import Iterator

from . import AgentNotes, Finding, at_lines, rule


@rule("secret", "sure", weight=100, action="rotate")
def secret(memory: AgentNotes) -> Iterator[Finding]:
    """A credential stands in a note or a transcript.

    Memory is sent to the model and often published. The finding gives the kind and the line, and never the value.
    """
    nth = Counter[tuple[str, str]]()
    for row in memory.secrets:
        name, place = row["secret_kind"].replace("_", " "), at_lines(row, row["line"])
        nth[row["document_id"], name] += 1
        yield Finding(
            cause="Secrets in source files",
            evidence=f"A secret ({name}) stands on this line of the source. memlens kept no copy of it.",
            suggested_fix="Replace the secret where it was issued. In the file, say where it is kept, and not its value.",
            chunks=[{**place, **block, "text": ""} for block in row["blocks"] or ()],
            place=place,
            about=(row["path"], name, nth[row["document_id"], name], row["text_hash"]),
            details={"secret_kind": row["secret_kind"]},
        )
