"""Paths, scripts and make or npm targets that a prompt file or curated note names, and that no longer exist."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from ...sources.history.git import Commit, Repository
from .finding import AgentNotes, Finding, excerpt, in_file
from .notes import Line
from .outdated.replacement import SAYS_IT_IS_OLD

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
_CLASS_NAME = re.compile(r"(?<![\w./-])(?:[A-Z][a-z\d]+){3,}(?![\w/-]|\.\w)")
_KEPT_IN_GIT = re.compile(r"\.(?:md|py|sh|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|c|cpp|h|exs?|sql|ya?ml|toml|vue)$")
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")


@dataclass(frozen=True)
class _Dead:
    name: str
    commit: Commit | None = None
    """The one that deleted or renamed it, if Git shows that."""
    new_path: str | None = None
    has_namesake: bool = False
    """Whether a path that ends the same way still exists, deeper in the project."""

    is_guessed: bool = False
    """Whether the line may mean another file: it names a class, or a data file with no folder."""

    @property
    def fate(self) -> str:
        if not self.commit:
            return f"`{self.name}` does not exist"
        how = f"was renamed to `{self.new_path}`" if self.new_path else "was deleted"
        return f"`{self.name}` {how} in commit {self.commit.id[:7]} ({self.commit.time:%Y-%m-%d})"


class _Project:
    """The folder that paths in its notes start from, with its history if it has one."""

    def __init__(self, folder: Path, repository: Repository | None, known: Iterable[str]) -> None:
        self.folder, self.repository = folder, repository
        self._present = _by_name(repository.files if repository else known)

    @cached_property
    def _deleted(self) -> dict[str, list[str]]:
        return _by_name(self.repository.deleted if self.repository else ())

    def check_path(self, written: str, note_folder: Path) -> _Dead | None:
        """Agents write a path from the note's folder, from any folder above it, or from a package inside the project."""
        path = posixpath.normpath(written)
        bases = [folder for folder in (note_folder, *note_folder.parents) if folder.is_relative_to(self.folder)]
        exact = [posixpath.normpath((base.relative_to(self.folder) / path).as_posix()) for base in bases]
        if exact[0].startswith("..") or any(os.path.lexists(self.folder / one) for one in exact):
            return None
        alive, gone = _ending_in(path, self._present), _ending_in(path, self._deleted)
        gone_exactly = [one for one in gone if one in exact]
        if alive and not (gone_exactly and "/" in path and _EXTENSION.search(path)):
            return None
        if self.repository and self.repository.ignored(
            [one for one in (*exact[-1:], *gone[:3]) if not one.startswith("..")]
        ):
            return None
        if gone and (gone_exactly or len(gone) == 1 or _EXTENSION.search(path)):
            dead = self._removed(written, (gone_exactly or gone)[0])
            # Data that leaves Git often stays on disk, and a bare name does not say where.
            is_guessed = "/" not in path and not _KEPT_IN_GIT.search(path)
            return dead and replace(dead, has_namesake=bool(alive), is_guessed=is_guessed)
        # With no history, a path is known to be of this project only if its folder is here.
        has_folder = "/" in path and any(
            (self.folder / one).parent.is_dir() for one in exact if not one.startswith("..")
        )
        return _Dead(written) if has_folder and _EXTENSION.search(path) else None

    @cached_property
    def _deleted_stems(self) -> dict[str, str]:
        present = {name.partition(".")[0] for name in self._present}
        stems = {name.partition(".")[0]: paths[0] for name, paths in self._deleted.items() if "." in name}
        return {stem: path for stem, path in stems.items() if stem not in present}

    def check_class(self, name: str) -> _Dead | None:
        """In many languages a class lives in a file of its own name."""
        path = self._deleted_stems.get(name)
        dead = self._removed(posixpath.basename(path), path) if path else None
        return dead and replace(dead, is_guessed=True)

    def _removed(self, written: str, path: str) -> _Dead | None:
        if not self.repository:
            return None
        if path in self.repository.deleted:
            removal = self.repository.removal(path)
            return _Dead(written, removal.commit, removal.new_path)
        # A folder: it went when its last file did, to wherever that file kept its place.
        deleted = self.repository.deleted
        last = max((one for one in deleted if one.startswith(f"{path}/")), key=lambda one: deleted[one].time)
        moved_to, inside = self.repository.removal(last).new_path or "", last.removeprefix(f"{path}/")
        return _Dead(written, deleted[last], moved_to.removesuffix(inside) if moved_to.endswith(f"/{inside}") else None)

    def check_target(self, tool: str, name: str) -> _Dead | None:
        is_make = tool == "make"
        files = [path for one in (_MAKEFILES if is_make else ["package.json"]) for path in self._manifests(one)]
        if not files or any(
            name in _targets(self.folder / path) or "%" in _targets(self.folder / path) for path in files
        ):
            return None
        escaped = name.replace(".", r"\.")
        pattern = f"^{escaped} *:" if is_make else f'^[[:space:]]*"{escaped}" *:'
        commits = (self.repository.last_to_remove(path, pattern) for path in files[:5] if self.repository)
        return _Dead(f"{tool} {name}", next(filter(None, commits), None))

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


