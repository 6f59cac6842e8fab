"""Measure `memlens check` on code repositories' instruction files, beside ctxlint and agnix, where they are on the path.

    python benchmarks/instructions.py corrected --data DIR NAME...     lines that maintainers went on to correct
    python benchmarks/instructions.py time --data DIR NAME...          CPU time at each repository's head
    python benchmarks/instructions.py packets --data DIR --work DIR NAME...     write `verify` packets for the same commits
    python benchmarks/instructions.py read --data DIR --work DIR NAME...        take the answers beside them, and count

Each label is a line that a commit changed, and that was already untrue of the code at its parent. The tools run on that parent.
"""

import argparse
import json
import resource
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from real_memory import LABELS

MEMLENS = str(Path(sys.executable).with_name("memlens"))
COMMANDS = {
    "memlens": [MEMLENS, "check", ".", "--leads", "--json"],
    "ctxlint": ["ctxlint", "--format", "json", "."],
    "agnix": ["agnix", "--format", "json", "."],
}
_ABOUT_TRUTH = ("dead_reference", "contradiction", "broken_link", "stale")
Places = list[tuple[Path, int]]


def _run(command: list[str], folder: Path) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def _own(rows: list[dict], folder: Path, tiers: tuple[str, ...]) -> Places:
    wanted = (row for row in rows if row["tier"] in tiers and row["kind"] in _ABOUT_TRUTH)
    return [(folder / row["path"], at) for row in wanted for at in range(row["start_line"], row["end_line"] + 1)]


def _raised(folder: Path) -> tuple[dict[str, Places], Counter[str]]:
    """A peer is credited with any finding on the line, whatever it says. memlens must say that the line is untrue."""
    own, ctxlint, agnix = (
        json.loads((shutil.which(one[0]) and _run(one, folder)) or "{}") for one in COMMANDS.values()
    )
    places = {
        "sure": _own(own, folder, ("sure",)),
        "with_leads": _own(own, folder, ("sure", "lead")),
        "ctxlint": [
            (folder / file["path"], one["line"]) for file in ctxlint.get("files", ()) for one in file["issues"]
        ],
        "agnix": [(folder / one["file"], one["line"]) for one in agnix.get("diagnostics", ())],
    }
    counts = Counter({f"raised_{name}": len(places[name]) for name in ("ctxlint", "agnix")}, raised_memlens=len(own))
    return places, counts


def _commits(name: str) -> Iterator[tuple[str, list[dict]]]:
    rows = map(json.loads, (LABELS / "corrected_instructions.jsonl").read_text().splitlines())
    own = sorted((row for row in rows if row["repository"] == name), key=lambda row: row["commit"])
    yield from ((commit, list(labels)) for commit, labels in groupby(own, lambda row: row["commit"]))


def _check_out_parent(checkout: Path, commit: str, folder: Path) -> None:
    if not folder.exists():
        _run(["git", "clone", "--shared", "--no-checkout", str(checkout), str(folder)], checkout)
    _run(["git", "checkout", "--force", f"{commit}^"], folder)
    _run(["git", "reset"], folder)
    _run(["git", "clean", "-fdx"], folder)


def _count(labels: list[dict], folder: Path, places: dict[str, Places]) -> Counter[str]:
    counts = Counter()
    for label in labels:
        place = ((folder / label["path"]).resolve(), label["line"])
        finders = [tool for tool, own in places.items() if place in {(file.resolve(), at) for file, at in own}]
        counts.update(["lines", *finders])
        counts.update([f"{name}_without_behaviour" for name in ("lines", *finders) if label["kind"] != "behaviour"])
        print(" ", label["commit"][:7], f"{label['path']}:{label['line']}", label["kind"], *finders, file=sys.stderr)
    return counts


def corrected(checkout: Path, _: Path | None) -> Counter[str]:
    counts = Counter()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, checkout.name)
        for commit, labels in _commits(checkout.name):
            _check_out_parent(checkout, commit, folder)
            places, raised = _raised(folder)
            counts += raised + _count(labels, folder, places)
    return counts


def packets(checkout: Path, work: Path) -> Counter[str]:
    """Four commits are drawn by their ids. Only the files with a label are read, which spares the reader the rest."""
    counts = Counter()
    for commit, labels in islice(_commits(checkout.name), 4):
        own = work / f"{checkout.name}-{commit[:7]}"
        own.mkdir(parents=True, exist_ok=True)
        _check_out_parent(checkout, commit, own / "code")
        verify = [MEMLENS, "--home", "home", "verify", "--json", "--packets"]
        _run([*verify, "all", "code", "--max-tokens", "8000"], own)
        written = json.loads(_run([*verify, "packets", *{f"code/{one['path']}" for one in labels}], own))["packets"]
        counts.update(packets=len(written), tokens=sum(one["tokens"] for one in written))
    return counts


def read(checkout: Path, work: Path) -> Counter[str]:
    counts = Counter()
    for commit, labels in _commits(checkout.name):
        own = work / f"{checkout.name}-{commit[:7]}"
        if any((own / "packets").glob("*.json")):
            rows = json.loads(_run([MEMLENS, "--home", "home", "verify", "--json", "--answers", "packets"], own))[
                "findings"
            ]
            rows += json.loads(_run(COMMANDS["memlens"], own / "code"))
            tiers = {"sure": ("sure",), "with_leads": ("sure", "lead")}
            counts += _count(labels, own / "code", {name: _own(rows, own / "code", one) for name, one in tiers.items()})
    return counts


def time(checkout: Path, _: Path | None) -> Counter[str]:
    """Return the median milliseconds of five runs, with those of child processes."""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def once(command: list[str]) -> float:
        before = used()
        _run(command, checkout)
        return used() - before

    return Counter(
        {tool: round(1000 * statistics.median(once(one) for _ in range(5))) for tool, one in COMMANDS.items()}
    )


def main() -> None:
    steps = {step.__name__: step for step in (corrected, time, packets, read)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path)
    arguments, total = parser.parse_args(), Counter()
    for name in arguments.names:
        counts = steps[arguments.step](arguments.data / name, arguments.work)
        print(name, dict(counts), flush=True)
        total.update(counts)
    print("all", dict(total))


if __name__ == "__main__":
    main()
