"""One search, from query to hits."""

import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from typing import Any, get_args
from zoneinfo import ZoneInfo

from ...models.reranker import Reranker
from ...models.sameness import is_repeat
from ...models.words import is_in_latin_script
from ...store.access import literal
from ...store.decoding import tidy
from ...store.errors import MemlensError, UsageError, require_choice
from ...store.settings import declared
from ..view import View
from . import RELEVANT_SCORE, ranking
from . import candidates as retrieval
from .audited import demote_routine, with_mood
from .chunk_rows import COLUMNS, ChunkRows, Place
from .curated import with_fresh_evidence, with_strength
from .filters import Filters, build_filters, moment
from .hits import Hit, Hits, build_hits, collapse, plain_hit, within_budget
from .outdated import give_way
from .ranking import Candidate, Evidence
from .request import Mode, Search
from .time_phrases import Period, find_period

MAX_QUERY_CHARACTERS = 4000
MAX_HITS = 1000
_RETRIEVED = 100
_RERANKED, _RERANKED_TOKENS, _READ_BY_SENTENCE = 40, 6000, 20
_KEYWORD_THREADS = ThreadPoolExecutor(thread_name_prefix="memlens-search")


@dataclass(frozen=True, kw_only=True)
class Request(Search):
    """A search whose limits have been checked against one view."""

    filters: Filters
    now: datetime | None = None
    without: Collection[str] = ()
    """Parts to leave out, for measuring what each adds."""

    @classmethod
    def of(cls, view: View, asked: Search) -> "Request":
        exact = {name: getattr(asked, name) for name in ("speaker", "channel", "chat_type", "conversation_id")}
        filters = build_filters(view, asked.corpora, asked.since, asked.until, asked.as_of, **exact)
        end = moment(asked.as_of, "as_of", view.settings.timezone, is_end=True)
        return cls(**vars(asked), filters=filters, now=end and end - timedelta(microseconds=1))

    def __post_init__(self) -> None:
        require_choice("mode", self.mode, get_args(Mode))
        if not isinstance(self.query, str) or not self.query.strip():
            raise UsageError("The query is empty. Give some words to search for.")
        if len(self.query) > MAX_QUERY_CHARACTERS:
            raise UsageError(f"The query has {len(self.query):,} characters. The limit is {MAX_QUERY_CHARACTERS:,}.")
        for name, value, least in (("k", self.k, 1), ("related", self.related, 0)):
            if not least <= value <= MAX_HITS:
                raise UsageError(f"{name} must be from {least} to {MAX_HITS}, not {value}.")
        if not 0 <= self.min_score <= 1:
            raise UsageError("min_score must be from 0 to 1.")
        if self.max_characters is not None and self.max_characters < 1:
            raise UsageError("max_characters must be at least 1.")


@dataclass
class Ranking:
    candidates: list[Candidate]
    notices: list[str]

    @property
    def best_score(self) -> float:
        return self.candidates[0].score if self.candidates else 0


def search(view: View, request: Request) -> tuple[Hits, float]:
    """The hits, and the best score before `min_score` and the budget were applied."""
    found = rank(view, request)
    relevant = [candidate for candidate in found.candidates if candidate.score >= request.min_score]
    hits = build_hits(view, relevant, request.filters, request.k, request.explain)
    if found.candidates and not hits:
        found.notices.append(f"Nothing relevant: the best score was {found.best_score:.2f}.")
    if hits and request.related:
        hits += _related(view, request, hits)
    result = within_budget(hits, request.max_characters) if request.max_characters else Hits(hits)
    result.notices[:0] = found.notices
    return result, found.best_score


