"""Corrections and standing instructions in real transcripts, with and without a reader. The labels are model-labelled.

python benchmarks/read_cases.py --data DIR --work DIR packets     run the held-out conversations, and write WORK/packets
python benchmarks/read_cases.py --data DIR --work DIR read        take the answers beside them, and score both judges
"""

import json
import shutil
from argparse import Namespace
from pathlib import Path

import tomlkit
from harness import arguments, report, score
from real_memory import LABELS, TODAY
from real_transcripts import TRANSCRIPTS, is_held_out
from usage import held_out_turns

from memlens.operations.packet_files import write_packets
from memlens.operations.verifying import find_due, hand_out
from memlens.store.home import Home

_FOUND = {
    "correction": "select feedback_message_id as id from response_audits where feedback = 'correction'",
    "standing": "select message_id as id from standing_instructions where kind != 'fact'",
}


def _conversation_of(file: Path) -> str:
    with file.open(errors="replace") as lines:
        return next(json.loads(line)["sessionId"] for line in lines if '"sessionId"' in line)


def _found(home: Path) -> dict[str, list[str]]:
    return {label: [row["id"] for row in TODAY.memlens(home, "sql", query)] for label, query in _FOUND.items()}


def packets(options: Namespace) -> None:
    home, corpora = options.work / "home", {}
    labelled = list(map(json.loads, (LABELS / "real_turns.jsonl").read_text().splitlines()))
    for source in TRANSCRIPTS:
        (folder := options.work / source.name).mkdir(parents=True, exist_ok=True)
        files = (options.data / source.name / row["path"] for row in labelled if row["repository"] == source.repository)
        for number, file in enumerate(file for file in files if is_held_out(_conversation_of(file))):
            shutil.copy(file, folder / f"{number}.jsonl")
        for number, path in enumerate((folder, *(options.data / one for one in source.notes))):
            if "*" in path.name or path.exists():
                corpora[f"{source.name}-{number}"] = {"path": str(path.resolve()), "agent": source.name}
    home.mkdir(exist_ok=True)
    (home / "memlens.toml").write_text(tomlkit.dumps({"corpora": corpora}))
    TODAY.memlens(home, "run")
    (options.work / "local.json").write_text(json.dumps(_found(home)))
    due = find_due(Home(home), (), 60_000, None, roles=("chats",)).packets
    hand_out(Home(home), due)
    write_packets(options.work / "packets", due)
    cases, tokens = sum(one.line_count for one in due.values()), sum(one.tokens for one in due.values())
    report("packets", count=len(due), cases=cases, tokens_for_100=100 * tokens // cases)


def read(options: Namespace) -> None:
    home = options.work / "home"
    report("answers", rejected=len(TODAY.memlens(home, "verify", "--answers", options.work / "packets")["rejected"]))
    judges = {"local": json.loads((options.work / "local.json").read_text()), "reader": _found(home)}
    for label in _FOUND:
        turns = [turn for turn in held_out_turns(options) if label == "standing" or "unsure" not in turn["labels"]]
        for name, found in judges.items():
            score(
                f"{label}, {name}",
                [label in one["labels"] for one in turns],
                [one["message_id"] in found[label] for one in turns],
            )


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (packets, read)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
