"""The review queue, and the decisions that people record on it."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from ...analysis.citations import blocks_of_pack, cited_block_ids
from ...analysis.search.filters import Moment, moment
from ...analysis.view import View
from ...store.access import literal, literals
from ...store.cleaning.redaction import redacted
from ...store.decoding import tidy
from ...store.errors import UsageError, require_choice
from ...store.journal.database import Journal, insert, timestamp
from ...store.journal.decided import acceptances
from ...store.journal.decisions import TEXT_OVERRIDE
from ...store.queries import Queries
from ...store.tables.audits import STATUSES, TIERS
from ..gate.moves import anchor
from ..linter.registry import registry
from ..linter.rows import best_leads
from .accepted import MAX_EDITED_LINES, accepting, editable_lines
from .undoing import restore_overrides

DECISIONS = {"resolve": "resolved", "defer": "deferred", "dismiss": "dismissed", "reopen": "open"}
_DEFERRAL = timedelta(30)
_MAX_NOTE_CHARACTERS, _MAX_EDITED_CHARACTERS = 4000, 20_000


def finding_filter(
    kinds: Sequence[str] | str | None, status: str | None, group: str | None = None, tier: str | None = None
) -> str:
    chosen = [kinds] if isinstance(kinds, str) else list(kinds or ())
    for kind in chosen:
        require_choice("kind", kind, registry().kinds)
    require_choice("status", status or "all", (*STATUSES, "all"))
    require_choice("tier", tier or "all", (*TIERS, "all"))
    tests = [f"kind in {literals(chosen)}"] if chosen else []
    tests += [f"status = {literal(status)}"] if status and status != "all" else []
    tests += [f"{literal(group)} in (group_id, finding_id)"] if group else []
    tests += [f"tier = {literal(tier)}"] if tier and tier != "all" else []
    return " and ".join(tests) or "true"


def only_best_leads(view: Queries, where: str) -> str:
    """Narrow a filter so that, of the open leads, it keeps each agent's ten best."""
    is_open_lead = "tier = 'lead' and status = 'open'"
    leads = view.frame(f"select finding_id, agent, rule, harm from findings where {where} and {is_open_lead}")
    return f"{where} and (not ({is_open_lead}) or finding_id in {literals([*best_leads(leads.to_dicts()), ''])})"


def finding_groups(view: Queries, where: str) -> pl.DataFrame:
    """Sure ones first. Many findings with one cause matter more than one, but not in proportion."""
    return view.frame(
        f"""select group_id, kind, cause, agent, count(*) as findings, count(distinct document_id) as files,
            round(max(harm) * (1 + log10(count(*)) / 2), 1) as harm,
            first(path || ':' || start_line order by harm desc, finding_id) as example,
            first(evidence order by harm desc, finding_id) as evidence,
            first(suggested_fix order by harm desc, finding_id) as suggested_fix, tier
        from findings where {where} group by group_id, kind, cause, agent, tier order by tier desc, 7 desc, group_id"""
    )


def named_findings(view: View, target: str) -> list[dict[str, Any]]:
    found = view.rows("from findings where ? in (finding_id, group_id) order by harm desc, finding_id", [target])
    if not found:
        raise UsageError(f"No finding or group has the id {target!r}. `memlens findings` lists them.")
    return found


def record(
    view: View, target: str, action: str, note: str | None, date: Moment | None, reviewer: str, text: str | None = None
) -> int:
    view.access.require_owner("review findings")
    require_choice("action", action, (*DECISIONS, "edit", "confirm", "block", "release", "set_date"))
    when = moment(date, "date", view.settings.timezone if action == "set_date" else "UTC")
    if when and action not in ("defer", "set_date"):
        raise UsageError(f"{action} takes no date.")
    if (text is not None) != (action == "edit"):
        raise UsageError("edit needs the new text, and no other action takes one.")
    if text is not None:
        return _edit(view, target, text, note)
    if action == "confirm":
        return _confirm(view, target, reviewer, note)
    if action in DECISIONS:
        return _decide(view, target, action, note, timestamp(), end=when)
    if action != "set_date":
        # The block and the decision bear one time, by which reopening or undoing the one finds the other.
        now = timestamp()
        count = _override(view, target, "serving", action, note, now)
        if action == "block" and view.rows("from findings where ? in (finding_id, group_id) limit 1", [target]):
            _decide(view, target, "resolve", note, now)
        return count
    if not when:
        raise UsageError("Give the date to set.")
    return _override(view, target, "set_time", timestamp(when), note, timestamp())


