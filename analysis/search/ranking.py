"""Score candidates. A score is the logistic of a sum of named parts, which `explain` shows.

The weights were fitted with a listwise loss on three LoCoMo conversations and half of the LongMemEval sample.
Those for notes were fitted in the same way on model-labelled questions about five real workspaces.
The boosts for curated files, importance and recency are judgment: enough to break a near tie, and no more.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import accumulate
from typing import Any

from ...models.words import DATED, WORD, for_matching, is_english, sentences, split_unspaced
from .candidates import any_spelling, compound_names, exact_terms, search_words
from .chunk_rows import Place
from .time_phrases import Period

CURATED_FILES = ("memory.md", "knowledge.md")
_NEIGHBOUR_WEIGHTS = {-1: 0.5, 1: 0.75, -2: 0.45}
_REPLY_WEIGHT = 2.7
_RERANKER_WEIGHT = 0.33
_QUESTION = re.compile(r"(?i)[?？]\s*$|^\W*(?:what|when|where|which|who|why|how)\b")
_LATEST_WEIGHT, _AS_GOOD_WITHIN, _RIVALS = 1.0, 2.0, 15
_LONG_FROM_TOKENS = 50
_RARE_UP_TO = 8
_MAX_VARIETY, _VARIETY_TOKENS = 2.5, 150
# People tell of a thing a little after it happened.
_REPORTING_DELAY = timedelta(3)


@dataclass(frozen=True)
class Outdated:
    """Lines of a hit that no longer hold."""

    citation: str
    text: str
    replaced_by: str | None
    """The citation of the later line, if there is one that the caller may see."""
    replacement: str | None
    """Its text."""


@dataclass
class Candidate:
    row: dict[str, Any]
    closeness: float
    keyword: float
    coverage: float
    parts: dict[str, float] = field(default_factory=dict)
    previous_text: str = ""
    reranker_logit: float | None = None
    """Of the whole text or of its best sentence, whichever is higher."""
    outdated: list[Outdated] = field(default_factory=list)
    repeats: list[dict[str, Any]] = field(default_factory=list)

    @property
    def logit(self) -> float:
        return sum(self.parts.values())

    @property
    def score(self) -> float:
        return 1 / (1 + math.exp(-max(self.logit, -50)))


def coverage(words: Sequence[str], text: str) -> float:
    """The share of the words that the text has, allowing for endings."""
    spaced = f" {' '.join(WORD.findall(for_matching(text).lower()))} "
    # Scripts with no spaces match anywhere, long words by their start, and short ones only whole.
    parts = [part for word in for_matching(" ".join(words)).lower().split() for part in split_unspaced(word)]
    is_mixed = len(parts) > len(words)
    forms = (
        w if w[0] > "\u0e00" or is_mixed else f" {w} " if len(w) < 4 else f" {w[: max(4, len(w) - 3)]}" for w in parts
    )
    return sum(form in spaced for form in forms) / max(1, len(parts))


class Evidence:
    """What the two retrievers found. Anything they did not return counts as the worst that they did."""

    def __init__(
        self,
        closeness: Mapping[Place, float],
        keyword: Mapping[Place, float],
        is_cut_off: bool,
        named: Sequence[Place] = (),
    ) -> None:
        self.closeness, self.keyword, self.named = closeness, keyword, named
        lowest = min(closeness.values(), default=0)
        self.floor = lowest if is_cut_off else min(lowest, 0)
        places = {**closeness, **keyword}
        self.own = {p: closeness.get(p, self.floor) - self.floor + 0.2 * keyword.get(p, 0) for p in places}
        self.best: dict[str, float] = {}
        for (document, _), strength in self.own.items():
            self.best[document] = max(strength, self.best.get(document, 0))

    def shortlist(self, count: int) -> list[Place]:
        """The strongest places, and the neighbours of the very best: the answer often follows the match."""
        ranked = sorted(self.own, key=lambda place: (-self.own[place] - 0.3 * self.best[place[0]], place))
        beside = ((document, position + step) for document, position in ranked[:16] for step in (-1, 1, 2))
        return list(dict.fromkeys([*ranked[:count], *self.named, *beside]))


def fuse(
    query: str,
    evidence: Evidence,
    rows: Mapping[Place, dict[str, Any]],
    period: Period | None,
    mode: str,
    without: Collection[str] = (),
) -> list[Candidate]:
    """Best first. `without` names parts to leave out, to measure what each adds."""
    words, terms = search_words(query), [re.compile(any_spelling(term)) for term in exact_terms(query)]
    holders = [
        {place for place, row in rows.items() if name.search(row["embedded_text"])}
        for name in (re.compile(any_spelling(name)) for name in compound_names(query))
    ]
    rare = [places for places in holders if 0 < len(places) <= _RARE_UP_TO]
    named = _named_speakers(query, {row["speaker"] for row in rows.values()})
    is_about_me = bool(re.search(r"\b(?:i|my|me)\b", query, re.I)) and not re.search(
        r"\b(?:your?|we|our)\b", query, re.I
    )
    newest = max((row["event_time"] for row in rows.values()), default=None)
    is_english_query = is_english(query)
    candidates = []
    for place, row in rows.items():
        is_message = row["kind"] == "conversation"
        if place not in evidence.own and not (is_message and mode == "hybrid"):
            continue
        closeness, keyword = evidence.closeness.get(place, evidence.floor), evidence.keyword.get(place, 0)
        candidate = Candidate(row, closeness, keyword, coverage(words, row["embedded_text"]))
        parts = {"vector": 3 * closeness, "keyword": 1.65 * keyword}
        if terms and mode != "vector":
            parts["exact"] = 4 * sum(bool(term.search(row["embedded_text"])) for term in terms) / len(terms)
        if rare and mode != "vector":
            parts["name"] = 4 * sum(place in places for places in rare) / len(rare)
        if period:
            delay = min(_REPORTING_DELAY, (period.end - period.start) / 2)
            is_inside = period.start <= row["event_time"] < period.end
            parts["period"] = 2.5 * is_inside or 1.25 * (period.end <= row["event_time"] < period.end + delay)
        if mode == "hybrid":
            own, best = evidence.own.get(place, 0), evidence.best[place[0]]
            # The items of a note have less to do with each other than the messages of a chat.
            parts["document"] = 4.75 * (best if is_message else (best + own) / 2)
            if is_message:
                before = rows.get((place[0], place[1] - 1))
                candidate.previous_text = before["embedded_text"] if before else ""
                parts["neighbours"] = _from_neighbours(place, evidence, "?" in candidate.previous_text[-120:])
                parts["length"] = 1.1 * math.log(min(row["token_count"] / 40, 1))
                is_other = row["speaker"] not in named if named else is_about_me and row["role"] == "assistant"
                parts["speaker"] = -1.4 * is_other
            elif row["kind"] == "note" and row["path"].endswith(".md"):
                parts |= _note_parts(row, parts["keyword"], is_english_query)
            parts |= _boosts(row, newest)
        else:
            parts = {name: 3 * value for name, value in parts.items()}
        candidate.parts = {name: value for name, value in parts.items() if value and name not in without}
        candidates.append(candidate)
    return by_logit(candidates)


def by_logit(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-candidate.logit, candidate.row["chunk_id"]))


def _named_speakers(query: str, speakers: Collection[str | None]) -> set[str]:
    asked = set(WORD.findall(query.casefold()))
    return {name for name in speakers if name and asked.intersection(WORD.findall(name.casefold())[:1])}


def _from_neighbours(place: Place, evidence: Evidence, answers_question: bool) -> float:
    document, position = place
    weights = _NEIGHBOUR_WEIGHTS | ({-1: _NEIGHBOUR_WEIGHTS[-1] + _REPLY_WEIGHT} if answers_question else {})
    return sum(weight * evidence.own.get((document, position + step), 0) for step, weight in weights.items())


def _note_parts(row: Mapping[str, Any], keyword: float, is_english_query: bool) -> dict[str, float]:
    """A note with no date in its name says what holds now, and a daily note what held then."""
    return {
        # Notes repeat a project's terms everywhere. In other languages the default models need the words' help.
        "keyword": keyword * (0.5 if is_english_query else 1.3),
        "length": 0.35 * math.log(min(row["token_count"] / 80, 1)),
        "standing": 0 if DATED.search(row["path"]) else 1.0,
    }


def _boosts(row: Mapping[str, Any], newest: Any) -> dict[str, float]:
    importance = 0.6 * (row["importance"] - 0.5) if row["importance"] is not None else 0
    is_dated = row["event_time_basis"] != "mtime"
    return {
        "curated": 0.3 * (row["path"].rpartition("/")[2].lower() in CURATED_FILES),
        "importance": importance - 1.0 * (row["status"] == "superseded"),
        "recency": 0.25 * 0.5 ** ((newest - row["event_time"]).days / 60) if is_dated else 0.1,
    }


def reranker_text(candidate: Candidate) -> str:
    """A message is read after the end of the one before it, which says what "it" and "that" mean."""
    return f"{candidate.previous_text[-160:]} {candidate.row['embedded_text']}".lstrip()


def best_sentence(candidate: Candidate, words: Sequence[str]) -> str | None:
    """The reranker underrates one fact among many, so in a long passage of a note it reads the likeliest by itself too."""
    row = candidate.row
    parts = sentences(row["text"]) if row["kind"] == "note" and row["token_count"] >= _LONG_FROM_TOKENS else []
    return f"{row['context']}\n{max(parts, key=lambda one: coverage(words, one))}" if len(parts) > 1 else None


def add_reranker(
    candidates: Sequence[Candidate], logits: Sequence[float], of_sentences: Mapping[int, float]
) -> list[Candidate]:
    """Candidates past the reranked ones are given the worst logit, so that they stay behind."""
    for number, candidate in enumerate(candidates):
        whole = float(logits[number]) if number < len(logits) else float(min(logits))
        alone = float(of_sentences.get(number, whole))
        candidate.reranker_logit = max(whole, alone)
        candidate.parts["reranker"] = _RERANKER_WEIGHT * (whole + alone) / 2
    return by_logit(candidates)


def add_latest(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Of dated notes that answer about equally well, the later is more likely to hold."""
    best = max((one.reranker_logit for one in candidates[:3] if one.reranker_logit is not None), default=None)
    rivals = [
        one
        for one in candidates[:_RIVALS]
        if one.row["kind"] == "note" and one.row["event_time_basis"] != "mtime"
        if best is not None and (one.reranker_logit or 0) >= best - _AS_GOOD_WITHIN
    ]
    days = sorted({one.row["event_time"].date() for one in rivals})
    for one in rivals:
        if place := days.index(one.row["event_time"].date()):
            one.parts["latest"] = _LATEST_WEIGHT * place / (len(days) - 1)
    return by_logit(candidates)


