"""For each statement, the passages that are most likely to bear on it. Rare shared words decide, so no model is needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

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


def _holding(texts: Iterable[list[str]], vocabulary: Mapping[str, int]) -> Any:
    """Return a sparse matrix with a row for each text, and a 1 for each word that it holds."""
    columns, ends = [], [0]
    for words in texts:
        columns += sorted({vocabulary[word] for word in words if word in vocabulary})
        ends.append(len(columns))
    return csr_matrix((np.ones(len(columns), np.float32), columns, ends), (len(ends) - 1, len(vocabulary)))


def related_passages(lines: Sequence[Line], passages: Sequence[Passage]) -> dict[Line, list[Related]]:
    """The best first. `passages` must hold the lines themselves."""
    words_of = [_terms(_words(passage)) for passage in passages]
    # The last word keeps the vocabulary from being empty.
    vocabulary = {word: at for at, word in enumerate(sorted({"memory"}.union(*words_of)))}
    own = _holding(words_of, vocabulary)
    around = _holding((_terms(" ".join(one.line.context()[:2])) if one.line else [] for one in passages), vocabulary)
    rarity = np.log1p(len(passages) / (1 + own.sum(0).A1)).astype(np.float32)
    terms = own.maximum(around * _CONTEXT_WEIGHT).tocsr()
    # A cosine, in which a text of one word is not a perfect match for every other that has it.
    vectors = terms.multiply(rarity).tocsr()
    lengths = np.sqrt(vectors.power(2).sum(1).A1 + (rarity.max() * _PADDING) ** 2)
    vectors = vectors.multiply(1 / lengths[:, None]).tocsr()
    targets = vectors.multiply(_weights(passages)[:, None]).T.tocsr()
    of_line, found = {one.line: at for at, one in enumerate(passages)}, {}
    for start in range(0, len(lines), _LINES_PER_BATCH):
        batch = lines[start : start + _LINES_PER_BATCH]
        rows = [of_line[line] for line in batch]
        scores = vectors[rows] @ targets
        for line, row, first, last in zip(batch, rows, scores.indptr, scores.indptr[1:], strict=False):
            said, ranked = set(words_of[row]), _ranked(scores.data[first:last], scores.indices[first:last])
            # A shared heading alone says nothing.
            sharing = (Related(passages[at], score) for at, score in ranked if not said.isdisjoint(words_of[at]))
            found[line] = _best(line, islice(sharing, _CANDIDATES + len(line.section.body))) if said else []
    return found


def _ranked(scores: np.ndarray, columns: np.ndarray) -> Iterator[tuple[int, float]]:
    """Yield the best first. Few are ever taken, so the rest are sorted only if they are reached."""
    is_top = scores >= np.partition(scores, -_CANDIDATES)[-_CANDIDATES] if len(scores) > _CANDIDATES else scores > 0
    for part in (is_top, ~is_top):
        order = np.lexsort((columns[part], -scores[part]))
        yield from zip(columns[part][order].tolist(), scores[part][order].tolist(), strict=True)


def _weights(passages: Sequence[Passage]) -> np.ndarray:
    """The latest word on a subject counts half as much again as the first."""
    times = np.array([one.written.moment.timestamp() if one.written.moment else 0 for one in passages])
    lateness = np.searchsorted(np.sort(times), times) / len(times)
    is_other = np.array([bool(one.line and one.line.note.role == "other") for one in passages])
    return (0.8 + 0.4 * lateness) * np.where(is_other, _OTHER_DOCUMENT_WEIGHT, 1)


def _best(line: Line, candidates: Iterable[Related]) -> list[Related]:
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
