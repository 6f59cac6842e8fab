"""What mem0's `get_all` returns, saved as JSON."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC
from typing import Any

from ...store.hashing import digest
from ..documents.notes import note
from ..parsing.json_lines import Record, as_object, as_text
from ..parsing.times import parse_time
from ..records import Document, Reader, Source, StoredMemory
from .json_rows import json_head, placed_items
from .rows import cell_text, importance_of, newest_first, tags_of

_WRAPPER = re.compile(r'"(results|memories)"\s*:\s*\[\s*\{')
_MEMORY = re.compile(r'"memory"\s*:\s*"')
_OWN_KEYS = re.compile(r'"(?:hash|user_id|agent_id|run_id|userId|agentId|runId|categories)"\s*:')
_DEFAULT_PAGE = 20


def _array_path(source: Source) -> str | None:
    head = json_head(source) if source.suffix == ".json" else ""
    is_payload = '"data"' in head and '"hash"' in head and bool(re.search(r'"(?:user|agent|run)(?:_id|Id)"', head))
    if not (is_payload or _MEMORY.search(head)):
        return None
    if head.startswith("["):
        return "" if _OWN_KEYS.search(head) else None
    wrapper = _WRAPPER.search(head) if head.startswith("{") else None
    return wrapper[1] if wrapper else None


def read(source: Source) -> Iterator[Document]:
    left_out = Counter[str]()
    yield note(source, entries=_memories(source, left_out), left_out=left_out)


def _memories(source: Source, left_out: Counter[str]) -> Iterator[StoredMemory]:
    page: dict[str, Any] = {}
    count = 0
    for line, item in placed_items(source, _array_path(source) or "", page):
        count += 1
        if memory := _memory(as_object(item), line, source):
            yield memory
        else:
            left_out["no_text"] += 1
    if page.get("next"):
        source.notice = ("partial_export", "It is one page of several. Save the other pages beside it.")
    elif count == _DEFAULT_PAGE and "next" not in page:
        source.notice = (
            "partial_export",
            f"It holds exactly {_DEFAULT_PAGE} memories, where `get_all` stops by default. Export with a higher limit.",
        )


def _memory(item: Record, line: int, source: Source) -> StoredMemory | None:
    written = as_object(item.get("payload")) | item
    # The JavaScript library writes the same fields in camelCase.
    fields = {re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower(): value for key, value in written.items()}
    text = cell_text(as_text(fields.get("memory"), fields.get("data")))
    if not text:
        return None
    metadata, user = as_object(fields.get("metadata")), cell_text(fields.get("user_id")) or None
    created, updated = (parse_time(fields.get(key), source.timezone) for key in ("created_at", "updated_at"))
    record_id, expiry = as_text(fields.get("id")), parse_time(fields.get("expiration_date"), UTC)
    return StoredMemory(
        digest("mem0", user, record_id or text, created),
        text,
        line,
        line,
        record_id,
        # An update rewrites the text, so that is when it was last known to hold.
        updated or created,
        agent=as_text(fields.get("agent_id")),
        title=user,
        speaker=as_text(fields.get("actor_id")),
        tags=tags_of(fields.get("categories") or metadata.get("category")),
        importance=importance_of(metadata.get("importance")),
        status="expired" if expiry and expiry < source.modified_at else None,
        copy_rank=newest_first(updated or created),
    )


READER = Reader("mem0", lambda source: _array_path(source) is not None, read)
