"""Write entities, relations and claims."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from ..analysis.knowledge.entities import find_entity, lookup
from ..analysis.knowledge.ontology import code, load_ontology
from ..analysis.search.filters import Moment
from ..sources.parsing.times import parse_time
from ..store.errors import UsageError
from ..store.journal.database import insert, timestamp
from ..store.journal.items import Change, Item, item, linked, name_key
from .checks import Writer, new_id, require_active

MAX_CLAIM_CHARACTERS = 4000
_MAX_NAME_CHARACTERS, _MAX_ALIASES, _MAX_PROPERTIES = 200, 50, 50
Citations = Sequence[str] | str


def _entity(writer: Writer, given: str) -> Item:
    return find_entity(writer.terms.journal, writer.terms.access, given, writer.people)


def _described(
    writer: Writer, name: str | None, aliases: Sequence[str] | str | None, properties: Mapping[str, Any] | None
) -> dict[str, Any]:
    def clean(what: str, text: object) -> str:
        return " ".join(writer.text(what, text, _MAX_NAME_CHARACTERS).split())

    found: dict[str, Any] = {} if name is None else {"name": clean("The name", name)}
    if aliases is not None:
        found["aliases"] = list(
            dict.fromkeys(clean("An alias", one) for one in ([aliases] if isinstance(aliases, str) else aliases))
        )
    if properties is not None:
        found["properties"] = {
            code(clean("A property's name", key)): value
            if value is None or isinstance(value, int | float)
            else writer.text(f"The property {key}", str(value), 2000)
            for key, value in properties.items()
        }
    if len(found.get("aliases", ())) > _MAX_ALIASES or len(found.get("properties", ())) > _MAX_PROPERTIES:
        raise UsageError(f"An entity may have {_MAX_ALIASES} aliases and {_MAX_PROPERTIES} properties.")
    return found


def _require_sound(writer: Writer, entity: Item, connection: sqlite3.Connection) -> Item:
    """Under the journal's lock, so that two writers cannot take one name or close a loop between them."""
    journal, access, body = writer.terms.journal, writer.terms.access, entity.body
    load_ontology(writer.home).check_properties(body["type"], body["properties"])
    for twin in linked(journal, access, ["name"], map(name_key, (body["name"], *body["aliases"]))):
        if twin.item_id != entity.item_id and (twin.agent, twin.body["type"]) == (entity.agent, body["type"]):
            where = "in the trash" if twin.status == "trashed" else "there"
            raise UsageError(
                f"The {body['type']} {twin.body['name']!r} is {where} already under that name, as {twin.item_id}."
            )
    parent = body["parent"]
    while parent:
        if parent == entity.item_id:
            raise UsageError(f"{body['name']!r} cannot lie under itself. Choose a parent that is not one of its parts.")
        above = connection.execute(
            "select target from item_links where item_id = ? and role = 'parent'", [parent]
        ).fetchone()
        parent = above and above[0]
    return entity


def _tell_people(connection: sqlite3.Connection, entity: Item, is_new: bool) -> None:
    """A person here is the same person as in priming, by the same names."""
    body = entity.body
    added = {"name": body["name"], "aliases": body["aliases"], "agent": entity.agent, "scope": entity.scope}
    event, detail = ("add", added) if is_new else ("name", [body["name"], *body["aliases"]])
    insert(
        connection,
        "person_events",
        {"at": timestamp(), "person_id": entity.item_id, "event": event, "detail": json.dumps(detail)},
    )


def add_entity(
    writer: Writer,
    name: str,
    entity_type: str,
    aliases: Sequence[str],
    parent: str | None,
    properties: Mapping[str, Any] | None,
    scope: str | None,
) -> Item:
    def prepare() -> Change:
        body = {
            "type": load_ontology(writer.home).entity_type(entity_type),
            **_described(writer, name or "", aliases, properties or {}),
        }
        body["parent"] = parent and _entity(writer, parent).item_id
        body["properties"] = {key: value for key, value in body["properties"].items() if value is not None}
        is_person = body["type"] == "person"
        known = lookup(writer.terms.journal, writer.terms.access, body["name"], writer.people) if is_person else []
        sender = _entity(writer, body["name"]) if any(not one.revision for one in known) else None
        if sender:
            body["aliases"] = [
                a
                for a in dict.fromkeys((*body["aliases"], sender.body["name"], *sender.body["aliases"]))
                if a != body["name"]
            ]
        item_id = sender.item_id if sender else new_id("p" if is_person else "e")
        entity = Item(item_id, "entity", sender.agent if sender else writer.default_agent(), writer.scope(scope), body)

        def change(_: Item | None, connection: sqlite3.Connection) -> Item:
            _require_sound(writer, entity, connection)
            if connection.execute("select 1 from items where item_id = ?", [item_id]).fetchone():
                raise UsageError(f"{body['name']} has an entry already, as {item_id}.")
            if is_person:
                _tell_people(connection, entity, is_new=not sender)
            return entity

        return change

    return writer.write("add", "entity", None, (name, entity_type, aliases, parent, properties, scope), prepare)


