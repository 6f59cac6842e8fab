"""What a correction asserts, and whether a passage agrees with that or holds another version."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ...models.judges.statements import fact_terms
from ...models.judges.utterances import gist
from ...models.words import sentences

_TOLD = r"""(?:as\ |like\ |have\ )?\w+(?:'ve|\ have|\ has)?\ (?:already\ |just\ |literally\ |have\ to\ )?
    (?:told\ you|tell\ you|(?<=[Ii]\ )said|(?<=[Ii]\ )mentioned)(?:\ (?:this|that|already|before|earlier|twice))*"""
_LEAD_IN = re.compile(
    rf"""^(?:\W*(?:no+|nope|nah|ugh|hm+|um+|wait|sorry|actually|again|seriously|come\ on|wrong|but|and|thanks|small\ fix
    |(?:that|this|it)(?:'s|\ is)\ (?:not\ (?:right|correct|true)|wrong|incorrect|outdated|out\ of\ date)
    |{_TOLD}(?:\ (?:when|in|on|last|yesterday|weeks|months|days|ages)\b[^,:;.!?]*)?
    |(?:don't\ you\ |do\ you\ )?remember(?:\ that)?|i(?:'m\ (?:\w+\ )?sure|\ think\ you\ mean)
    |how\ many\ times(?:\ do)?|for\ the\ \w+\ time)(?![\w'])[\s,.:;!?—–-]*)+""",
    re.IGNORECASE | re.VERBOSE,
)
_REPROACH = re.compile(r"(?i)you(?:'ve| have)? (?:\w+ed|wrote|forgot|did|keep|should|made|said|got)\b")
_NO_STATEMENT = re.compile(
    r"(?i)^\W*(?:(?:so|also|ok|okay|yes|yeah|well|then|now)\W+)*(?:why|what|how|where|when|which|who|is|are|isn't|aren't|do|does|did|didn't"
    r"|doesn't|can|can't|could|should|would|wouldn't|let's|please|just|fix|run|check|remove|revert|add|make|try|look|read|if|this|these|those)\b"
    r"|\b(?:i think|i feel|i wonder|i guess|maybe|seems?|looks like|i see|i get|i got"
    r"|getting|seeing|failing|fails|failed|error|should|would|could)\b"
    r"|\b(?:right|no)\?$|\b(?:how|why|what|\w+n't (?:we|it|you))\b.*\?$|^\W*(?:don't|do not) (?!you\b)"
)
_LONGEST_STATEMENT_WORDS, _LONGEST_REACTION_WORDS, _MOST_SUSPECTS = 25, 50, 10
_LONGEST_PLAIN_ANSWER_WORDS = 120
_REJECTED = re.compile(r"(?i)(?:, | and | but )not (?:\w+[ .:-]?){1,4}|\b(?:instead of|rather than) (?:\w+ ?){1,3}")
_NAME_OR_NUMBER = re.compile(r"(?<=[\w,:] )[A-Z]\w+|\d[\d,.:]*")
_ABOUT_THE_COMPLAINT = fact_terms(
    "told said tell say mentioned asked already remember forgot forget keep wrong right correct incorrect still times time "
    "please thanks sorry actually really always never anymore longer use know need want meant mean fix redo try update "
    "changed change earlier last ago back ever every literally seriously thing one note weeks neither"
)
_MAX_FACT_CHARACTERS = 300
_WINDOW_CHARACTERS = 320
Terms = frozenset[str]


@dataclass(frozen=True)
class Dispute:
    request: str
    fact: str
    """The reaction, without its complaint."""
    subject: Terms
    """The terms of the request."""
    assertions: tuple[tuple[Terms, Terms], ...]
    """For each sentence of the fact: the terms that are new to the exchange, and all of its terms."""
    suspect: Terms
    """The names and numbers that the answer brought in, and that the reaction does not affirm."""
    echo: str
    """The answer's names and numbers as written, to search for."""
    is_answer_plain: bool
    """False for a long report of work, which is corrected for what was done and not for a fact that it recalled."""

    @classmethod
    def of(cls, request: str, answer: str, reaction: str) -> "Dispute":
        said = sentences(gist(reaction).partition("[pasted]")[0]) if _is_brief(reaction) else []
        parts = (_LEAD_IN.sub("", sentence) for sentence in said)
        kept = [part for part in parts if fact_terms(part) - _ABOUT_THE_COMPLAINT and _is_a_statement(part)][:3]
        subject, answered = fact_terms(gist(request)), fact_terms(answer[:4000])
        stated = [fact_terms(_REJECTED.sub(" ", part)) - _ABOUT_THE_COMPLAINT for part in kept]
        assertions = tuple((new, terms) for terms in stated if (new := terms - subject - answered or terms - subject))
        # Of several, one that is a lone word ("We moved.") proves nothing.
        assertions = tuple(one for one in assertions if len(one[1]) > 1 or _numbers(one[1])) or assertions
        echo = " ".join(_NAME_OR_NUMBER.findall(answer[:4000])[:30])
        distinctive = fact_terms(echo)
        brought_in = answered - subject - _ABOUT_THE_COMPLAINT - {term for terms in stated for term in terms}
        # What the reaction turns down by name is suspect too: "We don't use Acme any more."
        refused = {
            term
            for part in kept
            if re.search(r"(?i)n't\b|\b(?:not|no longer|stopped)\b", part)
            for term in fact_terms(part)
        }
        suspect = (brought_in & distinctive or (brought_in if len(brought_in) <= 4 else frozenset())) | (
            refused & distinctive
        )
        if len(suspect) > _MOST_SUSPECTS:  # A long report names so much that any note would seem to be its source.
            suspect = distinctive & refused
        fact = " ".join(part[0].upper() + part[1:] for part in kept)[:_MAX_FACT_CHARACTERS]
        is_plain = len(answer.split()) <= _LONGEST_PLAIN_ANSWER_WORDS
        return cls(gist(request), fact, subject, assertions, suspect, echo, is_plain)

    @property
    def query(self) -> str:
        return f"{self.request[:300]} {self.fact}"

    def agreement(self, terms: Terms) -> float:
        """The share of one assertion that a text holds. What is new counts double, and a missing number rules it out."""
        return max(
            (len(new & terms) + len(whole & terms) + len(_numbers(new) & terms))
            / (len(new) + len(whole) + len(_numbers(new)))
            if (_numbers(new) or new) & terms
            else 0
            for new, whole in self.assertions
        )

    def shared(self, terms: Terms) -> int:
        """How many of the fact's terms a text holds."""
        return len(terms & {term for _, whole in self.assertions for term in whole})

    def is_the_subject_of(self, terms: Terms) -> bool:
        """Whether a text holds a good part of what was asked, or of one thing that was then stated."""
        asked = len(self.subject & terms)
        stated = any(len(whole & terms) >= max(2, len(whole) / 2) for _, whole in self.assertions)
        return stated or (asked > 0 and asked + self.shared(terms) >= len(self.subject) / 3)

    def overlap(self, terms: Terms) -> float:
        """A cheap guess at relevance, to choose what the model reads."""
        return (
            len(self.subject & terms) / (len(self.subject) + 1)
            + self.agreement(terms)
            + min(len(self.suspect & terms), 3) / 4
        )

    def best_window(self, text: str) -> str:
        """The sentence, or two in a row, that bear most on it."""
        if len(text) <= _WINDOW_CHARACTERS:
            return text
        parts = [part[: 2 * _WINDOW_CHARACTERS] for part in sentences(text)]
        pairs = (f"{one} {other}" for one, other in pairwise(parts))
        windows = [*parts, *(pair for pair in pairs if len(pair) <= 2 * _WINDOW_CHARACTERS)]
        return max(windows, key=lambda window: self.overlap(fact_terms(window)) - len(window) / 8000)


def _is_brief(reaction: str) -> bool:
    """A pasted log or review is full of statements, and none of them is the person's."""
    return len(reaction.split()) <= _LONGEST_REACTION_WORDS and reaction.count("\n") < 4


def _is_a_statement(sentence: str) -> bool:
    """A question, an order, a guess or a report of what just happened states no fact that a note could hold."""
    is_short = len(sentence.split()) <= _LONGEST_STATEMENT_WORDS
    return is_short and not _REPROACH.match(sentence) and not _NO_STATEMENT.search(sentence)


def _numbers(terms: Terms) -> Terms:
    return frozenset(term for term in terms if term[0].isdigit())
