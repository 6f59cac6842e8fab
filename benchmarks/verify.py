"""Measure `memlens verify` on real workspaces, against lists of faults that were made without sight of memlens.

    python benchmarks/verify.py packets --data DIR --work DIR --lists DIR     write packets, and say what they hold
    python benchmarks/verify.py score --data DIR --work DIR --lists DIR --baseline DIR     once each NAME.json is written
    python benchmarks/verify.py replay --data DIR --work DIR --lists DIR      the tokens of ten days' reading

`--lists` and `--baseline` hold WORKSPACE.jsonl, with the `path`, `line`, `end_line` and `evidence` of each fault.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import Any

from memlens.operations.packet_files import take_folder, write_packets
from memlens.operations.tasks import VERIFY
from memlens.operations.verifying import find_due, hand_out, take_answers
from memlens.quality.notes.budget import estimate_tokens
from memlens.quality.reading.packets import Packet
from memlens.store.home import Home
from memlens.store.settings.declared import Reading
from memlens.store.settings.file import remember_corpora

Rows = list[dict[str, Any]]
_PLANTED_VALUES = ("on port 58213", "at 10.77.3.41", "by Thessaly", "in `ops/rollback9.sh`", "via ops@plover.example")


def _rows(file: Path) -> Rows:
    return [json.loads(line) for line in file.read_text().splitlines() if line.strip()]


def _new_home(folder: Path, workspace: Path) -> Home:
    shutil.rmtree(folder, ignore_errors=True)
    home = Home(folder)
    with home.writer_lock(0):
        remember_corpora(home, [workspace.resolve()])
    return home


def _due(home: Home) -> dict[str, Packet]:
    return find_due(home, (), Reading().packet_tokens, None).packets


def _shown(packet: Packet) -> set[tuple[str | None, int]]:
    """The places that a packet's text quotes."""
    places, path = set(), None
    for line in packet.text.split("\n"):
        if heading := re.fullmatch(r"## (.+?)(?: \([^()]*\))?", line):
            path = heading[1]
        elif number := re.match(r"(\d+)\|", line):
            places.add((path, int(number[1])))
    return places


def _span(row: dict[str, Any]) -> set[tuple[str, int]]:
    return {(row["path"], number) for number in range(row["line"], (row.get("end_line") or row["line"]) + 1)}


def packets(workspace: Path, work: Path, faults: Rows, _: Rows) -> Counter[str]:
    home, started = _new_home(work / "home", workspace), time.perf_counter()
    due = _due(home)
    counts = Counter(milliseconds=round(1000 * (time.perf_counter() - started)), packets=len(due))
    prompt = {name: packet for name, packet in due.items() if packet.role == "prompt"}
    hand_out(home, prompt)
    write_packets(work / "packets", prompt)
    for role in ("prompt", "curated"):
        own = [packet for packet in due.values() if packet.role == role]
        paths = {line["path"] for packet in own for line in packet.lines.values()}
        counts[f"{role}_file_tokens"] = sum(estimate_tokens((workspace / path).read_text()) for path in paths)
        counts[f"{role}_packet_tokens"] = sum(packet.tokens for packet in own)
    shown = [({(one["path"], one["line"]) for one in packet.lines.values()}, _shown(packet)) for packet in due.values()]
    for fault in faults:
        holders = [places for checked, places in shown if checked & _span(fault)]
        counts.update(faults=1, faults_in_a_packet=bool(holders))
        if cited := {(one["path"], one["line"]) for one in fault.get("evidence") or () if one.get("line")}:
            counts.update(with_evidence=1, evidence_in_packet=any(cited & places for places in holders))
    return counts


