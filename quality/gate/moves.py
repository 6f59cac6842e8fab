"""Carry blocks, releases and set dates along when their note is renamed or moved.

A block's id includes its file, so an override would be left behind. For each overridden block the journal keeps an
anchor: hashes of its text and of the note around it. When the block is gone, its overrides pass to the same text in
a note that has appeared since and resembles the old one. This needs neither Git nor the earlier warehouse.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from ...store.hashing import digest
from ...store.journal.database import Journal, insert, timestamp
from ...store.journal.decisions import OVERRIDE_TARGETS, inherit_overrides
from ...store.queries import Queries
from ...store.settings.declared import CURATED
from ...store.warehouse.packs import TEXT_KEY

_SAMPLED_BLOCKS = 32
_SAME_NOTE_FROM = 0.5
# Messages and records keep their ids when their file is renamed.
_BLOCKS = f"""(select chunk_id, document_id, path, position, {TEXT_KEY} as text_key
    from candidate_chunks where message_position is null and corpus != '{CURATED}')"""


@dataclass(frozen=True)
class _Note:
    document_id: str
    path_keys: list[str]
    """A hash of each folder's name, and last that of the file's."""
    blocks: dict[str, list[str]]
    """The ids of the blocks that have each text, in order."""

    def outline(self) -> str:
        sample = sorted(self.blocks)[:_SAMPLED_BLOCKS]
        return json.dumps({"path_keys": self.path_keys, "size": len(self.blocks), "sample": sample})

    def likeness(self, outline: Mapping[str, Any]) -> tuple[float, int]:
        """Return the share of blocks that it has in common with an earlier note, then how much of its path."""
        share = sum(key in self.blocks for key in outline["sample"]) / len(outline["sample"])
        # Under another name, a long note that happens to repeat a short one is not that note.
        if self.path_keys[-1] != outline["path_keys"][-1]:
            share *= min(1, outline["size"] / len(self.blocks))
        return share, len(set(self.path_keys) & set(outline["path_keys"]))


def anchor(database: Queries, connection: sqlite3.Connection, chunk_ids: Iterable[str]) -> None:
    """Record where these blocks stand now. Ids that are not of a note's block are passed over."""
    wanted = set(chunk_ids)
    for note in _notes_with(database, "chunk_id", wanted):
        outline = note.outline()
        for text_key, holders in note.blocks.items():
            for number, chunk_id in enumerate(holders):
                if chunk_id in wanted:
                    row = {"chunk_id": chunk_id, "text_key": text_key, "number": number, "outline": outline}
                    insert(connection, "override_anchors", row, "replace")


def follow_moves(database: Queries, journal: Journal) -> None:
    """Call it before overrides are applied. Calling it twice changes nothing."""
    now = timestamp()
    with journal.writing() as connection:
        first_seen = _sight_notes(database, connection, now)
        overridden = [row["chunk_id"] for row in connection.execute(OVERRIDE_TARGETS)]
        # Anchoring clears the mark again on each block that is still there.
        connection.execute("update override_anchors set lost_at = ? where lost_at is null", [now])
        anchor(database, connection, overridden)
        lost = connection.execute("select * from override_anchors where lost_at is not null").fetchall()
        heirs = _heirs(database, lost, first_seen)
        for old_id, new_id in heirs.items():
            inherit_overrides(connection, old_id, new_id)
            connection.execute("delete from override_anchors where chunk_id = ?", [old_id])
        anchor(database, connection, heirs.values())


def _sight_notes(database: Queries, connection: sqlite3.Connection, now: str) -> dict[str, str]:
    """Return when each note appeared. One that goes is forgotten, so that it is new if it comes back."""
    present = set(database.frame(f"select distinct document_id from {_BLOCKS}")["document_id"])
    known = dict(connection.execute("select document_id, seen_at from note_sightings").fetchall())
    connection.executemany(
        "delete from note_sightings where document_id = ?", [[key] for key in known.keys() - present]
    )
    connection.executemany("insert into note_sightings values (?, ?)", [[key, now] for key in present - known.keys()])
    return {document_id: known.get(document_id, now) for document_id in present}


def _heirs(database: Queries, lost: Sequence[sqlite3.Row], first_seen: Mapping[str, str]) -> dict[str, str]:
    """Return the new id of each lost block that has been found again."""
    holders: dict[str, list[_Note]] = defaultdict(list)
    for note in _notes_with(database, "text_key", {row["text_key"] for row in lost}):
        for text_key in note.blocks:
            holders[text_key].append(note)
    heirs = {}
    for row in lost:
        outline = json.loads(row["outline"])
        newcomers = [note for note in holders[row["text_key"]] if first_seen[note.document_id] >= row["lost_at"]]
        best = max(newcomers, key=lambda note: note.likeness(outline), default=None)
        if best and best.likeness(outline)[0] >= _SAME_NOTE_FROM and row["number"] < len(best.blocks[row["text_key"]]):
            heirs[row["chunk_id"]] = best.blocks[row["text_key"]][row["number"]]
    return heirs


def _notes_with(database: Queries, column: str, values: set[str]) -> list[_Note]:
    if not values:
        return []
    blocks = database.frame(
        f"""from {_BLOCKS} where document_id in (
            select document_id from {_BLOCKS} where {column} in (select unnest(?::varchar[])))
        order by path, document_id, position""",
        [sorted(values)],
    )
    return [_note(own) for own in blocks.partition_by("document_id")]


def _note(blocks: pl.DataFrame) -> _Note:
    by_text: dict[str, list[str]] = {}
    for text_key, chunk_id in blocks.select("text_key", "chunk_id").rows():
        by_text.setdefault(text_key, []).append(chunk_id)
    return _Note(blocks["document_id"][0], [digest(part) for part in blocks["path"][0].split("/")], by_text)
