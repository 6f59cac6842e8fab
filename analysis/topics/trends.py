"""Topics over time. Only dated chunks count."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

from ..view import View
from .reading import visible_topics

RECENT_WEEKS, EARLIER_WEEKS = 4, 12
_MIN_CHUNKS = 4
_MIN_SIGMAS = 2
_MOVEMENTS = {
    "topic_id": pl.Int64,
    "movement": pl.String,
    "week": pl.Date,
    "recent": pl.Int64,
    "expected": pl.Float64,
    "strength": pl.Float64,
}


def _labelled(view: View, frame: pl.DataFrame) -> pl.DataFrame:
    labels = view.derived(visible_topics).select("topic_id", "label")
    return labels.join(frame, on="topic_id", maintain_order="right")


def weekly(view: View) -> pl.DataFrame:
    # A date in the future is a plan or a mistake, and would move what "recent" means.
    query = """select topic_id, week, sum(chunks)::bigint as chunks from topic_trends
        where week <= current_date group by all order by topic_id, week"""
    return _labelled(view, view.frame(query))


def movements(view: View) -> pl.DataFrame:
    """Each topic's share of the last 4 weeks against its share of the 12 before. A spike is one week far above the rest."""
    counts, rows = weekly(view), []
    if len(counts):
        end = _last_busy_week(counts)
        aged = counts.filter(pl.col("week") <= end).with_columns(age=(end - pl.col("week")).dt.total_days() // 7)
        totals = np.bincount(aged["age"], aged["chunks"])
        for (topic_id,), own in aged.group_by("topic_id", maintain_order=True):
            if found := _movement(np.bincount(own["age"], own["chunks"], len(totals)), totals):
                movement, age, recent, expected = found
                strength = round(abs(recent - expected) / (max(recent, expected) ** 0.5), 2)
                rows.append((topic_id, movement, end - timedelta(weeks=age), recent, round(expected, 1), strength))
    return _labelled(view, pl.DataFrame(rows, _MOVEMENTS, orient="row").sort("strength", "topic_id", descending=True))


def _last_busy_week(counts: pl.DataFrame) -> date:
    """Where "recent" ends. A stray note or card long after the rest must not move it into the silence."""
    totals = counts.group_by("week").agg(pl.col("chunks").sum()).sort("week")
    in_window = pl.col("chunks").rolling_sum_by("week", f"{RECENT_WEEKS}w")
    return totals.filter(in_window >= pl.col("chunks").median())["week"][-1]


def _movement(series: np.ndarray, totals: np.ndarray) -> tuple[str, int, int, float] | None:
    """Both count by weeks back from the newest. The result is a name, its week, a count, and the count expected."""
    recent, earlier = slice(RECENT_WEEKS), slice(RECENT_WEEKS, RECENT_WEEKS + EARLIER_WEEKS)
    now, before = int(series[recent].sum()), series[earlier].sum()
    # A topic's count is weighed against how much was written at all, so that a busy month is not a trend.
    expected = before / max(totals[earlier].sum(), 1) * totals[recent].sum()
    has_history = np.count_nonzero(totals[earlier]) >= 2
    if has_history and now >= _MIN_CHUNKS and series[RECENT_WEEKS:].sum() <= 0.15 * now:
        return "new", int(np.flatnonzero(series[recent])[-1]), now, expected
    peak = int(series.argmax())
    usual = (series.sum() - series[peak]) / max(totals.sum() - totals[peak], 1) * totals[peak]
    if np.count_nonzero(totals) > RECENT_WEEKS and series[peak] >= max(
        1.5 * _MIN_CHUNKS, 4 * usual, 0.4 * series.sum()
    ):
        return "spiking", peak, int(series[peak]), usual
    if has_history and now >= max(_MIN_CHUNKS, 2 * expected) and now - expected >= _MIN_SIGMAS * expected**0.5:
        return "rising", RECENT_WEEKS - 1, now, expected
    if (
        has_history
        and before >= 2 * _MIN_CHUNKS
        and now <= expected / 3
        and expected - now >= 0.8 * _MIN_SIGMAS * expected**0.5
    ):
        return "fading", RECENT_WEEKS - 1, now, expected
    return None


def compare(view: View, first: tuple[datetime, datetime], second: tuple[datetime, datetime]) -> pl.DataFrame:
    """A share is null for a period with no chunks."""
    frame = view.frame(
        """select *, first / nullif(sum(first) over (), 0) as first_share, second / nullif(sum(second) over (), 0) as second_share,
            second_share - first_share as change
        from (
            select topic_id, count(*) filter (event_time >= $1 and event_time < $2) as first,
                count(*) filter (event_time >= $3 and event_time < $4) as second
            from chunk_topics join chunks using (chunk_id) where event_time_basis != 'mtime' group by 1)
        where first + second > 0 order by abs(change) desc, topic_id""",
        [*first, *second],
    )
    return _labelled(view, frame)


def uncovered(view: View) -> pl.DataFrame:
    """Topics that come up on several days, are not noise, and have no member in a curated file."""
    frame = view.frame(
        """select topic_id, count(distinct c.text_hash) filter (is_worthwhile) as chunks,
            count(distinct event_time::date) filter (is_worthwhile) as days, max(event_time) filter (is_worthwhile) as last_seen,
            first(text order by is_worthwhile desc, membership desc, chunk_id) as example
        from (
            select c.*, topic_id, membership,
                upper(string_split(path, '/')[-1]) in ('MEMORY.MD', 'KNOWLEDGE.MD', 'USER.MD') as is_curated,
                not (is_outlier or is_routine)
                    and event_time_basis != 'mtime' and noise < 0.5 and useful >= 0.5 and token_count >= 12 as is_worthwhile
            from chunk_topics join chunks c using (chunk_id) left join chunk_judgments using (chunk_id)) c
        group by topic_id having not bool_or(is_curated) and days >= 3 and chunks >= 5 and avg(is_worthwhile::int) >= 0.5
        order by days desc, chunks desc, topic_id"""
    )
    return _labelled(view, frame)
