"""Which edits a decision accepts, and the patch of those and of the safe ones."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...analysis.view import View
from ...store.access import literals
from ...store.cleaning.expunged import Cleaner
from ...store.journal.database import Journal
from ...store.journal.decided import acceptances
from ...store.settings.declared import CURATED
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..fixes.anchors import Anchor
from ..fixes.edits import StoredEdit, from_json, to_json
from ..fixes.patching import Draft, Patch
from ..linter.rows import note_version
from ..notes.budget import estimate_tokens
from ..notes.loading import unread_notes

Row = Mapping[str, Any]
MAX_EDITED_LINES = 40


def anchors_of(finding: Row) -> list[Anchor | None]:
    """Return that of its place, followed by one for each run of lines that it cites."""
    return [anchor and Anchor(**anchor) for anchor in json.loads(finding["anchors"] or "[null]")]


def editable_lines(finding: Row) -> Anchor | None:
    """Return the lines that an edit replaces. A patch would show a secret, and a full file has no one place."""
    place = anchors_of(finding)[0]
    if finding["kind"] in ("secret", "over_budget") or finding["corpus"] == CURATED or not finding["citations"]:
        return None
    is_a_note = finding["path"].lower().endswith((".md", ".markdown", ".mdc", ".txt"))
    return place if place and is_a_note and place.size <= MAX_EDITED_LINES else None


def accepting(findings: Sequence[Row], earlier: Row | None, text: str | None = None) -> dict[str, str | None]:
    """Return the columns `edits` and `covers` of a decision that accepts these findings, which have one content key.

    With `text`, it replaces the first one's place and accepts nothing else that is new. `covers` is null where the key
    itself pins down the lines. Otherwise it lists the edits that were shown, and any other keeps the finding open.
    """
    before = accepted_edits(findings, earlier) if earlier else []
    offered = [edit for finding in findings for edit in from_json(finding["edits"])]
    place = anchors_of(findings[0])[0]
    if text is not None and place:
        own = StoredEdit("replace", place, text, is_own=True)
        edits = [own, *(edit for edit in before if edit.anchor != place)]
    else:
        edits = [edit for edit in before if edit.is_own] + offered
    has_one_place = len(findings) == 1 and len(anchors_of(findings[0])) <= 2
    is_pinned = not findings[0]["is_pattern"] and (has_one_place or not any(edit.is_own for edit in edits))
    places = {edit.anchor for edit in edits}
    covers = [edit.edit_id for edit in offered if edit.anchor in places or (text is not None and has_one_place)]
    return {"edits": to_json(edits), "covers": None if is_pinned else json.dumps(covers)}


def accepted_edits(findings: Sequence[Row], decision: Row) -> list[StoredEdit]:
    """Return what a decision accepts of the findings that have its content key now. With none, all that it stored."""
    stored, offered = from_json(decision["edits"]), [edit for one in findings for edit in from_json(one["edits"])]
    if not findings:
        return stored
    places = [anchor for finding in findings for anchor in anchors_of(finding) if anchor]
    own = [edit for edit in stored if edit.is_own]
    if decision["covers"] is not None:
        own = [edit for edit in own if edit.anchor in places]
        covered = set(json.loads(decision["covers"])) - {edit.edit_id for edit in offered if _is_replaced(edit, own)}
        has_one_place = own and len(findings) == 1 and len(places) <= 2
        return own + [edit for edit in offered if edit.edit_id in covered and not has_one_place]
    # Format 2 stored the reviewer's text with no anchor.
    if not (text := own[0].text if own else decision["replacement"]):
        return offered
    if own and own[0].anchor in places:
        return own
    is_certain = len(findings) == 1 and len(places) == 2 and not findings[0]["is_pattern"]
    return [StoredEdit("replace", places[0], text, is_own=True)] if is_certain else []


def _is_replaced(edit: StoredEdit, own: Sequence[StoredEdit]) -> bool:
    return any(edit.anchor == one.anchor for one in own)


def accepted_by_key(
    view: View, findings: Sequence[Row], with_unlisted: Sequence[str] | None = None
) -> dict[str, list[StoredEdit]]:
    """Return the accepted edits of these findings, by content key.

    A finding leaves the table as soon as a line that it quotes changes. `with_unlisted` names the kinds of those whose
    edits count all the same until the next audit.
    """
    by_key: dict[str, list[Row]] = defaultdict(list)
    for finding in findings:
        by_key[finding["content_key"]].append(finding)
    listed = set(view.frame("select content_key from findings")["content_key"]) if with_unlisted else set()
    return {
        key: accepted_edits(by_key.get(key, ()), decision)
        for key, decision in acceptances(Journal(view.home)).items()
        if key in by_key or (decision["is_seen"] and key not in listed and decision["kind"] in (with_unlisted or ()))
    }


def draft_patch(view: View, accepted: Mapping[str, Sequence[StoredEdit]], others: Sequence[StoredEdit] = ()) -> Draft:
    """The reviewer's own text ranks first, then what was accepted, and then the other edits."""
    chosen = [edit for edits in accepted.values() for edit in edits]
    ranked = {edit.edit_id: edit for edit in (*sorted(chosen, key=lambda edit: not edit.is_own), *others)}
    draft = Draft(partial(unread_notes, view), view.settings, Cleaner.load(Journal(view.home)).text)
    draft.add(list(ranked.values()))
    return draft


def with_removed_chunks(view: View, draft: Draft) -> Patch:
    """Return the draft's patch with the chunks that it takes out whole. Their tokens are known, and the rest are estimated."""
    patch, edited = draft.patch(), [key for key, file in draft.files.items() if file.changes]
    query = f"""select document_id, served_as, start_line, end_line, md5(d.text) as version
        from {ACCEPTED_BLOCKS} b join documents d using (document_id) where document_id in {literals([*edited, ""])}"""
    versions = {key: note_version("", draft.files[key].text) for key in edited}
    going: dict[str, list[bytes]] = defaultdict(list)
    staying = set()
    for document_id, chunk_id, first, last, version in view.frame(query).rows():
        file, numbers = draft.files[document_id], range(first, last + 1)
        if version == versions[document_id] and all(file.changes.get(number) == [] for number in numbers):
            going[chunk_id] += [file.lines[number] for number in numbers]
        else:
            staying.add(chunk_id)
    whole = sorted(going.keys() - staying)
    known = sum(chunk["token_count"] for chunk in view.chunks(whole)) if whole else 0
    estimated = estimate_tokens(b"".join(line for key in whole for line in going[key]).decode(errors="replace"))
    return replace(patch, removed_chunks=whole, tokens_saved=max(0, patch.tokens_saved - estimated) + known)
