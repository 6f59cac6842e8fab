"""The hidden folders in which coding agents keep a project's rules and memory."""

from pathlib import Path

# Each also holds settings, caches or whole work trees, so only these entries are read.
_MEMORY_IN = {
    ".claude": ("CLAUDE.md", "rules", "memory", "agent-memory"),
    ".serena": ("memories",),
    ".cline": ("rules",),
    ".cursor": ("rules", "memory", "memories"),
    ".specstory": ("history",),
}
CLINE_RULES = ".clinerules"
RULE_FILES = (CLINE_RULES, ".cursorrules")


def holds_memory(path: Path) -> bool:
    """Whether a hidden file or folder is one to read."""
    return path.name in (*RULE_FILES, ".aider.chat.history.md") or any(
        (path / name).exists() for name in _MEMORY_IN.get(path.name, ())
    )


def is_beside_memory(path: Path) -> bool:
    """Whether it lies in one of those folders, and is something else."""
    return path.name not in _MEMORY_IN.get(path.parent.name, (path.name,))
