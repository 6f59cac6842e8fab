"""What the audits know that bears on ranking: which lines are routine logs, and the mood."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from ...store.tables.audits import ROUTINE_LINES
from ..mood import CALM_BELOW, mood_at
from ..view import View
from .ranking import Candidate, by_logit

Row = Mapping[str, Any]
_MOOD_WEIGHT = 0.4
_ROUTINE_WEIGHT = -1.5


class Audited:
    def __init__(self, view: View) -> None:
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
