import os
from collections.abc import Iterator
from pathlib import Path

from ...sources.finding.agent_files import HOST_NAMES
from ...sources.finding.host_folders import IMPORT_DEPTH
from ...sources.history.git import ignored_by_git
from ..notes.imports import Import, imports_of
from . import AgentNotes, Edit, Finding, excerpt, rule

# Anything else after an @ may be a person, a decorator or a package.
_DOCUMENTS = (".md", ".mdc", ".txt", ".json", ".yaml", ".yml", ".toml")


@rule("dead_reference", "sure", weight=15, action="repair", fix="review")
def dead_import(memory: AgentNotes) -> Iterator[Finding]:
    """An `@path` import of Claude Code or Gemini loads nothing: no file is there, or it lies more than four imports deep.

    A path starts at the importing file's folder, and not at the project's. Ignored files and those outside it are passed over.
    """
    importing = [one for one in memory.loaded if one.host in ("claude_code", "gemini") and one.loaded != "description"]
    loaded, known = {one.note.location for one in importing}, {note.location for note in memory.notes}
    for prompt in {one.note: one for one in importing if one.note.name not in ("MEMORY.md", "SKILL.md")}.values():
        project = memory.references.project_of(prompt.note)
        for one in imports_of(prompt.note):
            if not project or one.file.suffix not in _DOCUMENTS or not one.file.is_relative_to(project.folder):
                continue
            right = _from_a_folder_above(one, project.folder)
            if one.file in known and one.file not in loaded:
                why = f"it lies more than {IMPORT_DEPTH} imports deep"
            elif os.path.lexists(one.file) or ignored_by_git([one.file]):
                continue
            else:
                why = "a path starts at the importing file's folder" if right else "there is no such file"
            yield Finding(
                cause=f"Imports in {prompt.note.path} that load nothing",
                evidence=f"{HOST_NAMES[prompt.host]} does not load `@{one.written}`: {why}.\n{excerpt(one.line.text, 160)}",
                suggested_fix=f"Write `@{right}`." if right else "Correct the import, or take it out.",
                lines=[one.line],
                edits=[Edit("swap", [one.line], swaps=[(f"@{one.written}", f"@{right}")])] if right else (),
                about=one.written,
                proved_by=project.deletion_of([one.file]),
            )


def _from_a_folder_above(one: Import, top: Path) -> str | None:
    folder = one.line.note.location.parent
    files = (above / one.written for above in folder.parents if above.is_relative_to(top))
    return next((os.path.relpath(file, folder) for file in files if os.path.lexists(file)), None)
