"""`Memory.alerts`: short messages for the owner, and the queue in which they wait."""

from datetime import UTC, datetime
from typing import Any

import polars as pl

from ..analysis.alerts.messages import message_of
from ..analysis.alerts.raising import raise_alerts
from ..analysis.view import View
from ..operations.notifying import notify
from ..store.access import Access
from ..store.errors import UsageError
from ..store.journal import alerts
from ..store.journal.database import Journal
from .reader import Reader

_COLUMNS: dict[str, Any] = {
    "alert_id": pl.Int64,
    **dict.fromkeys(("kind", "agent", "subject", "status", "raised_at", "text", "problem"), pl.String),
    "attempts": pl.Int64,
}
_TAKEN = ("alert_id", "kind", "agent", "subject", "text")


class Alerts:
    """For the owner only, and off until `alerts.enabled` is set."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._journal = reader, Journal(reader.home)

    def _view(self) -> View:
        self._reader.access.require_owner("see alerts")
        view = self._reader.view()
        if not view.settings.alerts.enabled:
            raise UsageError(f"Alerts are off. Set `enabled = true` under `[alerts]` in {view.home.settings}.")
        return view

    def refresh(self) -> int:
        """Queue what is new, and return how many that is. Each full run does this, and so do `take` and `send`."""
        view = self._view()
        return raise_alerts(Reader(view.home, Access()).view() if view.access.agent else view, datetime.now(UTC))

    def list(self) -> pl.DataFrame:
        """Return the latest 200 with their `status`: `waiting`, `sending`, `sent` or `dropped`."""
        view = self._view()
        query = "select * from alerts where agent = coalesce(?, agent) order by alert_id desc limit 200"
        rows = [row | {"text": message_of(view, row)} for row in self._journal.rows(query, view.access.agent)]
        return pl.DataFrame([{name: row[name] for name in _COLUMNS} for row in rows], _COLUMNS)

    def _claim(self, is_forced: bool) -> Any:
        view = self._view()
        return alerts.take(
            self._journal,
            view.settings,
            view.access.agent,
            lambda row: message_of(view, row),
            datetime.now(UTC),
            is_forced,
        )

    def take(self) -> pl.DataFrame:
        """Return those that today's caps allow, and count them as sent. Delivering them is then up to the caller."""
        self.refresh()
        taken = self._claim(is_forced=True)
        for row in taken:
            alerts.settle(self._journal, row["alert_id"], None)
        return pl.DataFrame(
            [{name: row[name] for name in _TAKEN} for row in taken], {name: _COLUMNS[name] for name in _TAKEN}
        )

    def send(self, *, retry_now: bool = False) -> dict[str, Any]:
        """Send those that are due through Apprise, and count the `sent` and the `failed`. A failed one waits longer each time."""
        self.refresh()
        problems = []
        for row in self._claim(retry_now):
            problems.append(notify(self._view().settings.alerts, row["text"]))
            alerts.settle(self._journal, row["alert_id"], problems[-1])
        failed = [problem for problem in problems if problem]
        return {"sent": len(problems) - len(failed), "failed": len(failed), "problem": next(iter(failed), None)}


def claim_for_host(queue: Alerts) -> Any:
    """Return those that are due, for a plugin that then says how each went. It is not part of the public surface."""
    return queue._claim(is_forced=False)
