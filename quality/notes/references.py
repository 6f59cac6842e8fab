"""Paths, scripts and make or npm targets that a prompt file or curated note names, and that no longer exist."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from ...sources.history.git import Commit, Repositories, Repository
from ...store.settings.declared import Settings
from .model import Line, Note

_PATH = re.compile(
    r"(?<![\w/.~$%{}<>*\\:@-])@?(?P<path>(?:\.\.?/)*\.?\w[\w.@+-]*(?:/[\w.@+-]+)*/?)(?![\w/*{<\[$=(-]|\.[*{<])",
    re.ASCII,
)
_CODE_SPAN = re.compile(r"`([^`]+)`|\]\(([^()\s]+)\)")
_URL = re.compile(r"\w+://\S+")
_EXTENSION = re.compile(r"\w\.[a-zA-Z][a-zA-Z\d]{0,9}$")
_TARGET = re.compile(
    r"(?:^|[;&|$(] *)(?P<tool>make|npm run|pnpm run|yarn run|bun run) +(?P<name>[a-zA-Z][\w:.-]*\w)(?![\w*<{:=/-])"
)
_PLACEHOLDER = re.compile(r"YYYY|MM-DD|XXX|NNN|\b(?:foo|bar|baz|path/to|example|your|my)\b|\.\.\.")
# The line knows that the file may not be there, or is about making it.
_MAY_NOT_EXIST = re.compile(
    r"\b(?:if\b.{0,60}\b(?:exists?|present|missing)|e\.g\.|for example|such as|optional|creates?|generates?d?|writes?|outputs?"
    r"|will|planned|proposed|future|to be|todo|never|do not|don['’]t|no|not|delete|remove|gitignored)\b|\[ \]|不存在|如果",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"\b(?:cd|ssh|scp)\s|\b(?:upstream|remote|server|(?:other|another|their|sibling|separate) repo)", re.IGNORECASE
)
_SAYS_IT_IS_OLD = re.compile(
    r"\b(?:deprecated|legacy|obsolete|superseded|outdated|retired|archived|former(?:ly)?|previously|old|no longer|used to"
    r"|was|were|removed|deleted|renamed|replace[ds]|moved|migrated|dropped|historical)\b|废弃|删除|移除|旧|廃止",
    re.IGNORECASE,
)
_KEPT_IN_GIT = re.compile(r"\.(?:md|py|sh|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|c|cpp|h|exs?|sql|ya?ml|toml|vue)$")
_SAME_FILE_FROM = 80
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")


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
        return f"`{self.name}` {how} in commit {self.commit.id[:7]} ({self.commit.time:%Y-%m-%d})"


class Project:
    """The folder that paths in its notes start from, with its history if it has one."""

    def __init__(self, folder: Path, repository: Repository | None, known: Iterable[str]) -> None:
        self.folder, self.repository = folder, repository
        self._present = _by_name(repository.files if repository else known)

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
        gone_exactly = [one for one in gone if one in exact]
        if alive and not (gone_exactly and ("/" in path or is_link) and _EXTENSION.search(path)):
            return None
        if self.repository and self.repository.ignored(
            [one for one in (*exact[-1:], *gone[:3]) if not one.startswith("..")]
        ):
            return None
        # A bare name that several files had does not say which is meant.
        if gone and (gone_exactly or len(gone) == 1 or ("/" in path and _EXTENSION.search(path))):
            dead = self._removed(written, (gone_exactly or gone)[0])
            # Data that leaves Git often stays on disk, and a bare name does not say where.
            is_guessed = "/" not in path and not _KEPT_IN_GIT.search(path)
            if dead and dead.new_path and gone_exactly:
                base = bases[exact.index(gone_exactly[0])]
                moved = Path(os.path.relpath(self.folder / dead.new_path, base)).as_posix()
                start = "./" if written.startswith("./") and not moved.startswith("..") else ""
                dead = replace(dead, new_path=start + moved)
            elif dead and dead.new_path and "/" not in path:
                dead = replace(dead, new_path=posixpath.basename(dead.new_path))
            if dead and dead.new_path:
                dead = replace(dead, new_path=dead.new_path.rstrip("/") + "/" * written.endswith("/"))
            return dead and replace(dead, has_namesake=bool(alive), is_guessed=is_guessed)
        # With no history, a path is known to be of this project only if its folder is here. Data is often made on demand.
        has_folder = "/" in path and any(
            (self.folder / one).parent.is_dir() for one in exact if not one.startswith("..")
        )
        return Dead(written) if has_folder and _KEPT_IN_GIT.search(path) else None

    def has_folder_named(self, name: str) -> bool:
        return name in self._present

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
        is_make = tool == "make"
        files = [path for one in (_MAKEFILES if is_make else ["package.json"]) for path in self._manifests(one)]
        if not files or any(
            name in _targets(self.folder / path) or "%" in _targets(self.folder / path) for path in files
        ):
            return None
        escaped = name.replace(".", r"\.")
        pattern = f"^{escaped} *:" if is_make else f'^[[:space:]]*"{escaped}" *:'
        commits = (self.repository.last_to_remove(path, pattern) for path in files[:5] if self.repository)
        return Dead(f"{tool} {name}", next(filter(None, commits), None))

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


def _targets(manifest: Path) -> set[str]:
    """A makefile that includes another, or has a rule for any name, may hold any target: it has the target `%`."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        if manifest.name == "package.json":
            return set(json.loads(manifest.read_bytes()).get("scripts", ()))
        text = manifest.read_text(encoding="latin-1")
        names = {name for rule in re.findall(r"(?m)^([^\s.#:=][^:=\n]*):(?!=)", text) for name in rule.split()}
        is_open = re.search(r"(?m)^-?include\s", text) or any("$" in name or name.endswith("%") for name in names)
        return {"%"} if is_open else names
    return {"%"}


