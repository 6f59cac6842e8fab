"""Write what one agent and audience may see as Parquet, a batch at a time."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..analysis.view import View
from ..store import tables
from ..store.errors import UsageError
from ..store.settings.file import resolve_path, split_glob
from .reader import Reader


def export(reader: Reader, folder: Path) -> dict[str, int]:
    settings = reader.view().settings
    for name, corpus in settings.corpora.items():
        if folder.is_relative_to(split_glob(resolve_path(reader.home, corpus.path))[0].resolve()):
            raise UsageError(f"{folder} is inside the corpus {name}, so the next run would read it as memory.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use. Name a new or empty folder.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    view, counts = reader.view_that_writes_to(folder), {}
    for table in (table for table in tables.ALL.values() if not table.is_internal):
        columns = ", ".join(f'"{column.name}"' for column in table.public_columns)
        counts[table.name] = view.copy(f"select {columns} from {table.name}", folder / f"{table.name}.parquet")
    return counts | {"vectors": _write_vectors(view, folder / "vectors.parquet")}


def _write_vectors(view: View, file: Path) -> int:
    """Of the visible chunks that the index holds with a vector."""
    embedded = "select chunk_id from chunks where text_hash in (select text_hash from snapshot.embeddings)"
    visible, count = view.frame(embedded)["chunk_id"], 0
    schema = pa.schema([("chunk_id", pa.string()), ("vector", pa.list_(pa.float32(), view.encoder.dimension))])
    wanted = visible.to_arrow().cast(pa.string())
    # Floats neither repeat nor compress.
    with pq.ParquetWriter(file, schema, compression="none", use_dictionary=False, write_statistics=False) as writer:
        for batch in view.index.search().select(schema.names).limit(None).to_batches(16_384) if len(visible) else ():
            kept = batch.filter(pc.is_in(batch["chunk_id"], wanted))  # pyright: ignore[reportAttributeAccessIssue]
            writer.write_batch(kept.cast(schema))
            count += len(kept)
    return count
