"""Find what the index has not seen (new cards and claims, and the blocks of a loosened pack), and prefer strong cards."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from ...models.remote.endpoint import is_approved
from ...sources.writing.curated import curated_kind, item_id_of
from ...store.journal.database import Journal
from ...store.journal.items import FILE_KINDS, items
from ..knowledge.fresh import fresh_vectors
from ..knowledge.strength import strength, uses
from ..view import View
from .candidates import closeness, search_words
from .chunk_rows import Place
from .filters import Filters
from .ranking import Candidate, by_logit, coverage

Scores = dict[Place, float]
_MAX_EMBEDDED = 300
"""Of more unindexed chunks than this, those that share most words with the query, then the newest."""


def _outdated(view: View) -> set[str]:
    return set(view.frame("select document_id from outdated")["document_id"]) if view.is_fresh else set()


def _loosened(view: View) -> set[Place]:
    query = "select document_id, position from chunks semi join loosened using (chunk_id)"
    return set(view.frame(query).rows())


def _unindexed(view: View, filters: Filters) -> list[tuple[str, int, str, str]]:
    fresh = "document_id in (select document_id from outdated)" if view.is_fresh else "false"
    return view.frame(
        f"""select document_id, position, corpus, embedded_text from chunks
        where ({fresh} or chunk_id in (select chunk_id from loosened)) and {filters.sql}
        order by event_time desc, position"""
    ).rows()


def with_fresh_evidence(
    view: View,
    query: str,
    vector: np.ndarray | None,
    filters: Filters,
    near: Mapping[Place, float],
    matching: Mapping[Place, float],
    by_words: bool,
) -> tuple[Scores, Scores]:
    """What the index says of a changed card or a loosened pack is about its old text, and is replaced."""
    outdated, loosened, words = view.derived(_outdated), view.derived(_loosened), search_words(query)
    near, matching = (
        {place: score for place, score in found.items() if place[0] not in outdated and place not in loosened}
        for found in (near, matching)
    )
    rows = [
        (coverage(words, text), (document, at), corpus, text)
        for document, at, corpus, text in _unindexed(view, filters)
    ]
    scored = sorted(rows, key=lambda row: -row[0])[:_MAX_EMBEDDED]
    if by_words:
        matching |= {place: share * (1 + share) / 2 for share, place, _, _ in scored if share}
    approved = view.settings.remote.embedding
    texts = {
        place: text for _, place, corpus, text in scored if not view.encoder.endpoint or is_approved([corpus], approved)
    }
    if vector is not None and texts:
        cosines = fresh_vectors(view.encoder, list(texts.values()), view.settings.embedding.threads) @ vector
        near |= zip(texts, closeness(view.encoder, vector, cosines).tolist(), strict=True)
    return near, matching


def with_strength(view: View, candidates: Sequence[Candidate]) -> Sequence[Candidate]:
    """A claim, or a card of middling strength, gets the boost of a curated file."""
    curated = [(item_id, candidate) for candidate in candidates if (item_id := item_id_of(candidate.row))]
    curated = [(item_id, candidate) for item_id, candidate in curated if curated_kind(candidate.row) not in FILE_KINDS]
    if not curated:
        return candidates
    journal, ids = Journal(view.home), [item_id for item_id, _ in curated]
    cards = items(
        journal, view.access, "kind = 'card' and item_id in (select value from json_each(?))", json.dumps(ids)
    )
    used = uses(journal, ids)
    strengths = {card.item_id: strength(card, used.get(card.item_id, (0, None))) for card in cards}
    for item_id, candidate in curated:
        candidate.parts["curated"] = 0.6 * strengths.get(item_id, 0.5)
    return by_logit(candidates)
