"""The LanceDB tables: vectors by content hash, and the searchable rows made from them.

Importing lancedb takes seconds, so this module is imported only where there is work for it.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

# Read when lancedb loads. Its warnings about query plans are not for users.
os.environ.setdefault("LANCEDB_LOG", "error")

import lancedb
import numpy as np
import polars as pl
import pyarrow as pa
from lancedb.expr import col
from lancedb.index import FTS, Bitmap, BTree, IvfRq

from ..home import Home
from . import snapshots

FILTER_COLUMNS = ("corpus", "agent", "scope", "kind", "speaker", "channel", "chat_type", "conversation_id")
APPROXIMATE_FROM = 20_000
"""Below this many rows an exact scan is as fast as the approximate index."""
ROWS_PER_PARTITION = 4096
_KEYS_PER_FILTER = 4096
_AT_ONCE = timedelta(milliseconds=1)
# The defaults drop the name "Will" as a stop word, drop hashes as too long, and find no word inside CJK text.
_FULL_TEXT = FTS(
    base_tokenizer="icu/split", stem=True, remove_stop_words=False, max_token_length=130, with_position=True
)


def vectors_of(column: Any) -> np.ndarray:
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return array.flatten().to_numpy().reshape(-1, array.type.list_size)


def _vector_column(vectors: np.ndarray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel(), pa.float32()), vectors.shape[1])


class _KeyedTable:
    def __init__(self, home: Home, name: str, fields: list[tuple[str, Any]], dimension: int) -> None:
        self.name, self.key = name, fields[0][0]
        self.schema = pa.schema([*fields, ("vector", pa.list_(pa.float32(), dimension))])
        self.table: Any = lancedb.connect(home.index).create_table(name, schema=self.schema, exist_ok=True)

    def keys(self) -> pl.DataFrame:
        """Each row's key, and its `_rowid`, which holds until the table is next compacted."""
        return pl.DataFrame(self.table.search().select([self.key]).with_row_id(True).limit(None).to_arrow())

    def add(self, rows: pl.DataFrame, vectors: np.ndarray) -> None:
        arrow = rows.select(self.schema.names[:-1]).to_arrow().append_column("vector", _vector_column(vectors))
        self.table.add(arrow.cast(self.schema))

    def remove(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _KEYS_PER_FILTER):
            self.table.delete(col(self.key).isin(list(keys[start : start + _KEYS_PER_FILTER])))

    def is_untidy(self, changed_rows: int) -> bool:
        """Compacting rewrites the table, so a large one waits until enough small changes have gathered."""
        return changed_rows * 2000 >= self.table.count_rows() or len(self.table.list_versions()) > 64


class VectorStore(_KeyedTable):
    """One vector per distinct text. Only the writer reads it, so old versions can go at once."""

    def __init__(self, home: Home, space: str, dimension: int) -> None:
        super().__init__(home, f"vectors_{space}", [("text_hash", pa.string())], dimension)

    def take(self, row_ids: pl.Series) -> np.ndarray:
        """A null gives a vector of zeros."""
        vectors = np.zeros((len(row_ids), self.schema.field("vector").type.list_size), np.float32)
        distinct, inverse = np.unique(row_ids.drop_nulls().to_numpy(), return_inverse=True)
        if len(distinct):
            found = self.table.take_row_ids(distinct.tolist()).select(["vector"]).with_row_id().to_arrow()
            in_order = vectors_of(found["vector"])[np.argsort(found["_rowid"].to_numpy())]
            vectors[row_ids.is_not_null().to_numpy()] = in_order[inverse]
        return vectors

    def compact(self) -> None:
        self.table.optimize(cleanup_older_than=_AT_ONCE, delete_unverified=True)


class SearchTable(_KeyedTable):
    """One row per chunk, with the columns that filters need before ranking."""

    def __init__(self, home: Home, space: str, dimension: int) -> None:
        texts = ("row_key", "chunk_id", "document_id", "text", *FILTER_COLUMNS)
        fields = [(name, pa.string()) for name in texts]
        fields += [("position", pa.int64()), ("event_time", pa.timestamp("us", "UTC"))]
        super().__init__(home, f"chunks_{space}", fields, dimension)

    def refresh_indexes(self, changed_rows: int, in_use: Collection[int], has_every_vector: bool = True) -> None:
        """Index new rows, compact, and delete versions older than those that snapshots name."""
        if self.is_untidy(changed_rows):
            versions = {entry["version"]: entry["timestamp"] for entry in self.table.list_versions()}
            _tag_only(self.table, versions.keys() & set(in_use))
            since = versions.get(min(in_use, default=None))
            age = timedelta(seconds=max(0, datetime.now().timestamp() - since.timestamp()) + 1) if since else _AT_ONCE
            # The age can be outrun by a long compaction or a changed clock. Lance then still spares the tagged versions.
            self.table.optimize(cleanup_older_than=age, delete_unverified=True)
        _create_indexes(self.table, has_every_vector)