def rank(view: View, request: Request) -> Ranking:
    request = replace(request, query=tidy(request.query))
    if not view.count(request.filters.sql):
        return Ranking([], ["No chunk passes the filters." if view.count("true") else "There is nothing to search."])
    now = (request.now or datetime.now(UTC)).astimezone(ZoneInfo(view.settings.timezone))
    period = None if "period" in request.without else find_period(request.query, now)
    found = _rank_once(view, request, period)
    may_refine = request.mode == "hybrid" and view.index_size and "refinement" not in request.without
    if may_refine and found.best_score < RELEVANT_SCORE:
        seen = (candidate.row["embedded_text"] for candidate in found.candidates)
        refined = retrieval.respelled(view.index, request.query, request.filters, seen)
        if refined != request.query:
            second = _rank_once(view, replace(request, query=refined), period)
            if second.best_score > max(found.best_score, RELEVANT_SCORE):
                found = second
                found.notices.append(f"The first result was poor, so the search was for: {refined}")
    if view.embedded_share < 1 and request.mode != "keyword":
        found.notices.append(
            f"Search is partial until the first run ends: {int(100 * view.embedded_share)}% of the memory is matched "
            "by meaning, and the rest only by its words."
        )
    if period:
        last_day = datetime.fromtimestamp(period.end.timestamp() - 1, period.end.tzinfo)
        found.notices.append(
            f'"{period.phrase}" was read as {period.start:%Y-%m-%d} to {last_day:%Y-%m-%d}, which is preferred.'
        )
    return found


def _rank_once(view: View, request: Request, period: Period | None) -> Ranking:
    wanted = max(_RERANKED, 3 * request.k)
    for widening in (1, 8, 64):
        limit = max(_RETRIEVED, 4 * request.k) * widening
        evidence = _retrieve(view, request, period, limit)
        places = evidence.shortlist(max(64, 4 * request.k) if widening == 1 else 3 * limit)
        fused = ranking.fuse(
            request.query,
            evidence,
            _rows(view, places, request.filters),
            period,
            request.mode,
            request.without,
        )
        candidates = collapse(
            demote_routine(view, with_mood(view, with_strength(view, fused), request.now))
            if request.mode == "hybrid"
            else fused,
            wanted,
        )
        # Hundreds of copies of one line can fill the list, and then it has to be longer.
        if len(candidates) >= 2 * request.k or len(candidates) == len(fused) or len(places) < 64 * widening:
            break
    notices: list[str] = []
    if candidates and _is_reranked(view, request):
        candidates = _rerank(view, request.query, candidates, notices)
    if request.mode == "hybrid" and not period and "latest" not in request.without:
        candidates = ranking.add_latest(candidates)
    if request.mode == "hybrid" and "variety" not in request.without:
        candidates = ranking.add_variety(candidates)
    candidates = give_way(view, request.query, candidates, request.filters, period)
    ranking.calibrate(candidates, request.mode, request.query)
    return Ranking(candidates, notices)


def _is_reranked(view: View, request: Request) -> bool:
    reranker = view.settings.search.reranker
    if request.rerank is not None:
        return bool(reranker) and request.rerank
    # The default reranker finds any two texts in another script alike.
    can_read = reranker != declared.Search().reranker or is_in_latin_script(request.query)
    return bool(reranker) and request.mode == "hybrid" and can_read


def _retrieve(view: View, request: Request, period: Period | None, limit: int) -> Evidence:
    """A period in the query is searched as well as the whole, so that its chunks cannot be crowded out."""
    scopes = [request.filters, *([request.filters.within(period.start, period.end)] if period else [])]
    scopes = [scope for scope in scopes if view.index_size and view.count(scope.sql)]
    table, query, vector = view.index if scopes else None, request.query, None
    matches = [
        _KEYWORD_THREADS.submit(retrieval.matching, table, query, s, limit) for s in scopes if request.mode != "vector"
    ]
    closeness: dict[Place, float] = {}
    if request.mode != "keyword":
        vector = view.encoder.embed_queries([query], view.settings.embedding.threads)[0]
        for scope in scopes:
            for row in retrieval.nearest(table, vector, scope, limit, view.index_size, view.count(scope.sql)):
                closeness[_place(row)] = retrieval.closeness(view.encoder, vector, row["cosine"])
    keyword: dict[Place, float] = {}
    if rows := [row for match in matches for row in match.result()]:
        best = max(rows, key=lambda row: row["_score"])
        worst = min(row["_score"] for row in matches[0].result()) if len(matches[0].result()) == limit else 0
        # BM25 has no fixed scale, so the best match is worth as much of the query as it covers.
        worth = (1 + ranking.coverage(retrieval.search_words(query), best["text"])) / 2
        spread = best["_score"] - worst
        keyword = {_place(row): worth * (max(row["_score"] - worst, 0) / spread if spread else 1) for row in rows}
    named = _containing(view, request, rows) if request.mode != "vector" else []
    keyword |= dict.fromkeys(named, 1.0)
    is_cut_off = len(closeness) >= limit
    if view.is_fresh or view.has_loose_blocks:
        closeness, keyword = with_fresh_evidence(
            view, query, vector, request.filters, closeness, keyword, request.mode != "vector"
        )
    return Evidence(closeness, keyword, is_cut_off, named)


