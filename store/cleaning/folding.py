"""Fold text so that what reads the same is the same, and find the way back from folded offsets to written ones."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Literal

Form = Literal["exact", "spacing", "reading"]
"""`exact` folds letter case alone. `spacing` also folds white space and Unicode forms, and `reading` emphasis as well."""

_MARKS = "*_~`"
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
"""Scripts that put no space between words, so a line may break anywhere."""
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]{{2}}")
# A quotation's or a comment's mark at the start of a line only continues the line before.
_SPACE = r"\\?\n[ \t]*(?:>|(?:#+|//)(?=\s))[ \t>]*|\\\n|\s|&nbsp;|<br ?/?>"
_EMPHASIS = rf"[{_MARKS}]|</?(?:b|i|u|s|em|strong|mark|code|del|ins)>"
# Most gaps are one plain space, which is passed over.
_START = rf"(?=[\s{_MARKS}<&\\])(?! [^\s{_MARKS}<&\\{_UNSPACED}])"
_GAPS = {"spacing": re.compile(rf"{_START}(?:{_SPACE})+"), "reading": re.compile(rf"{_START}(?:{_SPACE}|{_EMPHASIS})+")}
_HAS_SPACE = re.compile(_SPACE)
_PAIRED_MARKS = re.compile(rf"(?<!\w)([{_MARKS}]{{1,3}})(?=\S)(.+?)(?<=\S)\1(?!\w)")
_NOT_ASCII = re.compile("[^\\x00-\\x7f]+")
_PLAIN_LETTERS = {"İ": "i", "\u2018": "'", "\u2019": "'", "\u02bc": "'", "\u201c": '"', "\u201d": '"'}


class _Letters(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        letter, category = chr(code), unicodedata.category(chr(code))
        if category == "Cf" or "\ufe00" <= letter <= "\ufe0f":  # These are invisible.
            self[code] = ""
        elif category == "Pd":
            self[code] = "-"
        else:
            decomposed = unicodedata.normalize("NFKD", _PLAIN_LETTERS.get(letter, letter))
            self[code] = unicodedata.normalize("NFKD", decomposed.casefold())
        return self[code]


_LETTERS = _Letters()


class Folded:
    def __init__(self, written: str, form: Form) -> None:
        self._written, self._gaps = written, _GAPS.get(form)
        if self._gaps is None:
            self._letters = self.text = written.replace("İ", "i").lower().replace("ς", "σ")
        else:
            self._letters = _NOT_ASCII.sub(lambda run: run[0].translate(_LETTERS), written).lower()
            self.text = self._gaps.sub(_folded_gap, self._letters)

    def written_span(self, start: int, end: int) -> tuple[int, int] | None:
        """Return where a span of the folded text was written, or None if it ends inside a letter."""
        if self._gaps is None:
            return start, end
        following = self.text[end : end + 1]
        # An accent, or the rest of a Hangul syllable.
        if following and (unicodedata.combining(following) or "\u1160" <= following <= "\u11ff"):
            return None
        return self._written_offset(start), self._written_offset(end - 1) + 1

    def _written_offset(self, offset: int) -> int:
        starts, removed = self._shifts
        return bisect_right(self._letter_ends, offset + removed[bisect_right(starts, offset) - 1])

    @cached_property
    def _shifts(self) -> tuple[list[int], list[int]]:
        """The folded offset after each gap, and how many characters the gaps have lost by then."""
        starts, removed = [0], [0]
        for gap in self._gaps.finditer(self._letters) if self._gaps else ():
            removed.append(removed[-1] + len(gap[0]) - len(_folded_gap(gap)))
            starts.append(gap.end() - removed[-1])
        return starts, removed

    @cached_property
    def _letter_ends(self) -> Sequence[int]:
        if self._written.isascii():
            return range(1, len(self._written) + 1)
        return list(accumulate(len(_LETTERS[ord(letter)]) for letter in self._written))


def _folded_gap(gap: re.Match[str]) -> str:
    around = gap.string[max(gap.start() - 1, 0) : gap.start()] + gap.string[gap.end() : gap.end() + 1]
    if _IS_UNSPACED.fullmatch(around):
        return ""
    joins_words = not gap[0].strip("_") and len(around) == 2 and around.isalnum()
    return " " if joins_words or _HAS_SPACE.search(gap[0]) else ""


def search_form(text: str) -> tuple[str, Form]:
    """Return a string folded for searching, and the form in which to search.

    A mark that emphasises nothing is part of the string, as in a password: `sun*shine` must not find `sunshine`.
    """
    plain = _PAIRED_MARKS.sub(r"\2", text)
    form: Form = "spacing" if set(plain) & set(_MARKS) else "reading"
    return Folded(text, form).text.strip(), form
