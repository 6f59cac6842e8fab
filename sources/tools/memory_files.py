"""Which paths are an agent's memory, and fingerprints by which a line is known again."""

import re
from collections.abc import Iterable

from ...store.cleaning.redaction import redacted
from ...store.decoding import tidy
from ...store.hashing import digest

_PROMPT_NAMES = (
    r"(?:CLAUDE(?:\.local)?|AGENTS(?:\.override)?|GEMINI|SOUL|IDENTITY|USER|MEMORY|TOOLS|HEARTBEAT|BOOTSTRAP)\.md"
)
_FOLDERS = r"(?:memory|memories|memory-bank|agent-memory|\.clinerules|\.claude[/\\]rules)"
_MEMORY_FILE = re.compile(rf"(?:^|[/\\])(?:{_PROMPT_NAMES}|{_FOLDERS}[/\\].*\.(?:md|txt))$")
_MEMORY_FOLDER = re.compile(rf"(?:^|[/\\]){_FOLDERS}[/\\]?$")
MAY_NAME_MEMORY = re.compile(rf"{_PROMPT_NAMES}|{_FOLDERS}\b")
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
