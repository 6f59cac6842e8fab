"""How right and how complete the findings are on real memory, beside the first release.

`held_out` measures the workspaces that no rule was tuned on, and `tuning` the others. The labels are model-labelled.
Findings that still need a verdict are written to --work, since they quote the memory.
"""

import json
import random
import shutil
import subprocess
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

from harness import arguments, report
from real_memory import TODAY, WORKSPACES, Version, Workspace, labels

Place = tuple[str, int]
Row = dict[str, Any]
SAMPLE_OF_A_KIND, FIRST_ITEMS = 30, 20
# A published verdict on one of these would point at what it found.
_PRIVATE_KINDS = ("secret", "sensitive")
_OUTDATED_KINDS = ("contradiction", "dead_reference", "stale", "broken_link")


def labelled_lines(checkout: Path, workspace: Workspace) -> dict[Place, str]:
    """In a file that was read whole, each line with words and no other label is worth keeping. Headings do not count."""
    rows, found = labels("real_lines", workspace), {}
    for path in (row["path"] for row in rows if row["label"] == "read"):
        for number, line in enumerate((checkout / path).read_text("utf-8", "replace").split("\n"), 1):
            if any(map(str.isalnum, line)) and not line.startswith(("#", "```")):
                found[path, number] = "keep"
    for row in (row for row in rows if row["label"] != "read"):
        places = ((row["path"], number) for number in range(row["start"], row["end"] + 1))
        found |= {place: row["label"] for place in places if place in found}
    return found


def open_findings(version: Version, home: Path, checkout: Path) -> list[Row]:
    """Each with `places`, its lines at fault as paths from the checkout. The first release had one tier."""
    roots = {row["corpus"]: Path(row["root"]) for row in version.memlens(home, "sql", "from corpora")}
    query = "from findings where status = 'open' order by harm desc, finding_id"
    findings = version.memlens(home, "sql", query)
    for row in findings:
        row.setdefault("tier", "sure")
        row["places"] = []
        for citation in row.get("citations") or [
            f"{row['corpus']}:{row['path']}:{row['start_line']}-{row['end_line']}"
        ]:
            place, _, numbers = citation.rpartition(":")
            (corpus, _, path), (first, _, last) = place.partition(":"), numbers.partition("-")
            path = (roots[corpus] / path).relative_to(checkout).as_posix()
            row["places"] += [(path, number) for number in range(int(first), int(last or first) + 1)]
    return findings