def _decide(
    view: View,
    target: str,
    decision: str,
    note: str | None,
    now: str,
    *,
    end: datetime | None = None,
    replacement: str | None = None,
) -> int:
    """On a group, a decision covers the findings that are open now, and leaves earlier decisions alone."""
    findings = [
        row
        for row in named_findings(view, target)
        if row["finding_id"] == target or (row["status"] == "open") != (decision == "reopen")
    ]
    shared = {
        "at": now,
        "status": DECISIONS[decision],
        "note": _note(note),
        "until": f"{end or datetime.now(UTC) + _DEFERRAL:%Y-%m-%d}" if decision == "defer" else None,
    }
    by_key: dict[str, list[dict[str, Any]]] = {row["content_key"]: [] for row in findings}
    # A decision holds for every finding with the same key. The one that was named comes first.
    query = f"from findings where content_key in {literals([*by_key, ''])} order by finding_id != ?, finding_id"
    for row in view.rows(query, [target]):
        by_key[row["content_key"]].append(row)
    earlier = acceptances(Journal(view.home))
    with Journal(view.home).writing() as connection:
        for key, same in by_key.items():
            about = {"content_key": key, "kind": same[0]["kind"], "chunk_id": next(iter(same[0]["block_ids"]), None)}
            accepted = accepting(same, earlier.get(key), replacement) if decision == "resolve" else {"edits": "[]"}
            insert(connection, "decisions", shared | about | accepted)
            if decision == "reopen" and key in earlier:
                restore_overrides(
                    connection, earlier[key]["at"], now, [one for row in same for one in row["block_ids"]]
                )
    return len(findings)


def _edit(view: View, target: str, text: str, note: str | None) -> int:
    finding = named_findings(view, target)[0]
    if finding["finding_id"] != target or not editable_lines(finding):
        raise UsageError(f"edit takes one finding about up to {MAX_EDITED_LINES} lines of a note, and no secret.")
    require_fit_text(text)
    return _decide(view, target, "resolve", note, timestamp(), replacement=tidy(text).strip("\n"))


def require_fit_text(text: str) -> None:
    if not text.strip() or len(text) > _MAX_EDITED_CHARACTERS:
        raise UsageError(f"The new text must not be empty, and may hold {_MAX_EDITED_CHARACTERS:,} characters.")
    if redacted(text) != text:
        raise UsageError("The new text holds a secret. Say where it is kept instead.")


def _confirm(view: View, target: str, reviewer: str, note: str | None) -> int:
    """The leads stay open, as sure findings that name who confirmed them."""
    if not re.fullmatch(r"[\w.:/ -]{1,60}", reviewer):
        raise UsageError("A reviewer's name is up to 60 letters, digits, spaces, dots and dashes.")
    leads = [row for row in named_findings(view, target) if row["tier"] == "lead"]
    with Journal(view.home).writing() as connection:
        for row in leads:
            insert(
                connection, "confirmations", {"at": timestamp(), "content_key": row["content_key"], "judge": reviewer}
            )
    for row in (row for row in leads if note and row["status"] == "open"):
        _decide(view, row["finding_id"], "reopen", note, timestamp())
    return len(leads)


def _override(view: View, target: str, field: str, value: str, note: str | None, now: str) -> int:
    chunk_ids = _targeted_chunks(view, target)
    # A release undoes `forget_text` too, but overrules the gate for these chunks alone.
    lifted = dict.fromkeys(_texts_of(view, chunk_ids)) if value == "release" else {}
    _record_overrides(view, field, lifted | dict.fromkeys(chunk_ids, value), note, now)
    return len(chunk_ids)


def forget_text(view: View, target: str, note: str | None) -> int:
    """Block chunks by their text, so that a copy or a renamed file does not bring them back."""
    view.access.require_owner("change what is served")
    chunk_ids = _targeted_chunks(view, target)
    _record_overrides(view, "serving", dict.fromkeys(_texts_of(view, chunk_ids), "block"), note, timestamp())
    return len(chunk_ids)


def _texts_of(view: View, chunk_ids: Sequence[str]) -> list[str]:
    query = f"select distinct {TEXT_OVERRIDE} as target from candidate_chunks where chunk_id in {literals(chunk_ids)}"
    return view.frame(query)["target"].to_list()


def _record_overrides(view: View, field: str, values: Mapping[str, str | None], note: str | None, now: str) -> None:
    shared = {"at": now, "field": field, "note": _note(note)}
    with Journal(view.home).writing() as connection:
        for target, value in values.items():
            insert(connection, "overrides", shared | {"chunk_id": target, "value": value})
        # Now and not in the next run, by which the note may have been renamed.
        anchor(view, connection, values)


def _targeted_chunks(view: View, target: str) -> list[str]:
    """Return the ids of blocks, never of packs."""
    query = """select distinct unnest(block_ids) as id
        from findings where finding_id = $1 or (group_id = $1 and status = 'open') order by 1"""
    if found := view.frame(query, [target])["id"].to_list():
        return found
    return _decided_pack(view, target) or cited_block_ids(view, [target])


def _decided_pack(view: View, target: str) -> list[str]:
    """Return the blocks of a pack. The journal keeps them, so that its id can undo a block after a run took it apart."""
    journal = Journal(view.home)
    if members := blocks_of_pack(view, target):
        with journal.writing() as connection:
            for chunk_id in members:
                insert(connection, "decided_packs", {"pack_id": target, "chunk_id": chunk_id}, "insert or ignore")
    else:
        members = [row["chunk_id"] for row in journal.rows("select * from decided_packs where pack_id = ?", target)]
    query = f"select chunk_id from candidate_chunks where chunk_id in {literals(members)} order by position"
    return view.frame(query)["chunk_id"].to_list()


def _note(note: str | None) -> str | None:
    if note and len(note) > _MAX_NOTE_CHARACTERS:
        raise UsageError(f"A note may hold {_MAX_NOTE_CHARACTERS:,} characters, and this has {len(note):,}.")
    return redacted(note) if note else None
