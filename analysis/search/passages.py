"""Grow a hit in a note into a passage that can be understood alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..view import View
from .chunk_rows import ChunkRows
from .filters import Filters

Row = Mapping[str, Any]
PASSAGE_TOKENS = 220
_REACH = 14


@dataclass(frozen=True)
class NotePassage:
    chunks: Sequence[Row]
    text: str

    @property
    def lines(self) -> tuple[int, int]:
        return self.chunks[0]["start_line"], self.chunks[-1]["end_line"]


def needs_its_surroundings(row: Row) -> bool:
    """A whole paragraph or table stands alone. A bullet, a piece, a label and a snippet of code do not."""
    is_label = row["text"].endswith((":", ":**")) or (
        len(row["text"]) < 40 and not row["text"].endswith((".", "!", "?", "。"))
    )
    return (
        row["block"] in ("item", "pack", "code") or row["piece_count"] > 1 or (row["block"] == "paragraph" and is_label)
    )


def passage_around(view: View, row: Row, filters: Filters, taken: set[str]) -> NotePassage:
    """Add the chunks beside it in its section, while they fit. None of `taken`, which other hits show, is added."""
    places = ((row["document_id"], row["position"] + step) for step in range(-_REACH, _REACH + 1))
    near = [one for one in view.derived(ChunkRows).at(places) if one["context"] == row["context"]]
    first = last = next(at for at, one in enumerate(near) if one["chunk_id"] == row["chunk_id"])
    room = PASSAGE_TOKENS - row["token_count"]

    def may_add(at: int, beside: int) -> bool:
        if not 0 <= at < len(near) or near[at]["chunk_id"] in taken or not filters.passes(near[at]):
            return False
        # A gap holds a blocked line or a rule, and a replaced fact is no context for a current one.
        above, below = near[min(at, beside)], near[max(at, beside)]
        is_next = below["position"] - above["position"] <= above["end_line"] - above["start_line"] + 1
        is_adjacent = is_next and below["start_line"] - above["end_line"] <= 2
        return is_adjacent and near[at]["status"] == row["status"] and _own_tokens(near[at]) <= room

    while True:
        before = first, last
        if may_add(last + 1, last):
            last += 1
            room -= _own_tokens(near[last])
        if may_add(first - 1, first):
            first -= 1
            room -= _own_tokens(near[first])
        if (first, last) == before:
            return NotePassage(near[first : last + 1], _opening(near, first) + _joined(near[first : last + 1]))


def _own_tokens(row: Row) -> float:
    """Its tokens less those of its headings, which the passage has only once."""
    return row["token_count"] * len(row["text"]) / max(1, len(row["embedded_text"]))


def _is_continuation(row: Row) -> bool:
    return bool(row["piece_count"] > 1 and row["leading_space"])


def _opening(near: Sequence[Row], first: int) -> str:
    """Return the header of the table, or the parent of the bullets, that the passage begins in the middle of."""
    start = first
    while start > 0 and _is_continuation(near[start]):
        start -= 1
    head = near[start]
    if start == first or _is_continuation(head) or head["block"] != near[first]["block"]:
        return ""
    lines = head["text"].split("\n")
    if head["block"] == "table":
        return "\n".join(lines[:2]) + "\n"
    return f"{lines[0][:120]} …\n" if head["block"] == "item" else ""


def _joined(chunks: Sequence[Row]) -> str:
    if len(chunks) == 1:
        return chunks[0]["text"]
    text = ""
    for number, chunk in enumerate(chunks):
        if _is_continuation(chunk):
            text += chunk["leading_space"] + chunk["text"]
            continue
        text += "\n" * max(1, chunk["start_line"] - chunks[number - 1]["end_line"]) if number else ""
        # An item is stored without its bullet.
        text += f"- {chunk['text']}" if chunk["block"] == "item" else chunk["text"]
    return text.lstrip()
