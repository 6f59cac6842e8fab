"""Who spoke when, from an RTTM file or WhisperX's JSON, laid over a transcript of the same name."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import accumulate
from typing import Any, NamedTuple

from ...store.decoding import UnreadableError
from ..conversations import skip
from ..parsing.json_files import json_items
from ..parsing.json_lines import as_list, as_object, as_string, as_text
from ..records import Document, Reader, Source
from .cues import UNNAMED, Cue, recording

_SEGMENT = re.compile(
    r'"segments"\s*:\s*\[\s*\{(?=.{0,4000}?"start"\s*:\s*\d)(?=.{0,4000}?"end"\s*:\s*\d)(?=.{0,4000}?"text"\s*:)',
    re.DOTALL,
)
_LONGEST_SECONDS = 10**7


class Span(NamedTuple):
    start: float
    end: float
    speaker: str


def beside(source: Source, *suffixes: str) -> list[str]:
    stem = source.name.rpartition(".")[0]
    return [stem + ending for suffix in suffixes for ending in (suffix, suffix.upper())]


def _is_whisper(source: Source) -> bool:
    return source.suffix == ".json" and bool(_SEGMENT.search(source.head))


def _seconds(value: Any) -> float:
    if isinstance(value, bool) or not 0 <= float(value) < _LONGEST_SECONDS:
        raise ValueError
    return float(value)


def _rttm_spans(source: Source) -> Iterator[Span]:
    """A line is `SPEAKER file channel onset duration <NA> <NA> name <NA> <NA>`. Lines of other types say nothing of turns."""
    for fields in (line.split() for line in source.lines()):
        if fields and fields[0].upper() == "SPEAKER":
            start = _seconds(fields[3])
            yield Span(start, start + _seconds(fields[4]), fields[7])


def _whisper_spans(source: Source) -> Iterator[Span]:
    """Words have speakers of their own, which are finer than their segment's."""
    for _, segment in json_items(source, "segments"):
        words = [
            word
            for word in map(as_object, as_list(as_object(segment).get("words")))
            if {"start", "end", "speaker"} <= word.keys()
        ]
        for part in words or [as_object(segment)]:
            if speaker := as_text(part.get("speaker")):
                yield Span(_seconds(part["start"]), _seconds(part["end"]), speaker)


def _spans(source: Source) -> list[Span]:
    """Raises UnreadableError."""
    try:
        if source.suffix == ".rttm":
            return sorted(_rttm_spans(source))
        return sorted(_whisper_spans(source)) if _is_whisper(source) else []
    except (ValueError, TypeError, LookupError):
        raise UnreadableError("bad_diarization", "A turn has no speaker, or its times are not seconds.") from None


def add_speakers(source: Source, cues: Sequence[Cue], suffixes: Sequence[str]) -> None:
    """Give each cue the speaker who talks longest during it. A name that the transcript gives stays."""
    spans: list[Span] = []
    for other in filter(None, map(source.nearby, beside(source, *suffixes))):
        try:
            spans = spans or _spans(other)
        except UnreadableError:
            source.notice = ("bad_diarization", f"{other.name} could not be read, so it names no speaker.")
    starts, furthest = [span.start for span in spans], list(accumulate((span.end for span in spans), max))
    for cue in (cue for cue in cues if spans and (not cue.speaker or UNNAMED.fullmatch(cue.speaker))):
        start = cue.offset.total_seconds()
        end = max((cue.end or cue.offset).total_seconds(), start + 0.001)
        talked: dict[str, float] = {}
        for span in spans[bisect_right(furthest, start) : bisect_left(starts, end)]:
            if (overlap := min(end, span.end) - max(start, span.start)) > 0:
                talked[span.speaker] = talked.get(span.speaker, 0) + overlap
        if talked:
            cue.speaker, cue.is_unnamed = max(talked, key=talked.__getitem__), True


def _has_transcript(source: Source, *suffixes: str) -> bool:
    return any(map(source.nearby, beside(source, *suffixes)))


def _read_rttm(source: Source) -> Iterator[Document]:
    _spans(source)
    if _has_transcript(source, ".vtt", ".srt", ".json"):
        return skip(source, "diarization", "It names the speakers of the transcript beside it.")
    return skip(source, "no_transcript", "It says who spoke when, and waits for a transcript of the same name.")


def _read_whisper(source: Source) -> Iterator[Document]:
    if _has_transcript(source, ".vtt", ".srt"):
        return skip(source, "diarization", "It names the speakers of the transcript beside it.")
    cues = []
    for line, item in json_items(source, "segments"):
        segment = as_object(item)
        start, end = (timedelta(seconds=_seconds(segment[name])) for name in ("start", "end"))
        cues.append(
            Cue(line, start, " ".join(as_string(segment.get("text")).split()), as_text(segment.get("speaker")), end)
        )
    add_speakers(source, cues, (".rttm",))
    return recording(source, cues, Counter())


def _transcripts(source: Source) -> list[str]:
    return beside(source, ".vtt", ".srt", ".json") if source.suffix == ".rttm" else []


def _others(source: Source) -> list[str]:
    return beside(source, ".vtt", ".srt", ".rttm") if source.suffix == ".json" else []


RTTM_READER = Reader("rttm", lambda source: source.suffix == ".rttm", _read_rttm, _transcripts)
WHISPER_READER = Reader("whisper", _is_whisper, _read_whisper, _others)
