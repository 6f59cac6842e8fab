"""Tell whether reading documents again has lost any of their text, as opposed to only adding some."""

from collections.abc import Sequence

import polars as pl

from ...store.tables.sources import DOCUMENTS
from ...store.warehouse.database import Warehouse
from .batches import PER_DOCUMENT


class Departures:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._before: list[pl.DataFrame] = []

    def remember(self, document_ids: Sequence[str]) -> None:
        """Call it before their rows are deleted."""
        if document_ids:
            self._before.append(self._pieces(document_ids))

    def has_lost_text(self) -> bool:
        if not self._before:
            return False
        before = pl.concat(self._before)
        after = self._pieces(before["document_id"].unique().to_list())
        return not before.join(after, ["document_id", "piece"], "anti").is_empty()

    def _pieces(self, document_ids: Sequence[str]) -> pl.DataFrame:
        """Return a hash of each line of a note, and of each other text that is stored for these documents."""
        queries = []
        for table in PER_DOCUMENT:
            values = [f'["{name}"::varchar]' for name in table.free_text]
            if table is DOCUMENTS:
                values[list(table.free_text).index("text")] = "string_split(text, chr(10))"
            queries.append(
                f"""select document_id, unnest(list_concat({", ".join(values)}, [])) as written
                from {table.name} semi join reread using (document_id)"""
            )
        with self._warehouse.lend(reread=pl.DataFrame({"document_id": document_ids}, {"document_id": pl.String})):
            return self._warehouse.frame(
                f"select document_id, hash(written) as piece from ({' union all '.join(queries)}) where written != ''"
            )
