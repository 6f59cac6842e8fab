"""Make `memory_events` from what the readers noted on each tool call."""

import json
from collections.abc import Iterator
from typing import Any

from ...store.access import narrowest
from ...store.queries import Queries
from ..citations import cite
from .note_files import NoteFiles

_CALLS = """
    select c.*, m.message_id, d.path as transcript, coalesce(called_at, d.event_time) as happened_at
    from (from tool_calls where details is not null and agent = ?) c
    asof left join (from messages where role = 'user') m on m.document_id = c.document_id and c.position > m.position
    join documents d on d.document_id = c.document_id order by happened_at, c.document_id, c.position"""
_COPIED = (
    "document_id",
    "corpus",
    "agent",
    "conversation_id",
    "position",
    "happened_at",
    "outcome",
    "error",
    "message_id",
)


def event_rows(database: Queries, agent: str, files: NoteFiles) -> Iterator[dict[str, Any]]:
    for call in database.frame(_CALLS, [agent]).iter_rows(named=True):
        for number, event in enumerate(json.loads(call["details"])):
            note = files.at(event["path"])
            yield {
                "lines_written": [],
                "lines_removed": [],
                "lines_copied": [],
                "lines_returned": [],
                "is_new_file": False,
                **event,
                **{name: call[name] for name in _COPIED},
                "event_id": f"{call['call_key']}-{number}",
                "scope": narrowest([call["scope"], note.scope if note else "private"]),
                "citation": cite(call["corpus"], call["transcript"], call["line"], call["line"]),
                "tool": call["name"],
                "note_id": note and note.document_id,
            }
