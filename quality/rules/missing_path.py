from collections.abc import Iterator

from . import AgentNotes, Finding, excerpt, in_file, rule


@rule("dead_reference", "sure", weight=7)
def missing_path(memory: AgentNotes) -> Iterator[Finding]:
    """Instructions name a file that is not beside its siblings, or a target that its manifest lacks, and Git does not say why.

    It is sure in a code repository, unless the line may be an example. Elsewhere it is a lead: the file may exist only
    on the agent's own machine.
    """
    linking = {link.line for link in memory.links.broken}
    for line, dead, is_proved in memory.references.never_there():
        missing = [one for one in dead if f"@{one.name}" not in line.whole_raw]
        is_read_for_it = line.note.role == "prompt" or (line.note.is_loaded and line.note.role != "other")
        if missing and is_read_for_it and line not in linking:
            yield Finding(
                cause=f"Paths and commands in {in_file(line.note)} that do not exist",
                evidence=f"{'; '.join(one.fate for one in missing[:4])}.\n{excerpt(line.text, 160)}",
                suggested_fix="Correct the name, or take the line out.",
                lines=[line],
                about=sorted(one.name for one in missing),
                details={"references": [one.details for one in missing]},
                is_doubted=not is_proved,
            )
