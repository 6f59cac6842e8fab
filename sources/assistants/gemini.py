"""Gemini CLI's sessions: `~/.gemini/tmp/<project>/chats/session-*.json`, or `.jsonl` in later versions."""

from collections import Counter
from collections.abc import Iterator

from ..conversations import ChatEntry, conversation, note_bad_lines
from ..parsing.json_lines import Record, as_list, as_object, as_string, as_text
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source, ToolCall
from .shapes import is_json, top_values

_OUTCOMES = {"success": "ok", "error": "failed", "cancelled": "denied"}


def recognises(source: Source) -> bool:
    return is_json(source) and '"sessionId"' in source.head[:1000] and '"projectHash"' in source.head[:1000]


def _replay(source: Source, left_out: Counter[str]) -> tuple[Record, dict[str, tuple[int, Record]]]:
    """Return the header and the standing messages. A later row replaces one with its id, or rewinds to before one."""
    header: Record = {}
    messages: dict[str, tuple[int, Record]] = {}
    for line, value in top_values(source, left_out):
        row = as_object(value)
        fields = as_object(row.get("$set")) or row
        if "$rewindTo" in row:
            ids = list(messages)
            for undone in ids[ids.index(row["$rewindTo"]) if row["$rewindTo"] in ids else 0 :]:
                left_out["off_branch"] += 1
                del messages[undone]
        elif key := as_text(row.get("id")):
            messages[key] = (line, row)
        else:
            header |= fields
            if isinstance(fields.get("messages"), list):
                listed = enumerate(map(as_object, fields["messages"]), 1)
                messages = {as_text(one.get("id")) or str(number): (number, one) for number, one in listed}
    return header, messages


def _entries(source: Source, key: str, line: int, row: Record, left_out: Counter[str]) -> Iterator[ChatEntry]:
    content, sent_at = (
        row.get("displayContent") or row.get("content"),
        parse_time(row.get("timestamp"), source.timezone),
    )
    parts = (part for part in (as_list(content) or [content]) if not as_object(part).get("thought"))
    text = "".join(as_string(part) or as_string(as_object(part).get("text")) for part in parts)
    text = text.partition("--- Content from referenced files ---")[0].strip()
    role = {"user": "user", "gemini": "assistant"}.get(as_string(row.get("type")))
    if not role or not text:
        left_out["no_text" if role else "bookkeeping"] += 1
    else:
        reason = "runtime_context" if text.startswith("<session_context>") else None
        yield Message(key, role, text, line, sent_at, model=as_text(row.get("model")), machine_reason=reason)
    for part, call in enumerate(map(as_object, as_list(row.get("toolCalls"))), 1):
        outcome = _OUTCOMES.get(as_string(call.get("status")), "unknown")
        yield ToolCall(key, part, as_text(call.get("name")) or "unknown", sent_at, line=line, outcome=outcome)


def read(source: Source) -> Iterator[Document]:
    left_out = Counter[str]()
    header, messages = _replay(source, left_out)
    note_bad_lines(source, left_out, not messages)
    yield conversation(
        source,
        [entry for key, (line, row) in messages.items() for entry in _entries(source, key, line, row, left_out)],
        left_out,
        title=as_text(header.get("summary")),
        event_time=parse_time(header.get("startTime"), source.timezone),
        conversation_id=as_text(header.get("sessionId")) or source.name,
        chat_type="direct",
        channel="gemini-cli",
    )


READER = Reader("gemini_cli", recognises, read)
