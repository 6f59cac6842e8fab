"""Forget the verdicts about text that has left the sources."""

import json
from typing import Any

from ...store.journal.database import Journal
from ...store.journal.readings import drop_verdicts
from ...store.stages import Build
from ..notes.in_warehouse import WarehouseNotes
from .places import Places


def forget_departed(build: Build) -> None:
    """Delete each verdict whose lines or evidence have left the sources, since its words may repeat them."""
    journal, places = Journal(build.home), Places(WarehouseNotes(build))

    def stands(row: dict[str, Any]) -> bool:
        own = [mark for name in ("lines", "evidence") for passage in json.loads(row[name]) for mark in passage]
        return all(mark["hash"] in places.numbers(mark["corpus"], mark["path"]) for mark in own)

    rows = journal.rows("select verdict_id, lines, evidence from verdicts")
    if gone := [row["verdict_id"] for row in rows if not stands(row)]:
        drop_verdicts(journal, gone)
        build.warehouse.execute("delete from line_verdicts where list_contains(?, verdict_id)", [gone])
        build.warehouse.execute("delete from findings where list_contains(?, details ->> 'verdict_id')", [gone])
