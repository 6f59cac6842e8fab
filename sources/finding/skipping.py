"""Which paths of a corpus are passed over unread, and why."""

import os
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path

from ...store.settings.corpus import AgentFilesOnly, Corpus
from ..openclaw import layout, transcript_files
from ..records import Source
from . import host_folders
from .agent_files import agent_files
from .archives import ArchivePath
from .places import Place

VAULT_MARKER = ".memlens-vault"
OTHER_CORPUS = ("other_corpus", "Another corpus names it.")
_SIBLING = ("link_to_sibling", "A link to something that is read under its own name.")
_TOOL_FOLDERS = ("node_modules", "__pycache__", "__MACOSX", "venv", "site-packages")
# Cargo and other tools put it in what they build, which can be tens of thousands of pages.
_CACHE_MARKER = "CACHEDIR.TAG"


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _TOOL_FOLDERS


class SkipRules:
    def __init__(self, corpus: Corpus, target: Path, pattern: str | None, home: Path, taken: set[Path]) -> None:
        """`target` is the path that the corpus names, or the fixed folder above its `pattern`."""
        self._corpus, self._target, self._pattern, self._home, self._taken = corpus, target, pattern, home, taken
        self._hidden_patterns = list(filter(_is_hidden, (pattern or "").split("/")))
        self._is_vault = cache(lambda folder: os.path.lexists(folder / VAULT_MARKER))
        self._imported, self._entered_for_imports = cache(host_folders.imported_from), set[Path]()
        self.roots: list[Path] = []
        """The real folders that count as inside the corpus."""
        self.visited: set[Path] = set()
        """The real folders that the walk has entered."""
        self.workspaces: dict[Path, str] = {}
        """Those that a state folder named, with their agents."""

    @cached_property
    def _wanted(self) -> set[Path] | None:
        """In a code repository, the agent's files, what they import or link to, and the folders on the way there."""
        if not isinstance(self._corpus, AgentFilesOnly):
            return None
        files = set(agent_files(self._target))
        files |= {
            file for folder in {self._target, *(file.parent for file in files)} for file in self._imported(folder)
        }
        files |= {Path(os.path.realpath(file)) for file in files}
        return {self._target, *files, *(folder for file in files for folder in file.parents)}

    def reason(self, source: Source, place: Place) -> tuple[str, str] | None:
        path = source.location
        if self._is_in_vault(path):
            return "memlens_vault", "A vault that memlens wrote, which is never read back."
        if path.name == "memlens" and path.parent.name == "commands" and path != self._target:
            return "bookkeeping", "The commands that `memlens connect` installed."
        if path in self._taken:
            return OTHER_CORPUS
        if reason := self.reason_by_name(source, place) or self._link_reason(path):
            return reason
        if path.is_dir():
            if place.sessions and path.name == "cold":
                return "bookkeeping", "Cold archives are read through the agent's database."
            if (path / _CACHE_MARKER).exists() and not self._is_named(path):
                return "hidden", f"A tool's folder, marked with {_CACHE_MARKER}."
            return None
        if not path.is_file():
            return "not_a_file", "A socket, pipe or device."
        problem = place.sessions.problem if place.sessions else None
        return transcript_files.skip_reason(path.name, self._corpus.include_deleted) or problem

    def reason_by_name(self, source: Source, place: Place) -> tuple[str, str] | None:
        """These hold for the folders above a glob's match too."""
        path, workspace = source.location, place.workspace
        if path == self._home:
            return "memlens_home", "memlens's own home."
        if source.path != "." and any(fnmatch(source.path, pattern.rstrip("/")) for pattern in self._corpus.exclude):
            return "excluded", "It matches the corpus's `exclude`."
        if workspace and path.is_relative_to(workspace) and layout.is_dreaming_output(path.relative_to(workspace)):
            return "machine_text", "Dreaming output, which a machine wrote."
        if self._wanted is not None:
            return None if path in self._wanted else ("not_an_agents", "It is no file of an agent's.")
        if self._is_passed_over_as_hidden(path):
            return "hidden", "A hidden file, or a tool's folder."
        return None

    def _is_passed_over_as_hidden(self, path: Path) -> bool:
        is_beside = host_folders.is_beside_memory(path) and path != self._target and not self._is_named(path.parent)
        is_hidden = _is_hidden(path.name) and not self._is_named(path) and not host_folders.holds_memory(path)
        if not (is_beside or is_hidden or path.parent in self._entered_for_imports):
            return False
        projects = (
            () if isinstance(path, ArchivePath) else (up for up in path.parents if up.is_relative_to(self._target))
        )
        if any(file.is_relative_to(path) for project in projects for file in self._imported(project)):
            self._entered_for_imports.add(path)
            return False
        return True

    def _is_named(self, path: Path) -> bool:
        is_spelled_out = any(fnmatch(path.name, pattern) for pattern in self._hidden_patterns)
        return is_spelled_out or path == self._target or path in self.workspaces

    def _link_reason(self, path: Path) -> tuple[str, str] | None:
        if isinstance(path, ArchivePath):
            return ("link_in_archive", "Links in archives are not followed.") if path.is_symlink() else None
        # A glob may have come here through a link further up.
        if not (path.is_symlink() or self._pattern):
            return None
        real = Path(os.path.realpath(path))
        if not real.exists():
            return "broken_link", "A link to nothing."
        if any(map(real.is_relative_to, self.roots)):
            return _SIBLING if path.is_symlink() else None
        if not self._corpus.follow_symlinks:
            return "link_leaves_corpus", "Set the corpus's `follow_symlinks` to read it."
        return _SIBLING if real in self.visited else None

    def _is_in_vault(self, path: Path) -> bool:
        """On the way down each folder is looked at. A path that was named, matched or linked to may lie deep inside."""
        if isinstance(path, ArchivePath):
            return path.is_dir() and (path / VAULT_MARKER).exists()
        if path == self._target or self._pattern or path.is_symlink():
            real = Path(os.path.realpath(path))
            return any(map(self._is_vault, (real, *real.parents)))
        return path.is_dir() and self._is_vault(path)
