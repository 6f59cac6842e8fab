"""The people found in real workspaces, against a model's list of those whom each knows.

The lists hold names, so they are not shipped. They are read from --data/labels/people/NAME.jsonl: a person's `names`,
and whether the notes state a role (`has_role`).
"""

import json
from argparse import Namespace
from collections import Counter

from harness import arguments, report
from real_memory import FIRST_RELEASE, TODAY, WORKSPACES, Version


def measure(options: Namespace, version: Version, is_held_out: bool) -> None:
    counts = Counter[str]()
    for workspace in WORKSPACES:
        labels = options.data / "labels" / "people" / f"{workspace.name}.jsonl"
        if workspace.is_held_out != is_held_out or not labels.exists():
            continue
        home, _ = version.home(options.work, options.data / workspace.name, workspace)
        found = version.memlens(home, "people")
        counts["found"] += len(found)
        for person in map(json.loads, labels.read_text("utf-8").splitlines()):
            names = set(map(str.casefold, person["names"]))
            same = [one for one in found if one["name"].casefold() in names]
            counts.update(listed=1, right=bool(same), with_role=person["has_role"] and bool(same))
            counts["role_given"] += person["has_role"] and any(one["role"] for one in same)
    if not counts:
        raise SystemExit(f"There is no list of people in {options.data / 'labels' / 'people'}.")
    report(f"people, {version.name}", **counts)


def held_out(options: Namespace) -> None:
    measure(options, TODAY, True)
    measure(options, Version.at(FIRST_RELEASE, options.work), True)


def tuning(options: Namespace) -> None:
    measure(options, TODAY, False)


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (held_out, tuning)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
