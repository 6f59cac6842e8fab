"""Parquet files, a batch of rows at a time and only the columns that are used."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..records import Document, Reader, Source
from .columns import find_columns, unique_names
from .libraries import refusing_damage
from .rows import Row, Table

_ROWS_PER_BATCH = 4096


def read(source: Source) -> Iterator[Document]:
    from pyarrow.parquet import ParquetFile

    with source.open() as stream, refusing_damage("Parquet"):
        columns = find_columns(unique_names(ParquetFile(stream).schema_arrow.names), source.corpus)

    def rows(_: Counter[str]) -> Iterator[Row]:
        with source.open() as stream, refusing_damage("Parquet"):
            batches = ParquetFile(stream).iter_batches(_ROWS_PER_BATCH, columns=sorted(set(columns.values())))
            for number, cells in enumerate((cells for batch in batches for cells in _cells(batch)), 1):
                yield Row(number, number, cells)

    yield from Table(source, columns, rows).documents()


def _cells(batch: Any) -> list[dict[str, object]]:
    import pyarrow as pa

    # Nanoseconds would come back as pandas objects.
    fields = (
        field.with_type(pa.timestamp("us", field.type.tz)) if pa.types.is_timestamp(field.type) else field
        for field in batch.schema
    )
    return batch.cast(pa.schema(fields), safe=False).to_pylist()


READER = Reader("parquet", lambda source: source.suffix in (".parquet", ".pq"), read)
