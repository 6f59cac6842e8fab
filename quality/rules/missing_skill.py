import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..code.hedges import is_about_now
from . import AgentNotes, Finding, excerpt, in_file, rule

_NAME = r"[a-z][a-z\d]*(?:[-_][a-z\d]+)*"
_NAMED = re.compile(
    rf"(?:`|\*\*)/?({_NAME})(?:`|\*\*) (?:[Ss]kill\b|技能)|\b[Ss]kill:? (?:`|\*\*)/?({_NAME})(?:`|\*\*)"
    rf"|\bthe ([a-z\d]+(?:-[a-z\d]+)+) skill\b|(?<![\w/.~-])(?:\./|\.claude/|\.agents/)?skills/({_NAME})/(?=SKILL\.md|`)"
)
_FOLDERS = ("skills", ".claude/skills", ".agents/skills", ".codex/skills")


@rule("dead_reference", "lead", weight=8)
def missing_skill(memory: AgentNotes) -> Iterator[Finding]:
    """A prompt file or `TOOLS.md` names a skill that is not among those of its workspace.

    It is a lead, since a host also has skills of its own. A workspace with no folder of skills is passed over,
    and so is a code repository, whose skills often come from plugins.
    """
    for line in (line for line in memory.standing_lines() if line.note.gives_orders and line.is_prose):
        if not (names := _NAMED.findall(line.whole_raw) if "kill" in line.raw or "技能" in line.raw else []):
            continue
        project = memory.references.project_of(line.note)
        if not project or project.is_code or line in memory.references.dead or not is_about_now(line):
            continue
        above = [folder for folder in line.note.location.parents if folder.is_relative_to(project.folder)]
        folders = [up / name for up in (*above, project.folder.parent) for name in _FOLDERS if os.path.isdir(up / name)]  # noqa: PTH112
        missing = [
            name
            for name in dict.fromkeys("".join(groups) for groups in names)
            if folders and not project.ending_in(name) and not _is_in(name, folders)
        ]
        if missing:
            yield Finding(
                cause=f"Skills in {in_file(line.note)} that do not exist",
                evidence=f"No skill is named {', '.join(f'`{name}`' for name in missing)}.\n{excerpt(line.text, 160)}",
                suggested_fix="Install the skill, or take the line out.",
                lines=[line],
                about=("skills", missing),
            )


def _is_in(name: str, folders: list[Path]) -> bool:
    return any(
        os.path.lexists(folder / name) or os.path.lexists(folder / f"{name}.md") or any(folder.glob(f"*/{name}"))
        for folder in folders
    )
