"""The cost of a memory's history, a past day beside `check` on a checkout of it, and the export beside DuckDB's own COPY."""

import json
import shutil
import subprocess
import time
from argparse import Namespace
from pathlib import Path

import duckdb
from harness import arguments, memlens, python, report
from real_memory import WORKSPACES, write_settings
from sentence_notes import write_sentence_notes

_WORKSPACE = next(one for one in WORKSPACES if one.name == "oracle1-workspace")
_EXPORT = """
import sys, time
from memlens.query import Memory
memory = Memory(sys.argv[1])
memory.search("load the libraries", mode="keyword")
start = time.perf_counter()
memory.export(sys.argv[2])
print(time.perf_counter() - start)
"""


def _git(folder: Path, *command: object) -> str:
    return subprocess.check_output(["git", "-C", folder, *map(str, command)], text=True).strip()


def _clone(options: Namespace, name: str, revision: str) -> tuple[Path, Path]:
    checkout, home = options.work / name / _WORKSPACE.name, options.work / name / "home"
    shutil.rmtree(checkout.parent, ignore_errors=True)
    _git(options.work, "clone", "--quiet", "--shared", (options.data / _WORKSPACE.name).resolve(), checkout)
    _git(checkout, "checkout", "--quiet", revision)
    write_settings(home, checkout, _WORKSPACE)
    return checkout, home


def commits(options: Namespace) -> None:
    checkout, home = _clone(options, "commits", f"{_WORKSPACE.commit}~20")
    for name, revision in (("first run", "HEAD"), ("20 commits later", _WORKSPACE.commit)):
        _git(checkout, "checkout", "--quiet", revision)
        run = memlens(home, "run")
        count = _git(checkout, "rev-list", "--count", "HEAD")
        report(name, commits=count, seconds=run.seconds, history=run.json["stage_seconds"]["trace_history"])


def days(options: Namespace) -> None:
    checkout, home = _clone(options, "days", _WORKSPACE.commit)
    dates = sorted(set(_git(checkout, "log", "--first-parent", "--format=%as").split()))
    for day in dates[1 :: len(dates) // 4]:
        past = memlens(home, "findings", "--as-of", day, "--leads", "--limit", 100_000)
        times = (row.split() for row in _git(checkout, "log", "--first-parent", "--format=%H %at").splitlines())
        commit = next(commit for commit, at in times if time.strftime("%F", time.gmtime(int(at))) <= day)
        then, its_home = _clone(options, "then", commit)
        (its_home / "memlens.toml").write_text((home / "memlens.toml").read_text().replace(str(checkout), str(then)))
        found = [past.json, memlens(its_home, "check", then).json]
        ours, theirs = (
            {(r["rule"], r["path"], r["start_line"]) for r in rows if r["tier"] == "sure"} for rows in found
        )
        report(
            day,
            sure=len(ours),
            differing=json.dumps(sorted({rule for rule, *_ in ours ^ theirs})),
            seconds=past.seconds,
        )


def export(options: Namespace) -> None:
    write_sentence_notes(options.data, notes := options.work / "notes-100000", 100_000)
    memlens(home := options.work / "notes-100000-home", "run", notes, "--job", "index")
    for folder in ("ours", "theirs"):
        shutil.rmtree(options.work / folder, ignore_errors=True)
    (options.work / "theirs").mkdir()
    ours = python("-c", _EXPORT, home, options.work / "ours")
    with duckdb.connect() as connection:
        connection.execute(f"attach '{home}/latest.duckdb' as latest (read_only); use latest")
        connection.execute(f"create temp table vectors as from '{options.work}/ours/vectors.parquet'")
        start = time.perf_counter()
        for file in (options.work / "ours").iterdir():
            connection.execute(f"copy {file.stem} to '{options.work}/theirs/{file.name}'")
        theirs = time.perf_counter() - start
    report("export", seconds=ours.json, copy_seconds=theirs, ratio=ours.json / theirs, peak_gb=ours.peak_gb)


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (commits, days, export)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
