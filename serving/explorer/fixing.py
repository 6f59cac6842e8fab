"""The Fix screen: the decisions, one at a time, and the patch of those that were accepted."""

import shlex
from typing import Any

from ...analysis.reading_progress import PROGRESS_COLUMNS, progress_sentence, reading_progress
from ...analysis.view import View
from ...quality.fixes.anchors import Outline
from ...quality.fixes.edits import from_json
from ...quality.fixes.patching import Patch
from ...quality.review import decisions
from ...quality.review.accepted import accepted_by_key, anchors_of, draft_patch, editable_lines
from ...query import Memory
from ...query.memory import reader_of
from ...store.errors import UsageError, require_choice
from ...store.journal.database import Journal
from .excerpts import excerpts_of
from .links import address

Page = dict[str, Any]
_FINDINGS_ON_A_PAGE, _MOST_LISTED, _MOST_DIFF_LINES = 5, 100, 400
_DONE = {
    "resolve": "Accepted",
    "edit": "Edited",
    "dismiss": "Dismissed",
    "defer": "Deferred for 30 days",
    "reopen": "Reopened",
}


def groups(view: View) -> list[Page]:
    """Return every group, the most harmful first. The order does not change as they are decided."""
    shown = decisions.only_best_leads(view, "true")
    counts = view.rows(
        f"""select group_id, count(*) filter (status = 'open') as open, mode(status) filter (status != 'open') as decided,
            bool_or({shown}) as is_listed
        from findings group by 1"""
    )
    by_id = {row["group_id"]: row for row in counts}
    return [row | by_id[row["group_id"]] for row in decisions.finding_groups(view, "true").to_dicts()]


def _next_open(listed: list[Page], after: Page | None) -> Page | None:
    at = listed.index(after) + 1 if after else 0
    return next((group for group in (*listed[at:], *listed[:at]) if group["open"]), None)


def _group(view: View, group_id: str) -> Page:
    for group in view.derived(groups):
        if group["group_id"] == group_id:
            return group
    raise UsageError("That decision is gone, as it is once its fault has been fixed.")


def fix_page(view: View, group_id: str | None, shows_leads: bool, offset: int, focused: str | None) -> Page:
    everything = view.derived(groups)
    group = _group(view, group_id) if group_id else None
    tier = group["tier"] if group else "lead" if shows_leads else "sure"
    listed = [one for one in everything if one["tier"] == tier and (one["is_listed"] or one is group)]
    group = group or _next_open(listed, None)
    at = listed.index(group) if group else 0
    first_listed = max(0, at - _MOST_LISTED // 2)
    page = {
        "tier": tier,
        "listed": listed[first_listed : first_listed + _MOST_LISTED],
        "open_counts": {
            name: sum(bool(one["open"]) for one in everything if one["tier"] == name and one["is_listed"])
            for name in ("sure", "lead")
        },
        "accepted": view.frame("select count(*) from findings where status = 'resolved'").item(),
        "is_audited": view.frame("select count(*) > 0 from snapshot.audit_coverage").item(),
        "how_much_was_read": progress_sentence(reading_progress(view.frame(PROGRESS_COLUMNS))),
        "has_agents": len({one["agent"] for one in everything}) > 1,
        "group": group,
        "previous": listed[at - 1] if group and at else None,
        "next": listed[at + 1] if group and at + 1 < len(listed) else None,
    }
    return page | _findings(view, group, offset, focused) if group else page


def _findings(view: View, group: Page, offset: int, focused: str | None) -> Page:
    # The one that was asked for comes first, and then those that are still open.
    query = f"""from findings where group_id = $1 order by finding_id is distinct from $2, status != 'open', harm desc, finding_id
        limit {_FINDINGS_ON_A_PAGE} offset {offset}"""
    findings = view.rows(query, [group["group_id"], focused])
    is_owner = view.access.audience == "owner"
    accepted = accepted_by_key(view, findings) if is_owner else {}
    for finding in findings:
        finding["excerpts"] = excerpts_of(view, finding)
        place = anchors_of(finding)[0]
        own = (edit.text for edit in accepted.get(finding["content_key"], ()) if edit.is_own and edit.anchor == place)
        finding["text"] = next(own, None) or (_editable_text(view, finding) if is_owner else None)
    offered = [edit for finding in findings if finding["status"] == "open" for edit in from_json(finding["edits"])]
    return {
        "findings": findings,
        "offset": offset,
        "page_size": _FINDINGS_ON_A_PAGE,
        "patch": shown_patch(draft_patch(view, accepted, offered).patch()) if is_owner else None,
    }


def _editable_text(view: View, finding: Page) -> str | None:
    if not (anchor := editable_lines(finding)):
        return None
    query = "select text from documents where document_id = ? and text is not null"
    text = next(iter(view.frame(query, [anchor.document_id])["text"]), "")
    numbers = Outline(anchor.document_id, text).find(anchor)
    return "\n".join(text.split("\n")[numbers.start - 1 : numbers.stop - 1]) if numbers else None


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
        file["left_out"], file["lines"] = (
            max(0, len(file["lines"]) - _MOST_DIFF_LINES),
            file["lines"][:_MOST_DIFF_LINES],
        )
    return {**vars(patch), "files": sorted(files, key=lambda file: file["is_new"])}


def patch_page(memory: Memory) -> Page:
    patch, view = memory.findings.patch(accepted=True), reader_of(memory).view()
    accepted = view.rows("from findings where status = 'resolved' order by harm desc, finding_id")
    edits = accepted_by_key(view, accepted)
    agent = f" --agent {shlex.quote(view.access.agent)}" if view.access.agent else ""
    write = f"{view.home.command} patch fixes.patch --accepted{agent}"
    return {
        "patch": shown_patch(patch),
        "accepted": len(accepted),
        "by_hand": [row for row in accepted if not edits.get(row["content_key"])][:_MOST_LISTED],
        "command": f"{write} &&\n{view.home.command} apply fixes.patch --yes",
    }


def decide(memory: Memory, target: str, action: str, text: str | None) -> Page:
    """Record it as the command line does. Return what to say, where to go next, and what names it for an undo."""
    require_choice("action", action, _DONE)
    view = reader_of(memory).view()
    findings = decisions.named_findings(view, target)
    group = _group(view, findings[0]["group_id"])
    count = memory.findings.review(target, action, text=text)
    keys = [row["content_key"] for row in findings]
    listed = [
        one for one in view.derived(groups) if one["tier"] == group["tier"] and (one["is_listed"] or one is group)
    ]
    was_open = sum(row["status"] == "open" for row in findings)
    # After an edit the owner wants to see the diff that it made.
    stays = action in ("reopen", "edit") or was_open < group["open"]
    following = group if stays else _next_open([one for one in listed if one["open"] or one is group], group)
    is_over = not following or (following is group and not stays)
    what = group["cause"] if target == group["group_id"] else f"{findings[0]['path']}:{findings[0]['start_line']}"
    return {
        "said": f"{_DONE[action]}: {what}" if count else "That was decided already.",
        "go": address("/fix", leads=group["tier"] == "lead")
        if is_over or not following
        else f"/fix/{following['group_id']}",
        "undo": decisions.last_decided_at(Journal(view.home), keys) if count else None,
    }


def undo(memory: Memory, decided_at: str) -> Page:
    view = reader_of(memory).view()
    keys = decisions.undo(view, decided_at)
    found = view.rows("select group_id from findings where content_key = ?", keys[:1]) if keys else []
    if not found:
        return {"said": "That has been decided again since, so nothing was undone."}
    return {"said": "Undone.", "go": f"/fix/{found[0]['group_id']}"}
