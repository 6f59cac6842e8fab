"""The lines that a heartbeat or cron job wrote into a log."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .model import Line, Note
from .runs import left_bare, movable
from .wordings import exact, without_digits

# The host's names for its scheduled turns, and the replies with which the agent tells it to stay silent.
_JOB = re.compile(r"(?i)heartbeat|\bcron\b|心跳")
_CLOCK = r"\[?\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?(?: ?[A-Z]{3,4})?\]?"
SILENCE = re.compile(rf"(?:{_CLOCK}\W+)?(?:[Hh]eartbeat\W+)?`?(?:HEARTBEAT_OK|NO_REPLY)`?\.?")
_OPENING_CLOCK = re.compile(rf"^{_CLOCK}\W+")
_OPENS_WITH_A_JOB = re.compile(r"(?i)(?:heartbeat|cron)\b[\w ]{0,12}[:,—–-]")
_HEADINGS_FROM = 3


class RoutineLine(NamedTuple):
    line: Line
    subject: tuple[str, ...]
    """What stands between it and the job's heading, which says what it is about."""
    said: str
    """Its exact words, without a time of day before them."""


def routine_lines(note: Note) -> Iterator[RoutineLine]:
    if not (_JOB.search(note.text) or "NO_REPLY" in note.text):
        return
    for line in note.lines:
        if not (line.shape in ("item", "text") and line.is_logged and line.is_prose) or line.turn or line.is_numbered:
            continue
        said, context = _OPENING_CLOCK.sub("", exact(line)), line.context()
        depth = next((at for at, title in enumerate(context) if _JOB.search(title)), None)
        if depth is not None:
            yield RoutineLine(line, (*context[:depth], without_digits(context[depth])), said)
        elif _OPENS_WITH_A_JOB.match(said) or SILENCE.fullmatch(line.text):
            yield RoutineLine(line, tuple(map(without_digits, context)), said)


def with_bare_headings(note: Note, wanted: Collection[Line]) -> list[Line]:
    """Return those that can be taken out, with the recurring headings that would then have nothing under them.

    A heading that does not recur may be the only record of its subject.
    """
    if not (going := set(movable(note, wanted))):
        return []
    titles = Counter(without_digits(line.text) for line in note.lines if not line.blocks or line.text.endswith(":"))
    bare = [line for line in left_bare(note, going) if titles[without_digits(line.text)] >= _HEADINGS_FROM]
    return movable(note, {*going, *bare})
