"""Otter's text export, and a note as Granola's API returns it."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from ..documents.notes import dated, note
from ..parsing.json_files import json_items
from ..parsing.json_lines import Record, as_object, as_string, as_text
from ..parsing.times import parse_time
from ..records import Document, Reader, Source
from .cues import Cue, recording

# Two spaces stand between the name and the time. An export without names has the time alone.
_OTTER_TURN = re.compile(
    r"(?:(?P<name>\S.{0,59}?)[ \xa0]{2,})?(?:(?P<hours>\d{1,2}):)?(?P<minutes>\d\d?):(?P<seconds>\d\d)\s*"
)
_OTTER_FOOTER = "Transcribed by https://otter.ai"
_GRANOLA_NOTE = re.compile(r'"object"\s*:\s*"note"')


def _is_otter(source: Source) -> bool:
    if source.suffix != ".txt":
        return False
    turns = [match for line in source.head.split("\n")[:200] if (match := _OTTER_TURN.fullmatch(line))]
    opens_with_a_turn = bool(_OTTER_TURN.fullmatch(source.head.lstrip().partition("\n")[0]))
    return (opens_with_a_turn and sum(bool(turn["name"]) for turn in turns) > 1) or bool(
        turns and _OTTER_FOOTER in source.head
    )


def _read_otter(source: Source) -> Iterator[Document]:
    cues: list[Cue] = []
    offset, speaker = timedelta(), None
    for number, line in enumerate(source.lines(), 1):
        if turn := _OTTER_TURN.fullmatch(line):
            offset = timedelta(**{unit: int(turn[unit] or 0) for unit in ("hours", "minutes", "seconds")})
            speaker = turn["name"]
        elif line.strip() and line.strip() != _OTTER_FOOTER:
            cues.append(Cue(number, offset, " ".join(line.split()), speaker))
    return recording(source, cues, Counter())


def _is_granola(source: Source) -> bool:
    head = source.head if source.suffix == ".json" else ""
    return bool(_GRANOLA_NOTE.search(head)) and any(
        f'"{key}"' in head for key in ("summary_text", "summary_markdown", "transcript")
    )


def _granola_speaker(speaker: Record) -> str:
    """On a computer it knows only whether a voice came from the microphone or from the call."""
    side = "Me" if speaker.get("source") == "microphone" else "Them"
    return as_text(speaker.get("name"), speaker.get("diarization_label")) or side


def _read_granola(source: Source) -> Iterator[Document]:
    fields: Record = {}
    said = [(line, as_object(item)) for line, item in json_items(source, "transcript", fields)]
    times = [parse_time(item.get("start_time"), source.timezone) for _, item in said]
    start, title = (
        next(filter(None, times), None) or parse_time(fields.get("created_at"), source.timezone),
        as_text(fields.get("title")),
    )
    cues = [
        Cue(
            line,
            at - start if at and start else timedelta(),
            as_string(item.get("text")).strip(),
            _granola_speaker(as_object(item.get("speaker"))),
        )
        for (line, item), at in zip(said, times, strict=True)
    ]
    yield from recording(source, cues, Counter(), start, title)
    if summary := as_text(fields.get("summary_markdown"), fields.get("summary_text")):
        yield dated(note(source, part="summary", title=title, text=summary), source, start)


OTTER_READER = Reader("otter", _is_otter, _read_otter)
GRANOLA_READER = Reader("granola", _is_granola, _read_granola)
