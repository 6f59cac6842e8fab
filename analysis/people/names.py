"""Tell a person's name from a title, a product or an agent, with the memory's own words as the dictionary."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import polars as pl

from ...models.judges.ties import COLLEAGUES, KIN, OCCUPATIONS
from ...models.words import STOP_WORDS
from .given_names import has_a_given_name

_CAPITAL = "A-ZÀ-ÖØ-ÞĀ-ŽΑ-ΩА-Я"
_PART = rf"(?:Ma?c|O['’])?[{_CAPITAL}][^\W\d_{_CAPITAL}]+(?:-[^\W\d_]+)?"
_PARTICLE = r"(?:van|von|der|den|de|da|dos|del|di|al|el|bin|la)"
FULL_NAME = rf"{_PART}(?: (?:{_PARTICLE} ){{0,2}}{_PART}){{1,2}}"
NAME = rf"(?:{FULL_NAME}|{_PART})"
ROLE = (
    rf"(?:{OCCUPATIONS}|{KIN}|(?!agent|assistant|report|contact|client|head|lead){COLLEAGUES}"
    r"|head of|\w+ lead|vp|coo|pm|investor|recruiter|maintainer|advisor|co-?owner)"
)
"""A word for what somebody does, or for what they are to somebody else."""
NOT_HUMAN = re.compile(
    r"(?i)\b(?:(?:sub-?)?agents?|\w*bots?|ai|llms?|models?|personas?|fleet|gpt\S*|claude|gemini|codex|opus|sonnet)\b|🤖"
)
_SAYS_IT_IS_NO_PERSON = re.compile(
    r"(?i)^\W*(?:is )?(?:(?:an?|the|our|my|another|fellow) )?(?:[\w'-]+ ){0,2}"
    r"(?:(?<!estate )(?<!travel )(?<!insurance )(?<!literary )(?:sub-?)?agent|\w*bot"
    r"|ai assistant|llm|model|persona|tool|app|service|library"
    r"|platform|company|startup|product|api|cat|dog|pet)\b(?! (?:manager|owner|designer"
    r"|developer|engineer|lead|researcher|director|sitter|walker))"
)
_TITLES = re.compile(r"^(?:Dr|Mr|Mrs|Ms|Prof)\.? ")
_NICKNAME = re.compile(r"""\s*["“(]([^"”)]{1,40})["”)]""")
_NOT_PROSE = r"\S*[@/_]\S*|\w+\.\w\S*|\(\w+\)|\w+(?:-\w+)+"
_NEVER_IN_A_NAME = re.compile(
    rf"(?i)(?:{ROLE}|team|inc|ltd|llc|labs?|corp|capital|ventures|systems|group|university|college|user|human|owner|name|notes?|location|role|email|phone|unknown|none|tbd|todo|total|status"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
)


def says_it_is_no_person(description: str) -> bool:
    return bool(_SAYS_IT_IS_NO_PERSON.match(description))


def names_in_label(label: str) -> list[str]:
    """Return the name, then any nickname, from a label such as `**Dr. Ida "Idie" Brandt**`."""
    plain = re.sub(r"\]\([^)]*\)|\|[^\]]*\]\]|[*_`\[\]]", "", label)
    name = " ".join(_TITLES.sub("", _NICKNAME.sub("", plain).strip()).split())
    name, *others = re.split(r" / | aka ", name)
    nicknames = [one for one in (*others, *_NICKNAME.findall(plain)) if re.fullmatch(NAME, one)]
    return [name, *(one for one in nicknames if not _NEVER_IN_A_NAME.fullmatch(one))] if name else []


def people_in_label(label: str) -> list[list[str]]:
    """Return the names of each person in a label. `Ana / Ben` is two people, and `Benedict / Ben` or `Ana / @ana` one."""
    parts = [names for part in re.split(r" ?/ ?| & | \+ ", label) if (names := names_in_label(part))]
    firsts = [names[0][:3].casefold() for names in parts]
    if len(parts) > 1 and len(set(firsts)) == len(parts) and all(has_a_given_name(names[0]) for names in parts):
        return parts
    return [names] if (names := names_in_label(label)) else []


def possible_names(text: str) -> set[str]:
    """Return the given names and handles in a text. Most are no person's."""
    return {*filter(has_a_given_name, re.findall(_PART, text)), *re.findall(r"(?<![\w/.`])@\w{3,}(?![\w/.])", text)}


class Vocabulary:
    """A word that the notes also write in lower case is an ordinary word, in whatever language they are."""

    def __init__(self, texts: pl.Series, agent_names: Iterable[str]) -> None:
        self._texts, self._agent_names = texts, {name.casefold() for name in agent_names}

    @cached_property
    def _counts(self) -> Counter[str]:
        # Splitting at spaces and cleaning each distinct piece once is far less work than cleaning every text.
        pieces = self._texts.str.replace_all(r"`[^`]*`", " ").str.replace_all("\n", " ").str.split(" ")
        counted = pieces.explode().alias("piece").value_counts()
        words = pl.col("piece").str.replace_all(_NOT_PROSE, " ").str.extract_all(r"[^\W\d_]+")
        return Counter(dict(counted.with_columns(words).explode("piece").group_by("piece").sum().rows()))

    def _is_ordinary(self, word: str) -> bool:
        lower = word.lower()
        return lower in STOP_WORDS or 4 * self._counts[lower] > self._counts[word]

    def is_name(self, name: str, is_expected: bool) -> bool:
        """Where a name `is_expected`, as in a list of people, it may be an ordinary word too: Will, Rose."""
        if name.casefold() in self._agent_names:
            return False
        if is_expected and re.fullmatch(r"[\u3040-\u9fff\uac00-\ud7af]{2,4}", name):
            return True
        words = [word for word in name.split() if not re.fullmatch(_PARTICLE, word)]
        if not re.fullmatch(rf"(?:[A-Z]{{2}} |{_PART} (?:[A-Z]\. )?)?{NAME}", name) or NOT_HUMAN.search(name):
            return False
        if any(_NEVER_IN_A_NAME.fullmatch(word) for word in (words if not is_expected else words[:1])):
            return False
        ordinary = sum(map(self._is_ordinary, words))
        return ordinary < len(words) if is_expected else not ordinary
