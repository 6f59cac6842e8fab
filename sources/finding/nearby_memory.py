"""Find the memory that somebody means who names none: that of this folder, or else that of the hosts on this machine."""

import os
from pathlib import Path

from .agent_files import HOST_NAMES, PERSONA_FILES, kinds_of
from .host_folders import holds_memory

# Each host's variable, its folder without that, and what holds memory there. Transcripts are read only when they are named.
_HOMES = {
    "openclaw": ("OPENCLAW_STATE_DIR", ".openclaw", (".",)),
    "claude_code": ("CLAUDE_CONFIG_DIR", ".claude", ("CLAUDE.md", "rules", "projects/*/memory")),
    "codex": ("CODEX_HOME", ".codex", ("AGENTS.md", "AGENTS.override.md", "memories")),
    "gemini": ("", ".gemini", ("GEMINI.md",)),
    "hermes": ("HERMES_HOME", ".hermes", ("SOUL.md", "memories")),
}


def host_folder(host: str) -> Path:
    variable, usual, _ = _HOMES[host]
    return Path(os.environ.get(variable) or Path.home() / usual).expanduser().absolute()


def project_with_agent_files(folder: Path) -> Path | None:
    """Return this folder if it has an agent's files, or else the top of its Git repository if that has."""
    top = next((one for one in (folder, *folder.parents) if os.path.lexists(one / ".git")), folder)
    # The hosts' own folders lie in the user's home, which is no project.
    return next((one for one in (folder, top) if one != Path.home() and _has_agent_files(one)), None)


def _has_agent_files(folder: Path) -> bool:
    names = (*PERSONA_FILES, "MEMORY.md", "openclaw.json", "memory-bank")
    return any(entry.name in names or kinds_of(entry) or holds_memory(entry) for entry in folder.glob("*"))


def memory_of_hosts() -> dict[str, list[Path]]:
    """Return the paths that hold something, by the name of their host."""
    found = {}
    for host, (_, _, patterns) in _HOMES.items():
        folder = host_folder(host)
        paths = [path for one in patterns for path in ([folder] if one == "." else sorted(folder.glob(one)))]
        if own := [path.resolve() for path in paths if path.is_file() or any(path.glob("*"))]:
            found[HOST_NAMES[host]] = own
    return found
