"""The charts of response audits, and their section of the report."""

from datetime import date, timedelta
from typing import Any

import polars as pl
from markupsafe import Markup

from ..analysis.responses.rates import MIN_SAMPLES
from ..query import Memory
from ..query.memory import reader_of
from .charts import PALETTE

_MAX_PERIODS, _MAX_GROUPS, _MAX_GAPS = 60, 8, 12
_INK, _MARK = PALETTE[0], PALETTE[5]


def rate_chart(rates: pl.DataFrame, annotations: pl.DataFrame | None = None) -> Markup:
    """From `Memory.responses.rates()`, and for days or weeks `.annotations()`. A dot is a rate, and its bar the interval."""
    rows = rates.filter(pl.col("known") > 0)
    if rows.is_empty():
        return Markup("<p>No exchange has a known result, so there is no rate to show.</p>")
    by = rates.columns[0]
    if by in ("day", "week"):
        return _over_time(rows, by, [] if annotations is None else annotations.rows())
    return Markup().join(_group_line(row[by], row) for row in rows.head(_MAX_GROUPS).iter_rows(named=True))


def _described(row: dict[str, Any]) -> str:
    return f"{row['rate']:.0%}: {row['count']} of {row['known']} ({row['low']:.0%} to {row['high']:.0%}), {row['unknown']} unknown"


def _interval(row: dict[str, Any], along: str, size: str, across: str, thickness: str, top: float = 1) -> Markup:
    """A hollow dot rests on too few exchanges to read much into."""
    return Markup(
        '<i style="position:absolute;{across}:calc(50% - 3px);{thickness}:6px;border-radius:3px;opacity:.3;background:{ink};'
        '{along}:{low:.1%};{size}:{length:.1%}"></i><i style="position:absolute;box-sizing:border-box;{across}:calc(50% - 5px);'
        'width:10px;height:10px;border-radius:50%;border:2px solid {ink};background:{fill};{along}:calc({rate:.1%} - 5px)"></i>'
    ).format(
        along=along,
        size=size,
        across=across,
        thickness=thickness,
        ink=_INK,
        fill=_INK if row["known"] >= MIN_SAMPLES else "Canvas",
        low=row["low"] / top,
        length=(row["high"] - row["low"]) / top,
        rate=row["rate"] / top,
    )


def _group_line(name: str, row: dict[str, Any]) -> Markup:
    return Markup(
        '<div title="{}" style="display:flex;align-items:center;gap:12px;padding:3px 0;font-size:14px"><span style="flex:1">{}</span>'
        '<span style="position:relative;flex:0 0 28%;height:16px;border-inline:1px solid #8886">{}</span>'
        '<span style="flex:0 0 7.5em;text-align:right">{:.0%} <span style="opacity:.7">{} of {}</span></span></div>'
    ).format(
        _described(row), name, _interval(row, "left", "width", "top", "height"), row["rate"], row["count"], row["known"]
    )


def _over_time(rates: pl.DataFrame, by: str, annotations: list[tuple[date, str]]) -> Markup:
    step, rows = timedelta(7 if by == "week" else 1), {row[by]: row for row in rates.iter_rows(named=True)}
    first, last = min(rows), max(rows)
    periods = [last - step * back for back in range(min((last - first) // step, _MAX_PERIODS - 1), -1, -1)]
    top = min(1, round(max(rows[period]["high"] for period in periods if period in rows) + 0.05, 1))
    marks = [(day, text) for day, text in annotations if periods[0] <= day < last + step]
    columns = Markup().join(
        Markup('<div title="{}" style="position:relative;flex:1">{}</div>').format(
            f"{period:%d %b %Y}. " + (_described(rows[period]) if period in rows else "Nothing known"),
            _interval(rows[period], "bottom", "height", "left", "width", top) if period in rows else "",
        )
        for period in periods
    )
    lines = Markup().join(
        Markup(
            '<b style="position:absolute;top:0;bottom:0;left:{:.1%};padding-left:3px;border-left:2px dashed {};color:{}">{}</b>'
        ).format((day - periods[0]) / (step * len(periods)), _MARK, _MARK, number)
        for number, (day, _) in enumerate(marks, 1)
    )
    return Markup(
        '<figure role="img" aria-label="The rate by {by}" style="margin:0;font-size:13px"><div style="opacity:.75">{top:.0%}</div>'
        '<div style="position:relative;display:flex;height:170px;border-top:1px dashed #8886;border-bottom:1px solid #8888">'
        '{lines}{columns}</div><div style="display:flex;justify-content:space-between;margin-top:6px;opacity:.75">'
        "<span>{first:%d %b %Y}</span><span>{last:%d %b %Y}</span></div><figcaption>{legend}"
        '<span style="opacity:.75">Bars are 95% intervals. A hollow dot rests on fewer than {few} exchanges.</span></figcaption></figure>'
    ).format(
        by=by,
        top=top,
        lines=lines,
        columns=columns,
        first=periods[0],
        last=last,
        few=MIN_SAMPLES,
        legend=Markup().join(
            Markup('<b style="color:{}">{}</b> {:%d %b %Y}: {}<br>').format(_MARK, number, day, text)
            for number, (day, text) in enumerate(marks, 1)
        ),
    )


def response_rates(memory: Memory) -> dict[str, Any] | None:
    found = memory.responses
    if (coverage := found.coverage()).is_empty():
        return None
    titles = {"topic": "By topic", "task": "By task", "person": "By person", "model": "By model"}
    return {
        "coverage": {key[0]: rows.to_dicts() for key, rows in coverage.partition_by("outcome", as_dict=True).items()},
        "trend": found.trend()["summary"],
        "weekly": rate_chart(found.rates("week"), found.annotations()),
        "groups": [(title, rate_chart(found.rates(by))) for by, title in titles.items()],
    }


def responses_section(memory: Memory) -> dict[str, Any] | None:
    if reader_of(memory).access.audience != "owner" or not (rates := response_rates(memory)):
        return None
    gaps = memory.responses.gaps()
    traced = gaps.filter(pl.col("kind") != "unknown")
    return rates | {
        "gap_counts": gaps["kind"].value_counts().sort("count", "kind", descending=True).rows(),
        "gaps": traced.head(_MAX_GAPS).to_dicts(),
        "traced_count": len(traced),
    }
