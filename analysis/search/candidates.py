"""Ask LanceDB for the nearest vectors and the best keyword matches that pass the filters."""

# pyright: reportCallIssue=false
# (lancedb gives its query classes defaults in a way that pyright cannot see.)

import difflib
import math
import re
from collections.abc import Iterable
from functools import cache, reduce
from typing import Any

import numpy as np

from ...models.encoder import Encoder
from ...models.words import STOP_WORDS, WORD, for_matching
from .filters import Filters

_COLUMNS = ["chunk_id", "document_id", "position"]
_UNRELATED = (
    "The committee will publish its minutes after the recess.",
    "Basalt forms when lava cools quickly.",
    "ok sounds good, talk later",
    "Set the timeout flag to thirty seconds.",
    "She folded the letter and looked out at the rain.",
    "Quarterly revenue was flat.",
    "Can you remind me what we agreed?",
    "Whisk the eggs before adding flour.",
)
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”')
_IDENTIFIER = re.compile(r"[^\W_]+(?:[-_./:@#][^\W_]+)+|\b(?=\w*\d)(?=\w*[a-zA-Z])\w{6,}\b")
_COMPOUND = re.compile(r"(?<![\w./-])(?:[a-zA-Z]+(?:-[a-zA-Z]+)+|[A-Za-z][a-z]+(?:[A-Z][a-z]*)+)(?![\w/-])")
_JOINT = re.compile(r"[-_\s]+|(?<=[a-z])(?=[A-Z])")
Row = dict[str, Any]


def exact_terms(query: str) -> list[str]:
    """Quoted phrases, and names such as `config.yaml` or a hash, which count most when found whole."""
    quoted = [first or second for first, second in _QUOTED.findall(query)]
    names = [name for name in _IDENTIFIER.findall(query) if not re.fullmatch(r"[a-zA-Z]+(?:-[a-zA-Z]+)+", name)]
    return [term for term in dict.fromkeys(quoted + names) if re.search(r"[^\W_]", term)][:8]


def compound_names(query: str) -> list[str]:
    """Such as `tool-x` and `ToolX`. One may be an everyday word, so it counts only if it is rare."""
    return list(dict.fromkeys(_COMPOUND.findall(query)))[:8]


def any_spelling(name: str) -> str:
    """A pattern for `tool-x`, `tool_x`, `Tool X` and `ToolX` alike, which DuckDB can run too."""
    return "(?i)" + r"[-_\s]*".join(map(re.escape, filter(None, _JOINT.split(name))))


def search_words(query: str) -> list[str]:
    """Stop words go, unless they are written as a name ("ask Will", "IT") or are all there is."""
    words = WORD.findall(query)
    kept = [
        word
        for number, word in enumerate(words)
        if word.lower() not in STOP_WORDS or (len(word) > 1 and word[0].isupper() and (number or word[1:].isupper()))
    ]
    return kept or words


@cache
def _unrelated_centre(encoder: Encoder) -> np.ndarray:
    return encoder.embed_passages(_UNRELATED).mean(axis=0)


def closeness(encoder: Encoder, query: np.ndarray, cosines: Any) -> Any:
    """Cosines rescaled so that unrelated text is 0 and the query itself is 1, for any model and any query."""
    floor = min(float(query @ _unrelated_centre(encoder)), 0.95)
    return (cosines - floor) / (1 - floor)


def nearest(table: Any, vector: np.ndarray, filters: Filters, limit: int, index_size: int, passing: int) -> list[Row]:
    """The index holds one bit per dimension, so it can be read widely. Its best rows are then scored exactly.

    `passing` rows of `index_size` pass the filters. The fewer they are, the more partitions are read.
    """
    from ...store.warehouse.index import ROWS_PER_PARTITION

    partitions = index_size // ROWS_PER_PARTITION + 1
    probes = min(partitions, math.ceil(max(32, partitions / 2) * index_size / passing))
    query = table.search(vector, vector_column_name="vector").distance_type("dot").select([*_COLUMNS, "_distance"])
    rows = _filtered(query.nprobes(probes).refine_factor(1), filters).limit(limit).to_arrow().to_pylist()
    # A distance of exactly 1 is that of a chunk with no vector yet.
    return [row | {"cosine": 1 - row["_distance"]} for row in rows if row["_distance"] != 1]


def matching(table: Any, query: str, filters: Filters, limit: int) -> list[Row]:
    from lancedb.query import BooleanQuery, MatchQuery, Occur, PhraseQuery

    words = search_words(query)
    if not words:
        return []
    names = [_JOINT.split(name) for name in (*compound_names(query), *exact_terms(query))]
    joined = ["".join(parts) for parts in names if len(parts) > 1]
    terms: Any = MatchQuery(for_matching(" ".join(dict.fromkeys([*words, *joined]))), "text")
    if phrases := [PhraseQuery(for_matching(" ".join(parts)), "text") for parts in names]:
        terms = BooleanQuery([(Occur.SHOULD, part) for part in (terms, *phrases)])
    search = table.search(terms, query_type="fts").select([*_COLUMNS, "text", "_score"])
    return _filtered(search, filters).limit(limit).to_arrow().to_pylist()


def respelled(table: Any, query: str, filters: Filters, seen: Iterable[str]) -> str:
    """The query, with each word that nothing matched replaced by the nearest word in the visible text."""
    from lancedb.query import MatchQuery

    vocabulary = {word for text in seen for word in WORD.findall(text.lower())}
    unmatched = [
        word for word in search_words(query) if len(word) > 3 and word.isalpha() and word.lower() not in vocabulary
    ]
    for word in unmatched[:4]:
        fuzzy = MatchQuery(word.lower(), "text", fuzziness=2, prefix_length=1)
        search = table.search(fuzzy, query_type="fts").select(["text", "_score"])
        texts = _filtered(search, filters).limit(30).to_arrow()["text"].to_pylist()
        known = vocabulary | {found for text in texts for found in WORD.findall(text.lower())}
        for nearest_word in difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.78):
            query = query if nearest_word == word.lower() else re.sub(rf"\b{word}\b", nearest_word, query)
    return query


def _filtered(query: Any, filters: Filters) -> Any:
    from lancedb.expr import col

    # Expressions, never SQL text, so that a quote in a name is just a character.
    tests = [col(column).isin(list(values)) for column, values in filters.allowed.items()]
    tests += [col("event_time") >= filters.since] if filters.since else []
    tests += [col("event_time") < filters.until] if filters.until else []
    return query.where(reduce(lambda left, right: left & right, tests), prefilter=True) if tests else query
