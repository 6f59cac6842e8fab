"""How many credentials are found in notes, beside detect-secrets and gitleaks where those are on the path.

`cases` reads DATA/secret_cases.jsonl: invented notes, each with `form`, `file`, `text` and its `secrets`, which a model
wrote without sight of the detector. They are not shipped, since scanners would take them for leaks.
`sealed` writes the places of the sure findings on real workspaces to --work, for a model to judge.
"""

import json
import shutil
import subprocess
from argparse import Namespace
from collections import Counter
from pathlib import Path

from harness import arguments, report
from real_memory import SEALED

from memlens.operations.checking import check_paths
from memlens.store.cleaning.redaction import redact


def flagged_by_peers(folder: Path) -> dict[str, set[str]]:
    """Return the names of the files in which each peer finds anything, which is kinder than what memlens is held to."""
    found = {}
    if shutil.which("detect-secrets"):
        output = subprocess.check_output(["detect-secrets", "scan", "--all-files", "--no-verify"], cwd=folder)
        found["detect-secrets"] = set(json.loads(output)["results"])
    if shutil.which("gitleaks"):
        log = folder.with_suffix(".json")
        subprocess.run(["gitleaks", "detect", "--no-git", "--exit-code=0", "-r", log], cwd=folder, check=True)
        found["gitleaks"] = {Path(one["File"]).name for one in json.loads(log.read_text())}
    return found


def cases(options: Namespace) -> None:
    rows = [json.loads(line) for line in (options.data / "secret_cases.jsonl").read_text("utf-8").splitlines()]
    (folder := options.work / "secret-cases").mkdir(exist_ok=True)
    named = {f"{number}-{row['file']}": row for number, row in enumerate(rows)}
    own = set()
    for name, row in named.items():
        (folder / name).write_text(row["text"] + "\n", "utf-8")
        cleaned, found = redact(row["text"])
        if any(one.is_sure for one in found) and not any(secret in cleaned for secret in row["secrets"]):
            own.add(name)
    for tool, flagged in {"memlens": own, **flagged_by_peers(folder)}.items():
        found, sizes = (Counter(named[name]["form"] for name in names) for names in (flagged, named))
        for title, is_secret in (("found", True), ("false alarms", False)):
            forms = sorted({row["form"] for row in rows if bool(row["secrets"]) == is_secret})
            total = f"{sum(found[form] for form in forms)} of {sum(sizes[form] for form in forms)}"
            report(f"{tool}, {title}", all=total, **{form: f"{found[form]}/{sizes[form]}" for form in forms})


def sealed(options: Namespace) -> None:
    with (options.work / "unjudged-secrets.jsonl").open("w", encoding="utf-8") as file:
        for workspace in SEALED:
            with check_paths([(options.data / workspace.name).resolve()], select=["secret"]) as checked:
                sure = [row for row in checked.findings if row["tier"] == "sure"]
            report(workspace.name, sure=len(sure), leads=len(checked.findings) - len(sure))
            for row in sure:
                print(json.dumps({name: row[name] for name in ("file", "start_line", "details")}), file=file)


if __name__ == "__main__":
    options = arguments(__doc__, "cases", "sealed")
    for part in options.parts:
        {"cases": cases, "sealed": sealed}[part](options)
