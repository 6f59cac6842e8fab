"""A code repository's instructions, beside the code that they describe."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from ...sources.history.git import Commit, Repository
from ..notes.model import Line, Note
from .codebase import Codebase, Removal
from .hedges import is_a_statement, is_hedged
from .manifests import DEPENDENCY_FILES, dependencies
from .mentions import names_in

# It is loose. `dependencies_at` decides.
_PACKAGE_IN_A_LINE = re.compile(r"(?m)^-\s*(?:gem |require )?[\"']?(@?[a-z][\w./-]{2,})")


def in_commit(commit: Commit | None) -> str:
    """Say when something happened. Without a commit, it is in the work tree alone."""
    return (
        f"in commit {commit.id[:7]} ({commit.time:%Y-%m-%d})"
        if commit and commit.id
        else "in a change that is not committed"
    )


class Instructions:
    def __init__(self, repository: Repository, notes: Sequence[Note]) -> None:
        self.repository, self.code, self._notes = repository, Codebase(repository), notes
        self.lines = [line for note in notes for line in note.lines if is_a_statement(line)]
        self._dependencies_at: dict[str, set[str]] = {}

    @cached_property
    def _additions(self) -> list[tuple[Commit, str]]:
        paths = {
            note.location.relative_to(self.repository.folder).as_posix() for note in self._notes if not note.is_skill
        }
        # Instructions often move between these two.
        twins = {posixpath.join(posixpath.dirname(path), name) for path in paths for name in ("CLAUDE.md", "AGENTS.md")}
        return self.repository.additions(sorted(paths | twins))

    def written_at(self, words: str) -> list[str]:
        """Return the commit that first put these words into the instructions. A line's own date changes with any edit of it."""
        return [commit.id for commit, added in self._additions if words in added][-1:]

    @cached_property
    def absent_names(self) -> dict[Line, list[str]]:
        """The names that each line takes to be there, and that the code lacks."""
        named = {line: names for line in self.lines if not line.note.is_skill and (names := names_in(line))}
        absent = self.code.absent({name for names in named.values() for name in names}) if named else set()
        own = {
            line: [name for name in names if name in absent and not is_hedged(line, name)]
            for line, names in named.items()
        }
        return {line: names for line, names in own.items() if names}

    @cached_property
    def removed_names(self) -> dict[str, Removal]:
        """Those of them that the code had when they were written."""
        return self.code.removals(
            {name: self.written_at(name) for names in self.absent_names.values() for name in names}
        )

    def text(self, path: str) -> str:
        return self.code.files.get(path, b"").decode("utf-8-sig", errors="replace")

    def nearest(self, line: Line, name: str) -> str | None:
        """Return the path of the file of that name which governs the line's folder."""
        top = self.repository.folder
        paths = (
            (folder / name).relative_to(top).as_posix()
            for folder in line.note.location.parents
            if folder.is_relative_to(top)
        )
        return next((path for path in paths if path in self.repository.listed), None)

    @cached_property
    def dependencies(self) -> dict[str, list[tuple[str, str]]]:
        """For each package, the manifests that ask for it and the versions that they ask."""
        found: dict[str, list[tuple[str, str]]] = {}
        for path in filter(DEPENDENCY_FILES.search, self.repository.listed):
            for name, version in dependencies(posixpath.basename(path), self.text(path)).items():
                found.setdefault(name, []).append((path, version))
        return found

    @cached_property
    def dropped_dependencies(self) -> dict[str, str]:
        """The packages that a manifest may once have had, and none has now, each with that manifest."""
        paths = list(filter(DEPENDENCY_FILES.search, {*self.repository.listed, *self.repository.deleted}))
        versions = self.repository.removed_lines(paths) if paths else {}
        removed = {name: path for path, lines in versions.items() for name in _PACKAGE_IN_A_LINE.findall(lines.lower())}
        return {name: path for name, path in removed.items() if name not in self.dependencies}

    def dependencies_at(self, commit: str) -> set[str]:
        """Return the packages that the manifests of that commit asked for."""
        if commit not in self._dependencies_at:
            blobs = {
                path: blob for path, blob in self.repository.files_at(commit).items() if DEPENDENCY_FILES.search(path)
            }
            contents = self.repository.contents(set(blobs.values()))
            texts = {
                path: contents.get(blob, b"").decode("utf-8-sig", errors="replace") for path, blob in blobs.items()
            }
            self._dependencies_at[commit] = {
                name for path, text in texts.items() for name in dependencies(posixpath.basename(path), text)
            }
        return self._dependencies_at[commit]

    def last_change(self, words: str, path: str) -> Commit | None:
        """Return the commit that put these words into the file or took them out, or None if that is not committed yet."""
        if (words.encode() in self.repository.content(f"HEAD:{path}")) != (words in self.text(path)):
            return None
        return self.repository.last_to_change(words, [path])[0]
