"""Find entities by their exact names. Every known person is one, whether or not anything was written about them."""

from collections.abc import Callable, Iterable

from ...store.access import AUDIENCES, Access
from ...store.errors import UsageError, unknown_choice
from ...store.journal.database import Journal
from ...store.journal.items import Item, items, linked, name_key
from ..people.directory import Directory, Person

People = Callable[[], Directory | None]
"""Called only when the journal has no answer. None before anything is published."""


def as_entity(person: Person, access: Access) -> Item:
    scope = max((row["scope"] for row in person.identities), key=AUDIENCES["owner"].index)
    body = {"type": "person", "name": person.name, "aliases": person.names[1:], "parent": None, "properties": {}}
    return Item(person.person_id, "entity", access.agent or person.agents[0], scope, body)


def all_entities(journal: Journal, access: Access, directory: Directory | None) -> list[Item]:
    written = items(journal, access, "kind = 'entity'")
    taken = {directory.root(item.item_id) if directory else item.item_id for item in written}
    people: Iterable[Person] = directory.people.values() if directory else ()
    senders = [
        as_entity(p, access)
        for p in people
        if p.person_id not in taken and p.status != "deleted" and not p.row()["is_bot"]
    ]
    return [item for item in written if item.status != "trashed"] + senders


def lookup(journal: Journal, access: Access, given: str, people: People) -> list[Item]:
    """By id, name or alias, in any letter case, with no ranking."""
    found = items(journal, access, "item_id = ? and kind = 'entity'", given) or linked(
        journal, access, ["name"], [name_key(given)]
    )
    if live := [item for item in found if item.status != "trashed"]:
        return live
    directory = None if found else people()
    if not directory:
        return []
    by_id, wanted = directory.people.get(directory.root(given)), name_key(given)
    matches = (
        [by_id] if by_id else [p for p in directory.people.values() if wanted in map(name_key, (p.name, *p.names))]
    )
    return [as_entity(person, access) for person in matches if person.status != "deleted"]


def find_entity(journal: Journal, access: Access, given: str, people: People) -> Item:
    found = lookup(journal, access, given, people)
    if not found:
        raise unknown_choice("entity", given, [item.body["name"] for item in all_entities(journal, access, people())])
    if len(found) > 1:
        listed = ", ".join(f"{item.item_id} ({item.body['type']} of {item.agent})" for item in found[:6])
        raise UsageError(f"{len(found)} entities are called {given!r}. Use an id: {listed}.")
    return found[0]
