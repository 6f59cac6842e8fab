"""Whether a line means that what it names is there now. These words only ever hold a finding back."""

import re

from ..notes.model import Line
from .mentions import CODE_SPAN

_MAY_NOT_EXIST = re.compile(
    r"\b(?:if\b.{0,60}\b(?:exists?|present|missing)|e\.g|for example|examples?|such as"
    r"|optional|creat(?:es?|ed|ing)|generates?d?|writes?|outputs?"
    r"|will|planned|proposed|future|to be|todo|never|do not|don['’]t|no|not|avoid|instead of|rather than|delete|remove"
    r"|gitignored)\b|\[ \]|不存在|如果|❌",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"\b(?:cd|ssh|scp)\s|\b(?:upstream|remote|(?:the|on) server|(?:other|another|their|sibling|separate) repo)",
    re.IGNORECASE,
)
_SAYS_IT_IS_OLD = re.compile(
    r"\b(?:deprecated|legacy|obsolete|superseded|outdated|retired|archived|former(?:ly)?|previously|old|no longer|used to"
    r"|was|were|removed|deleted|renamed|replace[ds]|moved|migrated|dropped|historical)\b|废弃|删除|移除|旧|廃止",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.;!?]\**\s|[。；]")


def is_a_statement(line: Line) -> bool:
    """Whether it is served, and is no record of a day."""
    is_served = line.is_prose or (line.shape in ("code", "heading") and not any(one.reasons for one in line.blocks))
    return is_served and not (line.is_dated_entry or line.is_marked_outdated)


def is_about_now(line: Line) -> bool:
    return is_a_statement(line) and not says_it_is_old(line)


def says_it_is_old(line: Line, name: str = "") -> bool:
    """With `name`, only its sentence counts. "Legacy" in a path is part of its name."""
    return any(map(_SAYS_IT_IS_OLD.search, (CODE_SPAN.sub(" ", _around(line, name)), *line.context())))


def may_not_mean_it(line: Line, name: str = "") -> bool:
    """Whether it may be about another machine, or know that the thing is not there."""
    text = _around(line, name)
    return bool(_ELSEWHERE.search(text) or _MAY_NOT_EXIST.search(CODE_SPAN.sub(" ", text)))


def is_hedged(line: Line, name: str) -> bool:
    return says_it_is_old(line, name) or may_not_mean_it(line, name)


def may_be_an_example(line: Line) -> bool:
    """Whether its heading or lead-in tells of things to make. That matters only where nothing shows that they ever were."""
    return any(
        re.search(r"(?i)\b(?:add(?:ing)?|new|creat\w+|examples?|templates?|naming|plan\w*)\b", text)
        for text in (line.text, *line.context()[:2])
    )


def _around(line: Line, name: str) -> str:
    return next((part for part in _SENTENCE_END.split(line.whole_raw) if name and name in part), line.whole_raw)
