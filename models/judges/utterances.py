"""What a message says in its writer's own words, and features of that."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ...store.settings.declared import Embedding
from ..onnx.preparation import prepare
from . import passages

_FENCED = re.compile(r"```.*?(?:```|\Z)|\"\"\".*?\"\"\"", re.DOTALL)
_PASTED_LINE = re.compile(
    r"\s*>|\s{2,}\S|\t|\$ |Traceback |[\w.]*(?:Error|Exception)\b.*:|\W?\d{4}-\d\d-\d\d[ T]\d|\W?[A-Z]{4,}\W|.*[{};]\s*$"
)
_HEAD_CHARACTERS, _TAIL_CHARACTERS = 300, 140
_MAX_REMEMBERED = 20_000
_TYPICAL_LENGTH = 6.0
_ORDINARY = (
    "Can you move the meeting to Friday?",
    "The parcel arrived this morning.",
    "ok thanks",
    "I live near the station, with my sister.",
    "Here is the summary you asked for.",
    "No, that one is too expensive.",
    "The build takes four minutes now.",
    "What did she say about the lease?",
)


@lru_cache(maxsize=4096)
def gist(text: str) -> str:
    """People put their own words before and after what they paste, so the ends are kept and pasted lines shortened."""
    text = _FENCED.sub(lambda match: "\n> " + " ".join(match[0].strip('`"').split()) + "\n", text.replace("’", "'"))
    lines: list[str] = []
    for line in filter(str.strip, text.split("\n")):
        if not _PASTED_LINE.match(line):
            lines.append(line)
        elif not lines or not lines[-1].startswith("[pasted]"):
            lines.append("[pasted] " + line.strip(" >")[: 60 if lines else 200])
    flat = " ".join(" ".join(lines).split())
    if len(flat) <= _HEAD_CHARACTERS + _TAIL_CHARACTERS:
        return flat
    return f"{flat[:_HEAD_CHARACTERS].rpartition(' ')[0]} … {flat[-_TAIL_CHARACTERS:].partition(' ')[2]}"


def opening(text: str) -> str:
    """An agent refuses, asks or apologises at the start."""
    return " ".join(text[:600].replace("’", "'").split()[:45])


class Utterances:
    """Vectors from the default encoder's inner layers, which hold tone and grammar.

    A message is one exchange's reaction and the next one's request, so its vector is remembered.
    """

    def __init__(self, threads: int | None) -> None:
        self._threads = threads
        self._known: dict[str, np.ndarray] = {}

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """Of about unit length. Taking away what all texts share also takes away this processor's rounding."""
        from ..onnx.dispatch import run

        if len(self._known) > _MAX_REMEMBERED:
            self._known.clear()
        if missing := [text for text in dict.fromkeys((*_ORDINARY, *texts)) if text not in self._known]:
            found = run(prepare(Embedding().model, is_inner=True), missing, self._threads)
            self._known |= zip(missing, found, strict=True)
        centre = np.mean([self._known[text] for text in _ORDINARY], axis=0)
        return (np.array([self._known[text] for text in texts]) - centre) / _TYPICAL_LENGTH

    def features(self, texts: Sequence[str], vocabulary: Mapping[str, int]) -> Any:
        return passages.features(texts, self.vectors(texts).astype(np.float32) / passages.VECTOR_SCALE, vocabulary)