def add_variety(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A chat or note that has already filled much of the answer gives way to others."""
    tokens_shown = Counter[str]()
    for candidate in candidates:
        if shown := tokens_shown[candidate.row["document_id"]]:
            candidate.parts["variety"] = -min(_MAX_VARIETY, (shown / _VARIETY_TOKENS) ** 2)
        tokens_shown[candidate.row["document_id"]] += candidate.row["token_count"]
    return by_logit(candidates)


def calibrate(candidates: Sequence[Candidate], mode: str, query: str = "") -> None:
    """Shift the logits, keeping their order, so that the best one is the log-odds that memory has something relevant.

    The parts above only order one query's candidates. These weights were fitted on questions that were put to
    their own memory and to someone else's.
    """
    if not candidates:
        return
    # In many languages a question need not be marked.
    is_question = bool(_QUESTION.search(query)) or not is_english(query)
    odds = [_log_odds(candidate, mode, is_question) for candidate in candidates]
    shift = max(odds[:3]) - candidates[0].logit
    # A strong first hit must not lift a tail that has nothing to do with the query.
    ceilings = list(accumulate(reversed(odds), max))[::-1]
    for candidate, ceiling in zip(candidates, ceilings, strict=True):
        candidate.parts["calibration"] = min(shift, ceiling + 0.5 - candidate.logit)


def _log_odds(candidate: Candidate, mode: str, is_question: bool) -> float:
    if mode == "keyword":
        odds = 9 * candidate.coverage - 4
    elif is_question and candidate.row["kind"] == "note":
        return _log_odds_of_an_answer(candidate)
    elif candidate.reranker_logit is None:
        odds = 15 * candidate.closeness + 6 * candidate.coverage - 8
    else:
        odds = 5 * candidate.closeness + 3.5 * candidate.coverage + 0.42 * candidate.reranker_logit - 1
    return max(odds, 2) if candidate.parts.get("exact", 0) >= 4 else odds


def _log_odds_of_an_answer(candidate: Candidate) -> float:
    """Notes are often on a question's subject without answering it. A tenth of such questions score over 0.5."""
    if candidate.reranker_logit is None:
        return 10 * candidate.closeness + 6 * candidate.coverage - 8.8 + 2 * (candidate.coverage == 1)
    return candidate.closeness + 3.5 * candidate.keyword + 0.4 * candidate.reranker_logit - 2.4
