"""The files that each host of coding agents looks for in a project, and how it loads them.

Those of Claude Code 2.1.358, Codex 0.177.4 and OpenClaw 2026.9.6 are tested against the hosts. The others are from their docs.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from ..history.git import Repositories

HOST_NAMES = {
    "openclaw": "OpenClaw",
    "claude_code": "Claude Code",
    "codex": "Codex",
    "cursor": "Cursor",
    "copilot": "Copilot",
    "gemini": "Gemini CLI",
    "windsurf": "Windsurf",
    "cline": "Cline",
    "hermes": "Hermes",
}


@dataclass(frozen=True)
class FileKind:
    host: str
    pattern: str
    """A regular expression for its path from the project's folder."""
    form: Literal["instructions", "rule", "skill"] = "instructions"
    """Instructions load whole, and a rule as its front matter says. Of a skill or a subagent only the description loads."""
    globs_key: str = ""
    """The key that ties a rule to files."""
    always: tuple[str, str] | None = None
    """The key and value with which a rule always loads. If None, it does so when it has no globs."""
    needs: tuple[str, ...] = ()
    """The keys without which the host drops it."""
    has_imports: bool = False
    unless: tuple[str, ...] = ()
    """The files that the host takes in its place, if the project has one."""


_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
KINDS = (
    FileKind("claude_code", r"(?:\.claude/)?CLAUDE\.md|CLAUDE\.local\.md", has_imports=True),
    FileKind("claude_code", r"(?:\.claude/)?AGENTS\.md", has_imports=True, unless=_CLAUDE_FILES),
    FileKind("claude_code", r"\.claude/rules/.+\.md", "rule", "paths", has_imports=True),
    FileKind("claude_code", r"\.claude/skills/[^/]+/SKILL\.md|\.claude/commands/.+\.md", "skill"),
    FileKind("claude_code", r"\.claude/agents/.+\.md", "skill", needs=("name", "description")),
    FileKind("codex", r"AGENTS\.override\.md"),
    FileKind("codex", r"AGENTS\.md", unless=("AGENTS.override.md",)),
    FileKind("codex", r"\.(?:agents|codex)/skills/.+/SKILL\.md", "skill", needs=("description",)),
    FileKind("openclaw", r"(?:\.agents/)?skills/.+/SKILL\.md", "skill", needs=("description",)),
    FileKind("cursor", r"\.cursorrules"),
    FileKind("cursor", r"\.cursor/rules/.+\.mdc", "rule", "globs", ("alwaysapply", "true")),
    FileKind("copilot", r"\.github/copilot-instructions\.md"),
    FileKind("copilot", r"\.github/instructions/.+\.instructions\.md", "rule", "applyto", ("applyto", "**")),
    FileKind("gemini", r"(?:\.gemini/)?GEMINI\.md", has_imports=True),
    FileKind("windsurf", r"\.windsurfrules"),
    FileKind("windsurf", r"\.windsurf/rules/.+\.md", "rule", "globs", ("trigger", "always_on")),
    FileKind("cline", r"\.clinerules"),
    FileKind("cline", r"(?:\.clinerules|\.cline/rules)/[^/]+", "rule", "paths"),
)
NEAR_MISSES = (
    (r"(?i:agents?\.mdc?)", "AGENTS.md"),
    (r"(?i:\.?claude\.mdc?)", "CLAUDE.md"),
    (r"(?i:gemini\.md)", "GEMINI.md"),
    (r"(?:\.github/)?(?i:copilot[-_]instructions?\.md)", ".github/copilot-instructions.md"),
    (r"\.github/instructions/(?!README).+\.md", ".github/instructions/NAME.instructions.md"),
    (r"\.claude/rules/.+\.(?:txt|mdc|markdown)", ".claude/rules/NAME.md"),
    (r"\.claude/skills/(?:(?!README)[^/]+\.md|.+/(?i:skill\.md))", ".claude/skills/NAME/SKILL.md"),
    (r"\.agents/skills/.+/(?i:skill\.md)", ".agents/skills/NAME/SKILL.md"),
)
"""Paths that look as if a host would load them, each with the one that it does load."""
_MEMORY = re.compile(
    r"MEMORY\.md|(?:\.claude/|\.cursor/|\.serena/)?(?:memory|memories|memory-bank|agent-memory(?:-local)?|agent-notes)/.+\.md"
    r"|(?:\.roo/rules|\.kiro/steering)/.+\.md"
)
_ANY_KIND = re.compile(f"(?:^|/)(?:{'|'.join(kind.pattern for kind in KINDS if kind.host != 'openclaw')})$")
_MANIFEST = re.compile(
    r"package\.json|pyproject\.toml|setup\.py|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|Gemfile|composer\.json|mix\.exs"
    r"|CMakeLists\.txt|Package\.swift|pubspec\.yaml|deno\.jsonc?|build\.zig|requirements\.txt|.+\.(?:sln|csproj|cabal)"
)
PERSONA_FILES = ("SOUL.md", "IDENTITY.md", "USER.md", "HEARTBEAT.md")


@lru_cache(maxsize=4096)
def kinds_of(file: Path) -> list[tuple[FileKind, Path]]:
    """Return each kind that a file is of, with the folder of the project that it is then for."""
    path = file.as_posix()
    matches = ((kind, re.search(f"/(?:{kind.pattern})$", path)) for kind in KINDS)
    return [(kind, Path(path[: match.start() + 1])) for kind, match in matches if match]


def meant_as(path: str) -> str | None:
    """Return the name under which a host would load a file that none does. The path is from the project's folder."""
    if not any(re.fullmatch(kind.pattern, path) for kind in KINDS):
        return next((right for pattern, right in NEAR_MISSES if re.fullmatch(pattern, path)), None)
    return None


def is_code_repository(folder: Path) -> bool:
    """Whether it is a project with a manifest, at its top or a level down, and no assistant's workspace."""
    if not os.path.isdir(folder) or any(os.path.lexists(folder / name) for name in PERSONA_FILES):  # noqa: PTH112
        return False
    repository = Repositories().holding(folder)
    is_top = repository and repository.folder == folder
    paths = repository.listed if repository and is_top else (entry.name for entry in folder.iterdir())
    return any(_MANIFEST.fullmatch(path.rpartition("/")[2]) for path in paths if path.count("/") <= 1)


def agent_files(folder: Path) -> Iterator[Path]:
    """Yield a project's instructions, rules, skills and memory, and the files that were meant as such."""
    for path in _candidates(folder):
        if _ANY_KIND.search(path) or _MEMORY.fullmatch(path) or meant_as(path):
            yield folder / path


def _candidates(folder: Path) -> set[str]:
    """Git's list spares a walk through what was built or installed. An owner's own files are often ignored, and lie at the top."""
    repository = Repositories().holding(folder)
    is_top = repository and repository.folder == folder
    found = set(repository.listed) if repository and is_top else set[str]()
    for parent, folders, names in os.walk(folder):
        within = Path(parent).relative_to(folder).as_posix()
        found.update(f"{within}/{name}".removeprefix("./") for name in names)
        folders[:] = [name for name in folders if _is_worth_entering(name, within, bool(is_top))]
    return found


def _is_worth_entering(name: str, within: str, is_listed_by_git: bool) -> bool:
    if name in ("node_modules", ".git", ".venv", "venv", "worktrees"):
        return False
    is_of_a_host = re.match(
        r"\.(?:claude|cursor|cline|codex|agents|serena|windsurf)|memor", name if within == "." else within
    )
    return bool(is_of_a_host) or not is_listed_by_git
