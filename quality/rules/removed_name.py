from collections.abc import Iterator

from ..code.instructions import in_commit
from . import AgentNotes, Edit, Finding, excerpt, rule


@rule("dead_reference", "sure", weight=8, action="repair", fix="review")
def removed_name(memory: AgentNotes) -> Iterator[Finding]:
    """Instructions name a function, a type, a flag, a variable or a key that the code had when they were written, and has no more.

    If the project only used the name and did not define it, the finding is a lead. Where a commit renamed it, the fix writes the new name.
    """
    for project in memory.references.instructions:
        for line, names in project.absent_names.items():
            if not (gone := {name: project.removed_names[name] for name in names if name in project.removed_names}):
                continue
            swaps = [(name, one.new_name) for name, one in gone.items() if one.new_name]
            fates = (
                f"`{name}` {f'became `{one.new_name}` in' if one.new_name else 'left'} {one.path} {in_commit(one.commit)}"
                for name, one in gone.items()
            )
            instead = f"Write {', '.join(f'`{new}`' for _, new in swaps)} instead."
            yield Finding(
                cause=f"Names in {line.note.path} that the code no longer has",
                evidence=f"{'; '.join(fates)}.\n{excerpt(line.text, 160)}",
                suggested_fix=instead if swaps else "Name what took its place, or take it out.",
                lines=[line],
                edits=[Edit("swap", [line], swaps=swaps)] if swaps else (),
                about=sorted(gone),
                proved_by=[one.commit for one in gone.values()],
                is_doubted=not any(one.is_own or one.new_name for one in gone.values()),
            )
