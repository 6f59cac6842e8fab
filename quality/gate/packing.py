"""Keep the packs in `chunks` in step with the blocks that the gate accepts. A note is always packed as a whole."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

import polars as pl

from ...analysis.chunking.packing import PACKER_VERSION, Packer, Row
from ...analysis.chunking.stage import batches_of
from ...models.encoder import Encoder
from ...store.settings.declared import CURATED
from ...store.stages import Build
from ...store.tables.chunks import CHUNKS, PACKED_BLOCKS, PACKED_NOTES
from ...store.warehouse.database import Warehouse

# The document's own revision counts too: a pack holds bullets and blank lines, which are in no block.
_NOTES = f"""
    select document_id, revision || blocks as revision, strlen(text) as characters
    from documents join (
        select document_id, bit_xor(hash(row_hash, serving, set_time)) as blocks
        from candidate_chunks left join overrides using (chunk_id) group by 1) using (document_id)
    where kind = 'note' and text is not null and corpus != '{CURATED}'"""


def unpack_changed_notes(warehouse: Warehouse) -> pl.DataFrame:
    """Put the blocks of changed notes back in `chunks`, and return the notes to pack. Needs the table `overrides`."""
    current, done = warehouse.frame(_NOTES), warehouse.frame("from packed_notes")
    with warehouse.lend(changed=done.join(current, on=done.columns, how="anti")):
        is_changed = "document_id in (select document_id from changed)"
        warehouse.execute(f"delete from chunks where block = 'pack' and {is_changed}")
        warehouse.execute(f"insert into chunks select * exclude (served_as) from packed_blocks where {is_changed}")
        for table in (PACKED_BLOCKS, PACKED_NOTES):
            warehouse.execute(f"delete from {table.name} where {is_changed}")
    return current.join(done, on=done.columns, how="anti").sort("document_id")


def pack_notes(build: Build, notes: pl.DataFrame) -> None:
    if notes.is_empty():
        return
    warehouse, settings = build.warehouse, build.settings
    encoder = Encoder.from_settings(build.home, settings)
    packer = Packer(encoder, settings.chunking.max_tokens, ZoneInfo(settings.timezone))
    for batch in batches_of(notes):
        with warehouse.lend(batch=batch):
            texts = dict(warehouse.rows("select document_id, text from documents semi join batch using (document_id)"))
            # A block that drew a warning stays alone, so that `gate_warnings` names a chunk and its exact lines.
            blocks = warehouse.frame(
                """from chunks semi join batch using (document_id) anti join gate_warnings using (chunk_id)
                order by document_id, position"""
            )
        packs: list[Row] = []
        members: list[tuple[str, str]] = []
        for own in blocks.partition_by("document_id"):
            lines = texts[own["document_id"][0]].split("\n")
            for group in packer.groups(own.to_dicts(), lines):
                packs.append(packer.pack(group, lines))
                members += [(block["chunk_id"], packs[-1]["chunk_id"]) for block in group]
        _move_into_packs(warehouse, members)
        warehouse.insert(CHUNKS, packs)
        warehouse.insert(PACKED_NOTES, batch)


def _move_into_packs(warehouse: Warehouse, members: Sequence[tuple[str, str]]) -> None:
    with warehouse.lend(members=pl.DataFrame(members, {"chunk_id": pl.String, "served_as": pl.String}, orient="row")):
        warehouse.execute("insert into packed_blocks by name from chunks join members using (chunk_id)")
        warehouse.execute("delete from chunks where chunk_id in (select chunk_id from members)")


def packing_recipe(build: Build) -> object:
    encoder = Encoder.from_settings(build.home, build.settings)
    return PACKER_VERSION, encoder.space, encoder.max_tokens, build.settings.chunking, build.settings.timezone