class References:
    """Looks up what the lines of one agent's standing notes name."""

    def __init__(self, notes: Sequence[Note], settings: Settings) -> None:
        self._notes, self._corpora, self._repositories = notes, settings.corpora, Repositories()
        self._projects: dict[Path, Project] = {}
        self._check_path, self._check_target = cache(Project.check_path), cache(Project.check_target)

    def project_of(self, note: Note) -> Project | None:
        corpus = self._corpora.get(note.corpus)
        if not (corpus and note.root and note.text and note.root.is_dir()):
            return None
        repository = self._repositories.holding(note.location.parent) if corpus.git else None
        folder = repository.folder if repository else note.root
        if folder not in self._projects:
            self._projects[folder] = Project(
                folder, repository, (one.path for one in self._notes if one.root == folder)
            )
        return self._projects[folder]

    @cached_property
    def dead(self) -> dict[Line, list[Dead]]:
        """Each line that names something which does not exist, with those things."""
        found: dict[Line, list[Dead]] = {}
        for note in self._notes:
            for line in filter(is_about_now, note.lines) if note.is_standing else ():
                if own := self.names_dead(line):
                    found[line] = own
        return found

    def names_dead(self, line: Line) -> list[Dead]:
        if not (project := self.project_of(line.note)):
            return []
        folder = line.note.location.parent
        dead = [self._check_path(project, path, folder, f"]({path})" in line.raw) for path in paths_in(line)]
        dead += [self._check_target(project, *target) for target in _targets_in(line)]
        return list(dict.fromkeys(filter(None, dead)))

    def notes_by_repository(self) -> dict[Repository, list[Note]]:
        found: dict[Repository, list[Note]] = {}
        for note in self._notes:
            if (project := self.project_of(note)) and project.repository:
                found.setdefault(project.repository, []).append(note)
        return found

    def removed(self) -> Iterator[tuple[Line, list[Dead]]]:
        """Yield the lines that name something which a commit took away after they were written."""
        for line, dead in self.dead.items():
            if proven := [one for one in dead if one.commit and not one.is_guessed and _went_later(one, line)]:
                yield line, proven

    def deleted(self) -> Iterator[tuple[Line, list[Dead]]]:
        """Yield those of them whose thing has no new path."""
        for line, dead in self.removed():
            if (gone := [one for one in dead if not one.new_path]) and not may_not_mean_it(line):
                yield line, gone


def may_not_mean_it(line: Line) -> bool:
    """Whether it may be about another machine, or know that the file is not there. Words only ever hold a finding back."""
    return bool(_ELSEWHERE.search(line.text) or _MAY_NOT_EXIST.search(_CODE_SPAN.sub(" ", line.text)))


def is_about_now(line: Line) -> bool:
    if not (line.is_prose or line.shape in ("code", "heading")) or any(block.reasons for block in line.blocks):
        return False
    # "Legacy" in a path is part of its name.
    prose = _CODE_SPAN.sub(" ", line.whole_raw)
    return not (
        line.is_dated_entry or line.is_marked_outdated or any(map(_SAYS_IT_IS_OLD.search, (prose, *line.context())))
    )


def _code_in(line: Line) -> list[str]:
    raw = _URL.sub(" ", line.whole_raw)
    return [raw.strip()] if line.shape == "code" else [span or link for span, link in _CODE_SPAN.findall(raw)]


def paths_in(line: Line) -> Iterator[str]:
    """In prose a path needs an extension. In code a slash will do."""
    in_code = {match["path"].rstrip(".") for code in _code_in(line) for match in _PATH.finditer(code)}
    for match in _PATH.finditer(_URL.sub(" ", line.whole_raw.replace("**", " "))):
        path = match["path"].rstrip(".")
        is_path = _EXTENSION.search(path) or ("/" in path and path in in_code)
        if is_path and not _PLACEHOLDER.search(path):
            yield path


def _targets_in(line: Line) -> Iterator[tuple[str, str]]:
    for code in _code_in(line):
        yield from ((match["tool"], match["name"]) for match in _TARGET.finditer(code))


def _went_later(dead: Dead, line: Line) -> bool:
    written = line.written.earliest
    is_later = bool(dead.commit and written and written < dead.commit.time)
    return is_later or (written is None and not dead.has_namesake)
