import os
from collections.abc import Iterator

from ...sources.finding.agent_files import meant_as
from . import AgentNotes, Finding, at_lines, rule


@rule("not_loaded", "sure", weight=15, action="repair")
def never_loaded(memory: AgentNotes) -> Iterator[Finding]:
    """A file is named almost as a host wants, such as `agent.md` or `.claude/rules/style.txt`, and so is never loaded.

    One that is imported, linked or named by a file that does load is passed over.
    Only a file system that ignores case forgives `claude.md`.
    """
    for note in (note for note in memory.notes if note.root and not note.is_loaded):
        project = memory.references.project_of(note)
        path = note.location.relative_to(project.folder).as_posix() if project else ""
        if not (project and (right := meant_as(path))):
            continue
        # In a folder of any notes, `claude.md` may be about Claude. A skill's own folder may hold others.
        is_of_a_host = path.startswith(".") or project.is_code
        is_in_a_skill = any(os.path.lexists(folder / "SKILL.md") for folder in note.location.parents[1:4])
        is_named = any((path if note.is_skill else note.name) in one.note.text for one in memory.loaded)
        if is_of_a_host and not is_in_a_skill and not is_named:
            yield Finding(
                cause="Files that no host loads",
                evidence=f"No host loads {path}. It would have to be {right}.",
                suggested_fix=f"Rename it to {right}, or import it from a file that loads.",
                place=at_lines(note, 1),
                about=path,
            )
