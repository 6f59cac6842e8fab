"""Ask Git about a repository, without writing to it or running anything that its configuration names.

Only committed objects and the index are read. Looking at the work tree through Git would run the repository's filters.
"""

import io
import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

_SECONDS_PER_CALL = 60
_SAFE_OPTIONS = (
    *("--no-pager", "--no-optional-locks", "--no-replace-objects"),
    *("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", "-c", "log.showSignature=false"),
    *("-c", "log.follow=false", "-c", "diff.relative=false"),
)
# A partial clone would fetch a missing object through a program that its configuration names.
_SAFE_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_TERMINAL_PROMPT": "0"}
_NO_HELPERS = ("--no-textconv", "--no-ext-diff")
_HEADER = re.compile(r"[0-9a-f]{40,64} \d+")
_BLAME_HEADER = re.compile(rb"([0-9a-f]{40,64}) \d+ \d+")
# A repository often begins with a README, and takes in the existing files a commit or two later.
_OPENING_COMMITS, _FILES_IN_AN_IMPORT = 3, 4
_MAX_RENAMES_FOLLOWED = 5


@dataclass(frozen=True)
class Commit:
    id: str
    time: datetime


NOT_COMMITTED = Commit("", datetime(9999, 1, 1, tzinfo=UTC))


@dataclass(frozen=True)
class Removal:
    commit: Commit
    new_path: str | None = None
    """Where it is now, if it was renamed and not deleted."""
    similarity: int = 0
    """Git's percentage for how much of it stayed the same, in the rename that changed it most."""


