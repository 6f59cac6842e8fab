"""One line forbids what another one asks for."""

import re
from collections.abc import Iterator, Sequence

from ....models.terms import terms
from ..notes import Line
from ..statements import LineIndex
from .replacement import NEGATION, Replacement, clauses, may_follow

_OPENING, _ACT = r"(?:^|[:—–(] ?|\b(?:you|we|and|but) )\W*", r"(?P<act>[^,;:(—–]{3,80})"
_FORBIDS = re.compile(rf"{_OPENING}(?:never|do not|don['’]t|stop|avoid|no more|must not)\b{_ACT}", re.IGNORECASE)
_REQUIRES = re.compile(rf"{_OPENING}(?:always|must(?! not)|should(?! not)|(?=use\b|prefer\b)){_ACT}", re.IGNORECASE)
_MAY_FORBID = re.compile(r"never|do not|don['’]t|stop|avoid|no more|must not")
_EXCEPTION = re.compile(r"\b(?:without|unless|except|before|until|if|when|only)\b", re.IGNORECASE)
_SAID_IN_ANY_RULE = terms("use using ever always must should")
_LEAST_WEIGHT, _SAME_ACT = 5, 0.8


def reversed_rules(standing: Sequence[Line], index: LineIndex) -> Iterator[Replacement]:
    is_standing = set(standing)
    for forbidding in (line for line in index.items if _MAY_FORBID.search(line.text.lower())):
        for act in _forbidden_acts(forbidding, index):
            for asking in (line for line in index.like(act, 12) if line.section is not forbidding.section):
                is_asking_older = asking in is_standing and may_follow(forbidding, asking)
                old, new = (asking, forbidding) if is_asking_older else (forbidding, asking)
                if (
                    old in is_standing
                    and may_follow(new, old)
                    and (confidence := _asks_for(asking, forbidding, act, index))
                ):
                    yield Replacement(old, new, "rule", "rule_reversed", confidence)


def _forbidden_acts(line: Line, index: LineIndex) -> Iterator[frozenset[str]]:
    """A ban with a condition leaves room for the act."""
    for match in filter(None, (_FORBIDS.search(one) for one in clauses(line.text) if not _EXCEPTION.search(one))):
        if index.weight(act := terms(match["act"]) - _SAID_IN_ANY_RULE) >= _LEAST_WEIGHT:
            yield act


def _asks_for(line: Line, forbidding: Line, act: frozenset[str], index: LineIndex) -> float:
    """How likely it is that the line asks for the act."""
    if any(map(NEGATION.search, (line.text, *line.context()[:1]))):
        return 0
    chances = [0.0]
    for clause in (one for one in clauses(line.text) if index.share(act, terms(one)) >= _SAME_ACT):
        required = _REQUIRES.search(clause)
        if required and index.share(terms(required["act"]) - _SAID_IN_ANY_RULE, act) >= _SAME_ACT:
            chances.append(0.85)
        elif len(act) > 1 and (required or line.note.role == forbidding.note.role == "prompt"):
            chances.append(0.65 if required else 0.55)
    return max(chances)