def update_entity(
    writer: Writer,
    entity: str,
    name: str | None,
    aliases: Sequence[str] | None,
    parent: str | None,
    properties: Mapping[str, Any] | None,
) -> Item:
    found = _entity(writer, entity)
    if not found.revision:
        given = found.body["name"], "person", [*([name] if name else []), *(aliases or ())], parent, properties, None
        return add_entity(writer, *given)

    def prepare() -> Change:
        changes = _described(writer, name, aliases, properties)
        changes |= {} if parent is None else {"parent": _entity(writer, parent).item_id if parent else None}

        def change(before: Item | None, connection: sqlite3.Connection) -> Item:
            old = require_active(before, "update")
            merged = old.body["properties"] | changes.get("properties", {})
            body = (
                old.body | changes | {"properties": {key: value for key, value in merged.items() if value is not None}}
            )
            updated = _require_sound(writer, replace(old, body=body), connection)
            if body["type"] == "person" and changes.keys() & {"name", "aliases"}:
                _tell_people(connection, updated, is_new=False)
            return updated

        return change

    return writer.write("update", "entity", found.item_id, (name, aliases, parent, properties), prepare)


def relate(writer: Writer, source: str, relation: str, target: str, scope: str | None) -> Item:
    def prepare() -> Change:
        start, end = _entity(writer, source), _entity(writer, target)
        if start.item_id == end.item_id:
            raise UsageError("A relation needs two different entities.")
        name = load_ontology(writer.home).relation(relation, start.body["type"], end.body["type"])
        body = {"source": start.item_id, "relation": name, "target": end.item_id}
        link = Item(new_id("r"), "relation", start.agent, writer.scope(scope, [start.scope, end.scope]), body)

        def change(_: Item | None, __: object) -> Item:
            for twin in linked(writer.terms.journal, writer.terms.access, ["source"], [start.item_id]):
                if twin.body == body and twin.status == "active":
                    raise UsageError(f"That relation is there already, as {twin.item_id}.")
            return link

        return change

    return writer.write("relate", "relation", None, (source, relation, target, scope), prepare)


def _day(name: str, given: Moment | None) -> str | None:
    if not given:
        return None
    moment = given if isinstance(given, date) else parse_time(given)
    if moment is None:
        raise UsageError(f"{name} must be a date such as 2026-03-02, not {given!r}.")
    return (moment.date() if isinstance(moment, datetime) else moment).isoformat()


def _require_period(body: Mapping[str, Any]) -> None:
    start, end = body["valid_from"], body["valid_until"]
    if start and end and end < start:
        raise UsageError(f"A claim cannot end ({end}) before it starts ({start}). The earliest valid_until is {start}.")


def add_claim(
    writer: Writer,
    subject: str,
    text: str,
    citations: Citations,
    period: tuple[Moment | None, Moment | None],
    depends_on: Sequence[str],
    scope: str | None,
) -> Item:
    def prepare() -> Change:
        journal, access, entity = writer.terms.journal, writer.terms.access, _entity(writer, subject)
        body: dict[str, Any] = {
            "text": writer.gated("The claim", text, MAX_CLAIM_CHARACTERS),
            "written_at": timestamp(),
        }
        body |= {name: _day(name, given) for name, given in zip(("valid_from", "valid_until"), period, strict=True)}
        _require_period(body)
        named = [depends_on] if isinstance(depends_on, str) else dict.fromkeys(depends_on)
        grounds = [require_active(item(journal, access, "claim", claim_id), "rest a claim on") for claim_id in named]
        evidence = writer.evidence(citations, access.agent)
        if not evidence and not grounds:
            raise UsageError(
                "A claim needs a citation, or a claim that it depends on. Something with no evidence can be a card."
            )
        body |= {
            "subject": entity.item_id,
            "subject_name": entity.body["name"],
            "evidence": evidence,
            "depends_on": list(named),
        }
        scopes = [entity.scope, *(one["scope"] for one in evidence), *(one.scope for one in grounds)]
        claim = Item(
            new_id("k"),
            "claim",
            evidence[0]["agent"] if evidence else grounds[0].agent,
            writer.scope(scope, scopes),
            body,
        )
        return lambda *_: claim

    return writer.write("claim", "claim", None, (subject, text, citations, period, depends_on, scope), prepare)


def correct_claim(
    writer: Writer,
    claim_id: str,
    text: str | None,
    citations: Citations | None,
    period: tuple[Moment | None, Moment | None],
) -> Item:
    def prepare() -> Change:
        changes: dict[str, Any] = {
            n: _day(n, given)
            for n, given in zip(("valid_from", "valid_until"), period, strict=True)
            if given is not None
        }
        if text is not None:
            changes |= {"text": writer.gated("The claim", text, MAX_CLAIM_CHARACTERS), "written_at": timestamp()}
        if citations:
            changes["evidence"] = writer.evidence(
                citations, item(writer.terms.journal, writer.terms.access, "claim", claim_id).agent
            )
        if not changes:
            raise UsageError("A correction needs a new text, citations or dates.")

        def change(before: Item | None, _: object) -> Item:
            claim = require_active(before, "correct")
            _require_period(claim.body | changes)
            # Words taken from more private evidence must not reach the old audience unasked.
            scope = writer.scope(None, [claim.scope, *(one["scope"] for one in changes.get("evidence", ()))])
            return replace(
                claim,
                body=claim.body | changes,
                scope=scope if writer.terms.access.audience == "owner" else claim.scope,
            )

        return change

    return writer.write("correct", "claim", claim_id, (text, citations, period), prepare)
