"""A view's chunks in memory, by place.

DuckDB takes 30 ms to fetch a hundred scattered rows of 100,000, which is more than the rest of a search.
Loading them all takes 80 ms, once.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from ..view import View

Place = tuple[str, int]
"""A document and a position in it."""

COLUMNS = """chunk_id, document_id, position, corpus, agent, scope, kind, path, start_line, end_line, block, context, text,
    embedded_text, token_count, conversation_id, message_ids, message_position, turn, piece_count, leading_space, role,
    speaker, channel, chat_type, event_time, event_time_basis, importance, status"""


class ChunkRows:
    def __init__(self, view: View) -> None:
        self._frame = view.frame(f"select {COLUMNS} from chunks order by document_id, position")
        self._positions = self._frame["position"].to_numpy()
        self._turns = self._frame["turn"].fill_null(-1).to_numpy()
        spans = self._frame.select("document_id").with_row_index().group_by("document_id")
        ends = spans.agg(first=pl.col("index").min(), last=pl.col("index").max())
        self._spans = {document: (first, last + 1) for document, first, last in ends.iter_rows()}

    def at(self, places: Iterable[Place]) -> list[dict[str, Any]]:
        return self._rows(self._positions, places)

    def of_turns(self, turns: Iterable[tuple[str, int]]) -> list[dict[str, Any]]:
        return self._rows(self._turns, turns)

    def _rows(self, values: np.ndarray, wanted: Iterable[tuple[str, int]]) -> list[dict[str, Any]]:
        numbers: list[int] = []
        for document, value in wanted:
            start, end = self._spans.get(document, (0, 0))
            first, last = values[start:end].searchsorted([value, value + 1])
            numbers += range(start + first, start + last)
        return self._frame[numbers].to_dicts() if numbers else []
