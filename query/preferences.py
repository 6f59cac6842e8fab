"""`Memory.preferences`: the answer to "What do you know about me?", and the means to change it."""

from typing import Any

import polars as pl

from ..analysis.people.directory import Person, visible_people
from ..analysis.people.preferences import preferences_of
from ..store.errors import UsageError
from .cards import Cards
from .reader import Reader


class Preferences:
    """A `person` is an id, or a name that only one person has. Only the owner's `Memory` changes anything."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._cards = reader, Cards(reader)

    def _person(self, person: str) -> Person:
        return self._reader.view().derived(visible_people).find(person)

    def list(self, person: str, *, only_their_own: bool = False) -> pl.DataFrame:
        """Return what they said that they prefer and their preference cards, by `category`, with a citation and a date.

        `only_their_own` leaves out cards that others wrote about them.
        """
        return self._reader.read(lambda view: preferences_of(view, self._person(person), only_their_own))

    def correct(self, person: str, preference_id: str, text: str) -> str:
        """Replace one with a card in these words, and return the card's id."""
        row, person_id = self._one(person, preference_id), self._person(person).person_id
        if row["card_id"]:
            return self._cards.correct(row["card_id"], text, author=person_id).card_id
        card_id = self._as_card(person_id, text, row["scope"])
        self.delete(person, preference_id)
        return card_id

    def delete(self, person: str, preference_id: str) -> None:
        """A card goes to the trash. A message is no longer served, and its other preferences become cards."""
        row, person_id = self._one(person, preference_id), self._person(person).person_id
        if row["card_id"]:
            self._cards.forget(row["card_id"], author=person_id)
        # They may have said it more than once, and an earlier saying would take its place.
        while same := self.list(person).filter(pl.col("chunk_id").is_not_null(), text=row["text"]).to_dicts():
            for other in (
                self.list(person).filter(pl.col("text") != row["text"], chunk_id=same[0]["chunk_id"]).to_dicts()
            ):
                self._as_card(person_id, other["text"], other["scope"])
            self._cards.forget_chunk(same[0]["chunk_id"], "Its speaker asked for it")

    def _as_card(self, person_id: str, text: str, scope: str) -> str:
        return self._cards.remember(text, category="preference", scope=scope, owner=person_id, author=person_id).card_id

    def _one(self, person: str, preference_id: str) -> dict[str, Any]:
        self._reader.access.require_owner("change preferences")
        for row in self.list(person).filter(preference_id=preference_id).to_dicts():
            return row
        raise UsageError(f"{self._person(person).name} has no preference with the id {preference_id!r}.")
