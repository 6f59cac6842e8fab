"""What the audits know that bears on ranking: which lines were replaced, and which are routine logs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from ...store.tables.audits import ROUTINE_LINES
from ..mood import CALM_BELOW, mood_at
from ..view import View
from .ranking import Candidate, by_logit

Row = Mapping[str, Any]
_REPLACED = """select chunk_ids[1] as older, chunk_ids[2] as newer, details ->> 'newer_citation' as citation from findings
    where kind = 'contradiction' and (details ->> 'is_update') = 'true' and len(chunk_ids) > 1
        and (details ->> 'spans_chunks') is distinct from 'true'
        and status != 'dismissed' and (tier = 'sure' or status = 'resolved')"""
_MOOD_WEIGHT = 0.4
_ROUTINE_WEIGHT, _REPLACED_WEIGHT = -1.5, -0.5


class Audited:
    def __init__(self, view: View) -> None:
        self.replacements: dict[str, Row] = {row["older"]: row for row in view.rows(_REPLACED)}
        self._routine: dict[str, set[int]] = defaultdict(set)
        for document_id, first, last in view.frame(ROUTINE_LINES).rows():
            self._routine[document_id].update(range(first, last + 1))

    def is_routine(self, row: Row) -> bool:
        return {row["start_line"], row["end_line"]} <= self._routine.get(row["document_id"], set())


def demote_routine(view: View, candidates: Sequence[Candidate]) -> list[Candidate]:
    audited = view.derived(Audited)
    for candidate in candidates:
        if audited.is_routine(candidate.row):
            candidate.parts["routine"] = _ROUTINE_WEIGHT
    return by_logit(candidates)


def demote_replaced(view: View, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Put each replaced line below its replacement, which is lifted to where the old one stood."""
    by_id = {candidate.row["chunk_id"]: candidate for candidate in candidates}
    for chunk_id, replacement in view.derived(Audited).replacements.items():
        if (older := by_id.get(chunk_id)) and replacement["newer"] != chunk_id:
            older.superseded_by = replacement["citation"]
            if (newer := by_id.get(replacement["newer"])) and newer.logit < older.logit:
                newer.parts["replacement"] = newer.parts.get("replacement", 0) + older.logit - newer.logit
            older.parts["replaced"] = _REPLACED_WEIGHT
    return by_logit(candidates)


def with_mood(view: View, candidates: Sequence[Candidate], now: datetime | None) -> Sequence[Candidate]:
    """Prefer a little what was written while the agent's mood leaned as it does now."""
    if not view.settings.mood.boosts_search:
        return candidates
    present = {agent: mood_at(view, agent, now) or 0 for agent in {candidate.row["agent"] for candidate in candidates}}
    for candidate in (one for one in candidates if one.row["event_time_basis"] != "mtime"):
        mood = present[candidate.row["agent"]]
        then = (
            (mood_at(view, candidate.row["agent"], candidate.row["event_time"]) or 0) if abs(mood) >= CALM_BELOW else 0
        )
        if mood * then > 0 and abs(then) >= CALM_BELOW:
            candidate.parts["mood"] = _MOOD_WEIGHT * min(abs(mood), abs(then))
    return by_logit(candidates)
