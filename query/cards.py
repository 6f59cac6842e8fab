"""`Memory.cards`: what people and agents choose to remember."""

from collections.abc import Sequence
from typing import Any, Unpack

import polars as pl

from ..analysis.knowledge.copies import card_rows
from ..analysis.knowledge.shapes import Card
from ..analysis.view import View
from ..curation import cards
from ..curation.forgetting import removal
from ..quality.review import decisions as review
from ..store.errors import UsageError, require_choice
from ..store.journal import items
from ..store.journal.database import insert, timestamp
from ..store.journal.items import Receipt
from ..store.tables.knowledge import CARDS, CATEGORIES
from .forgetting import finish_forgetting, out_of_reach
from .writing import Curated, Terms


class Cards(Curated):
    """Each write shows in the very next call, and returns the card with a `receipt`.

    Every write takes `author`, `reason`, `expected_revision` and `idempotency_key`. An audience other than the owner
    writes at its own scope.
    """

    def remember(
        self,
        text: str,
        *,
        category: str = "fact",
        importance: float = 0.5,
        scope: str | None = None,
        owner: str | None = None,
        citations: Sequence[str] | str = (),
        **terms: Unpack[Terms],
    ) -> Card:
        """`category` is `fact`, `preference`, `decision`, `procedure`, `event` or `task`. `owner` is a person's id or name."""
        return self._shaped(cards.remember(self._writer(terms), text, category, importance, scope, owner, citations))

    def correct(
        self,
        card_id: str,
        text: str,
        *,
        category: str | None = None,
        importance: float | None = None,
        citations: Sequence[str] | str | None = None,
        **terms: Unpack[Terms],
    ) -> Card:
        """The card keeps its id. The old version is no longer served, and stays in its history."""
        return self._shaped(cards.correct(self._writer(terms), card_id, text, category, importance, citations))

    def share(self, card_id: str, scope: str = "shared", **terms: Unpack[Terms]) -> Card:
        """Change who may see its present text. Its evidence and its history stay as private as they were."""
        return self._shaped(self._writer(terms).share("card", card_id, scope))

    def forget(self, card_id: str, **terms: Unpack[Terms]) -> Card:
        """Move it to the trash."""
        return self._shaped(self._writer(terms).set_status("forget", "card", card_id))

    def restore(self, card_id: str, **terms: Unpack[Terms]) -> Card:
        return self._shaped(self._writer(terms).set_status("restore", "card", card_id))

    def purge(self, card_id: str, **terms: Unpack[Terms]) -> Receipt:
        """Remove every version's bytes from every store and snapshot. It waits for a run in progress."""
        result = removal.purge_item(self._writer(terms), "card", card_id)
        finish_forgetting(self._reader.home)
        return result

    def empty_trash(self) -> Sequence[Receipt]:
        """Purge the cards, entities and claims that have been in the trash for 30 days. Nothing does this by itself."""
        result = removal.empty_trash(self._writer({}))
        finish_forgetting(self._reader.home)
        return result

    def expunge(self, text: str) -> int:
        """Replace a string, however it is spaced or emphasised, in every store and in all that is read or written later."""
        result = removal.expunge(self._writer({}), text)
        finish_forgetting(self._reader.home)
        return result

    def out_of_reach(self) -> Sequence[str]:
        """Return a sentence for each backup and Git history that a purge, an expunging or an erasure cannot reach."""
        self._access.require_owner("list backups")
        return out_of_reach(self._reader.home)

    def forget_chunk(self, citation: str, reason: str | None = None) -> int:
        """Stop serving ingested text, wherever it moves to. `release` in `Memory.findings.review` undoes it."""
        return review.forget_text(self._reader.view(), citation, reason)

    def get(self, card_id: str) -> Card:
        """For the owner, a card in the trash too."""
        return self._shaped(items.item(self._journal, self._access, "card", card_id))

    def list(self, status: str = "active", *, category: str | None = None, owner: str | None = None) -> pl.DataFrame:
        """The strongest first. `status` can be `trashed`."""
        require_choice("status", status, ("active", "trashed"))
        require_choice("category", category or "fact", CATEGORIES)
        found = items.items(self._journal, self._access, "kind = 'card' and status = ?", status)
        frame = pl.DataFrame(card_rows(self._all_shaped(found)), CARDS.polars_schema)
        if owner and (directory := self._writer({}).people()):
            frame = frame.filter(pl.col("owner").is_in(directory.find(owner).member_ids))
        return (frame.filter(category=category) if category else frame).sort("strength", "changed_at", descending=True)

    def history(self, card_id: str) -> Sequence[dict[str, Any]]:
        """Every version, newest first."""
        return self._history("card", card_id)

    def proposals(self) -> pl.DataFrame:
        """Cards that could be worth writing, from the last run, the likeliest first."""

        def call(view: View) -> pl.DataFrame:
            view.access.require_owner("see proposals")
            decided = [row["proposal_id"] for row in self._journal.rows("select proposal_id from proposal_decisions")]
            return view.frame("from card_proposals order by confidence desc, proposal_id").filter(
                ~pl.col("proposal_id").is_in(decided)
            )

        return self._reader.read(call)

    def _proposal(self, proposal_id: str) -> dict[str, Any]:
        self._access.require_owner("decide on proposals")
        found = self._reader.view().rows("from card_proposals where proposal_id = ?", [proposal_id])
        if not found:
            raise UsageError(f"No proposal has the id {proposal_id!r}. `memlens cards proposals` lists them.")
        return found[0]

    def accept(self, proposal_id: str, text: str | None = None, **terms: Unpack[Terms]) -> Card:
        """Write a proposed card, in your own words if you give them."""
        row = self._proposal(proposal_id)
        given = text or row["text"], row["category"], 0.5, row["scope"], row["owner"], row["chunk_ids"][:10]
        return self._shaped(cards.remember(self._writer(terms), *given, proposal_id))

    def reject(self, proposal_id: str) -> None:
        """It does not come back."""
        self._proposal(proposal_id)
        with self._journal.writing() as connection:
            insert(
                connection,
                "proposal_decisions",
                {"proposal_id": proposal_id, "at": timestamp(), "decision": "rejected"},
                "insert or ignore",
            )
