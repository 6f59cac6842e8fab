"""Recognise OpenClaw's folders by shape, and work out whose they are."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...store.decoding import UnreadableError, decode
from ..finding.limits import MAX_LINE_BYTES
from ..parsing.json_lines import Record, as_object, as_text, parse_record
from .database import FILE_NAME, forgotten_sessions

_WORKSPACE_SIGNS = {
    "AGENTS.md",
    "SOUL.md",
    "IDENTITY.md",
    "USER.md",
    "MEMORY.md",
    "TOOLS.md",
    "HEARTBEAT.md",
    "DREAMS.md",
    "memory",
}
NAMESPACED_STORES = "lancedb-namespaced"
_MEMORY_TABLE = "memories.lance"
_SESSION_FIELDS = ("chatType", "channel", "accountId", "label", "displayName", "subject")
_NAME_LINE = re.compile(r"^[-* ]*Name[*:]+ *(\w[^\n*_(]{0,40}?) *(?:\(.*)?$", re.MULTILINE)


def is_workspace(folder: Path, names: Collection[str]) -> bool:
    return len(_WORKSPACE_SIGNS.intersection(names)) >= (1 if folder.name.startswith("workspace") else 2)


def is_state_folder(folder: Path, names: Collection[str]) -> bool:
    if is_workspace(folder, names) and "workspace" not in names:
        return False
    return (
        "openclaw.json" in names
        or ("agents" in names and any(map(is_agent_folder, (folder / "agents").glob("*"))))
        or ("workspace" in names and any((folder / "workspace" / sign).exists() for sign in ("SOUL.md", "MEMORY.md")))
    )


def is_agent_folder(folder: Path) -> bool:
    return (folder / "sessions").is_dir() or (folder / "agent" / FILE_NAME).exists()


def is_named_for_agent(folder: Path) -> bool:
    return folder.parent.name == NAMESPACED_STORES or (folder.parent.name == "agents" and is_agent_folder(folder))


def holds_sessions(folder: Path) -> bool:
    return (folder / "sessions.json").exists() or (folder.name == "sessions" and folder.parent.parent.name == "agents")


def workspace_agent(folder: Path) -> str | None:
    return folder.name.removeprefix("workspace-") if folder.name.startswith("workspace-") else None


def is_dreaming_output(path_in_workspace: Path) -> bool:
    return path_in_workspace.as_posix().lower() in ("dreams.md", "memory/dreaming", "memory/.dreams")


def workspaces(state: Path) -> dict[Path, str]:
    """Each workspace of a state folder with its agent, following `openclaw.json` where it moves them."""
    found = {
        folder: workspace_agent(folder) or "main"
        for folder in sorted(state.glob("workspace*"))
        if folder.is_dir() and (folder.name == "workspace" or workspace_agent(folder))
    }
    agents = as_object(read_config(state).get("agents"))
    listed = agents.get("list")
    entries = {as_text(as_object(e).get("id")): as_object(e) for e in listed} if isinstance(listed, list) else {}
    entries |= {name: as_object(entry) for name, entry in as_object(agents.get("entries")).items()}
    default = next((name for name, entry in entries.items() if entry.get("default")), None)
    default = default or ("main" if "main" in entries else next(iter(entries), None)) or "main"
    if state / "workspace" in found:
        found[state / "workspace"] = default
    if shared_root := as_text(as_object(agents.get("defaults")).get("workspace")):
        root = _relocated(state, shared_root)
        found[root] = default
        found |= {root / name: name for name in entries if name and (root / name).is_dir()}
    for name, entry in entries.items():
        if name and (path := as_text(entry.get("workspace"))):
            found[_relocated(state, path)] = name
    return found


def memory_stores(state: Path) -> dict[Path, str]:
    """The tables of memory-lancedb and PLUR1BUS with their agents, following `openclaw.json` where it moves them."""
    single, namespaced = [state / "memory" / "lancedb"], [state / "memory" / NAMESPACED_STORES]
    for plugin in as_object(as_object(read_config(state).get("plugins")).get("entries")).values():
        settings = as_object(as_object(plugin).get("config"))
        for key, folders in (("dbPath", single), ("baseDbPath", namespaced)):
            if (path := as_text(settings.get(key))) and "://" not in path:
                folders.append(_relocated(state, path))
    found = {folder / _MEMORY_TABLE: "main" for folder in (*single, *namespaced)}
    found |= {agent / _MEMORY_TABLE: agent.name for folder in namespaced for agent in sorted(folder.glob("*"))}
    return {table: agent for table, agent in found.items() if table.is_dir()}


def read_config(state: Path) -> Record:
    text = _read_text(state / "openclaw.json")
    if (strict := parse_record(text or "{}")) is not None:
        return strict
    import json5

    try:
        return as_object(json5.loads(text))
    except (ValueError, RecursionError):
        return {}


def _relocated(state: Path, configured: str) -> Path:
    """In a copied state folder, a path into the original means the same place in the copy."""
    path = Path(configured.replace("\\", "/"))
    for depth, part in enumerate(path.parts):
        if part.startswith(".openclaw") and (inside := state.joinpath(*path.parts[depth + 1 :])).exists():
            return inside
    return state / (Path.home().joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path)


def agent_name(workspace: Path) -> str | None:
    match = _NAME_LINE.search(_read_text(workspace / "IDENTITY.md"))
    return match[1] if match else None


class SessionFolder:
    """What `sessions.json` and the agent's database say about the transcript files in a folder."""

    def __init__(self, folder: Path) -> None:
        self._entries: dict[str, dict[str, Any]] = {}
        for key, value in (parse_record(_read_text(folder / "sessions.json")) or {}).items():
            entry = as_object(value)
            # Only the fields that matter, so that a new `updatedAt` does not make every file look changed.
            facts = {"session_key": key, "session_entry": {name: entry.get(name) for name in _SESSION_FIELDS}}
            file_name = re.split(r"[/\\]", as_text(entry.get("sessionFile")) or "")[-1]
            for name in (as_text(entry.get("sessionId")), file_name.partition(".jsonl")[0]):
                self._entries[name or ""] = facts
        self._forgotten: list[str] = []
        self.problem: tuple[str, str] | None = None
        if (database := folder.parent / "agent" / FILE_NAME).is_file():
            try:
                self._forgotten = forgotten_sessions(database)
            except UnreadableError:
                self.problem = (
                    "tombstones_unknown",
                    "The agent's database, which lists forgotten sessions, is unreadable.",
                )

    def facts(self, file_name: str) -> dict[str, Any]:
        stem = file_name.partition(".jsonl")[0]
        entry = self._entries.get(stem) or self._entries.get(stem.partition("-topic-")[0], {})
        return {"in_sessions_folder": True, "forgotten": self._forgotten, **entry}


def _read_text(path: Path) -> str:
    try:
        is_readable = path.is_file() and path.stat().st_size <= MAX_LINE_BYTES
        return decode(path.read_bytes()).text if is_readable else ""
    except (OSError, UnreadableError):
        return ""
