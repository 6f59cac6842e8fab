"""What the screens for searching, browsing and conversations show."""

from typing import Any

import polars as pl

from ...analysis.knowledge.mentions import mentions
from ...analysis.people.directory import visible_people
from ...analysis.search import RELEVANT_SCORE
from ...analysis.search.feedback import ratings_for
from ...analysis.topics.reading import in_topic, topic_row
from ...analysis.view import View
from ...query import Memory
from ...query.memory import reader_of
from ...report import charts
from ...report.responses import response_rates

Page = dict[str, Any]
ROWS_ON_A_PAGE = 20
_MOST_LISTED = 60


def search_page(memory: Memory, asked: dict[str, str]) -> Page:
    view, query = reader_of(memory).view(), asked.get("q", "").strip()
    filters: dict[str, Any] = {name: asked.get(name) or None for name in ("since", "until", "speaker")}
    filters["mode"] = asked.get("mode") or "hybrid"
    hits = None
    if query:
        hits = memory.search(query, 10, asked.get("corpus") or None, explain=True, **filters)
    return {
        "asked": asked,
        "hits": hits,
        "people": _named_in(view, query),
        "ratings": ratings_for(view, query) if view.access.audience == "owner" else {},
        "relevant_from": RELEVANT_SCORE,
        "corpora": sorted(view.values("corpus")),
        "speakers": sorted(view.values("speaker"))[:200],
    }


def _named_in(view: View, query: str) -> list[Page]:
    entities = view.frame("select entity_id, type, name, aliases, agent, scope from entities where type = 'person'")
    # A query is typed in any case, and a name of one word is found only as it is written.
    asked = pl.DataFrame({"text": [f"{query}\n{query.title()}"], "agent": [""]})
    named = mentions(entities, asked)["entity_id"].implode()
    return entities.filter(pl.col("entity_id").is_in(named)).sort("name").to_dicts()


def _changed_lately(view: View) -> list[Page]:
    return view.rows(
        """select corpus, path, kind, max(event_time) as at, bool_and(event_time_basis = 'mtime') as is_file_time,
            arg_max(start_line, (event_time, position)) as line, arg_max(text, (event_time, position)) as text
        from chunks where document_id in (
            select document_id from chunks where kind != 'skill' and event_time <= now()
            group by 1 order by max(event_time) filter (event_time_basis != 'mtime') desc nulls last, max(event_time) desc limit 8)
        group by all order by is_file_time, 4 desc, path"""
    )


def browse_page(memory: Memory) -> Page:
    topics, entities = memory.topics.list(), memory.knowledge.entities()
    colours, people = charts.theme_colours(topics), memory.people.list().filter(is_bot=False)
    children = topics.partition_by("parent_id", as_dict=True)
    themes = [
        row | {"colour": colours[row["label"]], "children": children.get((row["topic_id"],), topics.clear()).to_dicts()}
        for row in topics.filter(pl.col("parent_id").is_null()).to_dicts()
    ]
    others = entities.filter(~pl.col("entity_id").is_in(people["person_id"].implode()), pl.col("revision") > 0)
    return {
        "changed": reader_of(memory).view().derived(_changed_lately),
        "themes": themes,
        "topic_status": None if themes else memory.topics.status()["summary"],
        "people": people.head(_MOST_LISTED).to_dicts(),
        "people_count": len(people),
        "entities": others.head(_MOST_LISTED).to_dicts(),
        "entity_count": len(others),
    }


def topic_page(memory: Memory, topic_id: int, order: str, offset: int) -> Page:
    view, topics = reader_of(memory).view(), memory.topics.list()
    topic = topic_row(view, topic_id)
    named = view.rows(
        f"""select mode(entity_id) as entity_id, name, count(distinct chunk_id) as chunks
        from entity_mentions join entities using (entity_id)
        semi join (from chunk_topics where {in_topic(topic_id)}) using (chunk_id) group by all order by 3 desc, 2 limit 12"""
    )
    weekly = view.frame(
        f"""select date_trunc('week', event_time)::date as week, count(*) as chunks from chunk_topics join chunks using (chunk_id)
        where {in_topic(topic_id)} and event_time_basis != 'mtime' and event_time <= now() group by 1"""
    )
    weeks, counts = charts.week_axis(weekly["week"]), dict(weekly.rows())
    series = [("chunks a week", charts.PALETTE[0], [counts.get(week, 0) for week in weeks])]
    return {
        "topic": topic,
        "theme": topic_row(view, topic["parent_id"]) if topic["parent_id"] else None,
        "children": topics.filter(parent_id=topic_id).to_dicts(),
        "members": memory.topics.members(topic_id, order, offset, ROWS_ON_A_PAGE).to_dicts(),
        "named": named,
        "chart": len(weeks) > 2
        and charts.stacked_bars([f"{week:%d %b %Y}" for week in weeks], series, "Chunks each week"),
        "order": order,
        "offset": offset,
    }


def entity_page(memory: Memory, entity_id: str) -> Page:
    view, page = reader_of(memory).view(), memory.knowledge.page(entity_id)
    entity_id, directory = page["entity"].entity_id, view.derived(visible_people)
    is_person = entity_id in directory.people
    mentioning = "(select chunk_id from entity_mentions where entity_id = $1)"
    return {
        "page": page,
        "is_person": is_person,
        "dossier": memory.people.dossier(entity_id)
        if is_person and directory.people[entity_id].status != "deleted"
        else None,
        "evidence": view.rows(
            """from person_evidence where person_id = ?
            order by list_position(['role', 'background', 'relationship'], question), agent, rank""",
            [entity_id],
        ),
        "named_with": view.rows(
            f"""select mode(entity_id) as entity_id, name, count(distinct chunk_id) as chunks
        from entity_mentions join entities using (entity_id)
            where chunk_id in {mentioning} and name != $2 group by all order by 3 desc, 2 limit 12""",
            [entity_id, page["entity"].name],
        ),
        "topics": view.rows(
            f"""select topic_id, label, count(*) as chunks from chunk_topics join topics using (topic_id)
            where chunk_id in {mentioning} group by all order by 3 desc, 2 limit 8""",
            [entity_id],
        ),
    }


def conversations_page(memory: Memory, offset: int) -> Page:
    gaps = memory.responses.gaps()
    return {
        "rates": response_rates(memory),
        "gaps": gaps.slice(offset, ROWS_ON_A_PAGE).to_dicts(),
        "gap_count": len(gaps),
        "offset": offset,
    }


def exchange_page(memory: Memory, exchange_id: str) -> Page:
    exchange, view = memory.responses.get(exchange_id), reader_of(memory).view()
    earlier = [message for message in exchange["messages"] if message["part"] == "history"][:-2]
    exchange["messages"] = exchange["messages"][len(earlier) :]
    own = [message["message_id"] for message in exchange["messages"]]
    events = view.rows(
        "from memory_events where document_id = ? and list_contains(?::varchar[], message_id) order by position",
        [exchange["document_id"], own],
    )
    place = view.rows(
        "select corpus || ':' || path || ':' || line as citation from messages where document_id = ? and message_id = ?",
        [exchange["document_id"], exchange["feedback_message_id"]],
    )
    return {"exchange": exchange, "events": events, "citation": place[0]["citation"] if place else None}
