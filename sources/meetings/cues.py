"""Make a conversation of a recording's timed words, whichever format they came in."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ...store.hashing import digest
from ..conversations import conversation, distinct
from ..parsing.times import at_clock, find_date, parse_time
from ..records import Document, Message, Source

SENTENCE_ENDS = (".", "?", "!", "。", "？", "！")
UNNAMED = re.compile(r"(?i)(?:speaker|spk|participant)[ _-]?(?:\d+|[a-z])|unknown speaker|me|them|\d+|[a-z]")
"""A label that stands for somebody else in each recording."""
_ZOOM_START = re.compile(r"GMT(\d{8})-(\d{6})")
_LONG_TURN, _LONG_PAUSE = 600, timedelta(seconds=60)


@dataclass(slots=True)
class Cue:
    line: int
    offset: timedelta
    text: str
    speaker: str | None
    end: timedelta | None = None
    is_unnamed: bool = False
    """Whether its speaker is a label of a diarization, whatever that looks like."""


def _turns(cues: list[Cue]) -> Iterator[list[Cue]]:
    """Cues break mid-sentence, so one speaker's run is joined, up to a length that can still be cited."""
    turn: list[Cue] = []
    size = 0
    for cue in cues:
        if turn and (
            cue.speaker != turn[-1].speaker
            or cue.offset - turn[-1].offset > _LONG_PAUSE
            or size > (_LONG_TURN if turn[-1].text.endswith(SENTENCE_ENDS) else 2 * _LONG_TURN)
        ):
            yield turn
            turn, size = [], 0
        turn.append(cue)
        size += len(cue.text)
    if turn:
        yield turn


def _speaker(source: Source, cue: Cue, recording: str) -> tuple[str | None, str | None]:
    """Return a name and an id. A label gets an id within its recording, and the name that the owner gave it."""
    if not cue.speaker or not (cue.is_unnamed or UNNAMED.fullmatch(cue.speaker)):
        return cue.speaker, None
    speaker_id = f"{recording}:{cue.speaker}"
    return source.facts.get("speakers", {}).get(speaker_id, cue.speaker), speaker_id


def recording(
    source: Source, cues: list[Cue], left_out: Counter[str], start: datetime | None = None, title: str | None = None
) -> Iterator[Document]:
    zoom, day, stem = (
        _ZOOM_START.search(source.name),
        find_date(source.name),
        source.name.rpartition(".")[0] or source.name,
    )
    start = start or (parse_time(f"{zoom[1]}T{zoom[2]}", UTC) if zoom else None)
    recording_id = digest(stem, [cue.text for cue in cues[:5]])[:8]
    messages: list[Message] = []
    repeats = Counter[str]()
    for turn in _turns(cues):
        first = turn[0]
        if text := " ".join(cue.text for cue in turn if cue.text):
            identifier, sent_at = distinct(str(first.offset).partition(".")[0], repeats), start and start + first.offset
            speaker = _speaker(source, first, recording_id)
            messages.append(Message(identifier, "user", text, first.line, sent_at, *speaker, end_line=turn[-1].line))
    if not messages:
        return
    dated = start or (day and at_clock(day[0], "", source.timezone))
    yield conversation(
        source,
        messages,
        left_out,
        source.corpus.scope or "private",
        title=title or stem,
        event_time=dated,
        event_time_basis="mtime" if not dated else "metadata" if start and not zoom else "file_name",
        conversation_id=digest([(message.message_id, message.text) for message in messages]),
        chat_type="group",
        channel="meeting",
    )
