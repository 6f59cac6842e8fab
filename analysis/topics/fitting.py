"""Choose what topics are fitted on, and place all the rest.

A unit is a short section of a note, or else one chunk. A lone bullet says too little to be sorted by itself.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from ...store.settings.declared import Topics
from ...store.tables.audits import ROUTINE_LINES
from ..borrowed import BORROWED_DOCUMENTS
from .geometry import unit
from .model import TopicModel, fit

ROUTINE = -1
"""The number of the one topic that holds all routine logs."""
_MOST_CHUNKS_IN_A_UNIT, _FEWEST_SECTIONS = 6, 100
IN_A_TOPIC = f"kind != 'skill' and document_id not in ({BORROWED_DOCUMENTS})"
CLUSTERED = f"""with logged as (select document_id, unnest(range(first_line, last_line + 1)) as start_line from ({ROUTINE_LINES})),
    marked as (select c.*, c.chunk_id in (select chunk_id from chunks semi join logged using (document_id, start_line))
            or coalesce(noise >= 0.8 and noise_kind = 'heartbeat_log' and (kind != 'note'
                or regexp_matches(context || text, '(?i)heartbeat')), false)
            as is_routine
        from chunks c left join chunk_judgments using (chunk_id) where {IN_A_TOPIC}),
    grouped as (select chunk_id, text_hash, speaker, is_routine,
            if(kind = 'note' and context != '' and count(*) over section <= {_MOST_CHUNKS_IN_A_UNIT},
                min(text_hash) over section, text_hash) as section
        from marked window section as (partition by document_id, context, is_routine))
    select * exclude (section), if(count(distinct section) over () >= {_FEWEST_SECTIONS}, section, text_hash) as unit from grouped"""
_UNITS_PER_BATCH = 50_000


def _units(chunks: pl.DataFrame) -> pl.DataFrame:
    distinct = chunks.sort("unit", "text_hash", "chunk_id").unique(
        ["unit", "text_hash"], keep="first", maintain_order=True
    )
    return distinct.group_by("unit", maintain_order=True).agg(pl.col("speaker").first(), chunk_ids="chunk_id")


def _vectors(index: Any, units: pl.DataFrame) -> np.ndarray:
    from ...store.warehouse.index import load_vectors

    sizes = units["chunk_ids"].list.len().to_numpy().astype(int)
    vectors = load_vectors(index, units["chunk_ids"].explode().to_list())
    return unit(np.add.reduceat(vectors, np.cumsum(sizes) - sizes)) if len(sizes) else vectors


def fit_chunks(
    index: Any, chunks: pl.DataFrame, settings: Topics, previous: TopicModel | None = None, keeps_topics: bool = True
) -> tuple[TopicModel, pl.DataFrame]:
    """`chunks` is as CLUSTERED gives. Sampling by hash picks much the same texts at each refit."""
    sample = _units(chunks.filter(~pl.col("is_routine"))).head(settings.sample)
    model, places = fit(_vectors(index, sample), sample["speaker"].to_list(), settings, previous, keeps_topics)
    fitted = chunks.join(places.with_columns(sample["unit"]), on="unit")
    rest = chunks.join(sample, on="unit", how="anti")
    return model, pl.concat([_with_routine_apart(fitted), *place_chunks(index, model, rest)])


def place_chunks(index: Any, model: TopicModel, chunks: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for batch in _units(chunks).iter_slices(_UNITS_PER_BATCH):
        places = model.place(_vectors(index, batch), batch["speaker"].to_list())
        yield _with_routine_apart(chunks.join(places.with_columns(batch["unit"]), on="unit"))


def _with_routine_apart(places: pl.DataFrame) -> pl.DataFrame:
    return places.with_columns(
        topic=pl.when("is_routine").then(ROUTINE).otherwise("topic"),
        is_outlier=pl.col("is_outlier") & ~pl.col("is_routine"),
    )
