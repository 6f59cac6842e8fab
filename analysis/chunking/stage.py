"""Documents, messages and records in, candidate chunks out."""

from collections.abc import Callable, Iterator
from itertools import islice
from zoneinfo import ZoneInfo

import polars as pl

from ...models.encoder import Encoder
from ...store.progress import progress
from ...store.stages import Build, Metrics, Stage
from ...store.tables.chunks import CANDIDATE_CHUNKS, CHUNKED_DOCUMENTS, LINKS
from ...store.warehouse.database import Warehouse
from ..languages import choose_models
from .chunker import Chunker, Row
from .note_links import link_rows

CHUNKER_VERSION = 5
_CHARACTERS_PER_BATCH = 8_000_000
_ROWS_PER_WRITE = 20_000


# A conversation or table also changes when one of its entries turns out to be a copy, or stops being one.
DOCUMENT_REVISIONS = """
    select document_id, kind, event_time, revision || coalesce(kept, 0) || coalesce(state, '') as revision,
        coalesce(strlen(text), 0) + coalesce(characters, 0) + 100 as characters
    from documents left join (
        select document_id, bit_xor(hash(key)) as kept, sum(strlen(text))::bigint as characters
        from (
            select document_id, message_key as key, text from messages
            union all select document_id, record_key, text from records)
        group by 1) using (document_id)
    left join blamed_documents using (document_id)"""
_WITH_LINE_DATES = """from documents semi join batch using (document_id) left join (
        select document_id, list({start_line: start_line, end_line: end_line, committed_at: committed_at}) as line_dates
        from line_dates where not is_imported group by 1) using (document_id)
    order by document_id"""


def batches_of(documents: pl.DataFrame) -> list[pl.DataFrame]:
    """Rows of DOCUMENT_REVISIONS, in groups whose text fits in memory."""
    return documents.with_columns(batch=pl.col("characters").cum_sum() // _CHARACTERS_PER_BATCH).partition_by("batch")


def _chunks_of(batch: pl.DataFrame, warehouse: Warehouse, chunker: Chunker, links: list[Row]) -> Iterator[Row]:
    """Adds the notes' links to `links` on the way."""
    ordered = "semi join batch using (document_id) {} order by document_id, position"
    with warehouse.lend(batch=batch):
        documents = warehouse.frame(_WITH_LINE_DATES)
        entries = [
            warehouse.frame("from messages " + ordered.format("where not is_machine")),
            warehouse.frame("from records " + ordered.format("")),
        ]
    # Rows become Python objects one at a time, since a single document may have millions.
    readers = [(frame.iter_rows(named=True), dict(frame["document_id"].value_counts().rows())) for frame in entries]
    for document in documents.iter_rows(named=True):
        own = (row for rows, counts in readers for row in islice(rows, counts.get(document["document_id"], 0)))
        chunks = chunker.chunks(document, list(own) if document["text"] is not None else own)
        if document["text"] is not None and document["syntax"] == "markdown":
            chunks = list(chunks)
            links += link_rows(document, chunks)
        yield from chunks


def _chunker(build: Build) -> Chunker:
    encoder = Encoder.from_settings(build.home, build.settings)
    return Chunker.for_encoder(encoder, build.settings.chunking.max_tokens, ZoneInfo(build.settings.timezone))


def chunk_documents(build: Build, make_chunker: Callable[[Build], Chunker] = _chunker) -> Metrics:
    warehouse = build.warehouse
    current = warehouse.frame(DOCUMENT_REVISIONS)
    done = warehouse.frame("select * from chunked_documents")
    outdated = done.join(current, on=done.columns, how="anti")["document_id"].to_list()
    for table in (CANDIDATE_CHUNKS, LINKS, CHUNKED_DOCUMENTS):
        warehouse.delete(table, "document_id", outdated)
    pending = current.join(done, on=done.columns, how="anti").sort("document_id")
    if pending.is_empty():
        return {"documents_chunked": 0}
    chunker = make_chunker(build)
    with progress("Chunking", len(pending)) as advance:
        for batch in batches_of(pending):
            links: list[Row] = []
            rows = _chunks_of(batch, warehouse, chunker, links)
            while some := list(islice(rows, _ROWS_PER_WRITE)):
                warehouse.insert(CANDIDATE_CHUNKS, some)
            warehouse.insert(LINKS, links)
            warehouse.insert(CHUNKED_DOCUMENTS, batch)
            advance(len(batch))
    return {"documents_chunked": len(pending)}


def _recipe(build: Build) -> object:
    encoder = Encoder.from_settings(build.home, build.settings)
    return (
        CHUNKER_VERSION,
        encoder.space,
        encoder.max_tokens,
        build.settings.chunking,
        build.settings.timezone,
    )


CHUNK = Stage(
    "chunk",
    (CANDIDATE_CHUNKS, LINKS, CHUNKED_DOCUMENTS),
    chunk_documents,
    prepare=choose_models,
    group="2_chunk",
    version=CHUNKER_VERSION,
    reads=("documents", "messages", "records", "line_dates", "blamed_documents"),
    recipe=_recipe,
)
