"""How a note's line reached the agent in a turn, if it did."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal

from ...analysis.view import View
from ...sources.tools.memory_files import fingerprints
from ..notes.budget import usage
from ..notes.hosts import find_loaded_files
from ..notes.loading import load_notes

Row = Mapping[str, Any]
Given = Literal["search", "read", "prompt", "cut", "no"]
SENTENCES: dict[Given, str] = {
    "search": "The agent's own search had returned that line.",
    "read": "The agent had read that note.",
    "prompt": "That line was in the prompt.",
    "cut": "The host cuts that line from the prompt.",
    "no": "The agent was not given that line.",
}
_MAY_BE_LOADED = (
    "select document_id from documents where agent = ? and kind = 'note' and not regexp_matches(path, '\\d{4}-\\d\\d')"
)


class Prompts:
    """The prompt files are taken as they are now."""

    def __init__(self, view: View) -> None:
        self._view, self._cut_lines = view, cache(self._find_cut_lines)

    def _find_cut_lines(self, agent: str) -> dict[str, range]:
        notes = load_notes(self._view, agent, self._view.frame(_MAY_BE_LOADED, [agent])["document_id"].to_list())
        prompts = (one for one in find_loaded_files(notes) if one.is_always_loaded)
        return {one.note.document_id: used.lost if (used := usage(one)) else range(0) for one in prompts}

    def how_given(self, block: Row, exchange: Row, events: Sequence[Row]) -> Given:
        """`events` are the uses of memory in that conversation, up to the correction."""
        lines, worked = fingerprints(block["text"].split("\n")), [one for one in events if one["outcome"] == "ok"]
        if any(one["action"] == "search" and not set(one["lines_returned"]).isdisjoint(lines) for one in worked):
            return "search"
        if any(one["action"] == "read" and one["note_id"] == block["document_id"] for one in worked):
            return "read"
        cut = self._cut_lines(exchange["agent"]).get(block["document_id"])
        # OpenClaw gives groups no MEMORY.md.
        if cut is None or (block["path"].endswith("MEMORY.md") and exchange["chat_type"] in ("group", "channel")):
            return "no"
        return "cut" if block["start_line"] in cut else "prompt"
