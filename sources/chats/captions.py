"""Meeting transcripts and subtitles: WebVTT and SRT."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ...store.decoding import UnreadableError, without_colours
from ...store.hashing import digest
from ..conversations import conversation, distinct, note_passed_over
from ..parsing.times import at_clock, find_date, parse_time
from ..records import Document, Message, Reader, Source

_OFFSET = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,](\d{1,3}))?"
_TIMING = re.compile(rf"\s{{0,8}}{_OFFSET}\s{{0,8}}-->\s{{0,8}}\d")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,100})?[ \t]([^<>]{1,200})>")
_TAG = re.compile(r"</?(?:[vcibu]|lang|ruby|rt|font)(?:[. \t][^<>]{0,200})?>|<[\d:.]{5,16}>|\{\\[^{}]{1,60}\}", re.I)
_LABEL = re.compile(r"(?:>>|-)? ?(?:\[([^\[\]]{1,60})\]|([^\s:\[][^:!?\"]{0,59})):(?:\s|$)")
_PARTICLES = {"van", "von", "der", "den", "de", "del", "da", "di", "la", "le", "bin", "al"}
_NOT_NAMES = {"Note", "Warning", "Example", "Question", "Answer", "Tip", "Reminder", "Agenda", "First", "Second"}
_ZOOM_START = re.compile(r"GMT(\d{8})-(\d{6})")
_OTHER_BLOCKS = ("WEBVTT", "NOTE", "STYLE", "REGION")
_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！")
_LONG_TURN, _LONG_PAUSE = 600, timedelta(seconds=60)


@dataclass(slots=True)
class _Cue:
    line: int
    offset: timedelta
    text: str
    speaker: str | None


def recognises(source: Source) -> bool:
    if source.suffix in (".vtt", ".srt"):
        return True
    first = source.head.lstrip().split("\n", 2)
    is_numbered = len(first) > 1 and first[0].strip().isdigit() and bool(_TIMING.match(first[1]))
    return source.suffix in (".txt", "") and (first[0].strip() == "WEBVTT" or is_numbered)


def _cues(text: str, left_out: Counter[str]) -> Iterator[_Cue]:
    lines = text.split("\n")
    # Automatic captions that roll up the screen repeat each line in the next cue.
    is_rolling, previous = "<c>" in text, ""
    offset: timedelta | None = None
    voice, is_other, has_text = None, False, False
    for number, line in enumerate(lines, 1):
        is_before_timing = number < len(lines) and _TIMING.match(lines[number])
        if timing := _TIMING.match(line):
            hours, minutes, seconds = (int(field or 0) for field in timing.groups()[:3])
            offset = timedelta(hours=hours, minutes=minutes, seconds=seconds + float(f"0.{timing[4] or 0}"))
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
                        yield _Cue(number, offset, words, voice)
                    previous = words


def _looks_like_name(label: str) -> bool:
    words = label.partition("(")[0].split()
    return label not in _NOT_NAMES and not any(word[0].islower() and word not in _PARTICLES for word in words)


def _name_speakers(cues: list[_Cue]) -> None:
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
        elif at and (not is_every_cue or before.offset == cue.offset or not before.text.endswith(_SENTENCE_ENDS)):
            cue.speaker = before.speaker


def _turns(cues: list[_Cue]) -> Iterator[list[_Cue]]:
    """Cues break mid-sentence, so one speaker's run is joined, up to a length that can still be cited."""
    turn: list[_Cue] = []
    size = 0
    for cue in cues:
        if turn and (
            cue.speaker != turn[-1].speaker
            or cue.offset - turn[-1].offset > _LONG_PAUSE
            or size > (_LONG_TURN if turn[-1].text.endswith(_SENTENCE_ENDS) else 2 * _LONG_TURN)
        ):
            yield turn
            turn, size = [], 0
        turn.append(cue)
        size += len(cue.text)
    if turn:
        yield turn


def read(source: Source) -> Iterator[Document]:
    left_out, repeats = Counter[str](), Counter[str]()
    cues = list(_cues(without_colours(source.text()), left_out))
    if not cues and left_out["bad_line"]:
        raise UnreadableError("no_cues", "It holds no cue such as `00:00:01.000 --> 00:00:03.000`. Export it again.")
    note_passed_over(source, "bad_lines", left_out["bad_line"], "line(s) outside any cue")
    _name_speakers(cues)
    zoom, day = _ZOOM_START.search(source.name), find_date(source.name)
    start: datetime | None = parse_time(f"{zoom[1]}T{zoom[2]}", UTC) if zoom else None
    messages: list[Message] = []
    for turn in _turns(cues):
        first = turn[0]
        if text := " ".join(cue.text for cue in turn if cue.text):
            identifier = distinct(str(first.offset).partition(".")[0], repeats)
            sent_at = start and start + first.offset
            messages.append(
                Message(identifier, "user", text, first.line, sent_at, first.speaker, end_line=turn[-1].line)
            )
    if not messages:
        return
    dated = start or (day and at_clock(day[0], "", source.timezone))
    yield conversation(
        source,
        messages,
        left_out,
        source.corpus.scope or "private",
        title=source.name.rpartition(".")[0] or source.name,
        event_time=dated,
        event_time_basis="file_name" if dated else "mtime",
        conversation_id=digest([(message.message_id, message.text) for message in messages]),
        chat_type="group",
        channel="meeting",
    )


READER = Reader("captions", recognises, read)