def score(workspace: Path, work: Path, faults: Rows, baseline: Rows) -> Counter[str]:
    home = Home(work / "home")
    planted = _planted(home, work)
    outcomes = take_folder(home, work / "packets", VERIFY)
    verdicts = [verdict for outcome in outcomes for verdict in outcome.verdicts]
    places = {
        tier: {(line.note.path, line.number) for one in verdicts if one.confidence in levels for line in one.lines}
        for tier, levels in (("sure", ("high",)), ("all", ("high", "medium")))
    }
    places["baseline"] = {place for row in baseline for place in _span(row)}
    counts = Counter(faults=len(faults), verdicts=len(verdicts), rejected=sum(len(one.rejections) for one in outcomes))
    for name, found in places.items():
        counts[f"found_{name}"] = sum(bool(_span(fault) & found) for fault in faults)
    to_judge = [
        {"file": str(workspace / one.lines[0].note.path), "line": one.lines[0].number}
        | {"end_line": one.lines[-1].last_number, "verdict": one.verdict, "why": one.why, "rewrite": one.rewrite}
        | {"evidence": [passage.place for passage in one.evidence]}
        for one in verdicts
        if one.confidence == "high"
    ]
    (work / "to-judge.jsonl").write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in to_judge))
    if (work / "judged.jsonl").exists():
        for row in _rows(work / "judged.jsonl"):
            counts.update(sure=1, sure_right=row["is_right"])
            if row["rewrite"] is not None:
                counts.update(rewrites=1, rewrites_right=bool(row["is_rewrite_right"]))
    return Counter({**counts, **planted})


def _planted(home: Home, work: Path) -> dict[str, int]:
    """Spoil each of the reader's verdicts in turn, in a copy of the home, and count those that still pass."""
    shutil.rmtree(work / "spoiled", ignore_errors=True)
    copy, chance, answers = Home(shutil.copytree(home.root, work / "spoiled")), random.Random(0), {}
    for file in (work / "packets").glob("*.json"):
        spoiled = []
        for one in (one for one in json.loads(file.read_text())["verdicts"] if one["verdict"] != "secret"):
            words = one["quote"].split()
            words.insert(chance.randrange(len(words) + 1), "never")
            spoiled += [one | {"quote": " ".join(words)}]
            spoiled += [one | {"rewrite": f"{one.get('rewrite') or '- It runs'} {value}"} for value in _PLANTED_VALUES]
            for cited in (one.get("evidence") or [])[:1]:
                spoiled += [one | {"evidence": [cited | {"quote": f"{cited['quote']} was undone"}]}]
        answers[file.stem] = json.dumps({"verdicts": spoiled})
    outcomes = take_answers(copy, answers)
    passed = sum(len(outcome.verdicts) for outcome in outcomes)
    return {"planted": passed + sum(len(outcome.rejections) for outcome in outcomes), "planted_passed": passed}


def replay(workspace: Path, work: Path, *_: Rows) -> Counter[str]:
    """Each day's packets get an empty answer, which marks their lines as read. No model is needed to count tokens."""
    copy = work / "replayed"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(workspace, copy, symlinks=True)

    def git(*arguments: str) -> str:
        # A checkout of a mirror that lacks its largest files fails, having written all the others.
        return subprocess.run(["git", "-C", copy, *arguments], capture_output=True, text=True, check=False).stdout

    days = dict(line.split() for line in git("log", "--first-parent", "--reverse", "--format=%cs %H").splitlines())
    home, counts = _new_home(work / "replay-home", copy), Counter()
    for number, commit in enumerate(list(days.values())[-11:]):
        git("checkout", "--force", commit)
        due = _due(home)
        if number:
            whole = _due(_new_home(work / "whole-home", copy))
            counts.update(days=1, daily_tokens=sum(one.tokens for one in due.values()))
            counts.update(whole_tokens=sum(one.tokens for one in whole.values()))
        hand_out(home, due)
        take_answers(home, dict.fromkeys(due, '{"verdicts": []}'))
    counts["tokens_with_no_change"] = sum(one.tokens for one in _due(home).values())
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    steps = {step.__name__: step for step in (packets, score, replay)}
    parser.add_argument("step", choices=steps)
    for name in ("data", "work", "lists", "baseline"):
        parser.add_argument(f"--{name}", type=Path, required=name != "baseline")
    arguments, total = parser.parse_args(), Counter()
    for file in sorted(arguments.lists.glob("*.jsonl")):
        baseline = _rows(arguments.baseline / file.name) if arguments.baseline else []
        counts = steps[arguments.step](arguments.data / file.stem, arguments.work / file.stem, _rows(file), baseline)
        print(file.stem, dict(counts), flush=True)
        total.update(counts)
    print("all", dict(total))


if __name__ == "__main__":
    main()
