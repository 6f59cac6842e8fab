"""What a correction asserts, what the answer had said instead, and which of the two a passage holds."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ...models.judges.statements import fact_terms
from ...models.judges.utterances import gist
from ...models.words import sentences

_NAME_OR_NUMBER = re.compile(r"(?<=[\w,:] )[A-Z][a-z]\w+|\d[\d,.:]*")
_LONGEST_REACTION_WORDS, _LONGEST_PLAIN_ANSWER_WORDS = 50, 120
_WINDOW_CHARACTERS, _MOST_VALUES_IN_A_FACT = 320, 3
Terms = frozenset[str]


def values_of(text: str) -> Terms:
    """Its names and numbers."""
    return fact_terms(" ".join(_NAME_OR_NUMBER.findall(text)))


@dataclass(frozen=True)
class Dispute:
    request: str
    answer: str
    said: tuple[str, ...]
    """The sentences that may give the right fact."""
    is_plain: bool
    """False for a long report of work or a pasted log, in which any note could find some of its words."""

    @classmethod
    def of(cls, request: str, answer: str, reaction: str, fact: str | None = None) -> "Dispute":
        """`fact` is what a reader took the reaction to mean."""
        is_brief = len(reaction.split()) <= _LONGEST_REACTION_WORDS and reaction.count("\n") < 4
        said = [fact] if fact else sentences(gist(reaction).partition("[pasted]")[0]) if is_brief else []
        return cls(gist(request), answer[:4000], tuple(said), len(answer.split()) <= _LONGEST_PLAIN_ANSWER_WORDS)

    @property
    def query(self) -> str:
        return " ".join(self.said)

    @property
    def claim(self) -> str:
        """Return the sentence of the answer that was corrected: it shares most with the reaction, and else has a value."""
        said, asked = fact_terms(self.query), values_of(self.request)
        parts = sentences(self.answer) or [""]
        return max(parts, key=lambda part: (len(fact_terms(part) & said), bool(values_of(part) - asked)))

    @property
    def swaps_a_value(self) -> bool:
        """Whether it gives a name or a number for one in the answer. A sentence with many is a list, and no one fact."""
        return (
            bool(values_of(self.query) - values_of(self.answer))
            and len(values_of(self.claim)) <= _MOST_VALUES_IN_A_FACT
        )

    def asserted_in(self, terms: Terms) -> str | None:
        """Return the sentence of the reaction whose news a text holds: its new values, or else most of its new words."""
        known = fact_terms(self.answer)
        around = known | fact_terms(f"{self.request} {self.query}")
        for sentence in self.said:
            new, values = fact_terms(sentence) - known, values_of(sentence) - known
            values = frozenset(filter(_is_number, values)) or values
            has_values = values and values <= terms and len(around & terms) >= 2
            if has_values or (not values and len(new & terms) >= max(2, 0.6 * len(new))):
                return sentence
        return None

    def is_echoed_in(self, terms: Terms) -> bool:
        """Whether a text has a value that the answer brought in, and more of the sentence that gave it."""
        claim = self.claim
        values = values_of(claim) - values_of(self.request)
        values = frozenset(filter(_is_number, values)) or values
        return bool(values & terms) and len(terms & (fact_terms(f"{claim} {self.request}"))) >= 2

    def overlap(self, terms: Terms) -> float:
        """A cheap guess at relevance, to choose what the model reads."""
        shared = len(terms & fact_terms(f"{self.query} {self.claim}")) / (len(fact_terms(self.query)) + 1)
        return shared + bool(self.asserted_in(terms)) + self.is_echoed_in(terms)

    def best_window(self, text: str) -> tuple[int, int]:
        """Return where the sentence, or two in a row, that bear most on it begin and end."""
        if len(text) <= _WINDOW_CHARACTERS:
            return 0, len(text)
        spans = [(start := max(text.find(part), 0), start + len(part)) for part in sentences(text)] or [(0, len(text))]
        pairs = (
            (one[0], other[1]) for one, other in pairwise(spans) if 0 < other[1] - one[0] <= 2 * _WINDOW_CHARACTERS
        )
        start, end = max(
            [*spans, *pairs], key=lambda at: self.overlap(fact_terms(text[slice(*at)])) - (at[1] - at[0]) / 8000
        )
        return start, min(end, start + 2 * _WINDOW_CHARACTERS)


def _is_number(term: str) -> bool:
    return term[0].isdigit()
