"""Hermes Agent's sessions: `~/.hermes/state.db`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from ...store.decoding import UnreadableError
from ..conversations import ChatEntry, checksum, conversation
from ..parsing.json_lines import Record, as_list, as_object, as_string, as_text
from ..parsing.sqlite_files import open_read_only
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source, ToolCall

_CHAT_TYPES = {"dm": "direct", "group": "group", "channel": "channel"}


def recognises(source: Source) -> bool:
    if source.name != "state.db":
        return False
    try:
        with open_read_only(source.real_path()) as connection:
            connection.execute("select session_id, role, source, started_at from messages, sessions limit 0")
    except UnreadableError:
        return False
    return True


def _entries(session: Record, rows: Iterable[Record], left_out: Counter[str]) -> Iterator[ChatEntry]:
    for number, row in enumerate(rows, 1):
        role, text, sent_at = row["role"], as_string(row["content"]).strip(), parse_time(row["timestamp"])
        # Compaction keeps the old rows and writes some again, so a message is known by its time and its words.
        key = f"{row['timestamp']}-{checksum(text):08x}"
        if role not in ("user", "assistant"):
            left_out["tool_result" if role == "tool" else "bookkeeping"] += 1
        elif row.get("active") == 0 and not row.get("compacted"):
            left_out["off_branch"] += 1
        elif text:
            is_summary = text.startswith(("[CONTEXT COMPACTION", "[CONTEXT SUMMARY"))
            reason = "compaction" if is_summary else "runtime_event" if session["source"] == "cron" else None
            sender = as_text(session.get("user_id")) if role == "user" and session.get("chat_type") != "group" else None
            model = as_text(session.get("model")) if role == "assistant" else None
            yield Message(key, role, text, number, sent_at, speaker_id=sender, model=model, machine_reason=reason)
        for part, call in enumerate(as_list(json.loads(row.get("tool_calls") or "[]")), 1):
            name = as_text(as_object(as_object(call).get("function")).get("name"), as_object(call).get("name"))
            yield ToolCall(key, part, name or "unknown", sent_at)


def read(source: Source) -> Iterator[Document]:
    with open_read_only(source.real_path()) as connection:
        for session in map(dict, connection.execute("select * from sessions order by started_at, id").fetchall()):
            rows = connection.execute("select * from messages where session_id = ? order by id", [session["id"]])
            left_out, is_local = Counter[str](), session["source"] == "cli"
            yield conversation(
                source,
                list(_entries(session, map(dict, rows), left_out)),
                left_out,
                part=session["id"],
                title=as_text(session.get("title")),
                event_time=parse_time(session["started_at"]),
                conversation_id=session["id"],
                chat_type="direct" if is_local else _CHAT_TYPES.get(as_string(session.get("chat_type"))),
                channel="hermes" if is_local else as_text(session["source"]),
            )


READER = Reader("hermes", recognises, read, lambda source: ["state.db-wal"] if source.name == "state.db" else [])
