"""Forget the verdicts about text that has left the sources."""

import json
from typing import Any

from ...store.journal.database import Journal
from ...store.journal.readings import drop_verdicts
from ...store.stages import Build
from ..fixes.applying import restorable_texts
from ..notes.in_warehouse import WarehouseNotes
from .places import Places, text_hash


def forget_departed(build: Build) -> None:
    """Delete each verdict whose lines or evidence have left the sources, since its words may repeat them.

    One on lines that a patch took out stays in the journal, unused, for as long as that patch can be undone.
    """
    journal, places = Journal(build.home), Places(WarehouseNotes(build))

    def missing(row: dict[str, Any]) -> list[dict[str, Any]]:
        own = [mark for name in ("lines", "evidence") for passage in json.loads(row[name]) for mark in passage]
        return [mark for mark in own if mark["hash"] not in places.numbers(mark["corpus"], mark["path"])]

    rows = journal.rows("select verdict_id, lines, evidence from verdicts")
    if not (gone := {row["verdict_id"]: marks for row in rows if (marks := missing(row))}):
        return
    restorable = {
        (location, text_hash(line))
        for location, texts in restorable_texts(build.home).items()
        for text in texts
        for line in text.split("\n")
    }

    def can_return(mark: dict[str, Any]) -> bool:
        root = places.roots.get(mark["corpus"])
        return bool(root) and ((root / mark["path"]).resolve(), mark["hash"]) in restorable

    if for_good := [verdict_id for verdict_id, marks in gone.items() if not all(map(can_return, marks))]:
        drop_verdicts(journal, for_good)
    build.warehouse.execute("delete from line_verdicts where list_contains(?, verdict_id)", [list(gone)])
    build.warehouse.execute("delete from findings where list_contains(?, details ->> 'verdict_id')", [list(gone)])
