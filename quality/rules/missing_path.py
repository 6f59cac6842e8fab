from collections.abc import Iterator

from ..notes.references import may_not_mean_it
from . import AgentNotes, Finding, excerpt, in_file, rule


@rule("dead_reference", "lead", weight=7)
def missing_path(memory: AgentNotes) -> Iterator[Finding]:
    """A prompt file names a file that is not in its folder, or a target that its manifest lacks, and Git does not say why.

    It may exist only on the agent's own machine.
    """
    linking = {link.line for link in memory.links.broken}
    for line, dead in memory.references.dead.items():
        missing = [one for one in dead if not one.commit]
        if missing and line.note.role == "prompt" and line not in linking and not may_not_mean_it(line):
            yield Finding(
                cause=f"Paths and commands in {in_file(line.note)} that do not exist",
                evidence=f"{'; '.join(one.fate for one in missing[:4])}.\n{excerpt(line.text, 160)}",
                suggested_fix="Correct the name, or take the line out.",
                lines=[line],
                about=sorted(one.name for one in missing),
                details={"references": [one.details for one in missing]},
            )
