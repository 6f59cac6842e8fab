from collections.abc import Iterator

from . import AgentNotes, Finding, excerpt, in_file, rule


@rule("dead_reference", "sure", weight=7)
def deleted_path(memory: AgentNotes) -> Iterator[Finding]:
    """A prompt file or `TOOLS.md` names a path, or a make or npm target, that Git shows was deleted after the line was written.

    Files that Git ignores, dated entries, and lines that speak of the thing as old, optional or elsewhere are passed over.
    """
    for line, gone in memory.references.deleted():
        if line.note.gives_orders:
            yield Finding(
                cause=f"Paths and commands in {in_file(line.note)} that were deleted",
                evidence=f"{'; '.join(one.fate for one in gone[:4])}.\n{excerpt(line.text, 160)}",
                suggested_fix="Name what took its place, or take the line out.",
                lines=[line],
                about=sorted(one.name for one in gone),
                details={"references": [one.details for one in gone]},
            )
