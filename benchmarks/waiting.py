"""How long an owner waits: for `check`, for packets, for a first run and for an edit.

"Imports" is importing Dagster, DuckDB and Polars. --data holds the real repositories and the public sets.
`code` needs ctxlint on the path.
"""

import shutil
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import tomlkit
from harness import arguments, memlens, python, report
from real_memory import SEALED, TODAY, WORD_LISTS, WORKSPACES, Version, Workspace, write_settings
from sentence_notes import write_sentence_notes

from memlens.serving.client import call, ensure_server
from memlens.store.server_file import Address

_NAMED = {workspace.name: workspace for workspace in (*WORKSPACES, *SEALED)}
_CODE = ("accrue", "ha-mcp", "eval-hub")
_ONE_MEGABYTE = ("belam-codex", "estuido-workspace")
_FIVE_AGENTS = ("CraigClaw", "belam-codex", "zer0daylabs", "estuido-workspace", "oracle1-workspace")
_REPEATS = 5


def seconds_of(work: Callable[[], object], repeats: int = _REPEATS) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def imports_seconds() -> float:
    return seconds_of(lambda: python("-c", "import dagster, duckdb, polars"))


def copy_notes(checkout: Path, workspace: Workspace, target: Path) -> None:
    for path in (path for name in workspace.memory for path in (checkout / name, *(checkout / name).rglob("*"))):
        if path.suffix == ".md" and path.is_file():
            (copy := target / path.relative_to(checkout)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)


def notes_with_history(options: Namespace, name: str) -> Path:
    """Return a clone in which only the notes are checked out."""
    if not (clone := options.work / f"{name}-notes").exists():
        subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", options.data / name, clone], check=True)
        subprocess.run(["git", "-C", clone, "reset", "--quiet", _NAMED[name].commit], check=True)
        copy_notes(options.data / name, _NAMED[name], clone)
    return clone


def megabytes(folder: Path, pattern: str = "*.md") -> float:
    return sum(path.stat().st_size for path in folder.rglob(pattern) if path.is_file()) / 1e6


def code(options: Namespace) -> None:
    imports = imports_seconds()
    for folder in (options.data / name for name in _CODE):
        own = seconds_of(lambda folder=folder: memlens(options.work / "none", "check", folder))
        command = ["ctxlint", "--format", "json", "."]
        peer = seconds_of(lambda f=folder, c=command: subprocess.run(c, cwd=f, capture_output=True, check=False), 3)
        report(folder.name, seconds=own, of_the_imports=own / imports, ctxlint_seconds=peer, of_ctxlint=own / peer)
    report("imports", seconds=imports)


def notes(options: Namespace) -> None:
    imports, none = imports_seconds(), options.work / "none"
    for name in _ONE_MEGABYTE:
        folder, home = notes_with_history(options, name), options.work / f"{name}-packets-home"
        checking = seconds_of(lambda folder=folder: memlens(none, "check", folder))
        report(name, megabytes=megabytes(folder), seconds=checking, of_the_imports=checking / imports)
        packets = seconds_of(lambda f=folder, h=home: memlens(h, "verify", f, "--packets", options.work / "packets"))
        report("  packets", seconds=packets, of_check=packets / checking)
    # Four agents with the same 5 MB of daily logs, and then a whole workspace with its transcripts.
    for number in range(4):
        copy_notes(options.data / "workspace", _NAMED["workspace"], options.work / f"large/workspace-a{number}")
    for folder in (options.work / "large", options.data / "oracle1-workspace"):
        large = seconds_of(lambda folder=folder: memlens(none, "check", folder), 3)
        report(folder.name, megabytes=megabytes(folder), seconds=large, of_the_imports=large / imports)


def light(options: Namespace) -> None:
    root, target = Path(__file__).parents[1], options.work / "light"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-deps", "--target", target]
    subprocess.run([*install, "--requirement", root / "requirements-check.txt", root], check=True)
    report("the light install", megabytes=megabytes(target, "*"))