def _containing(view: View, request: Request, matched: Sequence[dict[str, Any]]) -> list[Place]:
    """Where a rare name stands. One that the word index missed is scanned for, such as the first characters of a commit hash."""
    terms = [term for term in retrieval.exact_terms(request.query) if len(term) > 5 and " " not in term]
    found: list[dict[str, Any]] = []
    for pattern in map(retrieval.any_spelling, [*terms, *retrieval.compound_names(request.query)]):
        holders = [row for row in matched if re.search(pattern, row["text"])]
        if not holders:
            test = f"regexp_matches(text, {literal(pattern)}) and {request.filters.sql}"
            found += view.rows(f"select document_id, position from chunks where {test} limit 20")
        elif len(holders) == 1:
            found += holders
    return list(map(_place, found))


def _place(row: dict[str, Any]) -> Place:
    return row["document_id"], row["position"]


def _rows(view: View, places: Sequence[Place], filters: Filters) -> dict[Place, dict[str, Any]]:
    """The filters are applied again here, so a neighbour cannot slip past them."""
    return {_place(row): row for row in view.derived(ChunkRows).at(places) if filters.passes(row)}


def _rerank(view: View, query: str, candidates: list[Candidate], notices: list[str]) -> list[Candidate]:
    spent = accumulate(candidate.row["token_count"] + len(query) // 4 + 30 for candidate in candidates[:_RERANKED])
    count = max(10, sum(tokens <= _RERANKED_TOKENS for tokens in spent))
    texts, seconds = list(map(ranking.reranker_text, candidates[:count])), view.settings.search.rerank_seconds
    words = retrieval.search_words(query)
    alone = {
        number: sentence
        for number, candidate in enumerate(candidates[: min(count, _READ_BY_SENTENCE)])
        if (sentence := ranking.best_sentence(candidate, words))
    }
    try:
        logits = list(Reranker(view.home, view.settings).logits(query[:600], [*texts, *alone.values()], seconds))
        return ranking.add_reranker(
            candidates, logits[: len(texts)], dict(zip(alone, logits[len(texts) :], strict=True))
        )
    except TimeoutError:
        notices.append(f"The reranker took over {seconds:g} s, so this is the fused order.")
    except MemlensError as error:
        notices.append(f"The reranker is unavailable, so this is the fused order. {error}")
    return candidates


def _related(view: View, request: Request, hits: Sequence[Hit]) -> list[Hit]:
    """The chunks nearest to the query among the rest of the first hit's topic."""
    from ...store.warehouse.index import load_vectors

    rows = view.rows(
        f"""select {COLUMNS} from chunks join chunk_topics using (chunk_id)
        where topic_id = (select topic_id from chunk_topics where chunk_id = ?) and not is_outlier
            and {request.filters.sql} order by chunk_id limit 1000""",
        [hits[0].chunk_id],
    )
    rows = [row for row in rows if not any(is_repeat(row["text"], hit.text) or row["text"] in hit.text for hit in hits)]
    vector = view.encoder.embed_queries([request.query], view.settings.embedding.threads)[0]
    cosines = load_vectors(view.index, [row["chunk_id"] for row in rows]) @ vector
    nearness = retrieval.closeness(view.encoder, vector, cosines).tolist()
    found = [Candidate(row, near, 0, 0, {"vector": 9 * near}) for row, near in zip(rows, nearness, strict=True)]
    chosen = collapse(ranking.by_logit(found), request.related)
    ranking.calibrate(chosen, "vector")
    return [
        replace(hit, is_related=True, score=min(hit.score, hits[-1].score))
        for hit in (plain_hit(c, False) for c in chosen)
    ]
