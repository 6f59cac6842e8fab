"""Keep erased senders and expunged strings out of the warehouse: before a write, and out of what is stored already."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from ...store.cleaning.expunged import Expunged
from ...store.journal.database import Journal
from ...store.journal.senders import SENDER_COLUMNS, erased_identities, identity_id
from ...store.schema import Table
from ...store.tables.sources import DOCUMENTS, MESSAGES, PROFILES, RECORDS, SET_ASIDE_MESSAGES, SET_ASIDE_RECORDS
from ...store.warehouse.database import Database, Warehouse
from .rows import Row

_ROWS_PER_BATCH = 50_000
_SENT = (MESSAGES, SET_ASIDE_MESSAGES, PROFILES)
_CHUNKED = (DOCUMENTS, MESSAGES, SET_ASIDE_MESSAGES, RECORDS, SET_ASIDE_RECORDS)


@dataclass(frozen=True)
class Withheld:
    erased: set[str]
    expunged: Expunged

    @classmethod
    def load(cls, journal: Journal) -> "Withheld":
        return cls(erased_identities(journal), Expunged.load(journal))

    def _erased_among(self, senders: pl.DataFrame) -> pl.DataFrame:
        distinct = senders.select(SENDER_COLUMNS).unique()
        return distinct.filter(
            pl.Series([identity_id(row) in self.erased for row in distinct.to_dicts()], dtype=pl.Boolean)
        )

    def without_erased(self, messages: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
        """A message's `slot` is the row of its document."""
        if not self.erased:
            return messages
        around = documents.select("slot", "corpus", "account", fallback="channel")
        sent = (
            messages.with_row_index()
            .filter(role="user")
            .join(around, "slot")
            .with_columns(pl.coalesce("channel", "fallback"))
        )
        doomed = sent.join(self._erased_among(sent), SENDER_COLUMNS, "semi", nulls_equal=True)["index"]
        return messages.filter(~pl.int_range(pl.len()).is_in(doomed.cast(pl.Int64).implode()))

    def profiles(self, rows: list[Row]) -> list[Row]:
        kept = (row for row in rows if identity_id(row | {"speaker": None}) not in self.erased)
        return [row | {name: self.expunged.value(row[name]) for name in ("name", "handles")} for row in kept]

    def _erased_rows(self, database: Database, table: Table, row: str) -> tuple[str, pl.DataFrame]:
        """Return SQL for the rows that erased senders wrote, and the frame that it needs under the name `erased`."""
        speaker, where = ("null::varchar", "true") if table is PROFILES else ("speaker", "role = 'user'")
        sent = f"""select {row} as row, document_id, t.corpus, t.channel, d.account, speaker_id, {speaker} as speaker
            from {table.name} t join documents d using (document_id) where {where}"""
        senders = self._erased_among(database.frame(f"select distinct {', '.join(SENDER_COLUMNS)} from ({sent})"))
        is_same = " and ".join(f"s.{name} is not distinct from e.{name}" for name in SENDER_COLUMNS)
        return f"({sent}) s semi join erased e on {is_same}", senders

    def documents_of_erased(self, database: Database) -> pl.DataFrame:
        """Return the `document_id` of each that still holds something of an erased sender."""
        found = [pl.DataFrame(schema={"document_id": pl.String})]
        for table in _SENT if self.erased else ():
            rows, senders = self._erased_rows(database, table, "null")
            with database.lend(erased=senders):
                found.append(database.frame(f"select distinct document_id from {rows}"))
        return pl.concat(found)

    def drop_erased(self, warehouse: Warehouse) -> None:
        for table in _SENT if self.erased else ():
            doomed, senders = self._erased_rows(warehouse, table, "t.rowid")
            with warehouse.lend(erased=senders):
                _mark_changed(warehouse, f"select document_id from {doomed}")
                warehouse.execute(f"delete from {table.name} where rowid in (select row from {doomed})")

    def expunge(self, warehouse: Warehouse, tables: Iterable[Table]) -> None:
        for table in tables if self.expunged else ():
            if not table.free_text:
                continue
            last = warehouse.value(f"select max(rowid) from {table.name}") or 0
            starts = warehouse.rows(f"select distinct rowid - rowid % {_ROWS_PER_BATCH} from {table.name}")
            for (start,) in starts:
                query = f"select rowid as row, * from {table.name} where rowid between ? and ?"
                before = warehouse.frame(query, [start, min(start + _ROWS_PER_BATCH - 1, last)])
                after = self.expunged.frame(before, table)
                changed = after.filter(after.hash_rows() != before.hash_rows())
                with warehouse.lend(changed=changed):
                    warehouse.execute(f"delete from {table.name} where rowid in (select row from changed)")
                    warehouse.execute(f"insert into {table.name} by name select * exclude (row) from changed")
                    if table in _CHUNKED:
                        _mark_changed(warehouse, "select document_id from changed")


def _mark_changed(warehouse: Warehouse, document_ids: str) -> None:
    warehouse.execute(f"update documents set revision = md5(revision) where document_id in ({document_ids})")