def first_run(options: Namespace) -> None:
    whole, workspace = [], _NAMED[_ONE_MEGABYTE[0]]
    for version in (TODAY, Version.at(WORD_LISTS, options.work)):
        shutil.rmtree(home := options.work / f"first-run-{version.name}", ignore_errors=True)
        write_settings(home, options.data / workspace.name, workspace)
        started = time.perf_counter()
        with ThreadPoolExecutor() as pool:
            run = pool.submit(version.memlens, home, "run")
            while not ((home / "snapshots/current.json").exists() or run.done()):
                time.sleep(0.05)
            first = time.perf_counter() - started
        whole.append(time.perf_counter() - started)
        report(version.name, first_findings=first, whole_run=whole[-1])
        report("  stages", **run.result()["stage_seconds"])
    report(f"against {WORD_LISTS}", times_as_fast=whole[1] / whole[0])


def _add_line(note: Path) -> str:
    marker = f"boiler{time.time_ns()}"
    note.write_text(f"{note.read_text()}\n- The {marker} was serviced.\n")
    return marker


def _wait_under_serve(server: Address, note: Path) -> tuple[float, float]:
    """Return the seconds until a new line is found, and until the audit after it has ended."""
    while call(server, "ping", seconds=60)["run"]["is_running"]:
        time.sleep(0.1)
    before = call(server, "ping", seconds=60)
    marker, started = _add_line(note), time.perf_counter()
    question = f'{{"query": "{marker}", "mode": "keyword"}}'.encode()
    while call(server, "ping", seconds=60)["published_at"] == before["published_at"] or not any(
        marker in hit["text"] for hit in call(server, "search", question, 60)["hits"]
    ):
        time.sleep(0.05)
    searchable = time.perf_counter() - started
    while call(server, "ping", seconds=60)["run"]["finished_runs"] < before["run"]["finished_runs"] + 2:
        time.sleep(0.05)
    audited = time.perf_counter() - started
    # The server rests for three times as long as an audit took.
    time.sleep(3 * (audited - searchable))
    return searchable, audited


def _edit(corpus: Path, home: Path) -> None:
    chunks = sum(row["chunks"] for row in memlens(home, "run", corpus).json["corpora"])
    imports, note = imports_seconds(), min(corpus.glob("*/memory/*.md"))
    idle = seconds_of(lambda: memlens(home, "run"), 3)
    runs = [_add_line(note) and memlens(home, "run") for _ in range(3)]
    cold = median(run.seconds for run in runs)
    report(f"{chunks:,} chunks, a cold run", seconds=cold, idle_seconds=idle, ratio=cold / idle)
    report("  stages", **runs[-1].json["stage_seconds"])
    settings = tomlkit.parse((home / "memlens.toml").read_text())
    (home / "memlens.toml").write_text(tomlkit.dumps({**settings, "serve": {"watch": True}}))
    server = ensure_server(home)
    try:
        # The first edit also loads the pipeline, and is not counted.
        waits = [_wait_under_serve(server, note) for _ in range(4)][1:]
        for name, times in zip(("searchable", "audited"), zip(*waits, strict=True), strict=True):
            report(f"  {name} under serve", seconds=median(times), of_the_imports=median(times) / imports)
    finally:
        call(server, "stop")


def small_edit(options: Namespace) -> None:
    if not (corpus := options.work / "five-agents").exists():
        for number, name in enumerate(_FIVE_AGENTS):
            copy_notes(options.data / name, _NAMED[name], corpus / f"workspace-a{number}")
    _edit(corpus, options.work / "five-agents-home")


def large_edit(options: Namespace) -> None:
    write_sentence_notes(options.data, options.work / "notes-100000", 100_000)
    _edit(options.work / "notes-100000", options.work / "notes-100000-home")


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (code, notes, light, first_run, small_edit, large_edit)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
