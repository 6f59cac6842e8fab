"""Take secrets out of text before it is stored anywhere."""

import heapq
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .secret_patterns import PATTERNS, SecretPattern

if TYPE_CHECKING:
    import polars as pl

MARKER = "[REDACTED:{}]"
_BY_CUE = [(cue, number) for number, pattern in enumerate(PATTERNS) for cue in pattern.cues]
_PLAIN = [(cue, number) for cue, number in _BY_CUE if not PATTERNS[number].screen]
_PLAIN_CUES = [cue for cue, _ in _PLAIN]
_SCREENS = "|".join(f"(?:{pattern.screen})" for pattern in PATTERNS if pattern.screen)
# Text that was copied from a terminal or a web page shows a secret just as plainly, so it is searched as it looks.
_ESCAPE, _NO_BREAK_SPACE = "\x1b", "\xa0"
_COLOUR_CODE = r"\x1b\[[0-9;]{0,30}[mK]"


class Secret(NamedTuple):
    kind: str
    line_offset: int


def redact(text: str) -> tuple[str, list[Secret]]:
    """The text with each secret replaced by a marker. Line numbers stay as they were."""
    return _redact(text, _BY_CUE)


def _redact(text: str, cues: Iterable[tuple[str, int]]) -> tuple[str, list[Secret]]:
    shown, places = _as_shown(text)
    # The one letter that grows when lowered would shift every place after it.
    lowered = shown.replace("İ", "i").lower()
    spans = [
        (places[start], places[end - 1] + 1, number)
        for number in {number for cue, number in cues if cue in lowered}
        for start, end in _spans(PATTERNS[number], shown, lowered)
    ]
    pieces: list[str] = []
    secrets: list[Secret] = []
    done = line = 0
    for start, end, number in _merged(spans):
        line += text.count("\n", done, start)
        breaks = text.count("\n", start, end)
        secrets.append(Secret(PATTERNS[number].kind, line))
        pieces += [text[done:start], MARKER.format(PATTERNS[number].kind), "\n" * breaks]
        done, line = end, line + breaks
    return "".join([*pieces, text[done:]]), secrets


def _as_shown(text: str) -> tuple[str, Sequence[int]]:
    """Without colour codes and with plain spaces, and where each of its characters stands in the text."""
    text = text.replace(_NO_BREAK_SPACE, " ")
    if _ESCAPE not in text:
        return text, range(len(text))
    places, done = array("q"), 0
    for code in re.finditer(_COLOUR_CODE, text):
        places.extend(range(done, code.start()))
        done = code.end()
    places.extend(range(done, len(text)))
    return re.sub(_COLOUR_CODE, "", text), places


def redacted(text: str) -> str:
    return redact(text)[0]


def redact_column(texts: "pl.Series") -> tuple["pl.Series", list[tuple[int, Secret]]]:
    """As `redact` for each text, with the index of each secret's text. Few get past the screens to be searched."""
    shown = texts
    if texts.str.contains_any([_ESCAPE, _NO_BREAK_SPACE]).any():
        shown = texts.str.replace_all(_COLOUR_CODE, "").str.replace_all(_NO_BREAK_SPACE, " ", literal=True)
    is_suspect = shown.str.contains_any(_PLAIN_CUES, ascii_case_insensitive=True) | shown.str.contains(_SCREENS)
    suspects = is_suspect.arg_true()
    if suspects.is_empty():
        return texts, []
    chosen = shown.gather(suspects)
    cues: list[list[tuple[str, int]]] = [[] for _ in suspects]
    for at in chosen.str.contains_any(_PLAIN_CUES, ascii_case_insensitive=True).arg_true():
        cues[at] += _PLAIN
    for number, pattern in enumerate(PATTERNS):
        for at in chosen.str.contains(pattern.screen).arg_true() if pattern.screen else ():
            cues[at] += [(cue, number) for cue in pattern.cues]
    results = dict(zip(suspects, map(_redact, texts.gather(suspects), cues), strict=True))
    cleaned = {at: text for at, (text, secrets) in results.items() if secrets}
    found = [(at, secret) for at in cleaned for secret in results[at][1]]
    return texts.clone().scatter(list(cleaned), list(cleaned.values())) if cleaned else texts, found


def _spans(pattern: SecretPattern, text: str, lowered: str) -> Iterator[tuple[int, int]]:
    group = "secret" if "secret" in pattern.regex.groupindex else 0
    starts = _starts(pattern.cues, pattern.lead or 0, lowered)
    position = 0
    while True:
        if pattern.lead is None:
            match = pattern.regex.search(text, position)
        else:
            match = next(filter(None, (pattern.regex.match(text, at) for at in starts if at >= position)), None)
        if not match:
            return
        if is_secret := pattern.confirms(match):
            yield match.span(group)
        # A rejected match may have swallowed the start of a real one.
        position = match.end() if is_secret or not group else match.start() + 1


def _starts(cues: Iterable[str], lead: int, lowered: str) -> Iterator[int]:
    """Finding a cue is a hundred times faster than letting the pattern search."""

    def places(cue: str) -> Iterator[int]:
        at = -1
        while (at := lowered.find(cue, at + 1)) >= 0:
            yield at

    tried = 0
    for place in heapq.merge(*map(places, cues)):
        yield from range(max(tried, place - lead), place + 1)
        tried = place + 1


def _merged(spans: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    merged: list[tuple[int, int, int]] = []
    for start, end, number in sorted(spans):
        if merged and start < merged[-1][1]:
            first_start, first_end, first_number = merged[-1]
            merged[-1] = (first_start, max(first_end, end), min(first_number, number))
        else:
            merged.append((start, end, number))
    return merged
