"""For each statement, the passages that are most likely to bear on it. Rare shared words decide, so no model is needed."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from ...models.words import content_words, split_unspaced, stem
from ..notes.model import LONGEST_LINE, Line
from .places import Passage

MOST_RELATED = 8
_CANDIDATES, _LINES_PER_BATCH = 40, 500
_CONTEXT_WEIGHT, _LATER_WEIGHT, _OTHER_DOCUMENT_WEIGHT = 0.5, 1.3, 0.7
# A later line that repeats the statement word for word says nothing new about it.
_SAME_WORDS = 0.97


class Related(NamedTuple):
    passage: Passage
    score: float


@lru_cache(maxsize=10_000)
def _terms(text: str) -> list[str]:
    return [stem(part) for word in content_words(text[:LONGEST_LINE]) for part in split_unspaced(word)]


def related_passages(lines: Sequence[Line], passages: Sequence[Passage]) -> dict[Line, list[Related]]:
    """The best first. `passages` must hold the lines themselves."""
    counter = CountVectorizer(analyzer=_terms, binary=True, dtype=np.float32)  # pyright: ignore[reportArgumentType]
    # The last text keeps the vocabulary from being empty.
    own = counter.fit_transform([*(one.line.text if one.line else one.text for one in passages), "memory"])[:-1]  # pyright: ignore[reportIndexIssue]
    around = counter.transform(" ".join(one.line.context()[:2]) if one.line else "" for one in passages)
    rarity = np.log1p(len(passages) / (1 + own.sum(0).A1)).astype(np.float32)
    vectors = normalize(own.maximum(around * _CONTEXT_WEIGHT).multiply(rarity).tocsr())  # pyright: ignore[reportOperatorIssue]
    # A heading alone is too little: the passage itself must share a word.
    of_line, targets, words = {one.line: at for at, one in enumerate(passages)}, vectors.T.tocsr(), own.T.tocsr()
    found = {}
    for start in range(0, len(lines), _LINES_PER_BATCH):
        batch = lines[start : start + _LINES_PER_BATCH]
        asked = vectors[[of_line[line] for line in batch]]
        scores = (asked @ targets).multiply((asked @ words) > 0).tocsr()
        for line, first, last in zip(batch, scores.indptr, scores.indptr[1:], strict=False):
            values, columns = scores.data[first:last], scores.indices[first:last]
            best = np.argsort(-values, kind="stable")[: _CANDIDATES + len(line.section.body)]
            found[line] = _best(line, [Related(passages[columns[at]], float(values[at])) for at in best])
    return found


def _best(line: Line, candidates: Sequence[Related]) -> list[Related]:
    by_text: dict[str, Related] = {}
    for passage, score in candidates:
        other = passage.line
        is_standing = bool(other and other.note.is_standing)
        if other and other.section is line.section:
            continue
        if not is_standing and (score >= _SAME_WORDS or line.written.is_after(passage.written)):
            continue
        score *= _LATER_WEIGHT if passage.written.is_after(line.written) else 1
        score *= _OTHER_DOCUMENT_WEIGHT if other and other.note.role == "other" else 1
        by_text.setdefault(other.text if other else passage.text, Related(passage, score))
    return sorted(by_text.values(), key=lambda one: -one.score)[:MOST_RELATED]
