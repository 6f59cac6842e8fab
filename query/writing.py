"""What `Memory.cards` and `Memory.knowledge` share."""

from collections.abc import Sequence
from typing import Any, TypedDict

from ..analysis.knowledge.shapes import shaped
from ..curation.checks import Writer
from ..curation.dossiers import written
from ..store.cleaning.expunged import Expunged
from ..store.errors import require_choice
from ..store.journal import items
from ..store.journal.database import Journal
from ..store.journal.items import Item, Write
from .reader import Reader


class Terms(TypedDict, total=False):
    """What every write can carry."""

    author: str | None
    """Who is writing. By default the agent, else the audience."""
    reason: str | None
    expected_revision: int | None
    """Any other revision raises ConflictError."""
    idempotency_key: str | None
    """A retry of the same write with the same key changes nothing, and returns what the first did."""


class Curated:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._access = reader, reader.access

    @property
    def _journal(self) -> Journal:
        """Raises MemlensError if it was lost, since it would then seem that nothing was ever written."""
        journal = Journal(self._reader.home)
        journal.require_whole()
        return journal

    def _writer(self, terms: Terms) -> Writer:
        for name in terms:
            require_choice("argument", name, Terms.__annotations__)
        author = written("The author", terms.get("author") or self._access.agent or self._access.audience, 200)
        reason = terms.get("reason") and Expunged.load(self._journal).text(
            written("The reason", terms.get("reason"), 2000)
        )
        write = Write(
            self._journal, self._access, author, reason, terms.get("expected_revision"), terms.get("idempotency_key")
        )
        return Writer(self._reader.home, write, self._reader.sources_view)

    def _all_shaped(self, found: Sequence[Item]) -> list[Any]:
        return shaped(self._journal, self._access, found)

    def _shaped(self, item: Item) -> Any:
        return self._all_shaped([item])[0]

    def _history(self, kind: str | None, item_id: str) -> list[dict[str, Any]]:
        self._access.require_owner("read earlier versions")
        items.item(self._journal, self._access, kind, item_id)
        return [
            {name: change[name] for name in ("revision", "at", "action", "author", "reason", "status", "scope")}
            | {"text": change["body"].get("text") or change["body"].get("name") or change["body"].get("relation")}
            for change in reversed(items.changes(self._journal, self._access, [item_id]))
        ]
