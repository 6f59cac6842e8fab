"""The report: one HTML file that needs no network. It reads through `Memory`, so it shows only what its audience may see."""

import base64
import hashlib
from collections import defaultdict
from itertools import cycle
from typing import Any

import polars as pl
from markupsafe import Markup

from ..analysis.reading_progress import PROGRESS_COLUMNS, progress_sentence, reading_progress
from ..analysis.view import View
from ..quality.linter.registry import registry
from ..query import Memory
from ..query.memory import for_pages, reader_of
from ..store.warehouse.packs import ACCEPTED_BLOCKS
from . import charts
from .history import size_chart, trend_sentence
from .knowledge import knowledge_section
from .map import topic_map
from .people import people_section
from .responses import responses_section
from .sections import prompts_by_host, set_aside
from .templating import environment, shipped

GENERATOR = '<meta name="generator" content="memlens">'
MAX_POINTS = 20_000
_PRIORITIES, _GROUPS, _EXAMPLES = 6, 60, 5
_RULES = 12
_FAULTS = ("junk", "duplicate", "contradiction")


def render_report(memory: Memory) -> str:
    reader = reader_of(memory)
    memory = memory if reader.access.audience == "owner" else for_pages(reader.home, reader.access)
    style, script = Markup(shipped("report.css")), Markup(shipped("map.js") + shipped("report.js"))
    topics = memory.topics.list()
    return (
        environment()
        .get_template("report.html")
        .render(
            # The home's path is for the owner alone.
            command=reader.home.command if reader.access.audience == "owner" else "memlens",
            generator=Markup(GENERATOR),
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            status=memory.status(),
            topic_status=memory.topics.status()["summary"],
            map=topic_map(memory, topics, MAX_POINTS),
            people=people_section(memory),
            knowledge=knowledge_section(memory),
            responses=responses_section(memory),
            usage=_usage(memory),
            prompts=prompts_by_host(memory),
            **_history(memory),
            **_findings(memory),
            **_topics(memory, topics),
            **reader_of(memory).read(_health),
        )
    )


def _findings(memory: Memory) -> dict[str, Any]:
    groups, leads = memory.findings.groups(tier="sure"), memory.findings.groups(tier="lead", best_leads=True)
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
        "how_much_was_read": progress_sentence(
            reading_progress(reader_of(memory).read(lambda view: view.frame(PROGRESS_COLUMNS)))
        ),
        "group_count": len(groups),
        "finding_count": groups["findings"].sum(),
        "priorities": shown[:_PRIORITIES],
        "lead_count": leads["findings"].sum(),
        "leads_by_kind": leads.group_by("kind", maintain_order=True).agg(pl.col("findings").sum()).rows(),
    }


def _history(memory: Memory) -> dict[str, Any]:
    if reader_of(memory).access.audience != "owner":
        return {"prompt_trend": "", "prompt_chart": None}
    sizes = memory.history.prompt_sizes()
    return {"prompt_trend": trend_sentence(sizes, memory.history.growth()), "prompt_chart": size_chart(sizes)}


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
            (select count(*) from snapshot.audit_coverage) > 0 as is_audited,
            (select sum(unavailable) > 0 from snapshot.audit_coverage) as has_gaps,
            min(event_time) filter (event_time_basis != 'mtime') as oldest, max(event_time) filter (event_time_basis != 'mtime') as newest
        from ({marked})"""
    )
    by_week = view.frame(
        f"""select date_trunc('week', event_time)::date as week, state, count(*) as chunks
        from ({marked}) where event_time_basis != 'mtime' and event_time <= now() group by all"""
    )
    weeks, counts = charts.week_axis(by_week["week"]), {(week, state): chunks for week, state, chunks in by_week.rows()}
    states = {"clean": "clean", "junk": "junk", "duplicate": "a spare copy", "contradiction": "contradicted"}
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
        for kind, colour in zip(registry().kinds, cycle(charts.PALETTE))
    ]
    return {
        "totals": totals,
        "health_chart": weeks
        and charts.stacked_bars([f"{week:%d %b %Y}" for week in weeks], series, "Chunks per week, by their state"),
        "audit_chart": len(audits) > 1
        and charts.stacked_bars(
            [f"{at:%d %b %Y}" for at in audits], [s for s in by_kind if any(s[2])], "Sure findings per day"
        ),
        **set_aside(view),
    }


def _topics(memory: Memory, topics: pl.DataFrame) -> dict[str, Any]:
    weekly, colours = memory.topics.weekly(), charts.theme_colours(topics)
    weeks, counts = charts.week_axis(weekly["week"]), defaultdict[int, dict[Any, int]](dict)
    for topic_id, week, chunks in weekly.select("topic_id", "week", "chunks").rows():
        counts[topic_id][week] = chunks
    rows: dict[int, dict[str, Any]] = {row["topic_id"]: row | {"children": []} for row in topics.to_dicts()}
    typical = reader_of(memory).view().chunks([one for row in rows.values() for one in row["representative_ids"]])
    chunks, trends = {chunk["chunk_id"]: chunk for chunk in typical}, memory.topics.trends().to_dicts()
    moving = {trend["topic_id"]: trend["movement"] for trend in trends}
    for row in rows.values():
        if row["parent_id"]:
            rows[row["parent_id"]]["children"].append(row)
    for row in rows.values():
        members = [row["topic_id"], *(child["topic_id"] for child in row["children"])]
        series = [sum(counts[member].get(week, 0) for member in members) for week in weeks]
        row["colour"] = colours[rows[row["parent_id"] or row["topic_id"]]["label"]]
        row["spark"] = charts.sparkline(series, f"Chunks per week in {row['label']}", row["colour"]) if weeks else ""
        row["notes"] = [chunks[one] for one in row["representative_ids"] if one in chunks]
        row["movement"] = moving.get(row["topic_id"])
    return {
        "themes": [row for row in rows.values() if row["parent_id"] is None],
        "topic_count": len(topics.filter(level="topic")),
        "themes_chart": charts.themes_over_time(topics, weekly),
        "trends": [trend | {"spark": rows[trend["topic_id"]]["spark"]} for trend in trends[:10]],
        "has_weeks": bool(weeks),
        "suggestions": memory.topics.worth_writing_down(peek=True).to_dicts(),
    }
