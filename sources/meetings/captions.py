"""Meeting transcripts and subtitles: WebVTT and SRT. webvtt-py and pysubs2 give no line numbers, which citations need."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from ...store.decoding import UnreadableError, without_colours
from ..conversations import note_passed_over
from ..records import Document, Reader, Source
from .cues import SENTENCE_ENDS, Cue, recording
from .diarization import add_speakers, beside

_OFFSET = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,](\d{1,3}))?"
_TIMING = re.compile(rf"\s{{0,8}}{_OFFSET}\s{{0,8}}-->\s{{0,8}}(?:{_OFFSET}|\d)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,100})?[ \t]([^<>]{1,200})>")
_TAG = re.compile(r"</?(?:[vcibu]|lang|ruby|rt|font)(?:[. \t][^<>]{0,200})?>|<[\d:.]{5,16}>|\{\\[^{}]{1,60}\}", re.I)
_LABEL = re.compile(r"(?:>>|-)? ?(?:\[([^\[\]]{1,60})\]|([^\s:\[][^:!?\"]{0,59})):(?:\s|$)")
_PARTICLES = {"van", "von", "der", "den", "de", "del", "da", "di", "la", "le", "bin", "al"}
_NOT_NAMES = {"Note", "Warning", "Example", "Question", "Answer", "Tip", "Reminder", "Agenda", "First", "Second"}
_OTHER_BLOCKS = ("WEBVTT", "NOTE", "STYLE", "REGION")


def recognises(source: Source) -> bool:
    if source.suffix in (".vtt", ".srt"):
        return True
    first = source.head.lstrip().split("\n", 2)
    is_numbered = len(first) > 1 and first[0].strip().isdigit() and bool(_TIMING.match(first[1]))
    return source.suffix in (".txt", "") and (first[0].strip() == "WEBVTT" or is_numbered)


def _time(hours: str | None, minutes: str | None, seconds: str | None, fraction: str | None) -> timedelta:
    return timedelta(hours=int(hours or 0), minutes=int(minutes or 0), seconds=float(f"{seconds or 0}.{fraction or 0}"))


def _cues(text: str, left_out: Counter[str]) -> Iterator[Cue]:
    lines = text.split("\n")
    # Automatic captions that roll up the screen repeat each line in the next cue.
    is_rolling, previous = "<c>" in text, ""
    offset: timedelta | None = None
    end = timedelta()
    voice, is_other, has_text = None, False, False
    for number, line in enumerate(lines, 1):
        is_before_timing = number < len(lines) and _TIMING.match(lines[number])
        if timing := _TIMING.match(line):
            offset, end = _time(*timing.groups()[:4]), _time(*timing.groups()[4:])
            voice, is_other, has_text = None, False, False
        elif not line.strip():
            if has_text or offset is None:
                offset, is_other = None, False
        elif is_before_timing and (offset is None or line.strip().isdigit()):
            continue
        elif offset is None or (not has_text and not lines[number - 2] and line.startswith(_OTHER_BLOCKS)):
            offset, is_other = None, is_other or line.lstrip().startswith(_OTHER_BLOCKS)
            left_out["bookkeeping" if is_other else "bad_line"] += 1
        else:
            has_text = True
            for at, piece in enumerate(_VOICE.split(line)):
                if at % 2:
                    voice = html.unescape(piece).strip()
                elif words := " ".join(html.unescape(_TAG.sub("", piece)).split()):
                    if not (is_rolling and words == previous):
                        yield Cue(number, offset, words, voice, end)
                    previous = words


def _looks_like_name(label: str) -> bool:
    words = label.partition("(")[0].split()
    return label not in _NOT_NAMES and not any(word[0].islower() and word not in _PARTICLES for word in words)


def _name_speakers(cues: list[Cue]) -> None:
    """Zoom writes `Name: text`. A colon is common in speech too, so the whole file decides what is a name."""
    if not cues or any(cue.speaker for cue in cues):
        return
    matches = [_LABEL.match(cue.text) for cue in cues]
    labels = [match and (match[1] or match[2]).strip() for match in matches]
    counts = Counter(label for label in labels if label and len(label.split()) <= 8)
    is_every_cue = 2 * counts.total() > len({cue.offset for cue in cues})
    names = {label for label, count in counts.items() if _looks_like_name(label) or (is_every_cue and count > 1)}
    if not is_every_cue and labels[0] not in names:
        names = {name for name in names if counts[name] > 1 or name.isupper()}
    for at, (cue, match, label) in enumerate(zip(cues, matches, labels, strict=True)):
        before = cues[at - 1]
        if match and label in names:
            cue.speaker, cue.text = label, cue.text[match.end() :]
        elif at and (not is_every_cue or before.offset == cue.offset or not before.text.endswith(SENTENCE_ENDS)):
            cue.speaker = before.speaker


def read(source: Source) -> Iterator[Document]:
    left_out = Counter[str]()
    cues = list(_cues(without_colours(source.text()), left_out))
    if not cues and left_out["bad_line"]:
        raise UnreadableError("no_cues", "It holds no cue such as `00:00:01.000 --> 00:00:03.000`. Export it again.")
    note_passed_over(source, "bad_lines", left_out["bad_line"], "line(s) outside any cue")
    _name_speakers(cues)
    add_speakers(source, cues, (".rttm", ".json"))
    return recording(source, cues, left_out)


def _neighbours(source: Source) -> list[str]:
    return beside(source, ".rttm", ".json") if source.suffix in (".vtt", ".srt") else []


READER = Reader("captions", recognises, read, _neighbours)
