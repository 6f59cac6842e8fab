"""Which paths are an agent's memory, and fingerprints by which a line is known again."""

import re
from collections.abc import Iterable

from ...store.cleaning.redaction import redacted
from ...store.decoding import tidy
from ...store.hashing import digest

_PROMPT_NAMES = (
    r"(?:CLAUDE(?:\.local)?|AGENTS(?:\.override)?|GEMINI|SOUL|IDENTITY|USER|MEMORY|TOOLS|HEARTBEAT|BOOTSTRAP)\.md"
)
_RULE_FILES = r"\.(?:cursor|windsurf|cline)rules|copilot-instructions\.md"
_FOLDERS = (
    r"(?:memory|memories|memory-bank|agent-memory(?:-local)?|\.clinerules|\.(?:claude|cursor|windsurf|cline|roo)[/\\]rules"
    r"|\.github[/\\]instructions|\.kiro[/\\]steering)"
)
# CLAUDE.md imports files from anywhere under .claude. Plans and work trees lie there too, and are no memory.
_UNDER_CLAUDE = r"\.claude[/\\](?!plans|worktrees|projects|plugins|skills|commands).*\.md"
_MEMORY_FILE = re.compile(
    rf"(?:^|[/\\])(?:{_PROMPT_NAMES}|{_RULE_FILES}|{_UNDER_CLAUDE}|{_FOLDERS}[/\\].*\.(?:mdc?|txt))$"
)
_MEMORY_FOLDER = re.compile(rf"(?:^|[/\\]){_FOLDERS}[/\\]?$")
MAY_NAME_MEMORY = re.compile(rf"{_PROMPT_NAMES}|{_RULE_FILES}|{_FOLDERS}\b|\.claude[/\\]")
"""A quick test, which spares most commands from being parsed."""
_WORD = re.compile(r"[^\W_]+")
_MARKUP = re.compile(r"^\W*(?:\d+[.)] +)?(?:\[[ xX]\] )?| \[outdated: .*")


def is_memory_file(path: str) -> bool:
    return bool(_MEMORY_FILE.search(path))


def is_memory_folder(path: str) -> bool:
    return bool(_MEMORY_FOLDER.search(path))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def fingerprint(line: str) -> str | None:
    """Hash a redacted line's words, so that a new bullet, number or tick leaves it the same. None if it has no words."""
    words = words_of(_MARKUP.sub("", line))
    return digest(words)[:12] if words else None


def clean_lines(text: str) -> list[str]:
    """Return the lines as a stored note has them. A hash of a secret could be guessed, so secrets go first."""
    return redacted(tidy(text.replace("\r\n", "\n"))).split("\n")


def fingerprints(lines: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(fingerprint, lines))))