def _create_indexes(table: Any, has_every_vector: bool) -> None:
    count = table.count_rows()
    indexed = {index.columns[0] for index in table.list_indices()}
    wanted: dict[str, Any] = {"text": _FULL_TEXT} if count else {}
    if count >= APPROXIMATE_FROM and has_every_vector:
        wanted |= {name: Bitmap() for name in ("corpus", "agent", "scope", "kind")}
        wanted |= {name: BTree() for name in ("conversation_id", "event_time")}
        wanted["vector"] = IvfRq(distance_type="dot", num_partitions=count // ROWS_PER_PARTITION, sample_rate=64)
    for column, config in wanted.items():
        if column not in indexed:
            table.create_index(column, config=config)


def _tag_only(table: Any, versions: Collection[int]) -> None:
    wanted, present = {f"in-use-{version}": version for version in versions}, set(table.tags.list())
    for tag in present - wanted.keys():
        table.tags.delete(tag)
    for tag in wanted.keys() - present:
        table.tags.create(tag, wanted[tag])


def _all_tables(home: Home) -> list[Any]:
    return [lancedb.connect(home.index).open_table(folder.stem) for folder in sorted(home.index.glob("*.lance"))]


def rewrite_tables(home: Home) -> None:
    """Give each table a new version that is made of its live rows alone, and has no index yet."""
    for table in _all_tables(home):
        _rewrite(home, table)


def _rewrite(home: Home, table: Any) -> None:
    rows = table.search().limit(None).to_batches(16_384) if table.count_rows() else None
    lancedb.connect(home.index).create_table(table.name, rows, schema=table.schema, mode="overwrite")


def keep_only_version(home: Home, snapshot: snapshots.Snapshot) -> int:
    """Leave on disk only the rows that a snapshot searches, and the live vectors. Return the version that has them."""
    for table in _all_tables(home):
        is_searched = table.name == snapshot.index_table
        _rewrite(home, open_version(home, table.name, snapshot.index_version) if is_searched else table)
    drop_old_versions(home)
    searched = lancedb.connect(home.index).open_table(snapshot.index_table)
    _create_indexes(searched, snapshot.is_whole)
    return searched.version


def drop_old_versions(home: Home) -> None:
    for table in _all_tables(home):
        _tag_only(table, ())
        table.optimize(cleanup_older_than=_AT_ONCE, delete_unverified=True)


def open_version(home: Home, name: str, version: int) -> Any:
    return lancedb.connect(home.index).open_table(name, version=version)


def read_whole(home: Home, name: str) -> None:
    """Raises if its latest version, or one that a snapshot names, cannot be read or searched."""
    latest = lancedb.connect(home.index).open_table(name)
    in_use = {snapshot.index_version for snapshot in snapshots.published(home)[:1] if snapshot.index_table == name}
    is_partial = not any(snapshot.is_whole for snapshot in snapshots.published(home))
    # A snapshot may name a version of a table that has since been dropped. The next publication mends that.
    for version in {latest.version} | {version for version in in_use if version <= latest.version}:
        table, vectors = open_version(home, name, version), None
        for batch in table.search().limit(None).to_batches(16_384):
            vectors = vectors_of(batch["vector"])
            # Lance keeps no checksums, but every vector has unit length, or in a partial index is all zeros.
            lengths = np.einsum("ij,ij->i", vectors, vectors)
            if not np.allclose(lengths[lengths != 0] if is_partial else lengths, 1, atol=0.01):
                raise ValueError("A vector has been overwritten.")
        for column, *_ in (index.columns for index in table.list_indices()):
            if column == "text":
                table.search("the", query_type="fts").limit(1).to_arrow()
            elif column == "vector" and vectors is not None:
                table.search(vectors[0]).distance_type("dot").nprobes(10_000).limit(1).to_arrow()
            elif column != "vector":
                table.count_rows(f"{column} is null")


def stream_vectors(table: Any, where: Any = None) -> Iterator[tuple[list[str], np.ndarray]]:
    query = table.search().select(["chunk_id", "vector"]).limit(None)
    for batch in (query if where is None else query.where(where)).to_batches(16_384):
        yield batch["chunk_id"].to_pylist(), vectors_of(batch["vector"])


def load_vectors(table: Any, chunk_ids: Sequence[str], onto: np.ndarray | None = None) -> np.ndarray:
    """The vectors of these distinct chunks, in this order. With `onto`, only their products with its columns."""
    place = {chunk_id: number for number, chunk_id in enumerate(chunk_ids)}
    width = table.schema.field("vector").type.list_size if onto is None else onto.shape[1]
    vectors = np.zeros((len(place), width), np.float32)
    where = col("chunk_id").isin(list(place)) if len(place) <= _KEYS_PER_FILTER else None
    for found, batch in stream_vectors(table, where):
        rows = np.array([place.get(chunk_id, -1) for chunk_id in found], int)
        vectors[rows[rows >= 0]] = batch[rows >= 0] if onto is None else batch[rows >= 0] @ onto
    return vectors
