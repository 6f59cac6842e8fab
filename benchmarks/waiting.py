"""How long an owner waits: for `check`, for a first run, and for an edit. "Imports" is importing Dagster, DuckDB and Polars.

`check` and `first_run` need the real workspaces as --data, and `edit` the public sets.
"""

import shutil
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import tomlkit
from harness import arguments, memlens, python, report
from real_memory import FIRST_RELEASE, TODAY, WORKSPACES, Version, write_settings
from sentence_notes import write_sentence_notes

from memlens.serving.client import call, ensure_server
from memlens.store.server_file import Address

_ONE_MEGABYTE = next(workspace for workspace in WORKSPACES if workspace.name == "belam-codex")
_REPEATS = 5


def imports_seconds() -> float:
    return median(python("-c", "import dagster, duckdb, polars").seconds for _ in range(_REPEATS))


def check(options: Namespace) -> None:
    checkout, imports = options.data / _ONE_MEGABYTE.name, imports_seconds()
    others = {path.name for path in checkout.iterdir()} - set(_ONE_MEGABYTE.memory)
    flags = [f"--exclude={pattern}" for pattern in (*others, "*.json", "*.jsonl", "*.csv")]
    seconds = median(memlens(options.work / "none", "check", checkout, *flags).seconds for _ in range(_REPEATS))
    report("check", seconds=seconds, imports_seconds=imports, ratio=seconds / imports)
    # Ten agents, and no Git history, which a copy would not have.
    times = []
    for copies in (1, 10):
        shutil.rmtree(state := options.work / f"copies-{copies}", ignore_errors=True)
        for number in range(copies):
            ignore = shutil.ignore_patterns(*others, "*.json", "*.jsonl", "*.csv")
            shutil.copytree(checkout, state / f"workspace-a{number}", ignore=ignore)
        times.append(memlens(options.work / "none", "check", state).seconds)
    report("ten times the size", seconds=times[1], times_the_time=times[1] / times[0])


def first_run(options: Namespace) -> None:
    imports, whole = imports_seconds(), []
    for version in (TODAY, Version.at(FIRST_RELEASE, options.work)):
        shutil.rmtree(home := options.work / f"first-run-{version.name}", ignore_errors=True)
        write_settings(home, options.data / _ONE_MEGABYTE.name, _ONE_MEGABYTE)
        started = time.perf_counter()
        with ThreadPoolExecutor() as pool:
            run = pool.submit(version.memlens, home, "run")
            while not ((home / "snapshots/current.json").exists() or run.done()):
                time.sleep(0.05)
            first = time.perf_counter() - started
        whole.append(time.perf_counter() - started)
        report(version.name, first_findings=first, times_the_imports=first / imports, whole_run=whole[-1])
        report("  stages", **run.result()["stage_seconds"])
    report("against the first release", times_as_fast=whole[1] / whole[0], imports_seconds=imports)


def _add_line(note: Path) -> str:
    marker = f"boiler{time.time_ns()}"
    note.write_text(f"{note.read_text()}- The {marker} was serviced.\n")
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
        time.sleep(0.1)
    searchable = time.perf_counter() - started
    while call(server, "ping", seconds=60)["run"]["finished_runs"] < before["run"]["finished_runs"] + 2:
        time.sleep(0.5)
    audited = time.perf_counter() - started
    # The server rests for three times as long as an audit took.
    time.sleep(3 * (audited - searchable))
    return searchable, audited


def edit(options: Namespace) -> None:
    corpus, home = options.work / "notes-100000", options.work / "notes-100000-home"
    write_sentence_notes(options.data, corpus, 100_000)
    memlens(home, "run", corpus)
    imports, note = imports_seconds(), min(corpus.rglob("*.md"))
    idle = median(memlens(home, "run").seconds for _ in range(3))
    _add_line(note)
    cold = memlens(home, "run")
    report("a cold whole run", seconds=cold.seconds, idle_seconds=idle, ratio=cold.seconds / idle)
    report("  stages", **cold.json["stage_seconds"])
    alone = memlens(home, "search", "how do I train for a marathon?").seconds
    settings = tomlkit.parse((home / "memlens.toml").read_text())
    (home / "memlens.toml").write_text(tomlkit.dumps({**settings, "serve": {"watch": True}}))
    server = ensure_server(home)
    try:
        # The first edit also loads the pipeline, and is not counted.
        waits = [_wait_under_serve(server, note) for _ in range(3)][1:]
        searchable, audited = (median(times) for times in zip(*waits, strict=True))
        report("searchable under serve", seconds=searchable, imports_seconds=imports, ratio=searchable / imports)
        report("audited under serve", seconds=audited)
        served = memlens(home, "search", "how do I train for a marathon?").seconds
        report("a cold search", alone_seconds=alone, through_the_server=served)
    finally:
        call(server, "stop")


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (check, first_run, edit)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
