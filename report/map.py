"""The points of the map, as `templates/map.js` draws them."""

from typing import Any

import polars as pl

from ..query import Memory
from . import charts

_POINT_CHARACTERS = 160


def _shortened(text: pl.Expr) -> pl.Expr:
    """At the end of a word, where the text has spaces."""
    start = text.str.slice(0, _POINT_CHARACTERS).str.replace(r"\s+\S{0,30}$", "")
    return pl.when(text.str.len_chars() > _POINT_CHARACTERS).then(start + "…").otherwise(text)


def topic_map(memory: Memory, topics: pl.DataFrame, most: int) -> dict[str, Any] | None:
    points = memory.topics.points(most)
    if points.is_empty():
        return None
    colours = charts.theme_colours(topics)
    points = points.with_columns(source=pl.concat_str("agent", pl.lit(" · "), pl.col("kind") + "s"))

    def coded(column: str, order: list[str] | None = None) -> dict[str, Any]:
        names = order or points[column].value_counts().sort("count", column, descending=True)[column].to_list()
        return {
            "names": names,
            "codes": points[column].replace_strict({name: n for n, name in enumerate(names)}).to_list(),
        }

    return {
        "shown": len(points),
        "total": int(topics.filter(level="topic")["size"].sum()),
        "data": {
            "x": points["x"].round(2).to_list(),
            "y": points["y"].round(2).to_list(),
            "text": points.select(_shortened(pl.col("text"))).to_series().to_list(),
            "day": points["event_time"].dt.epoch("d").to_list(),
            "line": points["start_line"].to_list(),
            "theme": coded("theme", list(colours)),
            **{column: coded(column) for column in ("topic", "source", "finding", "corpus", "path")},
            "topic_ids": dict(points.select("topic", "topic_id").unique().sort("topic_id").rows()),
            "palette": charts.PALETTE,
            "grey": charts.GREY,
        },
    }
