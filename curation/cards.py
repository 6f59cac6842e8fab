"""Write and correct cards."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..analysis.mood import mood_at
from ..store.errors import UsageError, require_choice
from ..store.journal.database import insert, timestamp
from ..store.journal.items import Change, Item, item
from ..store.tables.knowledge import CATEGORIES
from ..store.warehouse import snapshots
from .checks import Writer, new_id, require_active

MAX_CARD_CHARACTERS = 100_000
Citations = Sequence[str] | str


def _rated(category: str | None, importance: float | None) -> dict[str, Any]:
    require_choice("category", category or "fact", CATEGORIES)
    if importance is not None and not (isinstance(importance, int | float) and 0 <= importance <= 1):
        raise UsageError(f"importance must be a number from 0 to 1, not {importance!r}.")
    return {name: value for name, value in (("category", category), ("importance", importance)) if value is not None}


def _owner_id(writer: Writer, owner: str | None) -> str | None:
    if owner is None:
        return None
    if not (directory := writer.people()):
        raise UsageError(f"Unknown person {owner!r}: nobody is known until the first `memlens run`.")
    return directory.find(owner).person_id


def _mood_stamp(writer: Writer, agent: str) -> dict[str, float]:
    view = writer.open_view() if snapshots.published(writer.home) else None
    if not view or (mood := mood_at(view, agent)) is None:
        return {}
    return {"mood": mood, "lasts_longer_by": abs(mood)} if view.settings.mood.slows_decay else {"mood": mood}


def remember(
    writer: Writer,
    text: str,
    category: str,
    importance: float,
    scope: str | None,
    owner: str | None,
    citations: Citations,
    proposal_id: str | None = None,
) -> Item:
    def prepare() -> Change:
        body = {"text": writer.gated("The card", text, MAX_CARD_CHARACTERS), **_rated(category, importance)}
        evidence = writer.evidence(citations, writer.terms.access.agent)
        body |= {"owner": _owner_id(writer, owner), "evidence": evidence, "written_at": timestamp()}
        agent = evidence[0]["agent"] if evidence else writer.default_agent()
        card = Item(new_id("c"), "card", agent, writer.scope(scope), body | _mood_stamp(writer, agent))

        def change(_: Item | None, connection: Any) -> Item:
            if proposal_id:
                if connection.execute(
                    "select 1 from proposal_decisions where proposal_id = ?", [proposal_id]
                ).fetchone():
                    raise UsageError(f"The proposal {proposal_id} has been decided already.")
                insert(
                    connection,
                    "proposal_decisions",
                    {"proposal_id": proposal_id, "at": timestamp(), "decision": "accepted"},
                )
            return card

        return change

    return writer.write("remember", "card", None, (text, category, importance, scope, owner, citations), prepare)


def correct(
    writer: Writer, card_id: str, text: str, category: str | None, importance: float | None, citations: Citations | None
) -> Item:
    def prepare() -> Change:
        changes = {"text": writer.gated("The card", text, MAX_CARD_CHARACTERS), **_rated(category, importance)}
        if citations is not None:
            agent = item(writer.terms.journal, writer.terms.access, "card", card_id).agent
            changes["evidence"] = writer.evidence(citations, agent)

        def change(before: Item | None, _: object) -> Item:
            card = require_active(before, "correct")
            # The old evidence was for the old words.
            renewed = {} if changes["text"] == card.body["text"] else {"evidence": [], "written_at": timestamp()}
            return replace(card, body=card.body | renewed | changes)

        return change

    return writer.write("correct", "card", card_id, (text, category, importance, citations), prepare)
