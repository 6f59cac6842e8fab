"""Which words differ between two lines that are much alike."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

# In a script with no spaces, each character is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+(?:[.,:]\d+)*|\s+|.")
_LEAST_IN_COMMON, _MOST_WORDS, _KEPT_AROUND_A_DIFFERENCE = 0.45, 3000, 120


class Stretch(NamedTuple):
    text: str
    differs: bool


def differences(one: str, other: str) -> tuple[list[Stretch], list[Stretch]] | None:
    """Return each line cut into stretches. None if they have so little in common that all would be marked."""
    sides = [[match for match in _WORD.finditer(text) if not match[0].isspace()] for text in (one, other)]
    if not all(0 < len(words) <= _MOST_WORDS for words in sides):
        return None
    matcher = SequenceMatcher(None, *([match[0].casefold() for match in words] for words in sides), autojunk=False)
    # By characters, so that "the" and a bullet count for little.
    shared = sum(len(word[0]) for at, _, size in matcher.get_matching_blocks() for word in sides[0][at : at + size])
    if shared < _LEAST_IN_COMMON * min(sum(len(word[0]) for word in words) for words in sides):
        return None
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    return (
        _stretches(one, [sides[0][first:last] for _, first, last, _, _ in changes]),
        _stretches(other, [sides[1][first:last] for _, _, _, first, last in changes]),
    )


def _stretches(text: str, runs: list[list[re.Match[str]]]) -> list[Stretch]:
    stretches, done = [], 0
    for run in filter(None, runs):
        start, end = run[0].start(), run[-1].end()
        stretches += [Stretch(text[done:start], False), Stretch(text[start:end], True)]
        done = end
    return [*stretches, Stretch(text[done:], False)]


def shortened(stretches: list[Stretch]) -> list[Stretch]:
    """Leave out the middle of each long stretch that is the same on both sides."""
    kept = _KEPT_AROUND_A_DIFFERENCE
    return [
        one if one.differs or len(one.text) <= 3 * kept else Stretch(f"{one.text[:kept]} … {one.text[-kept:]}", False)
        for one in stretches
    ]
