"""What the folders above a file say about it: whose it is, and what it is part of."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..chats.slack import DAY_FILE, ChannelFolder
from ..openclaw import layout
from .archives import ArchivePath
from .host_folders import imported_from, may_import


@dataclass(frozen=True)
class Place:
    agent: str = "main"
    agent_name: str | None = None
    workspace: Path | None = None
    is_skill: bool = False
    sessions: layout.SessionFolder | None = None
    channel: ChannelFolder | None = None
    imported: frozenset[Path] = frozenset()
    """The files that a project's instructions import."""

    @classmethod
    def of(cls, path: Path) -> "Place":
        """For a path that was named directly, what its parents would have said on the way down."""
        place = cls(is_skill=path.name == "SKILL.md")
        for folder in (path, *path.parents[:2]):
            if layout.is_named_for_agent(folder):
                place = replace(place, agent=folder.name)
        if path.is_file() and ".jsonl" in path.name and layout.holds_sessions(path.parent):
            place = replace(place, sessions=layout.SessionFolder(path.parent))
        return place

    def inside(self, folder: Path, names: Collection[str], workspaces: Mapping[Path, str]) -> "Place":
        """The place of what lies in a folder here. `workspaces` are those that a state folder named, with their agents."""
        place = self
        if folder in workspaces or (not place.workspace and layout.is_workspace(folder, names)):
            agent = workspaces.get(folder) or layout.workspace_agent(folder) or place.agent
            place = Place(agent, layout.agent_name(folder), workspace=folder)
        if layout.is_named_for_agent(folder):
            place = replace(place, agent=folder.name)
        if layout.holds_sessions(folder):
            place = replace(place, sessions=layout.SessionFolder(folder))
        if may_import(names) and not isinstance(folder, ArchivePath):
            place = replace(place, imported=place.imported | imported_from(folder))
        return replace(place, is_skill=place.is_skill or "SKILL.md" in names)

    def facts(self, name: str) -> dict[str, Any]:
        return {
            "agent_name": self.agent_name,
            **({"channel_folder": self.channel} if self.channel and DAY_FILE.fullmatch(name) else {}),
            **(self.sessions.facts(name) if self.sessions else {}),
        }
