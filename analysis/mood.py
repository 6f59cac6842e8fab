"""Each agent's mood: the feeling of people's reactions, smoothed by a temperament. It is a summary, and no agent feels it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import polars as pl

from ..store.stages import Build, Metrics, Stage
from ..store.tables.mood import MOODS
from .view import View

CALM_BELOW = 0.15
_STRONG_FROM = 0.45
# Displeasure with the agent is graded from 0 to 3. A reaction that was not judged counts for nothing, and not as neutral.
_REACTIONS = """select a.exchange_id, a.document_id, a.agent, coalesce(max(m.sent_at), max(asked_at)) as felt_at,
        first(case when coalesce(intensity, 0) > 0 then -0.4 - 0.2 * intensity
            when sentiment = 'negative' then -0.4 when sentiment = 'positive' then 0.7 else 0 end)::double as feeling
    from response_audits a join exchanges e using (exchange_id)
    left join messages m on m.document_id = a.document_id and m.message_id = a.feedback_message_id
    where sentiment is not null group by all order by a.agent, felt_at, a.exchange_id"""


def label_of(mood: float) -> str:
    if abs(mood) < CALM_BELOW:
        return "calm"
    if mood > 0:
        return "cheerful" if mood >= _STRONG_FROM else "content"
    return "low" if mood <= -_STRONG_FROM else "uneasy"


def _faded(mood: float, since: datetime, until: datetime, half_life_hours: float) -> float:
    return mood * 0.5 ** (max(0, (until - since).total_seconds()) / 3600 / half_life_hours)


def _moods(build: Build) -> Iterator[dict[str, Any]]:
    swing, hours = build.settings.mood.dynamics
    latest: dict[str, tuple[float, datetime]] = {}
    for row in build.warehouse.frame(_REACTIONS).iter_rows(named=True):
        mood = _faded(*latest.get(row["agent"], (0, row["felt_at"])), row["felt_at"], hours)
        # A neutral remark moves nothing, or a busy day would calm the mood faster than the temperament says.
        mood += swing * (row["feeling"] - mood) if row["feeling"] else 0
        latest[row["agent"]] = mood, row["felt_at"]
        # It sums up every conversation, the private ones too.
        yield row | {"mood": round(mood, 4), "label": label_of(mood), "scope": "private"}


def _update(build: Build) -> Metrics:
    build.warehouse.replace(MOODS, list(_moods(build)) if build.settings.mood.enabled else [])
    return {}


DERIVE_MOOD = Stage(
    "mood",
    (MOODS,),
    _update,
    group="5_audit",
    reads=("response_audits", "exchanges", "messages"),
    recipe=lambda build: (build.settings.mood.enabled, build.settings.mood.dynamics),
)


def _histories(view: View) -> dict[tuple[str, ...], pl.DataFrame]:
    return view.frame("select agent, felt_at, mood from moods order by felt_at, exchange_id").partition_by(
        "agent", as_dict=True
    )


def mood_at(view: View, agent: str | None, moment: datetime | None = None) -> float | None:
    """Return None where it is off, hidden from this audience, or has no reaction to rest on."""
    if not view.settings.mood.enabled:
        return None
    history, moment = (
        view.derived(_histories).get((agent or view.busiest_agent,)),
        (moment or datetime.now(UTC)).astimezone(UTC),
    )
    if history is None or not (before := history["felt_at"].search_sorted(moment, side="right")):
        return None
    _, felt_at, mood = history.row(before - 1)
    return round(_faded(mood, felt_at, moment, view.settings.mood.dynamics[1]), 3)
