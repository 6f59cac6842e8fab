"""Stop serving what was expunged or erased at once, while the purge that rewrites the snapshot is waiting or has failed."""

import polars as pl

from ..sources.writing.withholding import Withheld
from ..store import tables
from ..store.cleaning.expunged import Expunged
from ..store.journal.database import Journal
from ..store.journal.purges import pending_purge
from ..store.schema import Table
from ..store.warehouse.database import Database

_ROWS_PER_BATCH = 50_000


def screen_snapshot(database: Database, journal: Journal) -> None:
    """Put views in place of the snapshot's tables. It writes no file, so it works on a full disk."""
    if not pending_purge(journal):
        return
    withheld = Withheld.load(journal)
    if not (withheld.expunged or withheld.erased):
        return
    database.keep("erased_documents", withheld.documents_of_erased(database))
    queries = {table.name: _screened(database, table, withheld.expunged) for table in tables.ALL.values()}
    database.connection.execute(
        "use memory; alter database snapshot set alias to unscreened; attach ':memory:' as snapshot; use snapshot"
    )
    for name, query in (queries | {"stages": "from unscreened.stages"}).items():
        database.connection.execute(f"create view snapshot.{name} as {query}")


def _screened(database: Database, table: Table, expunged: Expunged) -> str:
    columns, joins = {name: f't."{name}"' for name in table.names}, []
    for name in table.free_text if expunged else ():
        if changes := _changes(database, table, name, expunged):
            database.keep(lookup := f"expunged_{table.name}_{name}", pl.concat(changes))
            joins.append(f'left join temp.{lookup} on {lookup}.written = t."{name}"')
            columns[name] = f'coalesce({lookup}.cleaned, t."{name}")'
    selected = ", ".join(f'{value} as "{name}"' for name, value in columns.items())
    return f"select {selected} from unscreened.{table.name} t {' '.join(joins)} where {_is_not_erased(table)}"


def _changes(database: Database, table: Table, name: str, expunged: Expunged) -> list[pl.DataFrame]:
    """Return the values of a column that hold an expunged string, each beside its cleaned form."""
    values = database.frame(f'select distinct "{name}" from snapshot.{table.name} where "{name}" is not null')
    pairs = (
        pl.DataFrame({"written": batch[name], "cleaned": expunged.frame(batch, table)[name]})
        for batch in values.iter_slices(_ROWS_PER_BATCH)
    )
    return [changed for pair in pairs if len(changed := pair.filter(pl.col("written") != pl.col("cleaned")))]


def _is_not_erased(table: Table) -> str:
    """A chunk can mix several people's words, so the whole conversation is held back until it is cut again."""
    documents = "select document_id from temp.erased_documents"
    chunks = f"select chunk_id from unscreened.chunks where document_id in ({documents})"
    conditions = {
        "document_id": f"coalesce(t.document_id, '') not in ({documents})",
        "chunk_id": f"coalesce(t.chunk_id, '') not in ({chunks})",
        "chunk_ids": f"not list_has_any(coalesce(t.chunk_ids, []), (select coalesce(list(chunk_id), []) from ({chunks})))",
    }
    return " and ".join(condition for name, condition in conditions.items() if name in table.names) or "true"
