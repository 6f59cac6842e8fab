"""Measure `memlens tidy` on real workspaces, beside the sentence "clean up your MEMORY.md", and `check --since` on real rewrites.

    python benchmarks/tidy.py sizes --data DIR --work DIR      tokens saved, and values that are gone
    python benchmarks/tidy.py answers --work DIR               questions answered, from WORK/graded/NAME.jsonl
    python benchmarks/tidy.py rewrites --data DIR --work DIR NAME...     write a sample of reported losses, to be judged

WORK/NAME holds `home`, with a reader's answers taken; `tidied`, the copy of the workspace that the home reads; and `baseline`,
the copy that the model cleaned up. A graded row has the question's `sort`, and whether `before`, `tidied` and `baseline` were right.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from memlens.operations.checking import check_paths
from memlens.operations.tidying import draft
from memlens.quality.fixes.applying import apply_patch
from memlens.quality.notes.budget import estimate_tokens
from memlens.quality.notes.todos import OPEN_BOX
from memlens.store.home import Home

# Written apart from the product's own check: code, paths, numbers of two digits or more, and capitalised words inside a sentence.
_VALUE = re.compile(r"`([^`\n]+)`|([\w.~-]+/[\w./-]*\w)|(\d[\d.,:-]*\d)|(?<=[a-z,] )([A-Z][a-zA-Z]{2,})", re.ASCII)
_PROMPT_FILES = ("MEMORY.md", "AGENTS.md", "CLAUDE.md", "USER.md", "SOUL.md")
_COMMITS, _LOSSES_OF_A_COMMIT, _FEWEST_REMOVED = 12, 3, 5


def _notes(folder: Path) -> str:
    return "\n".join(file.read_text(errors="replace") for file in folder.rglob("*.md") if file.is_file()).casefold()


def _gone(texts: list[str], notes: str) -> set[str]:
    values = {"".join(groups) for text in texts for groups in _VALUE.findall(text)}
    values |= {text.partition("]")[2].strip(" *")[:12] for text in texts if OPEN_BOX.search(text)}
    return {value for value in values if value.casefold() not in notes}


def sizes(data: Path, work: Path) -> Counter[str]:
    home, saved = Home(work / "home"), work / "account.json"
    if not saved.exists():
        result = draft(home)
        apply_patch(home, result.diff)
        saved.write_text(json.dumps({"files": result.files, "account": result.account, "held": result.held}))
    result, counts = json.loads(saved.read_text()), Counter()
    for file in result["files"]:
        cleaned = estimate_tokens((work / "baseline" / file["path"]).read_text())
        for prefix in ("prompt", *(["memory"] if file["path"].endswith("MEMORY.md") else [])):
            counts.update({f"{prefix}_before": file["tokens_before"], f"{prefix}_tidied": file["tokens_after"]})
            counts[f"{prefix}_baseline"] += cleaned
        counts["over_limit"] += not file["is_within_limit"]
    counts.update(Counter(row["fate"] for row in result["account"]), held=len(result["held"]))
    without_verdict = [row["text"] for row in result["account"] if not row["why"] and "[REDACTED" not in row["text"]]
    never_there = _gone(without_verdict, _notes(data))
    for name in ("tidied", "baseline"):
        counts[f"gone_{name}"] = len(_gone(without_verdict, _notes(work / name)) - never_there)
    return counts


def answers(graded: Path) -> Counter[str]:
    counts = Counter()
    for row in map(json.loads, graded.read_text().splitlines()):
        counts[row["sort"]] += 1
        for name in ("before", "tidied", "baseline"):
            counts[f"{row['sort']}_{name}"] += row[name]
            counts[f"lost_{name}"] += row["before"] and not row[name]
    return counts


def rewrites(checkout: Path, work: Path) -> Counter[str]:
    """A rewrite is a commit that removes five or more lines of a prompt file."""
    copy, chance, counts = work / "rewritten", random.Random(0), Counter()
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(checkout, copy, symlinks=True)

    def git(*arguments: str) -> str:
        return subprocess.run(["git", "-C", copy, *arguments], capture_output=True, text=True, check=False).stdout

    entries = git("log", "--no-merges", "--numstat", "--format=@%H", "--", *_PROMPT_FILES).split("@")[1:]
    commits = [one[:40] for one in entries if sum(map(int, re.findall(r"\t(\d+)\t", one))) >= _FEWEST_REMOVED]
    for commit in chance.sample(commits, min(_COMMITS, len(commits))):
        git("checkout", "--force", commit)
        with check_paths([copy], select=["dropped_lines"], since=f"{commit}^") as checked:
            sure = (row for row in checked.findings if row["tier"] == "sure")
            lost = [(row["path"], at) for row in sure for at in json.loads(row["details"])["old_lines"]]
        counts.update(rewrites=1, with_losses=bool(lost), losses=len(lost))
        for path, line in chance.sample(lost, min(_LOSSES_OF_A_COMMIT, len(lost))):
            with (work.parent / "losses.jsonl").open("a") as file:
                print(
                    json.dumps({"repository": str(checkout), "commit": commit, "path": path, "line": line}), file=file
                )
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("sizes", "answers", "rewrites"))
    parser.add_argument("names", nargs="+")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    arguments, total = parser.parse_args(), Counter()
    for name in arguments.names:
        if arguments.step == "answers":
            counts = answers(arguments.work / "graded" / f"{name}.jsonl")
        else:
            step = sizes if arguments.step == "sizes" else rewrites
            counts = step(arguments.data / name, arguments.work / name)
        print(name, dict(counts), flush=True)
        total.update(counts)
    print("all", dict(total))


if __name__ == "__main__":
    main()
