"""Tell whether a new line is a personal fact that its owner would want to confirm."""

import re
from collections.abc import Collection

from ...models.judges.ties import FAMILY

_OF_SOMEBODY = r"(?:\b(?:my|his|her|their|our)|['’]s) (?:\w+ )?"
# The first that fits names it.
_SUBJECTS = {
    "access": r"\[REDACTED|\b(?:pass(?:word|code|phrase)s?|pin(?: code| number| is)"
    r"|(?:door|alarm|gate|safe|lock|access|wi-?fi|recovery|backup) "
    r"(?:code|key|combination)s?|spare key|log-?in is)\b",
    "health": r"\b(?:diagnosed|allerg(?:y|ies|ic)|medication|prescri(?:bed|ption)|surgery|pregnan\w+|asthma\w*|diabet\w+|cancer|depression"
    r"|migraines?|insulin|blood pressure|in hospital|an(?:ae|e)mia|\d+ ?mg)\b",
    "money": r"\b(?:salary|wages|owes?|in debt|mortgage|net worth|pension|overdraft|savings account|bank account|earns|loan)\b",
    "birthday": r"\b(?:birthday|date of birth|was born (?:on|in \d))",
    "relationship": rf"{_OF_SOMEBODY}(?:{FAMILY})\b|\b(?:is married to|got married|is engaged to|divorced|broke up with|is dating)\b",
}
_PATTERNS = {subject: re.compile(pattern, re.IGNORECASE) for subject, pattern in _SUBJECTS.items()}
_SAYS_WHO_THEY_ARE = (
    r" (?:is (?:an?|the|our|my|now) "
    r"|(?:now )?(?:lives in|works (?:at|for|as)|moved to|prefers|likes|hates|has (?:left|joined)))"
)


# Notes speak of illness, money and passwords in general far more often than of anybody's own.
_SOMEBODY = re.compile(
    r"(?i:\b(?:i|my|he|she|his|her|user|owner)\b)|^\W*(?:[A-Z][a-z]+ ?){1,2}(?:['’]s\b|(?:is|was|has|takes|owes|earns)\b)|^\W*$"
)
_GIVES_A_VALUE = re.compile(r"[*_ ]*(?::|=|is\b|are\b|to\b|for .{1,40}(?::| is\b))")


def mentions_access(text: str) -> bool:
    return bool(_PATTERNS["access"].search(text))


def _is_personal(subject: str, match: re.Match[str], names: Collection[str]) -> bool:
    before = match.string[max(0, match.start() - 60) : match.start()].rpartition(". ")[2]
    if subject == "access":
        return (
            match[0] == "[REDACTED" or match[0].endswith(" is") or bool(_GIVES_A_VALUE.match(match.string, match.end()))
        )
    has_somebody = _SOMEBODY.search(before) or _SOMEBODY.search(before + match[0])
    return subject == "relationship" or bool(has_somebody) or any(name in before for name in names)


def subject_of(text: str, names: Collection[str], is_somebodys: bool = False) -> str | None:
    """`names` are those of the people that memlens knows, and `is_somebodys` says that a card has an owner."""
    named = [name for name in names if name in text]
    for subject, pattern in _PATTERNS.items():
        if any(is_somebodys or _is_personal(subject, match, named) for match in pattern.finditer(text)):
            return subject
    is_described = any(re.search(rf"\b{re.escape(name)}{_SAYS_WHO_THEY_ARE}", text) for name in named)
    return "person" if is_somebodys or is_described else None
