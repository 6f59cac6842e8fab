"""What every benchmark shares: arguments, timing in a fresh process, and printing."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


def arguments(description: str | None, *parts: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--work", type=Path, help="keep homes here, so that a second run reuses their vectors")
    if parts:
        parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parsed = parser.parse_args()
    parsed.work = (parsed.work or Path(tempfile.mkdtemp(prefix="memlens-benchmark-"))).resolve()
    parsed.work.mkdir(parents=True, exist_ok=True)
    if parts:
        if unknown := set(parsed.parts) - set(parts):
            parser.error(f"unknown parts: {', '.join(unknown)}")
        parsed.parts = parsed.parts or list(parts)
    return parsed


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_gb: float
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def python(*command: object) -> Finished:
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return Finished(time.perf_counter() - started, usage.ru_maxrss / 1024**2, output)


def memlens(home: Path, *command: object) -> Finished:
    return python("-c", "from memlens.cli.main import main; main()", "--home", home, *command, "--json")


def report(name: str, /, **figures: object) -> None:
    shown = (f"{key}={value:.3f}" if isinstance(value, float) else f"{key}={value}" for key, value in figures.items())
    print(f"{name}: {', '.join(shown)}", flush=True)


def score(name: str, truth: Sequence[bool], found: Sequence[bool]) -> None:
    from sklearn.metrics import precision_recall_fscore_support

    precision, recall, f1, _ = precision_recall_fscore_support(truth, found, average="binary", zero_division=0)
    report(name, rows=len(truth), positives=sum(truth), precision=precision, recall=recall, f1=f1)


def run_stages(
    work: Path, name: str, stages: Sequence[Any], query: str = "select 1"
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Only these stages, on the corpus `name`: their metrics, and the rows of a query on the warehouse."""
    from memlens.store.home import Home
    from memlens.store.settings.file import remember_corpora
    from memlens.store.stages import open_build

    (home := Home(work / f"{name}-home")).create()
    remember_corpora(home, [work / name])
    with open_build(home) as build:
        return {stage.name: stage.run(build) for stage in stages}, build.warehouse.frame(query).to_dicts()
