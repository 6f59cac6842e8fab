"""Topics as one agent and audience may see them."""

from typing import Any

import polars as pl

from ...store.errors import UsageError, require_choice
from ...store.journal.database import Journal
from ..view import View
from .fitting import IN_A_TOPIC
from .identity import given_names
from .summaries import MEMBERS, label_sample, summarise, texts_of

ORDERS = {
    "typicality": "is_outlier, membership desc",
    "score": "outlier_score desc, membership",
    "date": "event_time_basis = 'mtime', chunks.event_time desc",
}


def visible_topics(view: View) -> pl.DataFrame:
    """Call it through `view.derived`. From then on the view's SQL sees the same rows as `topics`."""
    topics = view.frame("from snapshot.topics")
    if view.access.allowed or view.has_hidden_chunks:
        members = view.frame(MEMBERS)
        texts = texts_of(view.chunks(label_sample(members)["chunk_id"].to_list()))
        topics = summarise(members, texts, dict(topics.select("topic_id", "parent_id").rows()))
    # The owner may have named a topic after its private members.
    names = given_names(Journal(view.home)) if view.access.audience == "owner" else {}
    named = pl.col("topic_id").replace_strict(names, default=pl.col("label"), return_dtype=pl.String)
    topics = topics.with_columns(label=named).sort("size", "topic_id", descending=[True, False])
    view.stand_in("topics", topics)
    return topics


def topic_row(view: View, topic_id: int) -> dict[str, Any]:
    for row in view.derived(visible_topics).filter(pl.col("topic_id") == topic_id).to_dicts():
        return row
    raise UsageError(f"There is no topic {topic_id}. `memlens topics` lists them.")


def in_topic(topic_id: int) -> str:
    """A condition on `chunk_topics`, true of a topic's chunks or a whole theme's."""
    return f"topic_id in (select topic_id from topics where {int(topic_id)} in (topic_id, parent_id))"


def members(view: View, topic_id: int, order: str, offset: int, limit: int) -> pl.DataFrame:
    topic_row(view, topic_id)
    require_choice("order", order, ORDERS)
    if offset < 0 or limit < 1:
        raise UsageError("offset cannot be negative, and limit must be at least 1.")
    return view.frame(
        f"""select chunk_id, corpus || ':' || path || ':' || start_line as citation,
            if(event_time_basis = 'mtime', null, event_time) as event_time, membership, outlier_score,
            is_outlier, text
        from chunk_topics join chunks using (chunk_id) where {in_topic(topic_id)}
        order by {ORDERS[order]}, chunk_id limit {int(limit)} offset {int(offset)}"""
    )


def points(view: View, limit: int | None = None) -> pl.DataFrame:
    """A row per chunk, for a map. With a limit, each topic keeps its share and at least a few points."""
    view.derived(visible_topics)
    total = view.frame("select count(*) from chunk_topics").item()
    share = min(1, limit / max(total, 1)) if limit else 1
    return view.frame(
        f"""select chunk_id, x, y, t.topic_id, t.label as topic, coalesce(theme.label, t.label) as theme, is_outlier,
            if(event_time_basis = 'mtime', null, event_time) as event_time, corpus, agent, kind, path, start_line,
            coalesce(finding, 'none') as finding, text
        from chunk_topics join chunks using (chunk_id) join topics t using (topic_id)
        left join topics theme on theme.topic_id = t.parent_id
        left join (
            select chunk_id, first(kind order by harm desc, kind) as finding
            from (select unnest(chunk_ids) as chunk_id, kind, harm from findings where status = 'open' and tier = 'sure')
            group by 1) using (chunk_id)
        qualify row_number() over (partition by t.topic_id order by chunk_id) <= greatest(3, t.size * {share:f})
        order by chunk_id"""
    )


def freshness(view: View) -> dict[str, Any]:
    """The row of `topic_fit`, with a `summary` in words. Its counts cover every scope, so only the owner gets them."""
    state = next(iter(view.rows("from snapshot.topic_fit")), None)
    if state is None:
        return {"summary": "Topics have not been fitted yet. Run `memlens run`."}
    if not state["fitted_at"] or view.access.allowed:
        summary = f"Fitted on {state['fitted_at']:%Y-%m-%d}." if state["fitted_at"] else "There are no topics."
        return {"summary": summary} if view.access.allowed else state | {"summary": state["note"] or state["problem"]}
    waiting = view.frame(
        f"select count(*) from chunks anti join chunk_topics using (chunk_id) where {IN_A_TOPIC}"
    ).item()
    sentences = [f"Fitted on {state['fitted_at']:%Y-%m-%d} from {state['fitted_texts']:,} different texts."]
    if state["staleness"]:
        sentences.append(
            f"Since then {state['added_texts']:,} have joined and {state['removed_texts']:,} gone ({state['staleness']:.1%}). "
            f"A refit comes at {view.settings.topics.refit_share:.0%}."
        )
    if waiting:
        sentences.append(f"{waiting:,} chunks wait for a full run to join a topic.")
    return state | {"summary": " ".join(filter(None, (*sentences, state["problem"])))}


def review(view: View, topic_id: int, count: int = 8) -> dict[str, Any]:
    """Typical and borderline members, and the defects that a quarter or more of either sample share."""
    topic = topic_row(view, topic_id)
    core = members(view, topic_id, "typicality", 0, topic["size"]).unique("text", keep="first", maintain_order=True)
    core = core.head(max(1, len(core) - core["is_outlier"].sum()))  # pyright: ignore
    samples = {"typical": core.head(count), "borderline": core.slice(count).tail(count).reverse()}
    flagged = view.frame(
        f"""select kind, cause, list(distinct chunk_id) as chunk_ids
        from (select kind, cause, unnest(chunk_ids) as chunk_id from findings where status = 'open' and tier = 'sure')
        join chunk_topics using (chunk_id) where {in_topic(topic_id)} group by all order by len(chunk_ids) desc, cause"""
    )
    defects = []
    for kind, cause, chunk_ids in flagged.iter_rows():
        counts = {name: int(sample["chunk_id"].is_in(chunk_ids).sum()) for name, sample in samples.items()}
        if any(found >= max(2, len(samples[name]) / 4) for name, found in counts.items()):
            defects.append({"kind": kind, "cause": cause, **counts, "share_of_topic": len(chunk_ids) / topic["size"]})
    return {"topic_id": topic_id, "label": topic["label"], **samples, "shared_defects": defects}
