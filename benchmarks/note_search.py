"""Search and hints on real workspaces, beside BM25, vectors alone and the first release.

The questions give away what the workspaces say, so they are not shipped. They are read from
--data/labels/questions/NAME.jsonl: a `question`, its `kind` (fact, current or unanswerable), its `answers` as
[path, first line, last line], and for a current one the places of the `old` value.
"""

import json
from argparse import Namespace
from collections import defaultdict
from statistics import mean
from typing import Any

from harness import arguments, report
from real_memory import FIRST_RELEASE, TODAY, WORKSPACES, Version

Row = dict[str, Any]
_ASK = """
import json, sys, uuid
from pathlib import Path
from memlens.query import Memory
memory, results = Memory(sys.argv[1]), []
memory.warm_up()
roots = dict(memory.sql("select corpus, root from corpora").rows())
for line in Path(sys.argv[2]).read_text().splitlines():
    asked = json.loads(line)
    asked["hits"] = {
        mode: [
            (str(Path(roots[hit.corpus], hit.path)), hit.start_line, hit.end_line, len(hit.text))
            for hit in memory.search(asked["question"], k=10, mode=mode)
        ]
        for mode in sys.argv[3:]
    }
    asked["is_hinted"] = bool(memory.hints(asked["question"], uuid.uuid4().hex).memories)
    results.append(asked)
print(json.dumps(results))
"""


def rank_of(places: list[Any], hits: list[Any]) -> int:
    """From 0, and 99 when no hit overlaps any of the places."""
    for rank, (found, first, last, _) in enumerate(hits):
        if any(found.endswith(f"/{path}") and start <= last and first <= end for path, start, end in places):
            return rank
    return 99


def figures(name: str, asked: list[Row], mode: str) -> None:
    answerable = [one for one in asked if one["answers"]]
    ranks = [rank_of(one["answers"], one["hits"][mode]) for one in answerable]
    changed = [(rank, one) for rank, one in zip(ranks, answerable, strict=True) if one["kind"] == "current"]
    hints = {
        "hinted_unanswerable": mean(one["is_hinted"] for one in asked if not one["answers"]),
        "hinted_answerable": mean(one["is_hinted"] for one in answerable),
    }
    report(
        name,
        questions=len(asked),
        first=mean(rank == 0 for rank in ranks),
        top_5=mean(rank < 5 for rank in ranks),
        # One passage can hold both values, and then neither is above.
        current_above_old=mean(rank < 99 and rank <= rank_of(one["old"], one["hits"][mode]) for rank, one in changed),
        characters=mean(hit[3] for one in asked for hit in one["hits"][mode][:5]),
        **(hints if mode == "hybrid" else {}),
    )


def measure(options: Namespace, version: Version, is_held_out: bool, *modes: str) -> None:
    by_language: dict[str, list[Row]] = defaultdict(list)
    for workspace in WORKSPACES:
        questions = options.data / "labels" / "questions" / f"{workspace.name}.jsonl"
        if workspace.is_held_out == is_held_out and questions.exists():
            home, _ = version.home(options.work, options.data / workspace.name, workspace)
            by_language[workspace.language] += json.loads(version.python(_ASK, home, questions, *modes))
    for mode in modes:
        figures(f"{version.name}, {mode}", [one for asked in by_language.values() for one in asked], mode)
    figures(f"{version.name}, English only", by_language["English"], "hybrid")


def held_out(options: Namespace) -> None:
    measure(options, TODAY, True, "hybrid", "keyword", "vector")


def first_release(options: Namespace) -> None:
    measure(options, Version.at(FIRST_RELEASE, options.work), True, "hybrid")


def tuning(options: Namespace) -> None:
    measure(options, TODAY, False, "hybrid")


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (held_out, first_release, tuning)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
