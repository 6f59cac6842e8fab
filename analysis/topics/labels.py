"""Name groups of texts: keywords that set each apart, and the heading or phrase that holds most of them."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ...models.words import STOP_WORDS, is_foreign_stop_word, split_unspaced, stem

_WORD = re.compile(r"(?P<unspaced>[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+)|[^\W\d_]{2,}|[^\s'’-]")
_NOT_PROSE = re.compile(r"https?://\S+|\[REDACTED:\w+\]|\[score=[^\]]*\]|<!--.*?-->|\]\([^)]*\)")
_VAGUE = frozenset(
    """actually already always another anything around away back came come done even ever every everything get gets getting
    give go goes going gone got however know last let like lot made make makes many may might much must need needs never new
    next nothing ok okay one put really right said say says see since something still sure take takes tell thing things think
    three told two pm utc across us use used want wants way well went yeah yes yet""".split()  # noqa: SIM905
)
# Days, months and zones, greetings, and the words that hosts put around any subject.
_NO_SUBJECT = re.compile(
    r"(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?|today|yesterday|tomorrow|gmt|thanks?|please|hello|sorry|md|assistant|user|session|untrusted|metadata)"
    r"|[ECMPBJKIA][SD]T|CES?T|HKT|SGT|BRT|AK[SD]T|AE[SD]T"
)
_KEYWORDS = 8
_TIMES = re.compile(
    r"\b\d{4}-W?\d\d(?:-\d\d)?(?:[-T ]\d\d:?\d\d\S*)?|~?\b\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?(?: [A-Z]{2,4}\b)?"
    r"|\([^)]*\)|（[^）]*）|#\d+|^\W*\d+[.)] "
)
_LONGEST_TITLE = 60


class Text(NamedTuple):
    body: str
    titles: Sequence[str]

    @property
    def whole(self) -> str:
        return ". ".join([*self.titles, self.body])


def titles_of(chunk: Mapping[str, Any]) -> list[str]:
    """Return the headings above a note's chunk and its file's name, without dates, numbers and ornaments."""
    if chunk["kind"] != "note":
        return []
    headings = (_file_title(chunk["path"]), *chunk["context"].split(" > "))
    return list(dict.fromkeys(title for heading in headings for title in _plain_titles(heading)))


@lru_cache(maxsize=10_000)
def _file_title(path: str) -> str:
    return re.sub(r"[-_]+", " ", _TIMES.sub("", PurePosixPath(path).stem).lstrip("0123456789"))


@lru_cache(maxsize=50_000)
def _plain_titles(heading: str) -> list[str]:
    parts = re.split(r" [—–|] ", heading)
    plain = (re.sub(r"^\W+|[\W_]+$|[*`]", "", " ".join(_TIMES.sub("", part).split())) for part in parts)
    return [title for title in plain if 2 < len(title) <= _LONGEST_TITLE and not title.lower().endswith(".md")]


def _unspaced_terms(run: str) -> list[str]:
    """Japanese particles part its words. A longer run of Chinese has no such marks, and is read in pairs."""
    words = re.findall(r"[\u30a1-\u30fa\u30fc]{2,}|[\u3400-\u9fff]{2,}|[\u0e00-\u0eff]{2,}", run)
    return [
        term for word in words for term in ([word] if len(word) <= 4 or word[0] < "\u3400" else split_unspaced(word))
    ]


# Naming one group asks about each of its texts for every keyword.
@lru_cache(maxsize=2048)
def _terms(text: str) -> dict[str, str]:
    """Each word and pair of adjacent words, by its stems, with the way it is written."""
    words: list[str | None] = []
    found: dict[str, str] = {}
    for match in _WORD.finditer(_NOT_PROSE.sub(".", text)):
        word = match[0]
        if match["unspaced"]:
            found |= {term: term for term in _unspaced_terms(word)}
        is_subject = (
            word.isalpha()
            and len(word) > 1
            and not match["unspaced"]
            and word.lower() not in STOP_WORDS
            and word.lower() not in _VAGUE
            and not is_foreign_stop_word(word)
            and not _NO_SUBJECT.fullmatch(word)
        )
        words.append(word if is_subject else None)
    found |= {stem(word.lower()): word for word in words if word and (len(word) > 2 or word.isupper())}
    return found | {f"{stem(a.lower())} {stem(b.lower())}": f"{a} {b}" for a, b in pairwise(words) if a and b}


def keywords(groups: Mapping[int, Sequence[Text]]) -> dict[int, list[str]]:
    """A term scores by how many of a group's texts have it, and how much rarer it is in the other groups."""
    counts: dict[int, Counter[str]] = {}
    spellings: dict[tuple[int, str], Counter[str]] = {}
    for group, texts in groups.items():
        counts[group] = Counter()
        for terms in (_terms(text.whole) for text in texts):
            counts[group].update(terms.keys())
            for term, written in terms.items():
                spellings.setdefault((group, term), Counter())[written] += 1
    overall = Counter[str]()
    for group, found in counts.items():
        overall.update({term: count / len(groups[group]) for term, count in found.items()})  # pyright: ignore
    chosen: dict[int, list[str]] = {}
    for group, found in counts.items():
        scores = {}
        for term, count in found.items():
            share = count / len(groups[group])
            # A phrase reads better than its words, so it wins where it is nearly as common.
            bonus = (1.5 if " " in term else 1) * (1 if count > 1 else 0.3 if " " not in term else 0)
            scores[term] = bonus * share * math.log1p(len(groups) * share**1.5 / overall[term] ** 1.5)
        best = _without_overlap(sorted(scores, key=lambda term: (-scores[term], term)))
        chosen[group] = [_usual(spellings[group, term]) for term in best]
    return chosen


