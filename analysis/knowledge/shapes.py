"""Items as their callers see them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from ...store.access import Access
from ...store.journal.database import Journal
from ...store.journal.items import FILE_KINDS, Item, Receipt
from .strength import strength, uses


@dataclass(frozen=True)
class Evidence:
    citation: str
    """Where it stands now, as far as maintenance knows."""
    quote: str
    """As it read when it was cited."""
    state: str
    event_time: datetime


@dataclass(frozen=True, kw_only=True)
class _Shared:
    agent: str
    scope: str
    status: str
    """`active`, `withdrawn` or `trashed`."""
    revision: int
    author: str | None
    changed_at: datetime | None
    receipt: Receipt | None = None
    """Set on what a write returns."""


@dataclass(frozen=True, kw_only=True)
class Card(_Shared):
    card_id: str
    text: str
    category: str
    importance: float
    owner: str | None
    strength: float
    uses: int
    evidence: list[Evidence]
    mood: float | None = None
    """The agent's mood when it was written, from -1 to 1. For the owner only."""


@dataclass(frozen=True, kw_only=True)
class Entity(_Shared):
    entity_id: str
    type: str
    name: str
    aliases: list[str]
    parent_id: str | None
    properties: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Claim(_Shared):
    claim_id: str
    subject_id: str
    text: str
    valid_from: date | None
    valid_until: date | None
    depends_on: list[str]
    evidence: list[Evidence]
    dependents: Sequence[str] = ()
    """After a correction or withdrawal: the claims that rest on this one, directly or not."""

    def holds_on(self, day: date) -> bool:
        return self.status == "active" and (self.valid_from or day) <= day <= (self.valid_until or day)


@dataclass(frozen=True, kw_only=True)
class Relation(_Shared):
    relation_id: str
    source_id: str
    relation: str
    target_id: str


@dataclass(frozen=True, kw_only=True)
class KeptFile(_Shared):
    file_id: str
    kind: str
    """`attachment`, `page` or `report`."""
    name: str
    holder_id: str | None
    """The card, claim or entity that an attachment belongs to."""
    url: str | None
    written_at: datetime
    """When it was attached, fetched or saved."""
    size_bytes: int
    sha256: str | None
    characters: int
    """Of its searchable text."""
    notice: str | None
    """Why it has no text, or what was odd about it."""


def _kept_file(item: Item, shared: dict[str, Any]) -> KeptFile:
    body = item.body
    return KeptFile(
        file_id=item.item_id,
        kind=item.kind,
        holder_id=body.get("subject"),
        written_at=datetime.fromisoformat(body["written_at"]),
        sha256=body.get("original_id"),
        characters=len(body["text"]),
        **{name: body.get(name) for name in ("name", "url", "size_bytes", "notice")},
        **shared,
    )


def shaped(journal: Journal, access: Access, items: Sequence[Item]) -> list[Any]:
    """Each as a Card, Entity, Claim, Relation or KeptFile. Evidence stays as private as its source."""
    cited = [item.item_id for item in items if item.body.get("evidence")]
    rows = (
        journal.rows(
            "select * from evidence_places where item_id in (select value from json_each(?))", json.dumps(cited)
        )
        if cited
        else []
    )
    places = {(row["item_id"], row["chunk_id"]): row for row in rows}
    cards = [item.item_id for item in items if item.kind == "card"]
    used = uses(journal, cards) if cards else {}

    def evidence(item: Item) -> list[Evidence]:
        return [
            Evidence(
                now["citation"], then["quote"], now.get("state", "standing"), datetime.fromisoformat(then["said_at"])
            )
            for then in item.body["evidence"]
            for now in [places.get((item.item_id, then["chunk_id"])) or then]
            if access.sees(then | {"agent": item.agent}) and access.sees(now | {"agent": item.agent})
        ]

    def shape(item: Item) -> Any:
        body, shared = item.body, {name: getattr(item, name) for name in _Shared.__dataclass_fields__}
        if item.kind in FILE_KINDS:
            return _kept_file(item, shared)
        if item.kind == "card":
            use, own = (
                used.get(item.item_id, (0, None)),
                {name: body[name] for name in ("text", "category", "importance", "owner")},
            )
            return Card(
                card_id=item.item_id,
                strength=strength(item, use),
                uses=use[0],
                mood=body.get("mood") if access.audience == "owner" else None,
                evidence=evidence(item),
                **own,
                **shared,
            )
        if item.kind == "entity":
            own = {name: body[name] for name in ("type", "name", "aliases", "properties")}
            return Entity(entity_id=item.item_id, parent_id=body["parent"], **own, **shared)
        if item.kind == "relation":
            return Relation(
                relation_id=item.item_id,
                source_id=body["source"],
                relation=body["relation"],
                target_id=body["target"],
                **shared,
            )
        own = {name: body[name] and date.fromisoformat(body[name]) for name in ("valid_from", "valid_until")}
        own |= {name: body[name] for name in ("text", "depends_on")}
        return Claim(claim_id=item.item_id, subject_id=body["subject"], evidence=evidence(item), **own, **shared)

    return list(map(shape, items))
