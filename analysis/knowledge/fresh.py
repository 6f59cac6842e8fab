"""Cards and claims that were written after the snapshot, made searchable until a run indexes them."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import polars as pl

from ...models.encoder import Encoder
from ...sources.writing.curated import changed_documents, ingested_change
from ...store.access import Access
from ...store.journal.database import Journal
from ...store.settings.declared import Settings
from ...store.tables.chunks import CHUNKS
from ...store.tables.sources import DOCUMENTS
from ...store.warehouse.database import Database

if TYPE_CHECKING:
    import numpy as np

    from ..chunking.chunker import Chunker


@lru_cache(maxsize=4)
def _chunker(encoder: Encoder, max_tokens: int, zone: str) -> "Chunker":
    from ..chunking.chunker import Chunker

    return Chunker.for_encoder(encoder, max_tokens, ZoneInfo(zone))


_CHUNKS_BY_REVISION: dict[tuple[str, "Chunker"], list[dict[str, Any]]] = {}
_VECTORS: dict[tuple[str, Encoder], "np.ndarray"] = {}
_MAX_REMEMBERED = 50_000


def keep_fresh_rows(database: Database, journal: Journal, settings: Settings, access: Access) -> bool:
    """Makes the tables `outdated`, `fresh_documents` and `fresh_chunks`, if anything has changed."""
    outdated, documents = changed_documents(journal, ingested_change(database), access)
    if not outdated:
        return False
    encoder = Encoder.from_json(database.value("select encoder from search_index"))
    if len(_CHUNKS_BY_REVISION) > _MAX_REMEMBERED:
        _CHUNKS_BY_REVISION.clear()
    chunks = []
    for document in documents:
        key = document["revision"], _chunker(encoder, settings.chunking.max_tokens, settings.timezone)
        if key not in _CHUNKS_BY_REVISION:
            _CHUNKS_BY_REVISION[key] = list(key[1].chunks(document))
        chunks += _CHUNKS_BY_REVISION[key]
    database.keep("outdated", pl.DataFrame({"document_id": list(outdated), "path": list(outdated.values())}))
    database.keep("fresh_documents", pl.DataFrame(documents, DOCUMENTS.polars_schema))
    database.keep("fresh_chunks", pl.DataFrame(chunks, CHUNKS.polars_schema))
    return True


def fresh_vectors(encoder: Encoder, texts: list[str], threads: int | None) -> "np.ndarray":
    import numpy as np

    known = {text: vector for text in texts if (vector := _VECTORS.get((text, encoder))) is not None}
    missing = [text for text in texts if text not in known]
    known |= zip(missing, encoder.embed_passages(missing, threads), strict=True)
    if len(_VECTORS) > _MAX_REMEMBERED:
        _VECTORS.clear()
    _VECTORS.update({(text, encoder): known[text] for text in missing})
    return np.array([known[text] for text in texts])
