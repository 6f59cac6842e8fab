from collections.abc import Iterator

from . import AgentNotes, Finding, excerpt, in_file, rule


@rule("dead_reference", "lead", weight=7)
def deleted_path_in_note(memory: AgentNotes) -> Iterator[Finding]:
    """A curated note names a path or a target that Git shows was deleted after the line was written.

    It is a lead, since such a note may be telling of work that is over.
    """
    for line, gone in memory.references.deleted():
        if not line.note.gives_orders:
            yield Finding(
                cause=f"Paths and commands in {in_file(line.note)} that were deleted",
                evidence=f"{'; '.join(one.fate for one in gone[:4])}.\n{excerpt(line.text, 160)}",
                suggested_fix="Name what took its place, or say that it is gone.",
                lines=[line],
                about=sorted(one.name for one in gone),
                details={"references": [one.details for one in gone]},
                proved_by=[one.commit for one in gone],
            )
