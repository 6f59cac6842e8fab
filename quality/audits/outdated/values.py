"""A number, a field or a fact for which a later line gives another value."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ....models.terms import terms
from ..notes import Line
from ..statements import LineIndex
from .replacement import DATE, IS_NOT_YET_SO, Replacement, clauses, may_follow, numbers

_FIGURE = r"(\d+(?:[.,:]\d+)*)"
_FROM_A_NUMBER = re.compile(
    rf"(?<![a-z\d.])v?{_FIGURE}\S{{0,4}} ?(?:→|->|=>) ?\D{{0,2}}\d|\b(?:from|was|previously|instead of|not) \D{{0,2}}{_FIGURE}",
    re.IGNORECASE,
)
_SAYS_CHANGED = re.compile(
    r"\b(?:now|changed|updated|raised|lowered|increased|reduced|bumped|upgraded|moved|switched|instead|no longer)\b|改为|変更",
    re.IGNORECASE,
)
# Of these a subject has one at a time. Of likes, hobbies and skills it has many.
_ONE_AT_A_TIME = re.compile(
    r"(?P<subject>[^.:;]{0,50}?)\b(?:(?:now|currently|still|has|have|just) )*"
    r"(?:(?P<home>(?:lives?|living|(?:is |are )?based) in|(?:moved|relocated) to)|(?P<job>works? (?:at|for))"
    r"|(?P<manager>reports to)|(?P<host>(?:is |are )?hosted (?:on|at|by)|runs on)|(?P<name>is (?:named|called))"
    r"|(?P<car>drives an?)|(?P<spouse>is married to)) (?P<value>[^.,;(]{2,40})",
    re.IGNORECASE,
)
_MAY_BE_ONE_AT_A_TIME = re.compile(r"liv|based|ed to|work|reports|hosted|runs on|is named|is called|drives")
_MOST_LINES_OF_A_SUBJECT, _LEAST_WEIGHT, _WORDS_IN_A_VALUE = 12, 9, 8


def changed_numbers(standing: Sequence[Line], index: LineIndex) -> Iterator[Replacement]:
    for old in (line for line in standing if numbers(line.text) and not line.is_dated_entry):
        for new in index.like(index.terms[old], 20):
            if may_follow(new, old) and new.section is not old.section and (found := _changed_number(old, new, index)):
                yield found


def _changed_number(old: Line, new: Line, index: LineIndex) -> Replacement | None:
    own, theirs, before, after = index.terms[old], index.terms[new], numbers(old.text), numbers(new.text)
    if not after - before or index.weight(own & theirs) < _LEAST_WEIGHT:
        return None
    less, more = sorted((index.share(own, theirs), index.share(theirs, own)))
    is_later = new.written.is_after(old.written)
    left_behind = {one or other for one, other in _FROM_A_NUMBER.findall(DATE.sub(" ", new.text))} & before
    if left_behind and not _FROM_A_NUMBER.search(old.text):
        confidence = 0.35 + 0.3 * more + 0.15 * less + 0.05 * is_later
        return Replacement(old, new, "value", "number_replaced", confidence, is_ordered_by_wording=True)
    # A number that is only part of a long line about much else is seldom the same number.
    if not before - after or less < 0.2:
        return None
    confidence = 0.15 + 0.3 * more + 0.2 * less + 0.08 * is_later + 0.08 * bool(_SAYS_CHANGED.search(new.text))
    return Replacement(old, new, "value", "number_differs", confidence)


def changed_facts(standing: Sequence[Line], index: LineIndex) -> Iterator[Replacement]:
    facts: dict[object, list[tuple[Line, frozenset[str]]]] = defaultdict(list)
    for line in (line for line in index.items if _MAY_BE_ONE_AT_A_TIME.search(line.text.lower())):
        for match in filter(None, map(_ONE_AT_A_TIME.match, clauses(line.text))):
            sort = next(name for name, text in match.groupdict().items() if text and name not in ("subject", "value"))
            if (subject := _subject(match["subject"], line)) and not IS_NOT_YET_SO.search(match[0]):
                facts[subject, sort].append((line, terms(match["value"])))
    is_standing = set(standing)
    for stated in facts.values():
        for old, old_value in (fact for fact in stated if fact[0] in is_standing):
            for new, new_value in stated[-_MOST_LINES_OF_A_SUBJECT:]:
                if may_follow(new, old) and old_value and new_value and not old_value & new_value:
                    yield Replacement(
                        old, new, "value", "fact_differs", 0.8 if new.written.is_after(old.written) else 0.6
                    )


def _subject(written: str, line: Line) -> frozenset[str]:
    """With none written, it is whoever the line begins with, or else its heading. "I" is the speaker."""
    if written.strip().lower() == "i":
        return terms(line.blocks[0].speaker or "")
    if written.strip():
        return terms(written)
    return terms(line.key_and_value[0]) if line.key_and_value else _heading_terms(line)


def _heading_terms(line: Line) -> frozenset[str]:
    return terms(DATE.sub("", " ".join(line.context()[:1])).replace(".md", ""))


def changed_fields(standing: Sequence[Line], index: LineIndex) -> Iterator[Replacement]:
    """A key that a note uses twice is a field of many things. One that each note uses once has one value."""
    fields: dict[frozenset[str], list[Line]] = defaultdict(list)
    for line in index.items:
        if (field := line.key_and_value) and not re.search(r"\d", field[0]) and _value(line):
            fields[terms(field[0])].append(line)
    is_standing = set(standing)
    for key, lines in fields.items():
        if key and len(lines) <= _MOST_LINES_OF_A_SUBJECT and len({line.note for line in lines}) == len(lines):
            for old, new in (
                (old, new) for old in lines if old in is_standing for new in lines if may_follow(new, old)
            ):
                if _is_same_field(old, new, key) and not _value(old) & _value(new):
                    yield Replacement(
                        old, new, "value", "field_differs", 0.55 + 0.1 * new.written.is_after(old.written)
                    )


def _is_same_field(old: Line, new: Line, key: frozenset[str]) -> bool:
    """A long value is a description, and two descriptions of one thing differ without conflict."""
    words = max(len((line.key_and_value or ("", ""))[1].split()) for line in (old, new))
    is_same_subject = bool(_heading_terms(old) & _heading_terms(new))
    return words <= _WORDS_IN_A_VALUE and (is_same_subject or (len(key) > 1 and words <= 2))


def _value(line: Line) -> frozenset[str]:
    value = (line.key_and_value or ("", ""))[1]
    return terms(value) | numbers(value)
