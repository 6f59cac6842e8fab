"""`Memory.history`: how the prompt files and curated notes changed."""

from collections.abc import Callable
from datetime import date
from typing import TypeVar

import polars as pl

from ..analysis.history import ageing
from ..analysis.view import View
from ..store.errors import UsageError
from ..store.tables.audits import FINDINGS
from .reader import Reader

Result = TypeVar("Result")


class History:
    """For the owner only."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def _read(self, call: Callable[[View], Result]) -> Result:
        self._reader.access.require_owner("see the memory's history")
        return self._reader.read(call)

    def prompt_sizes(self) -> pl.DataFrame:
        """Return the `characters` in each agent's prompt files at the end of each day on which they changed."""
        return self._read(ageing.prompt_sizes)

    def growth(self) -> pl.DataFrame:
        """Return how fast each prompt file grew in the agent's last 30 days of writing, and its `days_to_limit` at that pace."""
        return self._read(ageing.growth)

    def lifetimes(self, by: str = "file") -> pl.DataFrame:
        """Return how long lines stand before they are changed or removed, by `file` or `topic`."""
        return self._read(lambda view: ageing.lifetimes(view, by))

    def wrong_lines(self) -> pl.DataFrame:
        """Return the prompt's lines that a reader found outdated, with the `days` and `turns` since their evidence was written."""
        return self._read(ageing.wrong_lines)

    def clean_ups(self) -> pl.DataFrame:
        """Return each day on which a prompt shrank by a tenth, how soon it grew back, and the rate of corrections around it."""
        return self._read(ageing.clean_ups)

    def lines(self, path: str) -> pl.DataFrame:
        """Return the rows of `line_history` for each file whose path ends so, the latest change first."""
        query = """from line_history where ends_with('/' || path, '/' || ?)
            order by coalesce(last_seen, first_seen) desc, last_seen is null, version_id"""
        return self._read(lambda view: view.frame(query, [path]))

    def text(self, version_id: str) -> str | None:
        """Read a line's version from Git, without secrets and expunged strings. None if Git does not have it."""
        return self._read(lambda view: ageing.text_of_version(view, version_id))

    def findings(self, as_of: date | str) -> pl.DataFrame:
        """Return what the rules find in the notes as Git had them at the end of that day. It takes as long as `check`."""
        from ..operations.past import audit_of_day

        access = self._reader.access
        access.require_owner("see the memory's history")
        try:
            day = date.fromisoformat(str(as_of))
        except ValueError:
            raise UsageError(f"as_of must be a date such as 2026-03-02, not {as_of!r}.") from None
        with audit_of_day(self._reader.home, day) as audit:
            if audit is None:
                raise UsageError(f"No corpus is in a Git repository with a commit on or before {day}.")
            found = pl.DataFrame(audit.findings(), FINDINGS.polars_schema).select(
                column.name for column in FINDINGS.public_columns
            )
        found = found.filter(agent=access.agent) if access.agent else found
        return found.sort("tier", "harm", "finding_id", descending=[True, True, False])
