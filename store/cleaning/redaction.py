"""Take secrets out of text before it is stored anywhere."""

import heapq
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ..hashing import digest
from . import secret_commands, secret_labels, secret_layouts
from .secret_labels import lowered
from .secret_layouts import labelled_secrets
from .secret_patterns import PATTERNS, SecretPattern
from .secret_spans import Span
from .secret_values import is_random, is_well_known

if TYPE_CHECKING:
    import polars as pl

MARKER = "[REDACTED:{}]"
_BY_CUE = [(cue, number) for number, pattern in enumerate(PATTERNS) for cue in pattern.cues]
_PLAIN = [(cue, number) for cue, number in _BY_CUE if not PATTERNS[number].screen]
_PLAIN_CUES = [cue for cue, _ in _PLAIN]
_SCREENS = "|".join(f"(?:{pattern.screen})" for pattern in PATTERNS if pattern.screen)
_SHORTEST_FOLLOWED, _MOST_VALUES_FOLLOWED = 8, 200
# Text that was copied from a terminal or a web page shows a secret just as plainly, so it is searched as it looks.
_ESCAPE, _NO_BREAK_SPACE = "\x1b", "\xa0"
_COLOUR_CODE = r"\x1b\[[0-9;]{0,30}[mK]"


class Secret(NamedTuple):
    kind: str
    line_offset: int
    is_sure: bool = True
    """False for a value that may as well be an id, or is a program's well-known default."""
    tag: str | None = None
    """The same for each copy of one secret, and too short to tell what a guessable one is."""


def redact(text: str) -> tuple[str, list[Secret]]:
    """The text with each secret replaced by a marker. Line numbers stay as they were."""
    return _redact(text, _BY_CUE)


def _redact(text: str, cues: Iterable[tuple[str, int]]) -> tuple[str, list[Secret]]:
    shown, places = _as_shown(text)
    lower = lowered(shown)
    shaped = [
        Span(start, end, PATTERNS[number].kind, _is_sure(shown, start, end, PATTERNS[number].kind))
        for number in sorted({number for cue, number in cues if cue in lower})
        for start, end in _spans(PATTERNS[number], shown, lower)
    ]
    spans = [*shaped, *labelled_secrets(shown, lower)]
    pieces: list[str] = []
    secrets: list[Secret] = []
    done = line = 0
    for span in _merged([*spans, *_copies(shown, spans)]):
        start, end = places[span.start], places[span.end - 1] + 1
        line += text.count("\n", done, start)
        breaks = text.count("\n", start, end)
        secrets.append(Secret(span.kind, line, span.is_sure, _tag(shown[span.start : span.end])))
        pieces += [text[done:start], MARKER.format(span.kind), "\n" * breaks]
        done, line = end, line + breaks
    return "".join([*pieces, text[done:]]), secrets


def _is_sure(text: str, start: int, end: int, kind: str) -> bool:
    """A database on this machine often has a throwaway password, and Firebase's key is published with its app."""
    if text.startswith(("...", "…"), end):  # Cut short by its writer.
        return False
    if kind == "connection_string":
        is_local = text.startswith(("@localhost", "@127.0.0.1", "@db:", "@db/"), end) and text[start:end].isalpha()
        return not (is_local or is_well_known(text[start:end]))
    return kind != "google_api_key" or "firebase" not in text[max(0, start - 200) : end + 200].lower()


def _copies(text: str, spans: Sequence[Span]) -> Iterator[Span]:
    """A value that has a label in one place is as secret where it stands again without one."""
    values = {text[span.start : span.end]: span for span in sorted(spans, key=lambda span: span.is_sure)}
    for value, span in islice(values.items(), _MOST_VALUES_FOLLOWED):
        at = text.find(value) if len(value) >= _SHORTEST_FOLLOWED and re.search(r"[\d!@#$%&]", value) else -1
        while at >= 0:
            yield span._replace(start=at, end=at + len(value))
            at = text.find(value, at + len(value))


def _tag(value: str) -> str | None:
    """Return 48 bits of a long random value, 16 of one that a person may have chosen, and none of a PIN."""
    if len(value) < _SHORTEST_FOLLOWED or value.isdigit():
        return None
    return digest(value)[: 12 if len(value) >= 20 and is_random(value) else 4]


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
    for screen in (secret_labels.SCREEN, secret_layouts.SCREEN, secret_commands.SCREEN):
        is_suspect |= shown.str.contains(screen)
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


def _spans(pattern: SecretPattern, text: str, lower: str) -> Iterator[tuple[int, int]]:
    group = "secret" if "secret" in pattern.regex.groupindex else 0
    starts = _starts(pattern.cues, pattern.lead or 0, lower)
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


def _starts(cues: Iterable[str], lead: int, lower: str) -> Iterator[int]:
    """Finding a cue is a hundred times faster than letting the pattern search."""

    def places(cue: str) -> Iterator[int]:
        at = -1
        while (at := lower.find(cue, at + 1)) >= 0:
            yield at

    tried = 0
    for place in heapq.merge(*map(places, cues)):
        yield from range(max(tried, place - lead), place + 1)
        tried = place + 1


def _merged(spans: Sequence[Span]) -> list[Span]:
    """Join those that overlap. The one that was listed first names the secret, and says whether it is sure."""
    merged: list[tuple[int, Span]] = []
    for rank, span in sorted(enumerate(spans), key=lambda pair: pair[1].start):
        if merged and span.start < merged[-1][1].end:
            earlier = merged[-1][1]
            rank, naming = min(merged[-1], (rank, span))
            merged[-1] = rank, naming._replace(start=earlier.start, end=max(earlier.end, span.end))
        else:
            merged.append((rank, span))
    return [span for _, span in merged]
