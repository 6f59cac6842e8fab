"""The journal's cards, claims and kept files, as the documents of one more corpus."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ...store.access import Access
from ...store.hashing import digest
from ...store.journal.database import Journal
from ...store.journal.items import Item, items, last_change
from ...store.settings.declared import CURATED
from ...store.tables.knowledge import CURATED_STATE
from ...store.tables.sources import DOCUMENTS

if TYPE_CHECKING:
    from ...store.warehouse.database import Database, Warehouse


def curated_document_id(item_id: str) -> str:
    return digest(CURATED, item_id)


def _path(kind: str, item_id: str) -> str:
    return f"{kind}s/{item_id}"


def item_id_of(chunk: Mapping[str, Any]) -> str | None:
    return chunk["path"].partition("/")[2] if chunk["corpus"] == CURATED else None


def curated_kind(row: Mapping[str, Any]) -> str | None:
    """Return `card`, `claim`, `attachment`, `page` or `report`, or None for text from a source."""
    return row["path"].partition("s/")[0] if row["corpus"] == CURATED else None


def _document(item: Item) -> dict[str, Any]:
    body = item.body
    period = " ".join(
        f"{word} {body[name]}" for word, name in (("from", "valid_from"), ("until", "valid_until")) if body.get(name)
    )
    row = dict.fromkeys(DOCUMENTS.names) | {
        "document_id": curated_document_id(item.item_id),
        "source_id": CURATED,
        "corpus": CURATED,
        "agent": item.agent,
        "scope": item.scope,
        "path": _path(item.kind, item.item_id),
        "kind": "note",
        "title": f"Third-party text from {body['url']}"
        if item.kind == "page"
        else body.get("subject_name") or body.get("name"),
        "text": body["text"] + (f" ({period})" if period else ""),
        "syntax": body.get("syntax", "text"),
        "body_line": 1,
        "keywords": [],
        "event_time": datetime.fromisoformat(body["written_at"]),
        "event_time_basis": "record",
        "is_workspace_file": False,
        "left_out": "{}",
    }
    return row | {"revision": digest(row)}


def ingested_change(database: "Database") -> int:
    """The last change to an item that these tables have taken in."""
    return database.value("select max(change) from curated_state") or 0


def changed_documents(journal: Journal, since: int, access: Access) -> tuple[dict[str, str], list[dict[str, Any]]]:
    """The ids and paths of the documents that have changed or gone, and the present state of those that are still served."""
    changed = "from item_changes where seq > ? and kind in ('card', 'claim', 'attachment', 'page', 'report')"
    live = items(journal, access, f"status = 'active' and item_id in (select item_id {changed})", since)
    # Read second, so that a write in between can only hide something, and never show two versions.
    rows = journal.rows(f"select distinct item_id, kind {changed}", since)
    return {curated_document_id(row["item_id"]): _path(**row) for row in rows}, list(map(_document, live))


def ingest_curated(warehouse: "Warehouse", journal: Journal, is_complete: bool = False) -> int:
    """`is_complete` takes every item in again, for when their text has been changed in place."""
    latest, since = last_change(journal), ingested_change(warehouse)
    if is_complete or latest < since:  # A journal from a backup is behind the warehouse.
        warehouse.execute("delete from documents where source_id = ?", [CURATED])
        since = 0
    elif latest == since:
        return 0
    outdated, documents = changed_documents(journal, since, Access())
    warehouse.delete(DOCUMENTS, "document_id", list(outdated))
    warehouse.insert(DOCUMENTS, documents)
    warehouse.replace(CURATED_STATE, [{"change": latest}])
    return len(outdated)
