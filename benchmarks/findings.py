"""How right each rule is on real memory, and what the default patch does to the prompt, beside commit ca2170d.

Each whole checkout is checked. The labels are model-labelled. Findings that still need a verdict, and the prompt files
that a patch changes, are written to --work, since they quote the memory. Secrets are left out.
"""

import json
import random
import shutil
import subprocess
from argparse import Namespace
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from harness import arguments, report
from real_memory import SEALED, TODAY, WORD_LISTS, WORKSPACES, Version, Workspace, labels

Row = dict[str, Any]
SAMPLE_OF_A_RULE = 20
_TODAY = """
import json, sys
from pathlib import Path
from memlens.operations.checking import check_paths
from memlens.quality.audits.linting import agents_notes
from memlens.quality.linter.rows import best_leads
from datetime import UTC, datetime
with check_paths([Path(sys.argv[1])]) as checked:
    best = best_leads(row for row in checked.findings if row["tier"] == "lead")
    prompts = [str(one.note.location) for notes in agents_notes(checked.store, datetime.now(UTC)) for one in notes.prompts]
    patch = checked.safe_patch(checked.findings)
Path(sys.argv[2]).write_bytes(patch.diff)
print(json.dumps({"findings": checked.findings, "best": best, "root": patch.root, "prompts": prompts}, default=str))
"""
_BASELINE = """
import json, sys, tempfile
from datetime import UTC, datetime
from pathlib import Path
from memlens.analysis.view import View
from memlens.quality import checking
from memlens.quality.audits.by_rule import Audit
from memlens.quality.review.patching import propose_patch
from memlens.store.access import Access
from memlens.store.tables.audits import PROMPT_FILES
home = checking.Home(Path(tempfile.mkdtemp()))
build = checking.Build(home, checking.plan_corpora(home, [Path(sys.argv[1])])[0], checking.Warehouse(home.warehouse))
findings = checking._check(build).findings.to_dicts()
(audit := Audit(build, datetime.now(UTC))).apply_rules()
build.warehouse.replace(PROMPT_FILES, audit.prompt_files)
sure = [row for row in findings if row["tier"] == "sure" and row["confidence"] >= 0.8]
patch = propose_patch(View(home, build.settings, Access(), build.warehouse), sure)
Path(sys.argv[2]).write_bytes(patch.diff)
best = [row["finding_id"] for row in findings if row["tier"] == "lead" and row["kind"] != "secret"][:10]
prompts = [f"{sys.argv[1]}/{row['path']}" for row in audit.prompt_files]
print(json.dumps({"findings": findings, "best": best, "root": patch.root, "prompts": prompts}, default=str))
"""


def checked(version: Version, checkout: Path, work: Path) -> Row:
    saved = work / f"{checkout.name}-{version.name}.json"
    if not saved.exists():
        saved.write_text(version.python(_BASELINE if version.source else _TODAY, checkout, saved.with_suffix(".patch")))
    return json.loads(saved.read_text()) | {"patch": saved.with_suffix(".patch")}


def write_changed_prompts(result: Row, folder: Path) -> int:
    """Write each prompt file that the default patch changes, before and after, and return how many there are."""
    shutil.rmtree(folder, ignore_errors=True)
    changed = 0
    for path in {Path(prompt) for prompt in result["prompts"] if result["root"]}:
        if not path.is_relative_to(result["root"]):
            continue
        name = path.relative_to(result["root"])
        for side in ("before", "after"):
            (folder / side / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / side / name)
        command = ["git", "apply", "--whitespace=nowarn", f"--include={name}", result["patch"]]
        subprocess.run(command, cwd=folder / "after", check=True)
        changed += (folder / "after" / name).read_bytes() != path.read_bytes()
    return changed


def drawn(findings: list[Row]) -> dict[tuple[str, str], list[Row]]:
    """Return a random sample of each sure rule's findings, and every lead that is shown, by tier and rule."""
    by_rule: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in sorted(findings, key=lambda row: row["finding_id"]):
        by_rule[row["tier"], row["rule"]].append(row)
    return {
        key: rows if key[0] == "lead" else random.Random(1).sample(rows, min(SAMPLE_OF_A_RULE, len(rows)))
        for key, rows in sorted(by_rule.items(), reverse=True)
    }


def measure(options: Namespace, workspaces: tuple[Workspace, ...], version: Version) -> None:
    findings, verdicts, totals = [], {}, Counter[str]()
    for workspace in (one for one in workspaces if (options.data / one.name).exists()):
        result = checked(version, (options.data / workspace.name).resolve(), options.work)
        own = [row | {"repository": workspace.repository} for row in result["findings"] if row["kind"] != "secret"]
        findings += [row for row in own if row["tier"] == "sure" or row["finding_id"] in result["best"]]
        totals.update(row["tier"] for row in own)
        totals["prompt_files_changed"] += write_changed_prompts(
            result, options.work / "prompts" / version.name / workspace.name
        )
        verdicts |= {
            (row["repository"], row["version"], row["finding_id"]): row for row in labels("real_findings", workspace)
        }
    sizes, unjudged, expected = Counter((row["tier"], row["rule"]) for row in findings), [], Counter[str]()
    for (tier, rule), rows in drawn(findings).items():
        known = [verdicts.get((row["repository"], version.name, row["finding_id"])) for row in rows]
        unjudged += [row for row, verdict in zip(rows, known, strict=True) if not verdict]
        judged = [verdict["label"] == "right" for verdict in known if verdict]
        report(f"{version.name}, {tier}, {rule}", findings=sizes[tier, rule], judged=len(judged), right=sum(judged))
        expected[tier] += sizes[tier, rule] * sum(judged) / max(len(judged), 1)
        totals[f"{tier}_shown"] += sizes[tier, rule]
    shares = {f"{tier}_right": expected[tier] / max(totals[f"{tier}_shown"], 1) for tier in ("sure", "lead")}
    report(f"{version.name}, all rules by their size", **totals, **shares)
    fields = ("repository", "finding_id", "rule", "tier", "path", "start_line", "cause", "evidence", "suggested_fix")
    with (options.work / f"unjudged-{version.name}.jsonl").open("w", encoding="utf-8") as file:
        for row in unjudged:
            shown = {name: row[name] for name in fields} | {"version": version.name, "places": row["citations"][:12]}
            print(json.dumps(shown, ensure_ascii=False), file=file)


if __name__ == "__main__":
    options = arguments(__doc__, "sealed", "development")
    for part in options.parts:
        for version in (TODAY, Version.at(WORD_LISTS, options.work)):
            measure(options, SEALED if part == "sealed" else WORKSPACES, version)
