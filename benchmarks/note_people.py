"""The people found in real workspaces, against a model's list of those whom each knows.

The lists hold names, so they are not shipped. They are read from --data/labels/people/NAME.jsonl: a person's `names`,
and whether the notes state a role (`has_role`).
"""

import json
from argparse import Namespace
from collections import Counter

from harness import arguments, report
from real_memory import SEALED, TODAY


def main(options: Namespace) -> None:
    counts = Counter[str]()
    for workspace in SEALED:
        labels = options.data / "labels" / "people" / f"{workspace.name}.jsonl"
        if not labels.exists():
            continue
        home, _ = TODAY.home(options.work, options.data / workspace.name, workspace)
        found = TODAY.memlens(home, "people")
        counts["found"] += len(found)
        for person in map(json.loads, labels.read_text("utf-8").splitlines()):
            names = set(map(str.casefold, person["names"]))
            same = [one for one in found if one["name"].casefold() in names]
            counts.update(listed=1, right=bool(same), with_role=person["has_role"] and bool(same))
            counts["role_given"] += person["has_role"] and any(one["role"] for one in same)
    if not counts:
        raise SystemExit(f"There is no list of people in {options.data / 'labels' / 'people'}.")
    report("people", **counts)


if __name__ == "__main__":
    main(arguments(__doc__))
