"""The words by which two texts are known to be about the same thing, and an index to find such texts."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Generic, Protocol, TypeVar

from .words import STOP_WORDS, stem

_TOKEN = re.compile(
    r"(?P<wide>[\u3040-\u30ff\u3400-\u9fff]+)|[#!]\d+|[^\W_\u3040-\u30ff\u3400-\u9fff]+(?:[._/-]+[a-zA-Z\d]+)*"
)
_PART = re.compile(r"[A-Z]?[^\W\d_A-Z]{2,}|[A-Z]{2,}(?![a-z])")
_IDENTIFIER = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[a-zA-Z]\d|\d[a-zA-Z]{3}|\w[._/]+[a-zA-Z]|-\w+-|^[#!]\d")
_MASKED = re.compile(r"https?://|\[REDACTED:\w+\]")
# A term in more items than this leads to none of them, which is what keeps the work linear.
_MAX_ITEMS_PER_TERM = 150


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


Item = TypeVar("Item", bound=_HasText)


def is_identifier(token: str) -> bool:
    """Such as a file, a class, a host or a ticket: it names one thing, and is not an ordinary word."""
    return bool(_IDENTIFIER.search(token))


def is_wide(term: str) -> bool:
    """Whether it is written in Chinese or Japanese characters."""
    return bool((match := _TOKEN.match(term)) and match["wide"])


def identifiers(text: str) -> frozenset[str]:
    """In lower case."""
    return frozenset(match[0].lower() for match in _TOKEN.finditer(text) if is_identifier(match[0]))


@lru_cache(maxsize=100_000)
def _terms_of_token(token: str) -> tuple[str, ...]:
    lower = token.lower()
    if token[0].isdigit() and not is_identifier(token):
        return ()
    parts = tuple(stem(part) for part in map(str.lower, _PART.findall(token)) if part not in STOP_WORDS)
    return (lower, *parts) if is_identifier(token) else parts


def terms(text: str) -> frozenset[str]:
    """Stems, identifiers with their parts, and pairs of Chinese or Japanese characters. No plain numbers."""
    found: set[str] = set()
    for match in _TOKEN.finditer(_MASKED.sub(" ", text)):
        if wide := match["wide"]:
            found.update(wide[at : at + 2] for at in range(len(wide) - 1))
        else:
            found.update(_terms_of_token(match[0]))
    return frozenset(found)


class TermIndex(Generic[Item]):
    """Finds the items that share a text's rarer terms."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items, self.terms = items, {item: terms(item.text) for item in items}
        self._holders: dict[str, list[Item]] = defaultdict(list)
        for item, own in self.terms.items():
            for term in own:
                self._holders[term].append(item)
        # In a small memory every term is rare, so it is weighed as if among this many items.
        size = max(len(items), 500)
        self._weights = {
            term: round(100 * math.log(1 + size / max(len(own), 2))) for term, own in self._holders.items()
        }
        self._rarest = round(100 * math.log(1 + size / 2))

    def weight(self, found: Iterable[str]) -> float:
        """The sum of their inverse document frequencies, kept as hundredths so that its order does not change it."""
        return sum(self._weights.get(term, self._rarest) for term in found) / 100

    def share(self, wanted: frozenset[str], present: frozenset[str]) -> float:
        """How much of the weight of `wanted` is present."""
        return self.weight(wanted & present) / self.weight(wanted) if wanted else 0

    def holding(self, term: str) -> Sequence[Item]:
        return self._holders.get(term, ())

    def like(self, wanted: frozenset[str], count: int) -> list[Item]:
        scores = Counter[Item]()
        for term in sorted(wanted):
            if len(holders := self.holding(term)) <= _MAX_ITEMS_PER_TERM:
                for item in holders:
                    scores[item] += self._weights[term]
        return [item for item, _ in scores.most_common(count)]
