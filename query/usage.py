"""`Memory.usage`: what the agent did with its memory."""

from collections.abc import Callable
from typing import Any, TypeVar

import polars as pl

from ..analysis.usage import summary
from ..analysis.view import View
from ..store.tables.usage import MEMORY_EVENTS, STANDING_INSTRUCTIONS
from .reader import Reader

Result = TypeVar("Result")


class Usage:
    """For the owner only."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def _read(self, call: Callable[[View], Result]) -> Result:
        self._reader.access.require_owner("see how memory was used")
        return self._reader.read(call)

    def summary(self) -> dict[str, Any]:
        """Return counts of `actions`, the memory files that were `never_read`, and the `prompt_cost` of the last 30 days."""
        return self._read(summary.summary)

    def events(self) -> pl.DataFrame:
        """Return every read, search, write and edit of memory, the newest first."""
        columns = ", ".join(column.name for column in MEMORY_EVENTS.public_columns)
        return self._read(
            lambda view: view.frame(f"select {columns} from memory_events order by happened_at desc, position desc")
        )

    def instructions(self) -> pl.DataFrame:
        """Return each time that a person set a rule or asked for something to be remembered, the newest first."""
        return self._read(
            lambda view: view.frame(f"from {STANDING_INSTRUCTIONS.name} order by said_at desc, position desc")
        )

    def rules(self) -> pl.DataFrame:
        """Return one row for each rule, with how often it was said before and after it was saved."""
        return self._read(summary.rules)