class Repository:
    """Each answer is empty when Git is missing, refuses the repository, or lacks the objects."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._renames: dict[str, dict[str, tuple[str, int]]] = {}
        self._trees: dict[str, dict[str, str]] = {}

    @cached_property
    def head(self) -> str:
        return self.resolve("HEAD")

    @cached_property
    def files(self) -> dict[str, str]:
        """The id of each committed file's content, by path."""
        return self.files_at(self.head)

    @cached_property
    def listed(self) -> dict[str, None]:
        """The paths that the next commit would hold if every new file were added."""
        return dict.fromkeys(_fields(self._run("ls-files", "-z", "--cached", "--others", "--exclude-standard")))

    def files_at(self, commit: str) -> dict[str, str]:
        if commit not in self._trees:
            entries = (entry.partition("\t") for entry in _fields(self._run("ls-tree", "-r", "-z", commit)))
            self._trees[commit] = {path: about.split()[2] for about, _, path in entries}
        return self._trees[commit]

    def contents(self, ids: Collection[str]) -> dict[str, bytes]:
        """Of files, by the ids of their contents."""
        output = io.BytesIO(self._run("cat-file", "--batch", stdin="\n".join(ids).encode()) if ids else b"")
        found = {}
        while header := output.readline().split():
            if len(header) == 3:
                found[header[0].decode()] = output.read(int(header[2]) + 1)[:-1]
        return found

    def commits_after(self, commit: str) -> set[str]:
        return set(self._run("rev-list", self.head, f"^{commit}").decode().split())

    def additions(self, paths: Sequence[str]) -> list[tuple[Commit, str]]:
        """The lines that each commit added to these files, the newest first."""
        return [
            (commit, "\n".join(re.findall(r"(?m)^\+.*", patch))) for commit, patch in self._patches(paths, self.head)
        ]

    def removed_lines(self, paths: Sequence[str]) -> dict[str, str]:
        """All the lines that commits took out of each of these files, each after a `-`."""
        found: dict[str, str] = {}
        for _, patch in self._patches(paths, self.head):
            parts = re.split(r"(?m)^--- a/(.*)$", patch)
            for path, hunks in zip(parts[1::2], parts[2::2], strict=True):
                found[path] = found.get(path, "") + "".join(re.findall(r"(?m)^-.*\n?", hunks))
        return found

    def last_to_change(self, words: str, paths: Sequence[str], since: str = "") -> tuple[Commit | None, str]:
        """The last commit to put these words into one of the files or take them out, with its patch of those files."""
        found = self._patches(paths, "-1", f"-S{words}", "--pickaxe-all", self.head, *([f"^{since}"] if since else []))
        return found[0] if found else (None, "")

    def _patches(self, paths: Sequence[str], *options: str) -> list[tuple[Commit, str]]:
        form = ("-p", "-U0", "--no-color", "--no-renames", "--src-prefix=a/", "--format=%x00%H %at")
        literal = (f":(literal){path}" for path in paths)
        output = self._run("log", *_NO_HELPERS, *form, *options, "--", *literal) if paths else b""
        entries = (entry.partition("\n") for entry in output.decode(errors="replace").split("\0")[1:])
        return [(_commit(*header.split()), patch) for header, _, patch in entries if _HEADER.fullmatch(header)]

    def resolve(self, revision: str) -> str:
        """Return the id of the commit that a branch, a tag or such as `HEAD~3` names."""
        return (
            self._run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
        )

    def content(self, name: str) -> bytes:
        """Of a file, by the id of its content or as COMMIT:PATH."""
        return self._run("cat-file", "blob", name)

    def commits_touching(self, path: str) -> list[Commit]:
        """The newest first."""
        rows = self._run("log", "--format=%H %at", self.head, "--", f":(literal){path}").decode().splitlines()
        return [_commit(*row.split()) for row in rows]

    def versions_of(self, path: str, since: str | None) -> list[tuple[Commit, str]]:
        """Each commit on the main line that changed a file, the oldest first, with the id of its content then."""
        options = ("--reverse", "--first-parent", "--raw", "--no-abbrev", "--no-renames", "--format=%x00%H %at")
        span = [self.head, f"^{since}"] if since else [self.head]
        output = (
            self._run("log", *_NO_HELPERS, *options, *span, "--", f":(literal){path}") if since != self.head else b""
        )
        entries = (entry.split() for entry in output.decode(errors="replace").split("\0")[1:])
        return [(_commit(*fields[:2]), fields[5]) for fields in entries if len(fields) > 5]

    @cached_property
    def _main_line(self) -> list[Commit]:
        rows = self._run("log", "--first-parent", "--format=%H %at", self.head).decode().splitlines()
        return [_commit(*row.split()) for row in rows]

    def descends_from(self, commit: str) -> bool:
        return commit == self.head or any(one.id == commit for one in self._main_line)

    def last_commit_by(self, moment: datetime) -> str | None:
        return next((commit.id for commit in self._main_line if commit.time <= moment), None)

    def check_out(self, commit: str, folder: Path) -> None:
        """Make a repository in `folder` that borrows this one's objects. No filter is run on the files."""
        folder.mkdir(parents=True, exist_ok=True)
        copy, objects = Repository(folder), self._run("rev-parse", "--path-format=absolute", "--git-path", "objects")
        copy._run("init", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
        (folder / ".git/objects/info/alternates").write_bytes(objects)
        if (shallow := Path(os.fsdecode(objects.strip())).with_name("shallow")).exists():
            shutil.copyfile(shallow, folder / ".git/shallow")
        (folder / ".git/HEAD").write_text(f"{commit}\n")
        copy._run("read-tree", commit)
        (folder / ".git/info").mkdir(exist_ok=True)
        (folder / ".git/info/attributes").write_text("* -filter -ident -text\n")
        copy._run("checkout-index", "--all")

    @cached_property
    def imports(self) -> set[str]:
        """Commits that took in text which was written earlier, so that their date is only the latest possible."""
        found: set[str] = set()
        if self._run("rev-parse", "--is-shallow-repository").strip() == b"true":
            found.update(self._run("rev-list", "--max-parents=0", self.head).decode().split())
        files_before = 0
        for commit in self._run("rev-list", "--reverse", self.head).decode().split()[:_OPENING_COMMITS]:
            files = len(_fields(self._run("ls-tree", "-r", "-z", "--name-only", commit)))
            if files - files_before >= max(_FILES_IN_AN_IMPORT, files_before):
                found.add(commit)
            files_before = files
        return found

    def blame(self, path: str) -> list[tuple[Commit, bytes]]:
        """Each line of the committed file, with the commit that wrote it. Renames and moved lines are followed."""
        output = self._run(
            "blame", "--porcelain", "-w", "-M", "--no-textconv", "--no-ignore-revs-file", self.head, "--", path
        )
        commits: dict[str, Commit] = {}
        lines: list[tuple[Commit, bytes]] = []
        commit_id = ""
        for line in output.split(b"\n"):
            if header := _BLAME_HEADER.match(line):
                commit_id = header[1].decode()
            elif line.startswith(b"author-time "):
                commits[commit_id] = _commit(commit_id, line.split()[1].decode())
            elif line.startswith(b"\t"):
                lines.append((commits[commit_id], line[1:]))
        return lines

    @cached_property
    def deleted(self) -> dict[str, Commit]:
        """Each path that was once committed and is not now, with the last commit that took it away."""
        options = ("--no-renames", "--diff-filter=D", "--name-only", "-z", "--format=%x01%H %at")
        found: dict[str, Commit] = {}
        for entry in self._run("log", *_NO_HELPERS, *options, self.head, "--").split(b"\x01")[1:]:
            header, *paths = _fields(entry)
            commit = _commit(*header.split())
            for path in paths:
                found.setdefault(path.lstrip("\n"), commit)
        # Git lists nothing in a checkout that has no index.
        found |= dict.fromkeys(self.files.keys() - self.listed.keys() if self.listed else (), NOT_COMMITTED)
        return {path: commit for path, commit in found.items() if path not in self.listed}

    def subjects(self, folder: Path) -> list[tuple[Commit, str]]:
        """The commits that touched a folder, the oldest first."""
        within = ["--", str(folder)] if folder != self.folder else []
        rows = _fields(self._run("log", "-z", "--reverse", "--no-merges", "--format=%H %at %s", self.head, *within))
        return [(_commit(commit, seconds), subject) for commit, seconds, subject in (row.split(" ", 2) for row in rows)]

    def removal(self, path: str) -> Removal:
        """What became of a path in `deleted`."""
        commit, similarity = self.deleted[path], 100
        for _ in range(_MAX_RENAMES_FOLLOWED):
            if path not in self.deleted:
                break
            path, score = self._renamed_in(self.deleted[path].id).get(path, ("", 0))
            similarity = min(similarity, score)
        return Removal(commit, path, similarity) if path in self.listed else Removal(commit)

    def last_to_remove(self, path: str, pattern: str) -> Commit | None:
        """The last commit to change a line of the file that matches a POSIX regular expression."""
        output = self._run(
            "log", *_NO_HELPERS, "-1", "--format=%H %at", f"-G{pattern}", self.head, "--", f":(literal){path}"
        )
        return _commit(*output.decode().split()[:2]) if output else None

    def ignored(self, paths: list[str], even_if_tracked: bool = True) -> set[str]:
        """Those that Git is told to leave out. They can exist on the agent's machine and not in a clone."""
        listed = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
        options = ["--no-index"] if even_if_tracked else []
        output = self._run("check-ignore", *options, "-z", "--stdin", stdin=listed) if paths else b""
        return {path.removeprefix("./") for path in _fields(output)}

    def _renamed_in(self, commit: str) -> dict[str, tuple[str, int]]:
        if commit not in self._renames:
            options = ("-r", "-z", "-M", "--diff-filter=R", "--name-status")
            compared = ("diff-tree", "--no-commit-id") if commit else ("diff-index", "--cached")
            fields = _fields(self._run(*compared, *_NO_HELPERS, *options, commit or self.head))
            renames = zip(fields[::3], fields[1::3], fields[2::3], strict=False)
            self._renames[commit] = {old: (new, int(status[1:])) for status, old, new in renames}
        return self._renames[commit]

    def _run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        if not (git := shutil.which("git")):
            return b""
        # Inside a Git hook, variables such as GIT_DIR would point every call at another repository.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            result = subprocess.run(
                [git, *_SAFE_OPTIONS, "-C", self.folder, *arguments],
                input=stdin,
                capture_output=True,
                env=environment | _SAFE_ENVIRONMENT,
                timeout=_SECONDS_PER_CALL,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return b""
        return result.stdout


_opened: ContextVar[dict[Path, Repository] | None] = ContextVar("opened", default=None)


@contextmanager
def asking_once() -> Iterator[None]:
    """Inside it each repository is taken not to change, and what Git has said of it is not asked again."""
    token = _opened.set({})
    try:
        yield
    finally:
        _opened.reset(token)


class Repositories:
    """Finds the repository that a folder lies in, and opens each one once."""

    def __init__(self) -> None:
        self._of_folder: dict[Path, Repository | None] = {}
        self._shared = _opened.get()

    def holding(self, folder: Path) -> Repository | None:
        if folder not in self._of_folder:
            if os.path.lexists(folder / ".git"):
                repository = (self._shared if self._shared is not None else {}).setdefault(folder, Repository(folder))
                self._of_folder[folder] = repository if repository.head else None
            else:
                self._of_folder[folder] = self.holding(folder.parent) if folder.parent != folder else None
        return self._of_folder[folder]

    def inside(self, folder: Path) -> Repository | None:
        """The repository of an OpenClaw state folder is its workspace's."""
        return self.holding(folder / "workspace") if (folder / "workspace").is_dir() else None

    def __iter__(self) -> Iterator[Repository]:
        return iter(dict.fromkeys(filter(None, self._of_folder.values())))


def ignored_by_git(files: Iterable[Path]) -> set[Path]:
    """Return those that Git ignores and does not track. It works before a repository's first commit too."""
    by_top: dict[Path, list[Path]] = {}
    for file in files:
        if top := next((folder for folder in file.parents if os.path.lexists(folder / ".git")), None):
            by_top.setdefault(top, []).append(file)
    return {
        top / path
        for top, own in by_top.items()
        for path in Repository(top).ignored([file.relative_to(top).as_posix() for file in own], even_if_tracked=False)
    }


def _fields(output: bytes) -> list[str]:
    return [os.fsdecode(field) for field in output.split(b"\0") if field]


def _commit(commit_id: str, seconds: str) -> Commit:
    # An author can give a commit any time, even one past the last year that Python knows.
    return Commit(commit_id, datetime.fromtimestamp(min(max(int(seconds), 0), 2**32), UTC))
