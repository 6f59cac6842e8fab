"""Which rules apply where: by the home's settings, the command line, a repository's `.memlens.toml`, and comments."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from ...store.errors import UsageError
from ...store.settings.declared import Audit, RuleSettings
from ...store.settings.file import REPOSITORY_SETTINGS, load_repository_settings
from ..notes.model import Line, Note
from .registry import registry
from .rule import Rule

_COMMENT = re.compile(r"<!--\s*memlens:\s*ignore(?P<whole>-file)?[\s:=]+(?P<names>\w[\w\s,]*?)\s*(?:--\s[^<>]*)?-->")
_CODE_SPAN = re.compile(r"`[^`]*`")


class Choices:
    """`select` and `ignore` are from the command line. A rule that it selects runs whatever the settings say."""

    def __init__(self, settings: Audit, select: Sequence[str] = (), ignore: Sequence[str] = ()) -> None:
        self._settings, self._is_selected = settings, bool(select)
        ids = _chosen(RuleSettings(select=list(select), ignore=list(ignore)), "")
        if not select:
            ids &= _chosen(settings, "memlens.toml: ")
        self.rules = [rule for rule in registry().rules.values() if rule.id in ids]
        self._nearest, self._comments = cache(self._find_nearest), cache(_read_comments)

    def _find_nearest(self, folder: Path) -> tuple[Path, RuleSettings, set[str]] | None:
        """Return the folder of the nearest settings up to the top of the repository, with the rules that they choose."""
        file = folder / REPOSITORY_SETTINGS
        if os.path.isfile(file):  # noqa: PTH113  (It never raises.)
            settings = load_repository_settings(file)
            return folder, settings, _chosen(settings, f"{file}: ")
        return None if os.path.lexists(folder / ".git") or folder.parent == folder else self._nearest(folder.parent)

    def protects(self, note: Note) -> bool:
        """Whether the note is one that holds no junk, and that no patch edits."""
        if _matches(note.path, self._settings.protected_paths):
            return True
        nearest = note.root and self._nearest(note.location.parent)
        return bool(nearest and _matches(note.location.relative_to(nearest[0]).as_posix(), nearest[1].protected_paths))

    def is_off_at(self, rule: Rule, location: Path) -> bool:
        if not (nearest := self._nearest(location.parent)):
            return False
        folder, settings, chosen = nearest
        is_excluded = _matches(location.relative_to(folder).as_posix(), settings.exclude)
        return is_excluded or (rule.id not in chosen and not self._is_selected)

    def is_silenced(self, rule: Rule, note: Note, number: int) -> bool:
        comments = self._comments(note)
        return any(name in comments.get(at, ()) for at in (0, number) for name in (rule.id, rule.kind))


def _ids(names: Iterable[str], place: str) -> set[str]:
    try:
        return registry().named(names)
    except UsageError as error:
        raise UsageError(f"{place}{error}") from None


def _chosen(settings: RuleSettings | Audit, place: str) -> set[str]:
    selected = _ids(settings.select, place) if settings.select else set(registry().rules)
    return selected - _ids(settings.ignore, place)


def _matches(path: str, patterns: Iterable[str]) -> bool:
    """A pattern that names a folder covers all that is in it."""
    return any(fnmatch(path, pattern) or fnmatch(path, pattern.rstrip("/") + "/*") for pattern in patterns)


def _read_comments(note: Note) -> dict[int, set[str]]:
    """Return the names that are silenced on each line. Those for the whole file are at 0."""
    silenced: dict[int, set[str]] = {}
    lines: Sequence[Line] = note.lines if "memlens:" in note.text else ()
    for at, line in enumerate(lines):
        for comment in _COMMENT.finditer(_CODE_SPAN.sub("", line.raw)) if line.shape != "code" else ():
            # A comment on a line of its own is about the next line.
            is_alone = comment[0] == line.raw.strip() and at + 1 < len(lines)
            target = lines[at + 1] if is_alone else line
            head = next(one for one in reversed(lines[: at + 1 + is_alone]) if one.shape != "wrapped")
            numbers = [0] if comment["whole"] else range(head.number, max(head.last_number, target.number) + 1)
            for number in numbers:
                silenced.setdefault(number, set()).update(re.findall(r"\w+", comment["names"]))
    return silenced