def _without_overlap(ranked: Sequence[str]) -> list[str]:
    kept: list[str] = []
    for term in ranked:
        if not any(set(term.split()) & set(other.split()) for other in kept):
            kept.append(term)
        if len(kept) == _KEYWORDS:
            break
    return kept


def _usual(spellings: Counter[str]) -> str:
    """In lower case unless it seldom is, as with a name."""
    lower = sum(count for written, count in spellings.items() if written.islower())
    wants_lower = 5 * lower >= spellings.total()
    return min(spellings, key=lambda written: (written.islower() != wants_lower, -spellings[written], written))


def distinct_labels(
    groups: Mapping[int, Sequence[Text]], words: Mapping[int, Sequence[str]], taken: set[str]
) -> dict[int, str]:
    """Return for each group its best name that is not in `taken`, to which it is added."""
    groups_with = Counter(
        title for texts in groups.values() for title in {t.lower() for text in texts for t in text.titles}
    )
    labels = {}
    for group, found in words.items():
        options = [*_best_titles(groups[group], found, groups_with), *_phrases(groups[group], found)]
        options.append(f"{', '.join(found[:3]) or 'Topic'} ({group})")
        label = next(option for option in options if option.lower() not in taken)
        taken.add(label.lower())
        labels[group] = label[0].upper() + label[1:]
    return labels


def _best_titles(texts: Sequence[Text], found: Sequence[str], groups_with: Counter[str]) -> list[str]:
    """A title fits when the group's texts share its words, it holds the keywords, and few other groups have it."""
    having = Counter(term for text in texts for term in _terms(text.whole) if " " not in term)
    weights = {
        term: 1 / (1 + rank / 2) for rank, keyword in reversed(list(enumerate(found))) for term in _terms(keyword)
    }
    scores = {}
    for title, count in Counter(title for text in texts for title in text.titles).items():
        terms = [term for term in _terms(title) if " " not in term]
        held = sum(weights.get(term, 0) for term in terms)
        shared = sum(having[term] for term in terms) / len(texts) / max(1, len(terms))
        if held >= 0.6 and shared >= 0.3 and (len(terms) > 1 or 2 * count > len(texts)):
            scores[title] = (held**0.5 * shared + 0.5 * count / len(texts)) / groups_with[title.lower()] ** 0.5
    return sorted((title for title in scores if scores[title] >= 0.33), key=lambda title: (-scores[title], title))[:3]


def _phrases(texts: Sequence[Text], found: Sequence[str]) -> list[str]:
    """Return the first keyword joined to each later one, each within the phrase that it usually stands in."""
    grown = list(dict.fromkeys(_usual_phrase(texts, keyword) for keyword in found))
    first = set(_terms(grown[0])) if grown else set()
    return [f"{grown[0]} and {other}" for other in grown[1:] if first.isdisjoint(_terms(other))] or grown[:1]


def _usual_phrase(texts: Sequence[Text], keyword: str) -> str:
    if " " in keyword or not keyword.isascii():
        return keyword
    holders = [terms for text in texts if stem(keyword.lower()) in (terms := _terms(text.whole))]
    pairs = Counter(
        written
        for terms in holders
        for term, written in terms.items()
        if " " in term and stem(keyword.lower()) in term.split()
    )
    phrase, count = max(pairs.items(), key=lambda pair: pair[::-1], default=(keyword, 0))
    return phrase if count >= max(2, len(holders) / 3) else keyword
