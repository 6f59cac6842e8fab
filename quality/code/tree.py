"""Whether a path or a target is in a project, and what became of one that is not."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...sources.finding.agent_files import is_code_repository
from ...sources.history.git import NOT_COMMITTED, Commit, Repository
from .instructions import in_commit
from .manifests import ANY_TARGET, TARGET_FILES, targets
from .mentions import EXTENSION

KEPT_IN_GIT = re.compile(r"\.(?:md|py|sh|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|c|cpp|h|exs?|sql|ya?ml|toml|vue)$")
_SAME_FILE_FROM = 80


@dataclass(frozen=True)
class Dead:
    name: str
    commit: Commit | None = None
    """The one that deleted or renamed it, if Git shows that."""
    new_path: str | None = None
    """Where it is now, written from the same folder as the old path was."""
    has_namesake: bool = False
    """Whether a path that ends the same way still exists, deeper in the project."""
    is_guessed: bool = False
    """Whether the line may mean another file: it names a data file with no folder."""
    is_plain_move: bool = False
    """Whether it kept its name, or most of its contents."""

    @property
    def details(self) -> dict[str, str | None]:
        return {"name": self.name, "commit": self.commit and self.commit.id, "new_path": self.new_path}

    @property
    def fate(self) -> str:
        if not self.commit:
            return f"`{self.name}` does not exist"
        how = f"was renamed to `{self.new_path}`" if self.new_path else "was deleted"
        return f"`{self.name}` {how} {in_commit(self.commit)}"


class Project:
    """The folder that paths in its notes start from, with its history if it has one."""

    def __init__(self, folder: Path, repository: Repository | None, known: Iterable[str]) -> None:
        self.folder, self.repository = folder, repository
        self._present = _by_name(repository.listed if repository else known)

    @cached_property
    def is_code(self) -> bool:
        return is_code_repository(self.folder)

    def deletion_of(self, files: Iterable[Path]) -> list[Commit]:
        """Return the commit that deleted the last of them, if Git shows one."""
        deleted = self.repository.deleted if self.repository else {}
        commits = (deleted.get(file.relative_to(self.folder).as_posix()) for file in files)
        return sorted(filter(None, commits), key=lambda commit: commit.time)[-1:]

    @cached_property
    def _deleted(self) -> dict[str, list[str]]:
        return _by_name(self.repository.deleted if self.repository else ())

    def check_path(self, written: str, note_folder: Path, is_link: bool) -> Dead | None:
        """Agents write a path from the note's folder, from any folder above it, or from a package inside the project."""
        path = posixpath.normpath(written)
        bases = [folder for folder in (note_folder, *note_folder.parents) if folder.is_relative_to(self.folder)]
        exact = [posixpath.normpath((base.relative_to(self.folder) / path).as_posix()) for base in bases]
        if exact[0].startswith("..") or any(os.path.lexists(self.folder / one) for one in exact):
            return None
        alive, gone = _ending_in(path, self._present), _ending_in(path, self._deleted)
        if alive and not (any(one in exact for one in gone) and ("/" in path or is_link) and EXTENSION.search(path)):
            return None
        dead = self._missing(written, bases, exact, gone, has_namesake=bool(alive))
        # Git is asked last, since each question starts a process.
        places = [one for one in (*exact[-1:], *gone[:3]) if not one.startswith("..")]
        return None if dead and self.repository and self.repository.ignored(places) else dead

    def _missing(
        self, written: str, bases: list[Path], exact: list[str], gone: list[str], has_namesake: bool
    ) -> Dead | None:
        """`exact` has the path from each of the folders in `bases`, and `gone` the deleted paths that end in it."""
        path, gone_exactly = posixpath.normpath(written), [one for one in gone if one in exact]
        # A bare name that several files had does not say which is meant.
        if gone and (gone_exactly or len(gone) == 1 or ("/" in path and EXTENSION.search(path))):
            dead = self._removed(written, (gone_exactly or gone)[0])
            # Data that leaves Git often stays on disk, and a bare name does not say where.
            is_guessed = "/" not in path and not KEPT_IN_GIT.search(path)
            if dead and dead.new_path and gone_exactly:
                base = bases[exact.index(gone_exactly[0])]
                moved = Path(os.path.relpath(self.folder / dead.new_path, base)).as_posix()
                start = "./" if written.startswith("./") and not moved.startswith("..") else ""
                dead = replace(dead, new_path=start + moved)
            elif dead and dead.new_path and "/" not in path:
                dead = replace(dead, new_path=posixpath.basename(dead.new_path))
            if dead and dead.new_path:
                dead = replace(dead, new_path=dead.new_path.rstrip("/") + "/" * written.endswith("/"))
            return dead and replace(dead, has_namesake=has_namesake, is_guessed=is_guessed)
        # With no history, a path is known to be of this project only if its folder is here. Data is often made on demand.
        has_folder = ("/" in path or written.startswith("./")) and any(
            (self.folder / one).parent.is_dir() for one in exact if not one.startswith("..")
        )
        is_a_package = self.is_code and written.endswith("/") and "/" in path and not self._ignores_folder(exact[-1])
        return Dead(written) if has_folder and (KEPT_IN_GIT.search(path) or is_a_package) else None

    def _ignores_folder(self, path: str) -> bool:
        return bool(self.repository and self.repository.ignored([f"{path}/a"]))

    def ending_in(self, path: str) -> list[str]:
        """Return the files and folders that a path may mean."""
        return _ending_in(posixpath.normpath(path), self._present)

    def check_module(self, dotted: str) -> Dead | None:
        """Of a Python package that is the project's own. What follows the module may be a class or a test."""
        parts = dotted.split(".")
        paths = ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]
        if (
            not self.ending_in(parts[0])
            or self.ending_in(paths[-1])
            or any(self.ending_in(f"{one}.py") for one in paths)
        ):
            return None
        dead = self.check_path(f"{paths[-1]}.py", self.folder, is_link=False)
        return dead and replace(dead, name=dotted, new_path=None)

    def _removed(self, written: str, path: str) -> Dead | None:
        if not self.repository:
            return None
        if path in self.repository.deleted:
            removal = self.repository.removal(path)
            has_same_name = posixpath.basename(removal.new_path or "") == posixpath.basename(path)
            is_plain = has_same_name or removal.similarity >= _SAME_FILE_FROM
            return Dead(written, removal.commit, removal.new_path, is_plain_move=is_plain)
        # A folder: it went when its last file did, to wherever the files that went then kept their places.
        deleted = self.repository.deleted
        last = max((one for one in deleted if one.startswith(f"{path}/")), key=lambda one: deleted[one].time)
        inside = [one for one in deleted if one.startswith(f"{path}/") and deleted[one] == deleted[last]]
        homes = set()
        for file in inside:
            moved_to, rest = self.repository.removal(file).new_path, file.removeprefix(path)
            homes |= {moved_to.removesuffix(rest)} if moved_to and moved_to.endswith(rest) else set()
        # Files that were scattered give it no one new path.
        return Dead(written, deleted[last], homes.pop() if len(homes) == 1 else None, is_plain_move=True)

    def check_target(self, tool: str, name: str) -> Dead | None:
        """Where a manifest may have targets from elsewhere, only a commit that took this one out shows that it is gone."""
        files = [path for one in TARGET_FILES[tool.split()[0]] for path in self._manifests(one)]
        included = [path for own in self._present.values() for path in own if tool == "make" and path.endswith(".mk")]
        declared = {
            target
            for path in (*files, *(path for path in included if (self.folder / path).is_file()))
            for target in targets(posixpath.basename(path), (self.folder / path).read_text("utf-8-sig", "replace"))
        }
        if not files or name in declared:
            return None
        commit = None
        if self.repository and any(name in self._committed_targets(self.repository, path) for path in files[:5]):
            commit = NOT_COMMITTED
        elif self.repository:
            pattern = '^[[:space:]]*["@]?' + name.replace(".", r"\.") + '"?( [^=]*)?:'
            commit = next(filter(None, (self.repository.last_to_remove(path, pattern) for path in files[:5])), None)
        return Dead(f"{tool} {name}", commit) if commit or ANY_TARGET not in declared else None

    def _committed_targets(self, repository: Repository, path: str) -> set[str]:
        return targets(posixpath.basename(path), repository.content(f"HEAD:{path}").decode("utf-8-sig", "replace"))

    def _manifests(self, name: str) -> list[str]:
        paths = {name, *self._present.get(name, ())}
        return sorted((path for path in paths if (self.folder / path).is_file()), key=lambda path: (len(path), path))


def _by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    """Each file and each folder above one, by its last name."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for path in paths:
        while path and path not in (named := found[posixpath.basename(path)]):
            named[path] = None
            path = posixpath.dirname(path)
    return {name: list(named) for name, named in found.items()}


def _ending_in(path: str, by_name: dict[str, list[str]]) -> list[str]:
    tail = "/" + path.replace("../", "")
    return [one for one in by_name.get(posixpath.basename(path), ()) if f"/{one}".endswith(tail)]
