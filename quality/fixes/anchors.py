"""Tie lines to their exact text, so that they can be found again after the note has changed around them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from ...store.hashing import digest


@dataclass(frozen=True)
class Anchor:
    """Names a run of lines by hashes alone, so the journal can keep it without keeping the text."""

    document_id: str
    opening_id: str
    """Of the first line and the heading above it."""
    text_id: str
    size: int
    nth: int
    copies: int
    """How many such runs the note had. If that has changed, there is no telling which was meant."""


class Outline:
    """One version of a note's text. Lines are numbered from 1."""

    def __init__(self, document_id: str, text: str) -> None:
        self._document_id, self._lines = document_id, [line.rstrip() for line in text.split("\n")]
        self._openings: list[tuple[str, str]] = []
        self._starts: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._runs: dict[tuple[tuple[str, str], int], dict[str, list[int]]] = {}
        heading = ""
        for number, line in enumerate(self._lines, 1):
            heading = line if line.startswith("#") else heading
            self._openings.append((heading, line))
            self._starts[heading, line].append(number)

    def anchor(self, first: int, last: int) -> Anchor:
        opening, size = self._openings[first - 1], last - first + 1
        text_id = self._text_id(first, size)
        starts = self._runs_from(opening, size)[text_id]
        return Anchor(self._document_id, digest(opening), text_id, size, starts.index(first), len(starts))

    def find(self, anchor: Anchor) -> range | None:
        """Return the numbers of its lines, or None if they have gone, changed, or gained or lost a copy."""
        opening = self._opening_ids.get(anchor.opening_id)
        starts = self._runs_from(opening, anchor.size).get(anchor.text_id, []) if opening else []
        if len(starts) != anchor.copies:
            return None
        return range(starts[anchor.nth], starts[anchor.nth] + anchor.size)

    @cached_property
    def _opening_ids(self) -> dict[str, tuple[str, str]]:
        return {digest(opening): opening for opening in self._starts}

    def _text_id(self, first: int, size: int) -> str:
        return digest(self._lines[first - 1 : first - 1 + size])

    def _runs_from(self, opening: tuple[str, str], size: int) -> dict[str, list[int]]:
        if (opening, size) not in self._runs:
            runs = self._runs[opening, size] = defaultdict(list)
            for start in self._starts[opening]:
                runs[self._text_id(start, size)].append(start)
        return self._runs[opening, size]
