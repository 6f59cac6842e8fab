"""The prompt's size over time, for the report and the notebooks."""

from datetime import timedelta
from itertools import cycle

import polars as pl
from markupsafe import Markup

from . import charts

_MOST_BARS = 90


def size_chart(sizes: pl.DataFrame) -> Markup | None:
    """From `Memory.history.prompt_sizes()`. None until it has changed on two days."""
    days = sizes["day"].unique().sort().to_list()
    if len(days) < 2:
        return None
    span = (days[-1] - days[0]).days
    shown = [days[-1] - timedelta(back) for back in range(0, span + 1, span // _MOST_BARS + 1)][::-1]
    series = [
        (str(agent), colour, pl.DataFrame({"day": shown}).join_asof(own, on="day")["characters"].fill_null(0).to_list())
        for ((agent,), own), colour in zip(sizes.partition_by("agent", as_dict=True).items(), cycle(charts.PALETTE))
    ]
    return charts.stacked_bars([f"{day:%d %b %Y}" for day in shown], series, "Characters in the prompt files")


def trend_sentence(sizes: pl.DataFrame, growth: pl.DataFrame) -> str:
    """Of the agent whose prompt will be full first, or else the largest."""
    if growth.is_empty() or len(own := sizes.filter(agent=growth["agent"][0])) < 2:
        return ""
    file, first, last = growth.row(0, named=True), own.row(0, named=True), own.row(-1, named=True)
    said = (
        f"The prompt of {file['agent']} went from {first['characters']:,} characters on {first['day']:%d %B %Y} "
        f"to {last['characters']:,} on {last['day']:%d %B %Y}."
    )
    if (days := file["days_to_limit"]) is None:
        return said
    when = (
        f"reaches its limit in {days:,} day{'s' * (days != 1)} at that month's pace"
        if days
        else "has reached its limit"
    )
    return f"{said} {file['path']} {when}."
