"""The hidden folders in which coding agents keep a project's rules and memory."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ...store.decoding import UnreadableError, decode

# Each also holds settings, caches or whole work trees, so only these entries are read.
_MEMORY_IN = {
    ".claude": (
        "CLAUDE.md",
        "AGENTS.md",
        "rules",
        "memory",
        "agent-memory",
        "agent-memory-local",
        "agents",
        "commands",
        "skills",
    ),
    ".agents": ("skills",),
    ".codex": ("AGENTS.md", "AGENTS.override.md", "skills"),
    ".gemini": ("GEMINI.md",),
    ".github": ("copilot-instructions.md", "instructions"),
    ".windsurf": ("rules",),
    ".serena": ("memories",),
    ".cline": ("rules",),
    ".roo": ("rules",),
    ".kiro": ("steering",),
    ".cursor": ("rules", "memory", "memories"),
    ".specstory": ("history",),
}
RULE_FILES = (".clinerules", ".cursorrules", ".windsurfrules")
_IMPORTING = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    ".claude/AGENTS.md",
    "GEMINI.md",
    ".gemini/GEMINI.md",
)
IMPORT = re.compile(r"(?<![^\s*_\[])@((?:[\w~./-]|\\ )*\w)")
"""An import in a file of Claude Code or Gemini. A space in its path has a backslash before it."""
IMPORT_DEPTH = 4
_MOST_BYTES = 4 << 20


def holds_memory(path: Path) -> bool:
    """Whether a hidden file or folder is one to read."""
    return path.name in (*RULE_FILES, ".aider.chat.history.md") or any(
        (path / name).exists() for name in _MEMORY_IN.get(path.name, ())
    )


def is_beside_memory(path: Path) -> bool:
    """Whether it lies in one of those folders, and is something else."""
    return path.name not in _MEMORY_IN.get(path.parent.name, (path.name,))


def may_import(names: Collection[str]) -> bool:
    """Whether a folder with these entries has a file that can import others."""
    return any(name.partition("/")[0] in names for name in _IMPORTING)


def imported_from(folder: Path) -> set[Path]:
    """Return the files that a project's prompt files import, which a host loads wherever they lie."""
    found: set[Path] = set()
    level = {folder / name for name in _IMPORTING} | set((folder / ".claude" / "rules").glob("**/*.md"))
    for _ in range(IMPORT_DEPTH):
        level = {target for file in level for target in _imports_of(file)} - found
        found |= level
    return found


def _imports_of(file: Path) -> list[Path]:
    with suppress(OSError, UnreadableError, ValueError):
        text = decode(file.read_bytes()).text if file.is_file() and file.stat().st_size <= _MOST_BYTES else ""
        targets = (Path(os.path.normpath(file.parent / name.replace("\\ ", " "))) for name in IMPORT.findall(text))
        return [target for target in targets if os.path.isfile(target)]  # noqa: PTH113  (It never raises.)
    return []
