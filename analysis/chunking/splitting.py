"""Cut text into pieces that a model reads whole, at the most natural boundary in reach."""

import re
from collections.abc import Iterator, Sequence
from typing import Protocol

_BOUNDARIES = tuple(map(re.compile, (r"\n\s*\n", r"\n", r"(?<=[.!?])\s|(?<=[。！？])", r"(?<=[,;:])\s", r"\s")))
_NOT_SPACE = re.compile(r"\S")
# WordPiece counts any very long word as one unknown token, so length is bounded in characters too.
_MAX_CHARACTERS_PER_TOKEN = 8


class Encoding(Protocol):
    @property
    def offsets(self) -> Sequence[tuple[int, int]]: ...

    def __len__(self) -> int: ...


class Tokenizer(Protocol):
    """What cutting needs of a model's tokenizer."""

    def encode(self, text: str, /, *, add_special_tokens: bool = True) -> Encoding: ...


class EstimatedTokens:
    """Four characters to a token, for cutting text that no model will read."""

    def __init__(self, text: str = "") -> None:
        self._starts = range(0, len(text), 4)

    def encode(self, text: str, /, *, add_special_tokens: bool = True) -> "EstimatedTokens":
        return EstimatedTokens(text)

    @property
    def offsets(self) -> list[tuple[int, int]]:
        return [(start, start + 4) for start in self._starts]

    def __len__(self) -> int:
        return len(self._starts)


def count_tokens(tokenizer: Tokenizer, text: str) -> int:
    return len(tokenizer.encode(text, add_special_tokens=False))


def split(tokenizer: Tokenizer, text: str, budget: int) -> Iterator[tuple[int, int, int]]:
    """The start, end and token count of each piece. Only white space falls between pieces."""
    start = 0
    while found := _NOT_SPACE.search(text, start):
        start = found.start()
        window = text[start : start + budget * _MAX_CHARACTERS_PER_TOKEN]
        is_last = start + len(window) == len(text)
        encoding = tokenizer.encode(window, add_special_tokens=False)
        count = len(encoding)
        # A cut inside a word changes how it is tokenised, so the piece is measured again until it fits.
        while len(window) > 1 and (count > budget or not is_last):
            reach = encoding.offsets[budget][0] if count > budget else len(window)
            window = window[: _best_cut(window, max(1, min(reach, len(window) - 1)))]
            encoding = tokenizer.encode(window, add_special_tokens=False)
            count, is_last = len(encoding), True
        yield start, start + len(window.rstrip()), count
        start += len(window)


def _best_cut(window: str, reach: int) -> int:
    for number, boundary in enumerate(_BOUNDARIES):
        earliest = 1 if number == len(_BOUNDARIES) - 1 else max(1, reach // 3)
        if cuts := [match.start() for match in boundary.finditer(window, earliest, reach + 1)]:
            return min(cuts[-1], reach)
    return reach
