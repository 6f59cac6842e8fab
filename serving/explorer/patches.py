"""Show a patch, apply it and take it back."""

import shlex
from itertools import groupby, pairwise
from typing import Any

from ...quality.fixes.applying import apply_patch, last_applied, undo_last
from ...quality.fixes.diffs import ARCHIVE, read_patch
from ...quality.fixes.patching import Patch
from ...quality.review.accepted import accepted_by_key
from ...query import Memory
from ...query.memory import reader_of
from ...store.errors import MemlensError
from ...store.hashing import digest
from ...store.home import Home
from .differences import Stretch, differences

Page = dict[str, Any]
_MOST_LISTED, _MOST_DIFF_LINES = 100, 400


def shown_patch(patch: Patch) -> Page:
    """Split the diff by file. The files that are edited come first, and the archive that keeps their lines after them."""
    files: list[Page] = []
    lines = patch.diff.decode(errors="replace").replace("\r", "").split("\n")[1:-1]
    for at, line in enumerate(lines):
        is_header = line.startswith(("--- a/", '--- "a/', "--- /dev/null")) and "".join(
            lines[at + 1 : at + 2]
        ).startswith("+++ ")
        if is_header:
            files.append(
                {"name": lines[at + 1][4:].strip('"')[2:], "is_new": line == "--- /dev/null", "lines": [], "start": at}
            )
        elif at > files[-1]["start"] + 1:
            files[-1]["lines"].append(line)
    for file in files:
        file["left_out"] = max(0, len(file["lines"]) - _MOST_DIFF_LINES)
        file["lines"] = file["lines"][:_MOST_DIFF_LINES]
        file["marked"] = _rewritten_words(file["lines"])
    return {**vars(patch), "files": sorted(files, key=lambda file: file["is_new"]), "effect": _effect(patch.diff)}


def _rewritten_words(lines: list[str]) -> dict[int, list[Stretch]]:
    """Compare each removed line with the added one that takes its place. The keys are places in `lines`."""
    runs = [(sign, list(run)) for sign, run in groupby(range(len(lines)), lambda at: lines[at][:1])]
    marked = {}
    for (sign, removed), (next_sign, added) in pairwise(runs):
        for old, new in zip(removed, added, strict=False) if (sign, next_sign) == ("-", "+") else ():
            if compared := differences(lines[old][1:], lines[new][1:]):
                marked[old], marked[new] = compared
    return marked


def _effect(diff: bytes) -> str:
    """Name what a patch does to the notes. The archive is left out, since it bears the day."""
    files = read_patch(diff)[1] if diff else []
    return digest([(file.path, file.before, file.after) for file in files if ARCHIVE not in file.path.split("/")])


def patch_page(memory: Memory) -> Page:
    patch, view = memory.findings.patch(accepted=True), reader_of(memory).view()
    accepted = view.rows("from findings where status = 'resolved' and action != 'block' order by harm desc, finding_id")
    edits = accepted_by_key(view, accepted)
    agent = f" --agent {shlex.quote(view.access.agent)}" if view.access.agent else ""
    write = f"{view.home.command} patch fixes.patch --accepted{agent}"
    return {
        "patch": shown_patch(patch),
        "accepted": len(accepted),
        "by_hand": [row for row in accepted if not edits.get(row["content_key"])][:_MOST_LISTED],
        "in_a_terminal": f"{write} &&\n{view.home.command} apply fixes.patch --yes",
        "applied": last_applied(view.home),
    }


def apply(home: Home, diff: bytes, seen_effect: str) -> Page:
    """Apply it only if it is what the page showed."""
    if not diff or _effect(diff) != seen_effect:
        return {"said": "The patch has changed since this page was shown. Nothing was applied: look at it again."}
    changed = apply_patch(home, diff).changed
    return {"said": f"Applied. It changed {', '.join(changed)}.", "has_written": True}


def take_back(home: Home, seen_record: str) -> Page:
    if not (last := last_applied(home)) or last.record != seen_record:
        raise MemlensError("That is no longer the last patch. Nothing was taken back: reload the page.")
    return {"said": f"Taken back. It restored {', '.join(undo_last(home).changed)}.", "has_written": True}
