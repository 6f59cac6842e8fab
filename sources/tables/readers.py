"""This package's readers, most specific first."""

from ..records import Reader
from . import delimited, json_rows, lance, mem0, parquet, workbooks

READERS: tuple[Reader, ...] = (
    lance.PLUR1BUS_READER,
    lance.READER,
    mem0.READER,
    json_rows.ARRAY_READER,
    json_rows.LINES_READER,
    delimited.READER,
    workbooks.READER,
    parquet.READER,
)
