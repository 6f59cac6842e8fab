"""The report: one HTML file that needs no network. It reads through `Memory`, so it shows only what its audience may see."""

import base64
import hashlib
from collections import defaultdict
from importlib.resources import files
from itertools import cycle
from typing import Any

import jinja2
import polars as pl
from markupsafe import Markup

from ..analysis.view import View
from ..quality.audits.hosts import HOST_NAMES
from ..quality.audits.prompt_files import WARN_FROM
from ..query import Memory
from ..query.memory import reader_of
from ..store.tables.audits import FINDING_KINDS
from ..store.warehouse.packs import ACCEPTED_BLOCKS
from . import charts
from .knowledge import knowledge_section
from .people import people_section
from .responses import responses_section

GENERATOR = '<meta name="generator" content="memlens">'
MAX_POINTS = 20_000
_POINT_CHARACTERS = 160
_PRIORITIES, _GROUPS, _EXAMPLES, _SOURCES = 6, 60, 5, 60
_RULES = 12
_FAULTS = ("junk", "duplicate", "contradiction")


def render_report(memory: Memory) -> str:
    templates = files("memlens.report") / "templates"
    style, script = (Markup((templates / name).read_text(encoding="utf-8")) for name in ("report.css", "map.js"))
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (templates / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = "{:,}".format
    environment.filters["words"] = lambda code: code.replace("_", " ")
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    topics = memory.topics.list()
    return environment.get_template("report.html").render(
        generator=Markup(GENERATOR),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        status=memory.status(),
        topic_status=memory.topics.status()["summary"],
        map=_map(memory, topics),
        people=people_section(memory),
        knowledge=knowledge_section(memory),
        responses=responses_section(memory),
        usage=_usage(memory),
        prompts=_prompts(memory),
        warn_from=WARN_FROM,
        **_findings(memory),
        **_topics(memory, topics),
        **reader_of(memory).read(_health),
    )


def _findings(memory: Memory) -> dict[str, Any]:
    groups, leads = memory.findings.groups(tier="sure"), memory.findings.groups(tier="lead")
    query = f"""from findings semi join (
            select unnest(arg_min(finding_id, (-harm, finding_id), {_EXAMPLES})) as finding_id
            from findings where status = 'open' and tier = 'sure' group by group_id
        ) using (finding_id) order by harm desc, finding_id"""
    examples = reader_of(memory).read(lambda view: view.frame(query)).partition_by("group_id", as_dict=True)
    shown: list[dict[str, Any]] = [
        row | {"examples": examples[row["group_id"],].to_dicts()} for row in groups.head(_GROUPS).to_dicts()
    ]
    return {
        "groups": shown,
        "group_count": len(groups),
        "finding_count": groups["findings"].sum(),
        "priorities": shown[:_PRIORITIES],
        "lead_count": leads["findings"].sum(),
        "leads_by_kind": leads.group_by("kind", maintain_order=True).agg(pl.col("findings").sum()).rows(),
    }


def _prompts(memory: Memory) -> list[dict[str, Any]]:
    """For each agent and host: its files, and their tokens together."""
    files = memory.findings.prompt_files().with_columns(share=pl.col("size") / pl.col("size_limit").clip(1))
    return [
        {"agent": agent, "host": HOST_NAMES[str(host)], "tokens": rows["tokens"].sum(), "files": rows.to_dicts()}
        for (agent, host), rows in files.partition_by("agent", "host", as_dict=True).items()
    ]


def _usage(memory: Memory) -> dict[str, Any] | None:
    if memory.status()["audience"] != "owner":
        return None
    summary, rules = memory.usage.summary(), memory.usage.rules()
    if not (summary["actions"] or summary["prompt_cost"] or len(rules)):
        return None
    return summary | {"rules": rules.head(_RULES).to_dicts(), "rule_count": len(rules)}


def _health(view: View) -> dict[str, Any]:
    marked = f"""select *, coalesce(fault, 'clean') as state from chunks left join (
            select served_as as chunk_id, first(f.kind order by list_position({list(_FAULTS)}, f.kind)) as fault
            from (select kind, unnest(block_ids) as chunk_id from findings
                where status = 'open' and tier = 'sure' and kind in {_FAULTS}) f join {ACCEPTED_BLOCKS} using (chunk_id)
            group by 1) using (chunk_id)"""
    (totals,) = view.rows(
        f"""select count(*) as chunks, count(distinct document_id) as documents, count(*) filter (state != 'clean') as faulty,
            (select count(*) from quarantine) as blocked, (select count(*) from snapshot.audit_coverage) > 0 as is_audited,
            (select sum(unavailable) > 0 from snapshot.audit_coverage) as has_gaps,
            min(event_time) filter (event_time_basis != 'mtime') as oldest, max(event_time) filter (event_time_basis != 'mtime') as newest
        from ({marked})"""
    )
    by_week = view.frame(
        f"""select date_trunc('week', event_time)::date as week, state, count(*) as chunks
        from ({marked}) where event_time_basis != 'mtime' and event_time <= now() group by all"""
    )
    weeks, counts = charts.week_axis(by_week["week"]), {(week, state): chunks for week, state, chunks in by_week.rows()}
    states = {"clean": "no such finding", "junk": "junk", "duplicate": "a spare copy", "contradiction": "contradicted"}
    series = [
        (name, colour, [counts.get((week, state), 0) for week in weeks])
        for (state, name), colour in zip(states.items(), charts.PALETTE, strict=False)
    ]
    history = view.frame(
        """select audited_at, kind, sum(sure)::bigint as open from finding_counts
        where sure is not null
            and audited_at in (select max(audited_at) from finding_counts group by audited_at::date) group by all order by 1"""
    )
    audits = history["audited_at"].unique().sort().tail(60).to_list()
    opened = {(at, kind): count for at, kind, count in history.rows()}
    by_kind = [
        (kind.replace("_", " "), colour, [opened.get((at, kind), 0) for at in audits])
        for kind, colour in zip(FINDING_KINDS, cycle(charts.PALETTE))
    ]
    return {
        "totals": totals,
        "health_chart": weeks
        and charts.stacked_bars([f"{week:%d %b %Y}" for week in weeks], series, "Chunks per week, by their state"),
        "audit_chart": len(audits) > 1
        and charts.stacked_bars(
            [f"{at:%d %b %Y}" for at in audits], [s for s in by_kind if any(s[2])], "Sure findings per day"
        ),
        "blocked": view.rows(
            "select reason, count(*) as chunks from (select unnest(reasons) as reason from quarantine) group by 1 order by 2 desc, 1"
        ),
        "unread": view.rows(
            f"""select status, reason, min(detail) as detail, count(*) as files, min(path, 3) as examples
            from sources where reason is not null group by all order by status, files desc, reason limit {_SOURCES}"""
        ),
    }


def _topics(memory: Memory, topics: pl.DataFrame) -> dict[str, Any]:
    weekly, colours = memory.topics.weekly(), charts.theme_colours(topics)
    weeks, counts = charts.week_axis(weekly["week"]), defaultdict[int, dict[Any, int]](dict)
    for topic_id, week, chunks in weekly.select("topic_id", "week", "chunks").rows():
        counts[topic_id][week] = chunks
    rows: dict[int, dict[str, Any]] = {row["topic_id"]: row | {"children": []} for row in topics.to_dicts()}
    typical = reader_of(memory).view().chunks([row["representative_ids"][0] for row in rows.values()])
    texts, trends = {chunk["chunk_id"]: chunk["text"] for chunk in typical}, memory.topics.trends().to_dicts()
    moving = {trend["topic_id"]: trend["movement"] for trend in trends}
    for row in rows.values():
        if row["parent_id"]:
            rows[row["parent_id"]]["children"].append(row)
    for row in rows.values():
        members = [row["topic_id"], *(child["topic_id"] for child in row["children"])]
        series = [sum(counts[member].get(week, 0) for member in members) for week in weeks]
        row["colour"] = colours[rows[row["parent_id"] or row["topic_id"]]["label"]]
        row["spark"] = charts.sparkline(series, f"Chunks per week in {row['label']}", row["colour"]) if weeks else ""
        row["example"], row["movement"] = texts.get(row["representative_ids"][0], "")[:200], moving.get(row["topic_id"])
    return {
        "themes": [row for row in rows.values() if row["parent_id"] is None],
        "topic_count": len(topics.filter(level="topic")),
        "themes_chart": charts.themes_over_time(topics, weekly),
        "trends": [trend | {"spark": rows[trend["topic_id"]]["spark"]} for trend in trends[:10]],
        "has_weeks": bool(weeks),
        "suggestions": memory.topics.worth_writing_down(peek=True).to_dicts(),
    }


def _map(memory: Memory, topics: pl.DataFrame) -> dict[str, Any] | None:
    points = memory.topics.points(MAX_POINTS)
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
            "text": points["text"].str.slice(0, _POINT_CHARACTERS).to_list(),
            "day": points["event_time"].dt.epoch("d").to_list(),
            "line": points["start_line"].to_list(),
            "theme": coded("theme", list(colours)),
            **{column: coded(column) for column in ("topic", "source", "finding", "path")},
            "palette": charts.PALETTE,
            "grey": charts.GREY,
        },
    }
