"""Three tools for thinking: evidence against a statement, bridges between subjects, and concepts that are missing."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import polars as pl

from ...models.judges.claims import in_third_person
from ...models.judges.interface import Case
from ...models.judges.panel import Panel
from ...models.judges.questions import RELATION
from ...models.judges.statements import fact_terms
from ...models.words import sentences
from ...store.errors import MemlensError, UsageError
from ...store.journal.items import name_key
from ..search import engine
from ..search.filters import build_filters
from ..search.hits import Hit, Hits, plain_hit
from ..search.ranking import Candidate, coverage
from ..topics.reading import visible_topics
from ..view import View
from .copies import visible_knowledge
from .mentions import mentions

_CONSIDERED, _JUDGED = 40, 12
_MAX_HOPS, _BRIDGES = 4, 5
_COVERED_SHARE = 0.5


def _ranked(view: View, query: str, k: int, rerank: bool | None = None) -> list[Candidate]:
    request = engine.Request(
        query, k, filters=build_filters(view), rerank=rerank, without=("period", "variety", "refinement", "neighbours")
    )
    return engine.rank(view, request).candidates[:k]


def challenge(view: View, statement: str, k: int) -> Hits:
    """Search finds what is on the subject, and the judge then reads the sentence of each that bears most on it."""
    if not 1 <= k <= _JUDGED:
        raise UsageError(f"k must be from 1 to {_JUDGED}.")
    terms, found = fact_terms(statement), []
    for candidate in _ranked(view, statement, _CONSIDERED):
        row = candidate.row
        sentence = max(sentences(row["text"]) or [""], key=lambda one: (len(terms & fact_terms(one)), -len(one)))[:400]
        # What the agent said is seldom evidence, and it repeats people's words at length.
        prior = candidate.logit - 2 * (row["role"] == "assistant")
        if " ".join(sentence.split()) not in " ".join(statement.split()) and terms & fact_terms(
            f"{row['context']} {sentence}"
        ):
            found.append((prior, candidate, sentence))
    found = sorted(found, key=lambda one: -one[0])[:_JUDGED]
    is_personal = bool({"i", "my", "i'm", "i've", "we", "our"} & set(statement.lower().split()))
    cases = [
        Case(
            {
                "older": statement[:600],
                "newer": in_third_person(text, c.row["speaker"]) if c.row["speaker"] and not is_personal else text,
            },
            frozenset([c.row["corpus"]]),
        )
        for _, c, text in found
    ]
    panel = Panel(view.home, view.settings, "claims", writes_cache=False)
    scored: list[tuple[float, Hit]] = []
    for (prior, candidate, sentence), answers in zip(found, panel.ask([RELATION], cases), strict=True):
        chances = answers[RELATION.name].probabilities
        if not chances:
            raise MemlensError(f"The judge was unavailable. {panel.problem}")
        if chances["duplicate"] < 0.7:
            hit = replace(plain_hit(candidate, False), text=sentence, score=chances["contradiction"])
            scored.append((math.log(hit.score + 0.01) + 0.5 * prior, hit))
    hits = [hit for _, hit in sorted(scored, key=lambda one: -one[0])[:k]]
    hits.sort(key=lambda hit: -hit.score)
    if all(hit.score < 0.3 for hit in hits):
        return Hits(hits, ["Nothing in memory is likely to contradict it."])
    return Hits(hits)


def _path(knowledge: dict[str, pl.DataFrame], first: str, second: str) -> list[dict[str, str]]:
    import networkx as nx

    entities = knowledge["entities"].to_dicts()
    names, graph = {row["entity_id"]: row["name"] for row in entities}, nx.Graph()
    parents = [(row["entity_id"], "part_of", row["parent_id"]) for row in entities if row["parent_id"] in names]
    for source, relation, target in (
        *parents,
        *knowledge["relations"].select("source_id", "relation", "target_id").rows(),
    ):
        graph.add_edge(source, target, step={"source": names[source], "relation": relation, "target": names[target]})
    starts, ends = (
        [
            row["entity_id"]
            for row in entities
            if name_key(given) in map(name_key, (row["entity_id"], row["name"], *row["aliases"]))
        ]
        for given in (first, second)
    )
    reached = [nx.single_source_shortest_path(graph, start, _MAX_HOPS) for start in starts if start in graph]
    best = min((paths[end] for paths in reached for end in ends if end in paths), key=len, default=[])
    return [graph.edges[pair]["step"] for pair in nx.utils.pairwise(best)]


def connect(view: View, first: str, second: str) -> dict[str, Any]:
    knowledge, subjects = view.derived(visible_knowledge), (first, second)
    sides = [[c for c in _ranked(view, subject, 60, rerank=False) if c.coverage >= 0.5] for subject in subjects]
    words = [engine.retrieval.search_words(subject) for subject in subjects]
    together = _ranked(view, f"{first} {second}", 30)
    passages = [c for c in together if all(coverage(one, c.row["embedded_text"]) >= 0.5 for one in words)]

    names = dict(knowledge["entities"].select("entity_id", "name").rows())
    labels = dict(view.derived(visible_topics).select("topic_id", "label").rows())
    entity_counts, topic_counts = [], []
    for side in sides:
        texts = pl.DataFrame(
            [{key: c.row[key] for key in ("chunk_id", "agent", "text")} for c in side],
            dict.fromkeys(("chunk_id", "agent", "text"), pl.String),
        )
        entity_counts.append(Counter(names[key] for key in mentions(knowledge["entities"], texts)["entity_id"]))
        placed = view.frame(
            "select topic_id from chunk_topics where not is_outlier and chunk_id in (select unnest(?::varchar[]))",
            [texts["chunk_id"].to_list()],
        )
        topic_counts.append(Counter(labels[key] for key in placed["topic_id"] if key in labels))

    def shared(counts: list[Counter[str]]) -> list[dict[str, Any]]:
        both = sorted((counts[0] & counts[1]).items(), key=lambda pair: (-pair[1], pair[0]))
        bridges = [name for name, _ in both if all(coverage(one, name) < 1 for one in words)][:_BRIDGES]
        return [{"name": name, "with_first": counts[0][name], "with_second": counts[1][name]} for name in bridges]

    return {
        "path": _path(knowledge, first, second),
        "passages": [plain_hit(candidate, False) for candidate in passages[:_BRIDGES]],
        "entities": shared(entity_counts),
        "topics": shared(topic_counts),
    }


def emerge(view: View, limit: int) -> pl.DataFrame:
    """A topic is covered when an entity has one of its first keywords as a name, or most of its chunks name one.

    People do not count, since they turn up in every topic.
    """
    entities = view.derived(visible_knowledge)["entities"]
    things, names = (
        entities.filter(pl.col("type") != "person"),
        {name_key(n) for row in entities.rows(named=True) for n in (row["name"], *row["aliases"])},
    )
    people = {word for name in entities.filter(type="person")["name"] for word in name_key(name).split()}
    members = view.frame(
        """select chunk_id, topic_id, agent, text, event_time from chunks join chunk_topics using (chunk_id)
        where not is_outlier and chunk_id not in (select chunk_id from chunk_judgments where noise >= 0.5)"""
    )
    named = (
        mentions(things, members)
        .group_by("topic_id", "entity_id")
        .len()
        .group_by("topic_id")
        .agg(named=pl.col("len").max())
    )
    sizes = members.group_by("topic_id").agg(
        chunks=pl.col("text").n_unique(), days=pl.col("event_time").dt.date().n_unique(), example=pl.col("text").min()
    )
    topics = view.derived(visible_topics).filter(level="topic").join(sizes, "topic_id").join(named, "topic_id", "left")
    rows = []
    for row in topics.sort("chunks", "topic_id", descending=[True, False]).iter_rows(named=True):
        keywords = [word for word in row["keywords"] if not set(name_key(word).split()) & people]
        is_covered = (row["named"] or 0) >= _COVERED_SHARE * row["chunks"] or any(
            name_key(word) in names for word in keywords[:3]
        )
        if keywords and not is_covered and row["chunks"] >= max(3, row["distinct_texts"] / 2):
            typical = view.chunks(row["representative_ids"][:1])
            rows.append(
                row
                | {
                    "name": keywords[0],
                    "keywords": keywords[:6],
                    "example": typical[0]["text"][:300] if typical else row["example"],
                }
            )
        if len(rows) >= limit:
            break
    columns = {
        "name": pl.String,
        "topic_id": pl.Int64,
        "label": pl.String,
        "keywords": pl.List(pl.String),
        "chunks": pl.Int64,
        "days": pl.Int64,
        "example": pl.String,
    }
    return pl.DataFrame([{name: row[name] for name in columns} for row in rows], columns)
