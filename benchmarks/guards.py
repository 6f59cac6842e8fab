"""Replay real workspaces' commits through the write guards: how often each speaks, and with SHOW=1 what it says.

Each changed memory file of a commit is one write, checked against the memory as it was before that commit.
"""

import os
import random
import shutil
import subprocess
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from harness import arguments, report
from real_memory import WORKSPACES, Workspace

from memlens.analysis.chunking.stage import CHUNK
from memlens.analysis.view import View
from memlens.quality.gate.stage import GATE
from memlens.quality.guards.changes import Change, read_note
from memlens.quality.guards.standing import StandingNotes
from memlens.quality.guards.writes import check_write
from memlens.sources.ingest import INGEST
from memlens.sources.tools.memory_files import is_memory_file
from memlens.store.access import Access
from memlens.store.home import Home
from memlens.store.settings.file import remember_corpora
from memlens.store.stages import open_build, run_stages

COMMITS = 20


def git(checkout: Path, *command: str) -> bytes:
    return subprocess.run(["git", "-C", checkout, *command], capture_output=True, check=False).stdout


def names(checkout: Path, *command: str) -> list[str]:
    return [name for name in git(checkout, *command).decode().split("\0") if is_memory_file(name)]


def replay(checkout: Path, workspace: Workspace, work: Path) -> None:
    commits = git(
        checkout, "rev-list", "--no-merges", "--min-parents=1", workspace.commit, "--", *workspace.memory
    ).split()
    chosen = set(random.Random(0).sample(commits, min(COMMITS, len(commits))))
    folder, home = work / workspace.name, Home(work / f"{workspace.name}-guards")
    counts, seconds = Counter[str](), []
    for commit in (commit.decode() for commit in reversed(commits) if commit in chosen):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for name in names(checkout, "ls-tree", "-rz", "--name-only", f"{commit}^", "--", *workspace.memory):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(git(checkout, "show", f"{commit}^:{name}"))
        home.create()
        remember_corpora(home, [folder], "notes", git=False)
        with open_build(home, ("notes",)) as build:
            run_stages(build, (INGEST, CHUNK, GATE))
            view = View(home, build.settings, Access(), build.warehouse)
            view.derived(StandingNotes)
            changed = ("diff", "-z", "--name-only", "--diff-filter=AM", f"{commit}^", commit, "--", *workspace.memory)
            for name in names(checkout, *changed)[:10]:
                after = git(checkout, "show", f"{commit}:{name}").decode(errors="replace")
                change = Change(folder / name, read_note(folder / name) or "", after, is_edit=True)
                started = time.perf_counter()
                found = check_write(view, change, lambda _: True, datetime.now(UTC), build.settings)
                seconds.append(time.perf_counter() - started)
                counts.update({objection.kind for objection in found})
                for objection in found if os.environ.get("SHOW") else ():
                    print(f"  {commit[:8]} {name} {objection.kind}: {objection.text}")
    if seconds:
        figures = {"median_ms": 1000 * median(seconds), "slowest_ms": 1000 * max(seconds)}
        report(workspace.name, held_out=workspace.is_held_out, writes=len(seconds), **counts, **figures)


def main() -> None:
    options = arguments(__doc__, "tuning", "held_out")
    for workspace in WORKSPACES:
        checkout = options.data / workspace.name
        if checkout.exists() and ("held_out" if workspace.is_held_out else "tuning") in options.parts:
            replay(checkout, workspace, options.work)


if __name__ == "__main__":
    main()
