"""The LanceDB tables of OpenClaw's memory-lancedb and of PLUR1BUS. Their vectors are another model's, and not read."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...store.decoding import UnreadableError
from ...store.hashing import digest
from ..documents.notes import note
from ..openclaw.envelopes import unwrap_prompt
from ..openclaw.layout import NAMESPACED_STORES
from ..parsing.json_lines import Record, as_text
from ..parsing.times import parse_time
from ..records import Document, Reader, Source, StoredMemory
from .libraries import refusing_damage
from .rows import cell_text, importance_of, newest_first, scope_within, tags_of

_COLUMNS = (
    *("id", "text", "summary", "category", "type", "importance", "agentId", "scope"),
    *("status", "versionNumber", "supersededBy", "createdAt", "updatedAt", "timestamp", "expiresAt", "validUntil"),
)
_PLUR1BUS_COLUMNS = frozenset(("storedBy", "versionNumber", "supersededBy", "mergedFrom", "memoryStrength"))
_CREDENTIAL_TYPE = "zugang_passwort"
_PERSONAL_TYPES = ("person", "beziehung", "geburtstag", "geld_konto", "gesundheit")
_ROWS_PER_BATCH = 4096


def _open(source: Source) -> Any:
    import lancedb

    folder = source.real_path()
    with refusing_damage("a LanceDB table"):
        return lancedb.connect(folder.parent).open_table(folder.stem)


def is_lance_table(path: Path) -> bool:
    return path.suffix.lower() == ".lance" and path.is_dir()


def _is_table(source: Source) -> bool:
    return is_lance_table(source.location)


def _is_plur1bus(source: Source) -> bool:
    try:
        return _is_table(source) and not _PLUR1BUS_COLUMNS.isdisjoint(_open(source).schema.names)
    except UnreadableError:
        return False


def read(source: Source) -> Iterator[Document]:
    table, left_out = _open(source), Counter[str]()
    if not {"id", "text"} <= set(table.schema.names) or {"createdAt", "timestamp"}.isdisjoint(table.schema.names):
        source.skipped = ("not_memory", "A LanceDB table that holds no memories. To read it, export it as Parquet.")
        return
    yield note(source, entries=_memories(table, source, left_out), left_out=left_out)


def _rows(table: Any) -> Iterator[Record]:
    with refusing_damage("a LanceDB table"):
        query = table.search().select([name for name in _COLUMNS if name in table.schema.names]).limit(None)
        for batch in query.to_batches(_ROWS_PER_BATCH):
            yield from batch.to_pylist()


def _memories(table: Any, source: Source, left_out: Counter[str]) -> Iterator[StoredMemory]:
    is_plur1bus = not _PLUR1BUS_COLUMNS.isdisjoint(table.schema.names)
    database = source.real_path().parent
    # Not the clock: reading the same table again must give the same rows.
    last_write = datetime.fromtimestamp((source.real_path() / "_versions").stat().st_mtime, UTC)
    owner = database.name if database.parent.name == NAMESPACED_STORES else None
    for number, row in enumerate(_rows(table), 1):
        written = cell_text(row["text"]) or cell_text(row.get("summary"))
        text = "\n\n".join(message.text for message in unwrap_prompt(written, source.timezone) if message.text)
        if reason := _reason_to_leave_out(row, text):
            left_out[reason] += 1
            continue
        created, status = parse_time(row.get("createdAt") or row.get("timestamp")), _status(row, last_write)
        is_deleted = status == "deleted" and not source.corpus.include_deleted
        if is_deleted:
            left_out["deleted"] += 1
        version = row.get("versionNumber")
        yield StoredMemory(
            digest("lance", row["id"] or text, created),
            text,
            number,
            number,
            as_text(row["id"]),
            created,
            agent=as_text(row.get("agentId"), owner),
            scope=_scope(row, source, is_plur1bus),
            tags=tags_of([row.get("category"), row.get("type")]),
            importance=importance_of(row.get("importance")),
            status=status,
            version=int(version) if isinstance(version, int | float) and 0 < version < 1e9 else None,
            superseded_by=as_text(row.get("supersededBy")),
            is_active=not is_deleted,
            copy_rank=newest_first(last_write),
        )


def _reason_to_leave_out(row: Record, text: str) -> str | None:
    if row["id"] == "__schema__":
        return "placeholder"
    if _CREDENTIAL_TYPE in (row.get("type"), row.get("category")):
        return "credential"
    return None if text else "no_text"


def _status(row: Record, now: datetime) -> str | None:
    status = cell_text(row.get("status")).lower() or None
    if status not in (None, "active"):
        return status
    ends = filter(None, (parse_time(row.get(key)) for key in ("expiresAt", "validUntil")))
    return "superseded" if row.get("supersededBy") else "expired" if any(end < now for end in ends) else status


def _scope(row: Record, source: Source, is_plur1bus: bool) -> str | None:
    """memory-lancedb's `scope` is a partition of one agent's rows, which says nothing of who may see them."""
    if not is_plur1bus:
        return "private" if row.get("scope") else None
    is_shared = row.get("scope") == "workspace" and row.get("type") not in _PERSONAL_TYPES
    return scope_within("shared" if is_shared else "private", source)


PLUR1BUS_READER = Reader("plur1bus", _is_plur1bus, read)
READER = Reader("memory_lancedb", _is_table, read)
