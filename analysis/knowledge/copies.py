"""The journal's items as tables."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from ...store.access import Access
from ...store.journal.database import Journal
from ...store.journal.items import items
from ...store.tables.knowledge import CARDS, CLAIMS, ENTITIES, RELATIONS
from ..people.directory import Directory, visible_people
from ..view import View
from .entities import all_entities
from .shapes import shaped

COPIED = (ENTITIES, CARDS, CLAIMS, RELATIONS)


def card_rows(shapes: Sequence[Any]) -> list[dict[str, Any]]:
    """Of cards or claims."""
    return [
        vars(one) | {"citations": [evidence.citation for evidence in one.evidence], "evidence": None} for one in shapes
    ]


def frames(journal: Journal, access: Access, directory: Directory | None) -> dict[str, pl.DataFrame]:
    kept = items(journal, access, "kind in ('card', 'claim', 'relation') and status != 'trashed'")
    entities = shaped(journal, access, all_entities(journal, access, directory))
    known = {entity.entity_id for entity in entities}

    def of_kind(kind: str) -> list[Any]:
        return shaped(journal, access, [item for item in kept if item.kind == kind])

    def root(entity_id: str) -> str:
        return directory.root(entity_id) if directory and entity_id not in known else entity_id

    relations = [
        vars(one) | {end: root(getattr(one, end)) for end in ("source_id", "target_id")} for one in of_kind("relation")
    ]
    rows = {
        ENTITIES: [
            vars(entity) | {"properties": json.dumps(entity.properties, ensure_ascii=False)} for entity in entities
        ],
        CARDS: card_rows(of_kind("card")),
        CLAIMS: [row | {"subject_id": root(row["subject_id"])} for row in card_rows(of_kind("claim"))],
        RELATIONS: [row for row in relations if {row["source_id"], row["target_id"]} <= known],
    }
    return {
        table.name: pl.DataFrame([{name: row[name] for name in table.names} for row in found], table.polars_schema)
        for table, found in rows.items()
    }


def visible_knowledge(view: View) -> dict[str, pl.DataFrame]:
    """For `View.derived`. From then on these tables have the journal's latest word."""
    found = frames(Journal(view.home), view.access, view.derived(visible_people))
    for name, frame in found.items():
        view.stand_in(name, frame)
    return found
