"""The forms in which lines are compared: exactly, or with the parts masked that change each time that a program writes them."""

import re
from functools import lru_cache

from ...sources.openclaw.note_noise import PROMOTION_TAG
from ...sources.parsing.times import MONTH
from .model import MARKER, Line

_OPENING_ARTICLE = re.compile(r"^The (?=[a-z])")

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


def exact(line: Line) -> str:
    """Return what a line says. Only its bullet, its bold type, its spacing and the way that it opens and ends are left out.

    Every other sign counts: `A+` is not `A-`, and a line that is struck through is not the live one.
    """
    whole = " ".join([line.raw, *(one.raw for one in line.wrapped)]) if line.wrapped else line.raw
    return _said(whole) if line.shape in ("item", "text") else whole.rstrip()


@lru_cache(maxsize=200_000)
def _said(whole: str) -> str:
    marker = MARKER.match(whole)
    words = whole[marker.end() if marker else 0 :]
    if "`" not in words:
        words = " ".join(words.replace("**", "").split())
    words = (
        _OPENING_ARTICLE.sub("", PROMOTION_TAG.sub("", words) if "[" in words else words)
        .strip()
        .removesuffix(".")
        .removesuffix("。")
    )
    return words[:1].lower() + words[1:] if words[1:2].islower() else words
