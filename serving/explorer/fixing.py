"""The Fix screen: the decisions, one at a time."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, cast

from ...analysis.reading_progress import PROGRESS_COLUMNS, reading_progress
from ...analysis.view import View
from ...quality.fixes.anchors import Outline
from ...quality.fixes.edits import from_json
from ...quality.review import decisions, undoing
from ...quality.review.accepted import accepted_by_key, anchors_of, draft_patch, editable_lines
from ...query import Memory
from ...query.memory import reader_of
from ...store.errors import UsageError, require_choice
from ...store.journal.database import Journal
from .excerpts import excerpts_of
from .links import address
from .patches import shown_patch

Page = dict[str, Any]
_FINDINGS_ON_A_PAGE, _MOST_LISTED = 5, 100
_DONE = {
    "resolve": "Accepted",
    "edit": "Edited",
    "block": "Blocked",
    "dismiss": "Dismissed",
    "defer": "Deferred for 30 days",
    "reopen": "Reopened",
}


class Group(TypedDict):
    """The findings with one cause, which make one decision."""

    group_id: str
    kind: str
    tier: str
    cause: str
    agent: str
    findings: int
    open: int
    decided: str | None
    """The commonest status of those that are not open."""
    is_listed: bool
    """False for a lead beyond its agent's ten best."""
    is_to_block: bool
    places: int
    files: int


def groups(view: View) -> list[Group]:
    """Return every group, the most harmful first. The order does not change as they are decided."""
    shown = decisions.only_best_leads(view, "true")
    counts = view.rows(
        rf"""select group_id, count(*) filter (status = 'open') as open, mode(status) filter (status != 'open') as decided,
            bool_or({shown}) as is_listed, bool_and(action = 'block') as is_to_block,
            sum(greatest(len(citations), 1))::bigint as places,
            list_unique(flatten(list(list_transform(citations, lambda one: regexp_replace(one, ':[\d-]+$', ''))))) as files
        from findings group by 1"""
    )
    by_id = {row["group_id"]: row for row in counts}
    return [cast(Group, row | by_id[row["group_id"]]) for row in decisions.finding_groups(view, "true").to_dicts()]


def _next_open(listed: list[Group], after: Group | None) -> Group | None:
    at = listed.index(after) + 1 if after else 0
    return next((group for group in (*listed[at:], *listed[:at]) if group["open"]), None)


def _group(view: View, group_id: str) -> Group:
    for group in view.derived(groups):
        if group["group_id"] == group_id:
            return group
    raise UsageError("That decision is gone, as it is once its fault has been fixed.")


def fix_page(view: View, group_id: str | None, shows_leads: bool, offset: int | None, focused: str | None) -> Page:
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
        "accepted": view.frame("select count(*) from findings where status = 'resolved' and action != 'block'").item(),
        "is_audited": view.frame("select count(*) > 0 from snapshot.audit_coverage").item(),
        "reading": reading_progress(view.frame(PROGRESS_COLUMNS)),
        "has_agents": len({one["agent"] for one in everything}) > 1,
        "group": group,
        "previous": listed[at - 1] if group and at else None,
        "next": listed[at + 1] if group and at + 1 < len(listed) else None,
    }
    return page | _findings(view, group, offset, focused) if group else page


def _findings(view: View, group: Group, offset: int | None, focused: str | None) -> Page:
    """The order never changes, so a finding stays where it was decided."""
    ordered = "from findings where group_id = ? order by harm desc, path, start_line, finding_id"
    if offset is None:
        statuses = view.frame(f"select finding_id, status {ordered}", [group["group_id"]]).rows()
        wanted = (at for at, (own, status) in enumerate(statuses) if (own == focused if focused else status == "open"))
        offset = next(wanted, 0) // _FINDINGS_ON_A_PAGE * _FINDINGS_ON_A_PAGE
    findings = view.rows(f"{ordered} limit {_FINDINGS_ON_A_PAGE} offset {offset}", [group["group_id"]])
    is_owner = view.access.audience == "owner"
    accepted = accepted_by_key(view, findings) if is_owner else {}
    for finding in findings:
        finding["excerpts"] = excerpts_of(view, finding)
        finding["verdict"] = json.loads(finding["details"]).get("verdict")
        finding["text"] = _editable_text(view, finding) if is_owner else None
        finding["saved_text"] = _saved_text(view, finding) if finding["text"] else None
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


def _saved_text(view: View, finding: Page) -> str | None:
    """Return the owner's text from the last time that they accepted it, even if they have reopened it since."""
    query = "select edits from decisions where content_key = ? and status = 'resolved' order by id desc limit 1"
    edits = (edit for row in Journal(view.home).rows(query, finding["content_key"]) for edit in from_json(row["edits"]))
    return next((edit.text for edit in edits if edit.is_own and edit.anchor == anchors_of(finding)[0]), None)


def decide(memory: Memory, target: str, action: str, texts: Mapping[str, str]) -> Page:
    """Record it as the command line does. Return what to say, where to go next, and what names it for an undo.

    `texts` has what the owner typed, by finding. Accepting a finding that has some accepts that, and not the usual fix.
    """
    require_choice("action", action, _DONE)
    view = reader_of(memory).view()
    findings = decisions.named_findings(view, target)
    group = _group(view, findings[0]["group_id"])
    typed = [row for row in findings if row["finding_id"] in texts and action in ("resolve", "edit")]
    if action == "edit" and not typed:
        raise UsageError("edit needs the new text.")
    for row in typed:  # All or none.
        decisions.require_fit_text(texts[row["finding_id"]])
        if texts[row["finding_id"]].strip() == (_editable_text(view, row) or "").strip():
            return {"said": "That is the text as it stands. Change it, or choose Dismiss to keep it."}
    steps = [(row["finding_id"], "edit", row) for row in typed]
    rest = [row for row in findings if row not in typed and (row["status"] == "open") != (action == "reopen")]
    steps += [(target, action, rest[0])] if rest and action != "edit" else []
    times = []
    for name, verb, row in steps:
        if memory.findings.review(name, verb, text=texts[name] if verb == "edit" else None):
            times.append(undoing.last_decided_at(Journal(view.home), row["content_key"]))
    what = group["cause"] if target == group["group_id"] else f"{findings[0]['path']}:{findings[0]['start_line']}"
    # After an edit the owner wants to see the diff that it made.
    stays = bool(typed) or action == "reopen" or sum(row["status"] == "open" for row in findings) < group["open"]
    return {
        "said": f"{_DONE['edit' if typed else action]}: {what.replace('`', '')}"
        if times
        else "That was decided already.",
        "go": None if stays else _following(view, group),
        "undo": times,
        "saved": [row["finding_id"] for row in typed],
    }


def _following(view: View, group: Group) -> str:
    listed = [
        one
        for one in view.derived(groups)
        if one is group or (one["tier"] == group["tier"] and one["is_listed"] and one["open"])
    ]
    following = _next_open(listed, group)
    is_over = not following or following is group
    return (
        f"/fix/{following['group_id']}" if following and not is_over else address("/fix", leads=group["tier"] == "lead")
    )


def undo(memory: Memory, times: Sequence[str]) -> Page:
    view = reader_of(memory).view()
    keys = [key for decided_at in reversed(times) for key in undoing.undo(view, decided_at)]
    if not keys:
        return {"said": "That has been decided again since, so nothing was undone."}
    found = view.rows("select group_id, finding_id from findings where content_key = ?", keys[:1])
    place = (
        address(f"/fix/{found[0]['group_id']}", finding=len(keys) == 1 and found[0]["finding_id"]) if found else None
    )
    return {"said": "Undone.", "go": place}
