"""An entity's page: what is claimed of it now, and how that came to be."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import polars as pl

from ...store.access import Access, literals
from ...store.journal.database import Journal
from ...store.journal.items import Item, changes, linked
from ...store.settings.declared import CURATED
from ..people.directory import Directory, visible_people
from ..search.hits import Hits, citation_of
from ..view import View
from .copies import visible_knowledge
from .entities import all_entities, lookup
from .mentions import mentions
from .shapes import Claim, shaped

_MENTIONS = 10
_EVENTS = {"claim": "claimed", "correct": "corrected", "withdraw": "withdrawn"}


def dependents(journal: Journal, access: Access, claim_id: str) -> list[Item]:
    found: dict[str, Item] = {}
    frontier = [claim_id]
    while frontier:
        resting = [one for one in linked(journal, access, ["depends_on"], frontier) if one.item_id not in found]
        found |= {one.item_id: one for one in resting}
        frontier = [one.item_id for one in resting]
    return [one for one in found.values() if one.status == "active"]


def page(
    journal: Journal, access: Access, directory: Directory | None, view: View | None, entity: Item
) -> dict[str, Any]:
    person = directory and directory.people.get(directory.root(entity.item_id))
    ids = person.member_ids if person else [entity.item_id]
    around = [
        one
        for one in linked(journal, access, ("subject", "source", "target", "parent"), ids)
        if one.status != "trashed"
    ]
    claims: list[Claim] = shaped(journal, access, [one for one in around if one.kind == "claim"])

    def named(entity_id: str | None) -> dict[str, str] | None:
        found = lookup(journal, access, entity_id, lambda: directory) if entity_id else []
        return {"entity_id": found[0].item_id, "name": found[0].body["name"]} if found else None

    relations = [
        {"relation_id": one.item_id, "relation": one.body["relation"], "direction": direction, **other}
        for one in around
        if one.kind == "relation"
        for direction, end in [("to", "target") if one.body["source"] in ids else ("from", "source")]
        if (other := named(one.body[end]))
    ]
    return {
        "entity": shaped(journal, access, [entity])[0],
        "parent": named(entity.body["parent"]),
        "parts": [{"entity_id": one.item_id, "name": one.body["name"]} for one in around if one.kind == "entity"],
        "claims": [claim for claim in claims if claim.holds_on(datetime.now(UTC).date())],
        "relations": relations,
        "timeline": _timeline(journal, access, claims),
        "mentions": _mentions(view, ids) if view else [],
    }


def _timeline(journal: Journal, access: Access, claims: list[Claim]) -> list[dict[str, Any]]:
    """When each claim began and ceased to hold. The owner also sees when each was written, corrected and withdrawn."""
    events = [
        {"day": day, "event": event, "claim_id": claim.claim_id, "text": claim.text, "author": claim.author}
        for claim in claims
        for event, day in (("began", claim.valid_from), ("ended", claim.valid_until))
        if day and claim.status == "active"
    ]
    written = changes(journal, access, [claim.claim_id for claim in claims]) if access.audience == "owner" else []
    events += [
        {
            "day": one["at"].date(),
            "event": _EVENTS[one["action"]],
            "claim_id": one["item_id"],
            "text": one["body"]["text"],
            "author": one["author"],
        }
        for one in written
        if one["action"] in _EVENTS
    ]
    return sorted(events, key=lambda event: event["day"])


def _mentions(view: View, ids: list[str]) -> list[dict[str, Any]]:
    rows = view.rows(
        f"""from chunks where corpus != '{CURATED}'
        and chunk_id in (select chunk_id from entity_mentions where entity_id in {literals(ids)})
        order by event_time_basis = 'mtime', event_time desc, chunk_id limit {_MENTIONS}"""
    )
    return [
        {"citation": citation_of(row), "text": row["text"][:300]}
        | {name: row[name] for name in ("event_time", "event_time_basis")}
        for row in rows
    ]


def with_entities(view: View, hits: Hits) -> Hits:
    """Names are looked for afresh, so that an entity which was added a moment ago is found."""
    entities = view.derived(visible_knowledge)["entities"]
    texts = pl.DataFrame(
        [(hit.chunk_id, hit.agent, f"{hit.context} {hit.text}") for hit in hits],
        dict.fromkeys(("chunk_id", "agent", "text"), pl.String),
        orient="row",
    )
    by_link = view.frame(
        f"select chunk_id, entity_id from entity_mentions where how = 'link' and chunk_id in {literals(texts['chunk_id'])}"
    )
    found = (
        pl.concat([mentions(entities, texts).select(by_link.columns), by_link])
        .unique()
        .join(entities, "entity_id")
        .sort("name")
    )
    named = (found.filter(chunk_id=hit.chunk_id).select("entity_id", "type", "name").to_dicts() for hit in hits)
    return Hits((replace(hit, entities=own) for hit, own in zip(hits, named, strict=True)), hits.notices)


def entity_pages(view: View, entity_ids: set[str] | None = None) -> list[dict[str, Any]]:
    """Return the page of each entity, by name and without its mentions."""
    journal, access = Journal(view.home), view.access
    directory = view.derived(visible_people)
    entities = sorted(
        all_entities(journal, access, directory), key=lambda entity: (entity.body["name"], entity.item_id)
    )
    return [
        page(journal, access, directory, None, one)
        for one in entities
        if entity_ids is None or one.item_id in entity_ids
    ]
