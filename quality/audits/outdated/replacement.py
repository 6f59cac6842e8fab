"""What the rules for outdated lines share."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ..notes import Line, Period

SAYS_IT_IS_OLD = re.compile(
    r"~~|\[outdated\b|\b(?:deprecated|legacy|obsolete|superseded|outdated|retired|archived|former(?:ly)?|previously|old"
    r"|no longer|used to|was|were|removed|deleted|renamed|replaced|replaces|moved|migrated|upgraded|dropped|historical"
    r"|(?:updated|changed|switched) .{0,40}from)\b|已废弃|已删除|旧|廃止",
    re.IGNORECASE,
)
IS_NOT_YET_SO = re.compile(
    r"\b(?:not|never|until|once|when|if|will|would|should|could|might|plan|consider)\b|n['’]t\b|\?", re.IGNORECASE
)
NEGATION = re.compile(
    r"\b(?:no|not|never|stop|avoid|without|instead|forbidden|prohibited|rather)\b|n['’]t\b|[❌🚫]", re.IGNORECASE
)
DATE = re.compile(r"\d{4}-\d\d-\d\d|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d\d?\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![a-zA-Z\d#§._-])v?(\d+(?:[.,:]\d+)*)(?![a-f\d]{5})")
_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+|[。；]")


@dataclass(frozen=True)
class Replacement:
    old: Line
    new: Line
    sort: Literal["status", "value", "rule"]
    rule: str
    confidence: float
    is_sure: bool = False
    is_ordered_by_wording: bool = False
    """Whether the new line says that it comes after, so that no dates are needed."""


def may_follow(new: Line, old: Line) -> bool:
    """Order in a file is not order in time, so only dates can rule a line out."""
    return new is not old and not old.written.is_after(new.written) and old is not new.parent and new is not old.parent


def is_known_to_follow(new: Line, old: Line) -> bool:
    """For a new line that says by itself that something ended. Without Git, that and its own date have to do."""
    return new.written.is_after(old.written) or (old.written == Period() and bool(new.written.earliest))


@lru_cache(maxsize=50_000)
def clauses(text: str) -> list[str]:
    return _CLAUSE_END.split(text)


@lru_cache(maxsize=50_000)
def numbers(text: str) -> frozenset[str]:
    return frozenset(_NUMBER.findall(DATE.sub(" ", text)))
