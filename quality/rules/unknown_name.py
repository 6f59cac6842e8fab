from collections.abc import Iterator

from ..code.mentions import code_in
from . import AgentNotes, Finding, excerpt, rule


@rule("dead_reference", "lead", weight=7)
def unknown_name(memory: AgentNotes) -> Iterator[Finding]:
    """Instructions give a name that the code does not have and did not have then, though it defines one that is nearly the same."""
    for project in memory.references.instructions:
        for line, names in project.absent_names.items():
            quoted = [name for name in names if line.shape != "code" and name in " ".join(code_in(line))]
            for name in (
                name for name in quoted if name not in project.removed_names and not project.code.has_word(name)
            ):
                if like := project.code.name_like(name):
                    yield Finding(
                        cause=f"Names in {line.note.path} that the code does not have",
                        evidence=f"`{name}` is nowhere in the code, which has `{like}`.\n{excerpt(line.text, 160)}",
                        suggested_fix=f"See whether `{like}` is meant.",
                        lines=[line],
                        about=name,
                    )
