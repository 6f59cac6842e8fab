"""A name that one line retires, as in "we moved from X to Y", while another still speaks of X alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....models.terms import identifiers, is_identifier, terms
from ..notes import Line
from ..statements import LineIndex
from .replacement import IS_NOT_YET_SO, NEGATION, SAYS_IT_IS_OLD, Replacement, clauses, is_known_to_follow, may_follow

_NAME = r"(?:the |our |old )*[`\"']?(?P<{}>[\w@][\w./@:-]{{1,80}}\w/?)(?:\(\))?[`\"']?"
_OLD, _NEW = _NAME.format("old"), _NAME.format("new")
_STARTS = r"(?<![\w./@:-])"
_REPLACED = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:migrat|upgrad|switch|renam|mov|chang|rebrand)ed (?:[\w-]+ ){{0,3}}?(?:from|off) {_OLD}(?: (?:to|→|->) {_NEW})?",
        rf"\b(?:renam|rebrand|replac|swapp|migrat|mov)ed:? {_OLD} (?:to|with|by|for|as|→|->) {_NEW}",
        rf"{_STARTS}{_OLD} (?:(?:is|was|has been|got) )?(?:now )?"
        rf"(?:renamed|rebranded|replaced|superseded|moved) (?:to|with|by|as|→) {_NEW}",
        rf"{_STARTS}{_NEW} (?:replaces|supersedes|(?:=|is) (?:the )?new name (?:for|of)|\(formerly|\(replaces) {_OLD}",
        rf"{_STARTS}{_OLD}(?: \w+ \w+ but)? (?:is|are|was|has been|have been) (?:now )?"
        r"(?:deprecated|retired|decommissioned|discontinued|shut down|dead|obsolete|legacy)\b",
        rf"\b(?:no longer|stop(?:ped)?) us(?:e|es|ing) {_OLD}",
    )
)
# A thing is often removed from one place, and goes on in others.
_REMOVED = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:removed|deleted|dropped):? {_OLD}",
        rf"{_STARTS}{_OLD}(?: \w+)? (?:(?:is|was|are|were) )?(?:removed|deleted|gone)\b",
    )
)
_MAY_RETIRE = re.compile(
    r"migrat|upgrad|switch|renam|mov|chang|rebrand|replac|swapp|supersed|new name|formerly|deprecat|retired|decomm|discont"
    r"|shut|dead|obsol|legacy|no longer|stop|delet|dropp|gone"
)
_COLUMN_OF_OLD_NAMES = re.compile(r"\W*(?:old|former(?:ly)?|previous(?:ly)?|legacy|was|replaces)\b", re.IGNORECASE)
_MOST_LINES_WITH_A_NAME = 12


@dataclass(frozen=True)
class _Retirement:
    line: Line
    name: str
    successors: frozenset[str]
    """In lower case. A line that names one of them knows of the change."""
    is_outright: bool


def retired_names(standing: Sequence[Line], index: LineIndex) -> Iterator[Replacement]:
    is_standing = set(standing)
    for line in index.items:
        for retirement in (*_in_sentences(line), *_in_table(line)):
            yield from _still_naming(retirement, is_standing, index)


def _in_sentences(line: Line) -> Iterator[_Retirement]:
    for clause in clauses(line.text) if _MAY_RETIRE.search(line.text.lower()) else ():
        for pattern in (
            (*_REPLACED, *_REMOVED) if _MAY_RETIRE.search(clause.lower()) and not IS_NOT_YET_SO.search(clause) else ()
        ):
            for match in pattern.finditer(clause):
                named = match.groupdict().get("new")
                successors = {named.lower()} if named else identifiers(clause) - {match["old"].lower()}
                if pattern in _REPLACED or is_identifier(match["old"]):
                    yield _Retirement(line, match["old"], frozenset(successors), pattern in _REPLACED)


def _in_table(line: Line) -> Iterator[_Retirement]:
    if line.shape == "row" and line.parent and line.parent.shape == "row":
        for title, cell in zip(line.parent.text.split("|"), line.text.split("|"), strict=False):
            if _COLUMN_OF_OLD_NAMES.match(title):
                others = identifiers(line.text.replace(cell, ""))
                yield from (_Retirement(line, name, others, False) for name in sorted(identifiers(cell) - others))


def _still_naming(retirement: _Retirement, standing: set[Line], index: LineIndex) -> Iterator[Replacement]:
    new, name = retirement.line, retirement.name
    holders = [line for line in _naming(name, index) if line is not new]
    # A name that is still in daily use was retired for one purpose at most.
    in_use = sum(line.written.is_after(new.written) and not SAYS_IT_IS_OLD.search(line.text) for line in holders)
    olds = [line for line in holders if line in standing and may_follow(new, line) and line.section is not new.section]
    for old in olds if len(olds) <= _MOST_LINES_WITH_A_NAME else ():
        if _knows_of(retirement, old):
            continue
        if (
            retirement.is_outright
            and is_identifier(name)
            and not in_use
            and is_known_to_follow(new, old)
            and not old.is_dated_entry
        ):
            yield Replacement(old, new, "value", "name_retired", 0.9, is_sure=True, is_ordered_by_wording=True)
        else:
            confidence = 0.4 + 0.15 * (in_use < 3) + 0.1 * is_identifier(name) + 0.05 * retirement.is_outright
            yield Replacement(old, new, "value", "name_maybe_retired", confidence, is_ordered_by_wording=True)


def _naming(name: str, index: LineIndex) -> list[Line]:
    if not (is_identifier(name) or name[0].isupper()) or not terms(name):
        return []
    named = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", re.IGNORECASE if is_identifier(name) else 0)
    holders = index.holding(name.lower()) or min((index.holding(term) for term in sorted(terms(name))), key=len)
    return [line for line in holders if named.search(line.text)]


def _knows_of(retirement: _Retirement, old: Line) -> bool:
    lower = old.text.lower()
    before = lower.partition(retirement.name.lower())[0][-30:]
    is_warned_against = NEGATION.search(before) or re.search(r"\b(?:than|vs|versus|compared|unlike|from)\b", before)
    is_listed_as_old = any(map(SAYS_IT_IS_OLD.search, old.context()[:1]))
    return bool(is_warned_against) or is_listed_as_old or any(successor in lower for successor in retirement.successors)
