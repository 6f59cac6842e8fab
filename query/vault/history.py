"""One Git commit for each publication of the vault."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from ...store.errors import MemlensError
from ...store.home import Home, write_atomically

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "commit.gpgsign=false",
    "user.name=memlens",
    "user.email=memlens@localhost",
)


class History:
    """The files that still need a commit are listed in the home, so a failure or a kill is made good next time."""

    def __init__(self, home: Home, root: Path) -> None:
        self._root, self._list = root, home.root / "vault-uncommitted.json"

    def _pending(self) -> set[str]:
        return set(json.loads(self._list.read_text())) if self._list.exists() else set()

    def expect(self, files: Iterable[Path]) -> None:
        if names := {file.relative_to(self._root).as_posix() for file in files}:
            write_atomically(self._list, json.dumps(sorted(names | self._pending())))

    def commit(self) -> str | None:
        if not (pending := self._pending()) or not shutil.which("git"):
            self._list.unlink(missing_ok=True)
            return None
        if not any((folder / ".git").exists() for folder in (self._root, *self._root.parents)):
            self._git("init", "--quiet")
        prefix = self._git("rev-parse", "--show-prefix").rstrip("\n")
        status = self._git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", ".")
        changed = pending & {entry[3:].removeprefix(prefix) for entry in status.split("\0")}
        if changed:
            by_name = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self._git("add", *by_name, files=[name for name in changed if (self._root / name).exists()])
            self._git(
                "commit",
                "--only",
                "--quiet",
                "--message",
                f"Update {len(changed):,} file(s) from memlens",
                *by_name,
                files=changed,
            )
        self._list.unlink()
        return self._git("rev-parse", "--short", "HEAD").strip() if changed else None

    def _git(self, *arguments: str, files: Iterable[str] = ()) -> str:
        command = [
            "git",
            "--literal-pathspecs",
            *(part for setting in _SETTINGS for part in ("-c", setting)),
            *arguments,
        ]
        # Inside another repository's hook, these would point at that repository.
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        }
        try:
            done = subprocess.run(
                command,
                cwd=self._root,
                env=environment,
                input="\0".join(files),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=120,
                check=False,
            )
            problem = done.returncode and (done.stderr.strip() or done.stdout.strip() or "It failed.").splitlines()[0]
        except subprocess.TimeoutExpired:
            done, problem = None, "It took too long."
        if problem or not done:
            raise MemlensError(
                f"The vault is written, but not committed. The next run tries again. git {arguments[0]}: {problem}"
            )
        return done.stdout
