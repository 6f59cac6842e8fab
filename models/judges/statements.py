"""Features for how two statements relate.

A small NLI model calls any two sentences about different people a contradiction, and misses a changed count in
a long one. So it is one feature among checks on subjects, numbers and names.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..encoder import Encoder
from ..sameness import wording
from ..words import STOP_WORDS, WORD, content_words, stem
from .inference import inference_margins

_COUNTS = "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty hundred".split()  # noqa: SIM905
_ORDINALS = "second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_VALUES = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 15, 20, 30, 40, 50, 100]
NUMBER_WORDS = {
    word: str(value) for words in (_COUNTS, _ORDINALS) for word, value in zip(words, _VALUES, strict=False)
} | {"once": "1", "twice": "2"}
_CALENDAR = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
    r"|january|february|march|april|june|july|august|(?:septem|octo|novem|decem)ber"
)
_NUMBER_OR_WORD = re.compile(r"\d+(?:[.,:]\d+)*(?:st|nd|rd|th)?|[^\W\d_]+")
_UPDATE_CUE = re.compile(
    r"\b(?:now|no longer|any ?more|moved|switched|changed|instead|updated?|these days|from (?:today|now)|raised|"
    r"lowered|increased|reduced|replaced|quit|stopped|currently|so far|up to|down to)\b",
    re.IGNORECASE,
)
_EVENT_CUE = re.compile(
    r"\b(?:yesterday|today|tonight|last (?:night|week|weekend|\w+day)|this morning|ago|went|bought|paid|spent)\b", re.I
)
_ADDITION_CUE = re.compile(r"\b(?:also|another|too|as well|second|other|both)\b", re.IGNORECASE)
# Of some things a subject has one at a time, and of others many.
_ONE_AT_A_TIME = re.compile(
    r"\b(?:liv(?:es?|ing)|resides?|works? (?:at|for|as|in|from)|based|costs?|(?:runs?|listens?) on|prefers?|favou?rite|named|"
    r"born|married|starts?|opens?|closes?|due|moved|drives?|reports? to|hosted|ke(?:eps?|pt|eping)|every|since|so far|"
    r"(?:is|are) (?:at|on|in|now|set to|\W?\d+))\b|^[^:.]{1,30}: \S",
    re.IGNORECASE,
)
_MANY_AT_A_TIME = re.compile(
    r"\b(?:likes?|loves?|enjoys?|hates?|visit(?:s|ed)?|bought|met|read|tried|watched|plays?|speaks?|knows?|allergic|"
    r"interested|supports?|asked|thinking|planning|looking)\b",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|im)\b", re.IGNORECASE)
_VERB = re.compile(r"is|are|was|were|has|have|had|will|can|does|did|now|no|[a-z]{2,}(?:[^su']s|ed)")
_LEAD_IN = re.compile(
    r"^(?:(?:speaking of [^,]{1,40},|i just reali[sz]ed|by the way"
    r"|also|oh|and|but|so|well|anyway|btw|actually|update|note)(?![\w'])[ ,:-]*)+",
    re.IGNORECASE,
)
_SPOKEN_ASIDE = re.compile(r"\b(?:by the way|btw)\b[ ,-]*(?=\w.{15})", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    text: str
    stems: frozenset[str]
    pairs: frozenset[tuple[str, str]]
    numbers: dict[str, frozenset[str]]
    """Each number or day, with the stems on either side of it."""
    subject: frozenset[str]
    names: frozenset[str]
    is_negated: bool
    is_first_person: bool


@lru_cache(maxsize=50_000)
def parse(text: str) -> Statement:
    text = _LEAD_IN.sub("", _SPOKEN_ASIDE.split(text)[-1]) or text
    tokens = [token for token in _NUMBER_OR_WORD.findall(text.lower()) if token not in STOP_WORDS or token == "once"]
    values = [_value(token) for token in tokens]
    stems = [None if value else stem(token) for token, value in zip(tokens, values, strict=True)]
    numbers = {
        value: frozenset(filter(None, stems[max(0, at - 2) : at + 3])) for at, value in enumerate(values) if value
    }
    kept, worded = list(filter(None, stems)), wording(text)
    is_first_person = bool(_FIRST_PERSON.search(text))
    names = frozenset(stem(name) for name in worded.names if name.isalpha() and not _value(name))
    subject = frozenset() if is_first_person else _subject(text)
    return Statement(
        text, frozenset(kept), frozenset(pairwise(kept)), numbers, subject, names, worded.is_negated, is_first_person
    )


def fact_terms(text: str) -> frozenset[str]:
    """Its stems, numbers and days, each in one spelling."""
    tokens = (token for token in _NUMBER_OR_WORD.findall(text.lower()) if token not in STOP_WORDS or token == "once")
    return frozenset(_value(token) or stem(token) for token in tokens) - {""}


def _value(token: str) -> str | None:
    if token[0].isdigit():
        return token.rstrip("stndrh").replace(",", "")
    return token.removesuffix("s") if _CALENDAR.fullmatch(token) else NUMBER_WORDS.get(token)


def _subject(text: str) -> frozenset[str]:
    """The words before the first thing that looks like a verb, or before a colon."""
    words = WORD.findall(text.partition(": ")[0])[:7]
    first = 2 if words[:1] in (["The"], ["A"], ["An"]) else 1
    end = next(
        (at for at, word in enumerate(words) if at >= first and _VERB.fullmatch(word)),
        len(words) if ": " in text else first,
    )
    return frozenset(map(stem, content_words(" ".join(words[:end]))))


def subjects_differ(first: Statement, second: Statement) -> bool:
    """Each is about something that the other never mentions."""
    return all(one.subject - other.stems - other.numbers.keys() for one, other in ((first, second), (second, first)))


_NUMBERS_DIFFER, _NAMES_DIFFER, _SUBJECTS_DIFFER, _FIRST_PERSON_BOTH = 4, 9, 11, 18


def word_features(older: str, newer: str) -> list[float]:
    """What the words alone say of a pair."""
    first, second = parse(older), parse(newer)
    shared = len(first.stems & second.stems)
    fewer, more = sorted((len(first.stems) or 1, len(second.stems) or 1))
    dropped, added = first.numbers.keys() - second.numbers.keys(), second.numbers.keys() - first.numbers.keys()
    same_slot = max((len(first.numbers[a] & second.numbers[b]) for a in dropped for b in added), default=0)
    near_slot = any(first.numbers[a] & second.stems for a in dropped) and any(
        second.numbers[b] & first.stems for b in added
    )
    names_differ = bool(first.names - second.stems and second.names - first.stems)
    differ, overlap = subjects_differ(first, second), shared / fewer
    is_exclusive = bool(_ONE_AT_A_TIME.search(first.text) and _ONE_AT_A_TIME.search(second.text))
    # Much the same words, with one or two exchanged for others.
    is_swap = overlap >= 0.5 and all(
        0 < count <= 2
        for count in (len(first.stems - second.stems) + len(dropped), len(second.stems - first.stems) + len(added))
    )
    return [
        overlap,
        shared / more,
        min(shared, 5) / 5,
        min(len(first.pairs & second.pairs), 3) / 3,
        bool(dropped and added),
        bool(dropped) != bool(added),
        bool(first.numbers) and not dropped and not added,
        min(same_slot, 2) / 2,
        near_slot,
        names_differ,
        names_differ * overlap,
        differ,
        differ * overlap,
        bool(first.subject) and first.subject == second.subject,
        first.is_negated != second.is_negated,
        bool(_UPDATE_CUE.search(newer)),
        (bool(_EVENT_CUE.search(older)) + bool(_EVENT_CUE.search(newer))) / 2,
        bool(_ADDITION_CUE.search(second.text)),
        first.is_first_person and second.is_first_person,
        min(fewer, 12) / 12,
        is_exclusive,
        is_exclusive * is_swap * (not differ),
        bool(_MANY_AT_A_TIME.search(first.text) and _MANY_AT_A_TIME.search(second.text))
        and first.is_negated == second.is_negated,
        is_swap,
    ]


def relation_features(pairs: Sequence[tuple[str, str]], encoder: Encoder, threads: int | None) -> np.ndarray:
    words = np.array([word_features(*pair) for pair in pairs], float)
    texts = [(parse(older).text, parse(newer).text) for older, newer in pairs]
    margins = inference_margins(texts, threads) / 5
    vectors = encoder.embed_queries([text for pair in texts for text in pair], threads)
    likeness = ((vectors[::2] * vectors[1::2]).sum(axis=1, keepdims=True) - 0.85) * 10
    # How far the model's word can be trusted depends on the sort of pair.
    kinds = words[:, [_NUMBERS_DIFFER, _NAMES_DIFFER, _SUBJECTS_DIFFER, _FIRST_PERSON_BOTH]]
    contradiction = margins[:, 1:]
    return np.hstack([words, margins, likeness, likeness * kinds[:, -1:], contradiction * kinds])
