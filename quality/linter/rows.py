"""A finding as a row of `findings`: with its key, its harm, and its edits tied to their text."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cache
from hashlib import md5
from typing import Any

from ...analysis.citations import cite
from ...store.access import narrowest
from ...store.hashing import digest
from ...store.settings.declared import SKILLS_SUFFIX
from ..fixes.anchors import Anchor, Outline
from ..fixes.edits import Edit, StoredEdit, to_json
from ..fixes.source_files import EDITABLE_FORMATS
from ..notes.model import OUTDATED_MARK, Line, spans
from .rule import Finding, Row, Rule, at_lines

LEADS_SHOWN = 10
_CONFIDENCE = {"sure": 0.95, "lead": 0.5}
# How often a note of each role reaches the model.
_REACH = {"prompt": 3, "curated": 1.5, "history": 0.5, "other": 0.3}
_HISTORY_HALF_LIFE_DAYS = 180


class Rows:
    """`text_of` gives a note's stored text by the id of its document, and None for a transcript."""

    def __init__(self, text_of: Callable[[str], str | None], now: datetime) -> None:
        self._text_of, self._now = cache(text_of), now
        self._outline = cache(lambda document_id: Outline(document_id, self._text_of(document_id) or ""))
        self._version = cache(lambda document_id: note_version(document_id, self._text_of(document_id) or ""))

    def row(self, rule: Rule, finding: Finding) -> dict[str, Any]:
        places = [at_lines(*span) for span in spans(finding.lines)] or list(finding.chunks)
        place = finding.place or places[0]
        concerned = [*finding.others, *finding.lines] if rule.kind == "duplicate" else [*finding.lines, *finding.others]
        scope = scope_of(finding)
        key, confidence = (
            content_key(rule, finding, place["agent"], scope),
            finding.confidence or _CONFIDENCE[rule.tier],
        )
        reach = max((_reach(line, self._now) for line in finding.lines), default=1)
        edits = [self._stored(rule, edit) for edit in finding.edits if _is_editable(edit)]
        citations = [cite(one["corpus"], one["path"], one["start_line"], one["end_line"]) for one in places]
        anchors = [self._anchor(one["document_id"], one["start_line"], one["end_line"]) for one in (place, *places)]
        blocks = [block for line in concerned for block in line.blocks if block.chunk_id]
        at_fault = [block.block_id for line in finding.lines for block in line.blocks if block.chunk_id]
        commits = [commit.id for commit in finding.proved_by if commit and commit.id]
        own_chunks = [chunk["chunk_id"] for chunk in finding.chunks]
        return {
            **{name: place[name] for name in ("corpus", "agent", "document_id", "path", "start_line", "end_line")},
            **{name: getattr(finding, name) for name in ("cause", "evidence", "suggested_fix", "judge")},
            "finding_id": key[:12],
            "content_key": key,
            "group_id": group_id(rule.kind, finding.cause, place["agent"], rule.tier),
            "rule": rule.id,
            "kind": rule.kind,
            "tier": rule.tier,
            "action": rule.action,
            "fix": ("safe" if all(edit.is_safe for edit in edits) else "review") if edits else None,
            "status": "open",
            "confidence": round(confidence, 3),
            "harm": round(rule.weight * confidence * finding.exposure * reach, 2),
            "scope": scope,
            "chunk_ids": _distinct(
                [
                    *(block.chunk_id for block in blocks),
                    *(one.get("served_as", one["chunk_id"]) for one in finding.chunks),
                ]
            ),
            "block_ids": _distinct([*at_fault, *own_chunks]),
            "quoted_ids": _distinct([*(block.block_id for block in blocks), *own_chunks]),
            "citations": _distinct([*citations, *finding.turns]),
            "details": json.dumps({**finding.details, **({"commits": commits} if commits else {})}, default=str),
            "edits": to_json(edits),
            "is_pattern": finding.is_pattern,
            "edit_ids": [edit.edit_id for edit in edits],
            "anchors": json.dumps(anchors, default=vars),
            "note_versions": _distinct(self._version(one.document_id) for one in anchors if one),
        }

    def _anchor(self, document_id: str, first: int, last: int) -> Anchor | None:
        text = self._text_of(document_id)
        return self._outline(document_id).anchor(first, last) if text and first >= 1 else None

    def _of_lines(self, lines: Sequence[Line]) -> Anchor:
        last = max(line.last_number for line in lines)
        return self._outline(lines[0].note.document_id).anchor(min(line.number for line in lines), last)

    def _stored(self, rule: Rule, edit: Edit) -> StoredEdit:
        keeps = [self._outline(note.document_id).anchor(first, last) for note, first, last in spans(edit.keeps)]
        swaps = [list(pair) for pair in edit.swaps]
        is_safe = rule.fix == "safe" and edit.is_safe
        return StoredEdit(edit.action, self._of_lines(edit.lines), edit.text, swaps, keeps, is_safe)


def _is_editable(edit: Edit) -> bool:
    return all(
        line.note.text and line.note.format in EDITABLE_FORMATS and not line.note.corpus.endswith(SKILLS_SUFFIX)
        for line in (*edit.lines[:1], *edit.keeps)
    )


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def note_version(document_id: str, text: str) -> str:
    """The same as `document_id || md5(text)` in SQL."""
    return document_id + md5(text.encode(), usedforsecurity=False).hexdigest()


def group_id(kind: str, cause: str, agent: str, tier: str) -> str:
    return "g" + digest(kind, cause, agent, tier == "sure")[:7]


def scope_of(finding: Finding) -> str:
    """It may quote any of its lines, so it is as private as the most private."""
    places = (*filter(None, [finding.place]), *finding.chunks)
    return narrowest(
        [*(line.note.scope for line in (*finding.lines, *finding.others)), *(row["scope"] for row in places)]
    )


def content_key(rule: Rule, finding: Finding, agent: str, scope: str) -> str:
    """Decisions in journals are stored under it, so the way that it is made must never change."""
    if finding.is_pattern:
        return pattern_key(rule.kind, finding.about, agent, scope)
    texts = {block.text for line in (*finding.lines, *finding.others) for block in line.blocks}
    texts |= {chunk["text"] for chunk in finding.chunks}
    return digest(rule.kind, finding.about, agent, scope, sorted({OUTDATED_MARK.sub("", text) for text in texts}))


def pattern_key(kind: str, about: object, agent: str, scope: str) -> str:
    return digest(kind, about, agent, scope, [])


def _reach(line: Line, now: datetime) -> float:
    reach, written = _REACH[line.note.role], line.written.moment
    if line.note.role == "history" and written:
        return reach * (1 + 0.5 ** (max((now - written).days, 0) / _HISTORY_HALF_LIFE_DAYS)) / 2
    return reach


def best_leads(leads: Iterable[Row]) -> list[str]:
    """Return the ids of each agent's ten best. Each further lead of one rule counts for less, so that no rule fills the list."""
    nth, ranked = Counter[tuple[str, str]](), []
    for lead in sorted(leads, key=lambda lead: (-lead["harm"], lead["finding_id"])):
        nth[lead["agent"], lead["rule"]] += 1
        ranked.append((-lead["harm"] / nth[lead["agent"], lead["rule"]] ** 0.5, lead["finding_id"], lead["agent"]))
    shown, best = Counter[str](), []
    for _, finding_id, agent in sorted(ranked):
        shown[agent] += 1
        if shown[agent] <= LEADS_SHOWN:
            best.append(finding_id)
    return best
