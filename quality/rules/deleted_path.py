from collections.abc import Iterator

from . import AgentNotes, Finding, excerpt, in_file, rule


@rule("dead_reference", "sure", weight=7)
def deleted_path(memory: AgentNotes) -> Iterator[Finding]:
    """Instructions, a skill or `TOOLS.md` name a path, or a target of make, npm, just or their like, that Git shows was deleted.

    Files that Git ignores, dated entries, and lines that speak of the thing as old, optional or elsewhere are passed over.
    """
    for line, gone in memory.references.deleted():
        # An import has a rule of its own.
        if line.note.gives_orders and any(f"@{one.name}" not in line.whole_raw for one in gone):
            yield Finding(
                cause=f"Paths and commands in {in_file(line.note)} that were deleted",
                evidence=f"{'; '.join(one.fate for one in gone[:4])}.\n{excerpt(line.text, 160)}",
                suggested_fix="Name what took its place, or take the line out.",
                lines=[line],
                about=sorted(one.name for one in gone),
                details={"references": [one.details for one in gone]},
                proved_by=[one.commit for one in gone],
            )