def lines_lost(version: Version, home: Path, checkout: Path, kept: set[Place], work: Path) -> tuple[int, int]:
    """Apply the default patch to a copy. Return how many of these lines then stand in no note, and in no file at all."""
    patch = work / "fix.patch"
    patch.unlink(missing_ok=True)
    if not (root := version.memlens(home, "patch", patch)["root"]):
        return 0, 0
    copy = work / "patched"
    shutil.rmtree(copy, ignore_errors=True)
    for file in checkout.rglob("*.md"):
        if file.is_file():
            (target := copy / file.relative_to(checkout)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    folder = copy / Path(root).relative_to(checkout)
    subprocess.run(["patch", "-p1", "--binary", "--silent", "-d", folder, "-i", patch], check=True)
    texts = {path: (checkout / path).read_text("utf-8", "replace").split("\n") for path, _ in kept}
    after = {path: (copy / path).read_text("utf-8", "replace") for path in texts}
    # A mark is put at the end of a line, or before a table row's last bar.
    gone = [line for path, number in kept if (line := texts[path][number - 1].strip(" |\r")) not in after[path]]
    notes, archive = (
        "\n".join(file.read_text("utf-8", "replace") for file in copy.rglob(pattern)) for pattern in ("*.md", "*.txt")
    )
    unserved = [line for line in gone if line not in notes]
    return len(unserved), sum(line not in archive for line in unserved)


def count_lines(version: Version, options: Namespace, workspace: Workspace) -> tuple[Counter[str], list[Row]]:
    checkout = (options.data / workspace.name).resolve()
    home, summary = version.home(options.work, checkout, workspace)
    findings, truth = open_findings(version, home, checkout), labelled_lines(checkout, workspace)

    def flagged(label: str, kinds: tuple[str, ...], tiers: tuple[str, ...] = ("sure",)) -> int:
        places = {place for row in findings if row["kind"] in kinds and row["tier"] in tiers for place in row["places"]}
        return sum(truth.get(place) == label for place in places)

    counts = Counter(truth.values())
    kept = {place for place, label in truth.items() if label == "keep"}
    counts["keep_unserved"], counts["keep_lost"] = lines_lost(version, home, checkout, kept, options.work)
    counts.update(
        sure=sum(row["tier"] == "sure" for row in findings),
        leads=sum(row["tier"] == "lead" for row in findings),
        keep_flagged=flagged("keep", ("junk", "instruction")),
        keep_flagged_with_leads=flagged("keep", ("junk", "instruction"), ("sure", "lead")),
        junk_found=flagged("junk", ("junk", "duplicate")),
        outdated_found=flagged("outdated", _OUTDATED_KINDS),
        outdated_found_with_leads=flagged("outdated", _OUTDATED_KINDS, ("sure", "lead")),
        audit_seconds=round(summary["stage_seconds"]["judge_chunks"] + summary["stage_seconds"]["audit"]),
    )
    judged = [row for row in findings if row["tier"] == "sure" and row["kind"] not in _PRIVATE_KINDS]
    return counts, [row | {"workspace": workspace} for row in judged]


def drawn(findings: list[Row]) -> dict[str, list[Row]]:
    """A random sample of each kind. The first items are each workspace's most harmful groups, by their worst finding."""
    chosen: dict[str, list[Row]] = {}
    for kind in sorted({row["kind"] for row in findings}):
        own = sorted((row for row in findings if row["kind"] == kind), key=lambda row: row["finding_id"])
        chosen[kind] = random.Random(1).sample(own, min(SAMPLE_OF_A_KIND, len(own)))
    groups: dict[Workspace, dict[str, Row]] = {}
    for row in findings:
        groups.setdefault(row["workspace"], {}).setdefault(row["group_id"], row)
    return chosen | {"first items": [row for own in groups.values() for row in list(own.values())[:FIRST_ITEMS]]}


def report_precision(version: Version, findings: list[Row], options: Namespace) -> None:
    verdicts = {
        (workspace, row["version"], row["kind"], row["path"], row["line"]): row["label"] == "right"
        for workspace in WORKSPACES
        for row in labels("real_findings", workspace)
    }
    sizes, expected, unjudged = Counter(row["kind"] for row in findings), 0.0, {}
    for name, rows in drawn(findings).items():
        keys = [(row["workspace"], version.name, row["kind"], *row["places"][0]) for row in rows]
        known = [verdicts[key] for key in keys if key in verdicts]
        unjudged |= {key: row for key, row in zip(keys, rows, strict=True) if key not in verdicts}
        report(f"{version.name}, {name}", findings=sizes[name] or len(rows), judged=len(known), right=sum(known))
        expected += sizes[name] * sum(known) / max(len(known), 1)
    report(f"{version.name}, all kinds by their size", precision=expected / max(len(findings), 1))
    with (options.work / f"unjudged-{version.name}.jsonl").open("w", encoding="utf-8") as file:
        for (workspace, name, kind, path, line), row in unjudged.items():
            key = {"repository": workspace.repository, "version": name, "kind": kind, "path": path, "line": line}
            shown = {field: row.get(field) for field in ("cause", "evidence", "suggested_fix")}
            print(json.dumps(key | shown | {"places": row["places"][:40]}, ensure_ascii=False), file=file)


def measure(options: Namespace, workspaces: list[Workspace], version: Version) -> None:
    total, findings = Counter[str](), []
    for workspace in workspaces:
        counts, own = count_lines(version, options, workspace)
        report(f"{version.name}, {workspace.name}", **dict(sorted(counts.items())))
        total.update(counts)
        findings += own
    report(f"{version.name}, all", **dict(sorted(total.items())))
    report_precision(version, findings, options)


if __name__ == "__main__":
    options = arguments(__doc__, "held_out", "first_release", "tuning")
    for part in options.parts:
        workspaces = [one for one in WORKSPACES if one.is_held_out == (part != "tuning")]
        measure(options, workspaces, Version.first_release(options.work) if part == "first_release" else TODAY)
