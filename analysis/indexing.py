"""Embed accepted chunks and keep the search index in step with them.

LanceDB and DuckDB share no transaction, so each step asks LanceDB what it holds and makes up the difference.
A run that was killed is then simply a run with less left to do.
"""

import shutil

import polars as pl

from ..models.encoder import Encoder
from ..models.onnx.cluster import batch_size
from ..models.words import for_matching
from ..store.errors import MemlensError
from ..store.progress import progress
from ..store.stages import Build, Metrics, Stage
from ..store.tables.chunks import EMBEDDINGS, SEARCH_INDEX
from ..store.warehouse import snapshots

_TEXTS_PER_SAVE = 512
_ROWS_PER_BATCH = 32_768


def _encoder(build: Build) -> Encoder:
    return Encoder.from_settings(build.home, build.settings)


def embed_chunks(build: Build, limit: int | None = None) -> Metrics:
    """Curated notes come first, and then the newest text. With a `limit` the stage is left unfinished."""
    from ..store.warehouse.index import VectorStore

    warehouse, encoder = build.warehouse, _encoder(build)
    store = VectorStore(build.home, encoder.space, encoder.dimension)
    stored = store.keys()
    wanted = warehouse.frame(
        """select text_hash, bool_or(kind = 'note' and event_time_basis != 'file_name') as is_curated,
            max(event_time) as newest from chunks group by 1"""
    )
    missing = wanted.join(stored, on="text_hash", how="anti").sort("is_curated", "newest", "text_hash", descending=True)
    missing, postponed = missing[:limit], missing.clear() if limit is None else missing[limit:]
    with progress("Embedding", len(missing)) as advance:
        for batch in missing.with_row_index("place").iter_slices(_ROWS_PER_BATCH):
            with warehouse.lend(batch=batch):
                texts = warehouse.frame(
                    "select distinct place, text_hash, embedded_text from chunks join batch using (text_hash) order by 1"
                )
            for part in texts.iter_slices(batch_size(_TEXTS_PER_SAVE)):
                vectors = encoder.embed_passages(part["embedded_text"].to_list(), build.settings.embedding.threads)
                store.add(part, vectors)
                advance(len(part))
    unused = stored.join(wanted, on="text_hash", how="anti")["text_hash"].to_list()
    store.remove(unused)
    if store.is_untidy(len(missing) + len(unused)):
        store.compact()
    warehouse.execute(
        "delete from embeddings where text_hash not in (from chunks select text_hash) or model != ?",
        [encoder.name],
    )
    warehouse.execute(
        "insert into embeddings select distinct text_hash, ? from chunks anti join embeddings using (text_hash)",
        [encoder.name],
    )
    warehouse.delete(EMBEDDINGS, "text_hash", postponed["text_hash"].to_list())
    metrics = {"embedded": len(missing), "removed": len(unused), "model": encoder.name}
    return metrics if limit is None else metrics | {"postponed": len(postponed), "is_unfinished": True}


def index_chunks(build: Build, is_partial: bool = False) -> Metrics:
    """In a partial index, a chunk that has no vector yet gets one of zeros, and can be found by its words."""
    from ..store.warehouse.index import FILTER_COLUMNS, SearchTable, VectorStore

    warehouse, encoder = build.warehouse, _encoder(build)
    store = VectorStore(build.home, encoder.space, encoder.dimension)
    table = SearchTable(build.home, encoder.space, encoder.dimension)
    columns = ", ".join(("chunk_id", "document_id", "position", "event_time", *FILTER_COLUMNS))
    # Lines are not in the key, so lines that only moved cost the index nothing.
    # An earlier release indexed Greek, Turkish and Korean as they are written, so those rows have another key.
    folding = r"if(regexp_matches(embedded_text, '\p{Hangul}'), 'paired', if(regexp_matches(embedded_text, '[İı\p{Greek}]'), 'folded', ''))"
    is_waiting = "text_hash not in (select text_hash from embeddings)" if is_partial else "false"
    row_key = f"left(md5(json_array({columns}, text_hash) || {folding} || if({is_waiting}, 'waiting', '')), 20)"
    wanted = warehouse.frame(
        f"select {row_key} as row_key, chunk_id, text_hash, {is_waiting} as is_waiting from chunks order by document_id, position"
    )
    present = table.keys()
    missing = wanted.join(present, on="row_key", how="anti", maintain_order="left")
    missing = missing.join(store.keys().unique("text_hash"), on="text_hash", how="left", maintain_order="left")
    if missing.filter(~pl.col("is_waiting"))["_rowid"].has_nulls():
        raise MemlensError("Some chunks have no vector yet. Materialise `embeddings` first, or run `memlens run`.")
    unused = present.join(wanted, on="row_key", how="anti")["row_key"].to_list()
    table.remove(unused)
    for batch in missing.iter_slices(_ROWS_PER_BATCH):
        with warehouse.lend(batch=batch):
            rows = warehouse.frame(
                f"""select row_key, _rowid, {columns}, embedded_text as text
                from batch join chunks using (chunk_id) order by document_id, position"""
            )
        rows = rows.with_columns(text=pl.Series(map(for_matching, rows["text"]), dtype=pl.String))
        table.add(rows, store.take(rows["_rowid"]))
    in_use = [
        snapshot.index_version for snapshot in snapshots.published(build.home) if snapshot.index_table == table.name
    ]
    waiting = wanted["is_waiting"].sum()
    table.refresh_indexes(len(missing) + len(unused), in_use, has_every_vector=not waiting)
    state = (table.name, table.table.version, encoder.name, encoder.to_json(), len(wanted), waiting)
    warehouse.replace(SEARCH_INDEX, [dict(zip(SEARCH_INDEX.names, state, strict=True))])
    return {"added": len(missing), "removed": len(unused), "index_version": table.table.version}


def drop_unused_spaces(build: Build) -> None:
    """Delete the tables of earlier models once no snapshot names them."""
    in_use = {snapshot.index_table.removeprefix("chunks_") for snapshot in snapshots.published(build.home)}
    for folder in build.home.index.glob("*.lance"):
        if folder.stem.partition("_")[2] not in in_use:
            shutil.rmtree(folder)


def _on_disk(build: Build, prefix: str) -> object:
    """Changes when the table is written to, restored or deleted, and is read without importing lancedb."""
    encoder = _encoder(build)
    versions = build.home.index / f"{prefix}_{encoder.space}.lance" / "_versions"
    return encoder, sorted(path.name for path in versions.glob("*.manifest"))


EMBED = Stage(
    "embed",
    (EMBEDDINGS,),
    embed_chunks,
    group="4_embed",
    kinds=("onnx", "lancedb"),
    reads=("chunks",),
    after=("early_snapshot",),
    watch=lambda build: _on_disk(build, "vectors"),
)
INDEX = Stage(
    "index",
    (SEARCH_INDEX,),
    index_chunks,
    group="4_embed",
    kinds=("lancedb",),
    reads=("chunks", "embeddings"),
    version=3,
    watch=lambda build: _on_disk(build, "chunks"),
)
