"""A line with the parts masked that change each time that a program writes it."""

import re
from functools import lru_cache

from ...sources.parsing.times import MONTH

_WHEN = re.compile(
    rf"\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?(?:t(?=\d))?|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m\b|z\b)?|\b{MONTH}\.? \d\d?(?:st|nd|rd|th)?\b"
    r"|\b(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b(?=,? (?:\d|[a-z]{3,9} \d))"
)
_NUMBER = re.compile(r"\b(?=[a-f-]*\d)[0-9a-f-]{7,}\b|\d+(?:[.,]\d+)*")
_DIGIT = re.compile(r"\d")


@lru_cache(maxsize=200_000)
def without_times(text: str) -> str:
    lower = text.lower().rstrip(".!。 ")
    return _WHEN.sub("@", lower) if _DIGIT.search(lower) else lower


@lru_cache(maxsize=200_000)
def without_digits(text: str) -> str:
    masked = without_times(text)
    return _NUMBER.sub("#", masked) if _DIGIT.search(masked) else masked
