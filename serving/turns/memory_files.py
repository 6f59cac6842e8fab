"""Notice what a shell command did to memory, by comparing the files."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ...quality.guards.changes import Change, read_note
from ...sources.tools.memory_files import is_memory_file

_PATTERNS = (
    "*.md",
    "memory/*.md",
    "memory-bank/*.md",
    ".*rules",
    ".claude/*.md",
    ".claude/memory/*.md",
    ".claude/agent-memory*/*/*.md",
    ".gemini/GEMINI.md",
    ".github/copilot-instructions.md",
    ".github/instructions/*.md",
    ".*/rules/*.md*",
)
_MOST_FILES = 60


@lru_cache(maxsize=256)
def _text(path: Path, changed_at: int, size: int) -> str | None:
    """Conversations in one workspace share one copy."""
    return read_note(path)


class WatchedFiles:
    """The memory files of some folders, as they were when last looked at."""

    def __init__(self) -> None:
        self._stamps: dict[Path, tuple[int, int]] | None = None
        self._texts: dict[Path, str | None] = {}

    def changes(self, folders: Iterable[Path]) -> list[Change]:
        """Return what has changed since the last call. The first call finds nothing."""
        stamps: dict[Path, tuple[int, int]] = {}
        for path in (path for folder in folders for pattern in _PATTERNS for path in folder.glob(pattern)):
            with suppress(OSError):
                if is_memory_file(str(path)):
                    status = path.stat()
                    stamps[path] = status.st_mtime_ns, status.st_size
        # Of years of daily notes, only the latest are still written to.
        latest = sorted(stamps, key=lambda path: (path.name[0].isdigit(), -stamps[path][0]))[:_MOST_FILES]
        texts = {path: _text(path, *stamps[path]) for path in latest}
        found = []
        for path, after in texts.items() if self._stamps is not None else ():
            before = self._texts.get(path) if path in (self._stamps or ()) else ""
            if before is not None and after is not None and before != after:
                found.append(Change(path, before, after))
        self._stamps, self._texts = stamps, texts
        return found
