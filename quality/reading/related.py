"""For each statement, the passages that are most likely to bear on it. Rare shared words decide, so no model is needed."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from ...models.words import content_words, split_unspaced, stem
from ..notes.model import LONGEST_LINE, Line
from .places import Passage

MOST_RELATED = 8
_CANDIDATES, _LINES_PER_BATCH = 60, 500
_CONTEXT_WEIGHT, _OTHER_DOCUMENT_WEIGHT = 0.4, 0.8
_PADDING = 0.7


class Related(NamedTuple):
    passage: Passage
    score: float


@lru_cache(maxsize=10_000)
def _terms(text: str) -> list[str]:
    """Numbers are left out: the passage that outdates a line has another number."""
    words = (word for word in content_words(text[:LONGEST_LINE]) if not word.isdigit())
    return [stem(part) for word in words for part in split_unspaced(word)]


def _words(passage: Passage) -> str:
    return passage.line.text if passage.line else passage.text


def related_passages(lines: Sequence[Line], passages: Sequence[Passage]) -> dict[Line, list[Related]]:
    """The best first. `passages` must hold the lines themselves."""
    counter: Any = CountVectorizer(analyzer=_terms, binary=True, dtype=np.float32)  # pyright: ignore[reportArgumentType]
    # The last text keeps the vocabulary from being empty.
    own = counter.fit_transform([*map(_words, passages), "memory"])[:-1]
    around = counter.transform(" ".join(one.line.context()[:2]) if one.line else "" for one in passages)
    rarity = np.log1p(len(passages) / (1 + own.sum(0).A1)).astype(np.float32)
    terms = own.maximum(around * _CONTEXT_WEIGHT).tocsr()
    # A cosine, in which a text of one word is not a perfect match for every other that has it.
    vectors = terms.multiply(rarity).tocsr()
    lengths = np.sqrt(vectors.power(2).sum(1).A1 + (rarity.max() * _PADDING) ** 2)
    vectors = vectors.multiply(1 / lengths[:, None]).tocsr()
    targets, words = vectors.multiply(_weights(passages)[:, None]).T.tocsr(), own.T.tocsr()
    of_line, found = {one.line: at for at, one in enumerate(passages)}, {}
    for start in range(0, len(lines), _LINES_PER_BATCH):
        batch = lines[start : start + _LINES_PER_BATCH]
        rows = [of_line[line] for line in batch]
        # A shared heading alone says nothing.
        scores = (vectors[rows] @ targets).multiply((own[rows] @ words) > 0).tocsr()
        for line, first, last in zip(batch, scores.indptr, scores.indptr[1:], strict=False):
            values, columns = scores.data[first:last], scores.indices[first:last]
            best = np.argsort(-values, kind="stable")[: _CANDIDATES + len(line.section.body)]
            found[line] = _best(line, [Related(passages[columns[at]], float(values[at])) for at in best])
    return found


def _weights(passages: Sequence[Passage]) -> np.ndarray:
    """The latest word on a subject counts half as much again as the first."""
    times = np.array([one.written.moment.timestamp() if one.written.moment else 0 for one in passages])
    lateness = np.searchsorted(np.sort(times), times) / len(times)
    is_other = np.array([bool(one.line and one.line.note.role == "other") for one in passages])
    return (0.8 + 0.4 * lateness) * np.where(is_other, _OTHER_DOCUMENT_WEIGHT, 1)


def _best(line: Line, candidates: Sequence[Related]) -> list[Related]:
    by_text: dict[str, Related] = {}
    said = set(content_words(line.text))
    for one in candidates:
        other, text = one.passage.line, _words(one.passage)
        if other and other.section is line.section:
            continue
        # A record that is older than the line, or only repeats it, cannot tell against it.
        is_standing = other and other.note.is_standing
        if is_standing or not (line.written.is_after(one.passage.written) or said.issuperset(content_words(text))):
            by_text.setdefault(text, one)
        if len(by_text) == MOST_RELATED:
            break
    return list(by_text.values())