def find_dead_references(memory: AgentNotes) -> Iterator[Finding]:
    @cache
    def project_at(folder: Path, repository: Repository | None) -> _Project:
        return _Project(folder, repository, (note.path for note in memory.notes if note.root == folder))

    check_path, check_target = cache(_Project.check_path), cache(_Project.check_target)
    for line in memory.standing_lines():
        note, corpus = line.note, memory.settings.corpora.get(line.note.corpus)
        if not (corpus and note.root and note.text and _is_about_now(line) and note.root.is_dir()):
            continue
        repository = memory.repositories.holding(note.location.parent) if corpus.git else None
        project = project_at(repository.folder if repository else note.root, repository)
        dead = [check_path(project, path, note.location.parent) for path in _paths_in(line)]
        dead += [check_target(project, *target) for target in _targets_in(line)]
        dead += map(project.check_class, _CLASS_NAME.findall(line.text))
        if found := list(dict.fromkeys(filter(None, dead))):
            yield _finding(line, found)


def _is_about_now(line: Line) -> bool:
    if not (line.is_prose or line.shape in ("code", "heading")) or any(block.reasons for block in line.blocks):
        return False
    # "Legacy" in a path is part of its name.
    prose = _CODE_SPAN.sub(" ", line.whole_raw)
    return not any(map(SAYS_IT_IS_OLD.search, (prose, *line.context())))


def _code_in(line: Line) -> list[str]:
    raw = _URL.sub(" ", line.whole_raw)
    return [raw.strip()] if line.shape == "code" else [span or link for span, link in _CODE_SPAN.findall(raw)]


def _paths_in(line: Line) -> Iterator[str]:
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


def _went_later(dead: _Dead, line: Line) -> bool:
    written = line.written.earliest
    is_later = bool(dead.commit and written and written < dead.commit.time)
    return is_later or (written is None and not dead.has_namesake)


def _finding(line: Line, dead: list[_Dead]) -> Finding:
    proven = [one for one in dead if one.commit]
    is_doubtful = line.is_dated_entry or _ELSEWHERE.search(line.text) or _MAY_NOT_EXIST.search(line.text)
    # A line that was written after the commit may mean another file, such as one that the agent keeps out of Git.
    is_sure = not is_doubtful and any(_went_later(one, line) for one in proven if not one.is_guessed)
    shown = proven or dead
    renames = [f"`{one.new_path}`" for one in shown if one.new_path]
    return Finding(
        kind="dead_reference",
        rule="removed_in_git" if is_sure else "removed_but_doubtful" if proven else "missing",
        is_sure=is_sure,
        cause=f"Paths and commands in {in_file(line.note)} that "
        + ("were deleted or renamed" if proven else "do not exist"),
        action="mark" if proven else "check",
        confidence=0.95 if is_sure else 0.5 if proven else 0.25 if is_doubtful else 0.4,
        evidence=f"{'; '.join(one.fate for one in shown[:4])}.\n{excerpt(line.text, 160)}",
        suggested_fix=f"Write {', '.join(renames)} instead."
        if renames
        else "Name what took its place, or move the line to an archive.",
        lines=[line],
        about=sorted(one.name for one in shown),
        details={
            "references": [
                {"name": one.name, "commit": one.commit and one.commit.id, "new_path": one.new_path} for one in shown
            ],
            "mark": "; ".join(
                f"`{one.name}` " + (f"is now `{one.new_path}`" if one.new_path else "was deleted") for one in proven
            ),
        },
    )
