"""A reader's changes in the journal, from where a patch can be drafted again with the owner's choices."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ...store.journal.database import Journal
from ...store.journal.tidyings import drop_changes
from ...store.stages import Build
from ..fixes.anchors import Anchor, Outline
from ..fixes.applying import restorable_texts
from .changes import Change
from .corrections import Correction
from .prompt import Prompt


def change_row(prompt: Prompt, change: Change, corrections: Sequence[Correction], reader: str) -> dict[str, Any]:
    """Old lines are named by hashes. So is the evidence that its text may repeat."""
    anchors = [prompt.files[note].outline.anchor(numbers[0], numbers[-1]) for note, numbers in change.runs]
    verdict_ids = [
        one.verdict_id for one in corrections if one.verdict_id and (one.note, one.numbers[0]) in change.places
    ]
    return {
        "change_id": change.change_id,
        "agent": prompt.memory.agent,
        "reader": reader,
        "anchors": json.dumps(anchors, default=vars),
        "verdict_ids": json.dumps(verdict_ids),
        "text": change.text,
        "move_to": change.move_to,
    }


def stored_changes(journal: Journal, prompt: Prompt) -> Iterator[Change]:
    """Yield those whose lines still stand as they did."""
    notes = {note.document_id: note for note in prompt.files}
    for row in journal.rows("select * from tidy_changes where agent = ? order by rowid", prompt.memory.agent):
        anchors = [Anchor(**anchor) for anchor in json.loads(row["anchors"])]
        placed = ((notes[one.document_id], one) for one in anchors if one.document_id in notes)
        runs = [(note, numbers) for note, one in placed if (numbers := prompt.files[note].outline.find(one))]
        if len(runs) == len(anchors):
            yield Change(row["change_id"], runs, row["text"], row["move_to"])


def forget_spent_changes(build: Build) -> None:
    """Delete each change whose lines or verdicts are gone, since its text repeats them. Lines that an undo can restore count."""
    journal = Journal(build.home)
    verdict_ids = {row["verdict_id"] for row in journal.rows("select verdict_id from verdicts")}

    restorable = cache(lambda: restorable_texts(build.home))

    @cache
    def outlines(document_id: str) -> list[Outline]:
        query = "select root, path, text from documents join corpora using (corpus) where document_id = ?"
        return [
            Outline(document_id, version or "")
            for root, path, text in build.warehouse.rows(query, [document_id])
            for version in (text, *restorable().get(Path(root, path).resolve(), ()))
        ]

    def stands(row: dict[str, Any]) -> bool:
        anchors = (Anchor(**one) for one in json.loads(row["anchors"]))
        are_found = (any(outline.find(one) for outline in outlines(one.document_id)) for one in anchors)
        return verdict_ids.issuperset(json.loads(row["verdict_ids"])) and all(are_found)

    if gone := [row["change_id"] for row in journal.rows("select * from tidy_changes") if not stands(row)]:
        drop_changes(journal, gone)
