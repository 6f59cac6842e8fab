"""Transcripts in an agent's live SQLite database.

The same file holds credentials. It is never copied, and SQLite itself is told to refuse any other table.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...store.hashing import digest
from ..finding.limits import MAX_LINE_BYTES
from ..parsing.json_lines import Record, as_object, as_text, parse_record, records
from ..parsing.sqlite_files import open_read_only
from ..records import Document, Reader, Source, Unchanged
from .events import read_session
from .sessions import Session, describe

FILE_NAME = "openclaw-agent.sqlite"
_READABLE_TABLES = (
    "sqlite_master",
    "session_nodes",
    "session_windows",
    "conversations",
    "transcript_events",
    "session_transcript_active_events",
    "session_transcript_index_state",
    "transcript_rewrite_watermarks",
    "session_transcript_archives",
    "session_transcript_cold_archives",
    "memory_session_tombstones",
)


class _Database:
    """Probes for tables and columns, since they vary more than the schema version tells."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.tables = {name for (name,) in connection.execute("select name from sqlite_master")}

    def rows(self, table: str, rest: str = "", *parameters: object) -> Iterator[Record]:
        if table in self.tables:
            yield from map(dict, self.connection.execute(f"select * from {table} {rest}", parameters))

    def keyed(self, table: str, key: str = "session_id") -> dict[str, Record]:
        return {row[key]: row for row in self.rows(table)}

    def forgotten(self) -> list[str]:
        return sorted(self.keyed("memory_session_tombstones"))


def _authorise(action: int, table: str | None, *_: object) -> int:
    is_refused = action == sqlite3.SQLITE_READ and table not in _READABLE_TABLES
    return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK


@contextmanager
def _open(path: Path) -> Iterator[_Database]:
    with open_read_only(path) as connection:
        connection.set_authorizer(_authorise)
        yield _Database(connection)


def forgotten_sessions(path: Path) -> list[str]:
    with _open(path) as database:
        return database.forgotten()


def read(source: Source) -> Iterator[Document | Unchanged]:
    with _open(source.real_path()) as database:
        if "transcript_events" not in database.tables:
            return
        sessions = _Sessions(source, database)
        yield from sessions.live()
        yield from sessions.cold()
        yield from sessions.archived()
        if sessions.passed_over:
            counts = ", ".join(f"{count} {reason}" for reason, count in sorted(sessions.passed_over.items()))
            source.notice = ("sessions_left_out", f"Sessions that were not read: {counts}.")


class _Sessions:
    def __init__(self, source: Source, database: _Database) -> None:
        self.source, self.database = source, database
        self.windows = database.keyed("session_windows")
        self.nodes = database.keyed("session_nodes", "session_key")
        self.keys = {row.get("current_session_id"): key for key, row in self.nodes.items()}
        self.conversations = database.keyed("conversations", "conversation_id")
        self.forgotten = set(database.forgotten())
        self.passed_over = Counter[str]()
        query = "select session_id, max(seq), count(*) from transcript_events group by 1"
        self.extents = {row[0]: tuple(row[1:]) for row in database.connection.execute(query)}

    def live(self) -> Iterator[Document | Unchanged]:
        states = self.database.keyed("session_transcript_index_state")
        rewrites = self.database.keyed("transcript_rewrite_watermarks")
        for session_id, (last, count) in self.extents.items():
            if self._is_forgotten(session_id):
                continue
            state, session = states.get(session_id, {}), self._describe(session_id)
            generation = rewrites.get(session_id, {}).get("generation")
            fingerprint = self._fingerprint(session, last, count, generation, state)
            # With no record of rewrites, only the content can tell that history is unchanged.
            if generation is not None and self.source.known_parts.get(session_id) == fingerprint:
                yield Unchanged(session_id)
                continue
            active = None
            if not state.get("needs_rebuild") and state.get("indexed_seq") == last:
                where = "where session_id = ? order by active_position"
                rows = self.database.rows("session_transcript_active_events", where, session_id)
                active = [row["event_seq"] for row in rows] or None
            left_out = Counter[str]()
            rows = self.database.rows("transcript_events", "where session_id = ? order by seq", session_id)
            document = read_session(self.source, _events(rows, left_out), left_out, session, session_id, active)
            yield self._named(document, session_id, fingerprint, rank=0)

    def cold(self) -> Iterator[Document | Unchanged]:
        for row in self.database.rows("session_transcript_cold_archives"):
            session_id = row["session_id"]
            if self._is_forgotten(session_id):
                continue
            part = f"{session_id}/cold" if session_id in self.extents else session_id
            session = self._describe(session_id)
            fingerprint = self._fingerprint(session, "cold", row.get("archive_sha256"), row.get("last_seq"))
            if self.source.known_parts.get(part) == fingerprint:
                yield Unchanged(part)
                continue
            file = self.source.location.parent.parent / "sessions" / "cold" / Path(row["archive_name"] or "").name
            if not row.get("archive_blob") and not file.is_file():
                self.passed_over["with a missing cold archive"] += 1
                continue
            left_out = Counter[str]()
            events, active = _cold_rows(row.get("archive_blob") or file, left_out)
            document = read_session(self.source, _events(events, left_out), left_out, session, session_id, active)
            yield self._named(document, part, fingerprint, rank=0)

    def archived(self) -> Iterator[Document | Unchanged]:
        for row in self.database.rows("session_transcript_archives"):
            session_id = row["session_id"]
            if self._is_forgotten(session_id):
                continue
            if row.get("reason") == "deleted" and not self.source.corpus.include_deleted:
                self.passed_over["deleted"] += 1
                continue
            part, blob = f"{session_id}/{row.get('generation')}", row.get("archive_blob") or b""
            session = self._describe(session_id, row.get("session_key"))
            fingerprint = self._fingerprint(session, row.get("archive_name"), len(blob))
            if self.source.known_parts.get(part) == fingerprint:
                yield Unchanged(part)
                continue
            left_out = Counter[str]()
            events = records(blob.encode() if isinstance(blob, str) else blob, left_out)
            document = read_session(self.source, events, left_out, session, session_id)
            yield self._named(document, part, fingerprint, rank=1)

    def _is_forgotten(self, session_id: str) -> bool:
        if session_id in self.forgotten:
            self.passed_over["forgotten"] += 1
        return session_id in self.forgotten

    def _fingerprint(self, *parts: object) -> str:
        return digest(parts, self.source.facts, self.source.corpus, self.source.agent, self.source.timezone)

    def _named(self, document: Document, part: str, fingerprint: str, rank: int) -> Document:
        document.part, document.fingerprint, document.copy_rank = part, fingerprint, rank
        if bad := document.left_out["bad_line"]:
            self.source.notice = ("bad_lines", f"{bad:,} damaged event(s) in session {part} were passed over.")
        return document

    def _describe(self, session_id: str, key: str | None = None) -> Session:
        window = self.windows.get(session_id, {})
        key = as_text(window.get("session_key"), key, self.keys.get(session_id))
        node = self.nodes.get(key or "", {})
        conversation = self.conversations.get(window.get("primary_conversation_id") or "", {})
        entry = parse_record(node.get("entry_json") or "") or {}
        columns = {
            "chatType": as_text(window.get("chat_type"), conversation.get("kind")),
            "channel": as_text(window.get("channel"), conversation.get("channel")),
            "accountId": as_text(window.get("account_id"), conversation.get("account_id")),
            "label": as_text(node.get("label"), node.get("display_name"), conversation.get("label")),
        }
        return describe(key, entry | {name: value for name, value in columns.items() if value})


def _events(rows: Iterator[Record], left_out: Counter[str]) -> Iterator[tuple[int, Record]]:
    for row in rows:
        event = parse_record(row.get("event_json") or _decompress(row))
        if event is None:
            left_out["bad_line"] += 1
        else:
            event.setdefault("timestamp", row.get("created_at"))
            yield row["seq"], event


def _decompress(row: Record) -> bytes:
    import zstandard

    size = row.get("event_utf8_bytes") or 0
    try:
        reader = zstandard.ZstdDecompressor().stream_reader(row.get("event_zstd") or b"")
        raw = reader.read(min(size, MAX_LINE_BYTES) + 1)
    except zstandard.ZstdError:
        return b""
    return raw if len(raw) == size else b""


def _cold_rows(origin: Path | bytes, left_out: Counter[str]) -> tuple[Iterator[Record], list[int] | None]:
    rows: dict[str, list[Record]] = {"event": [], "active": [], "index": []}
    for _, record in records(origin, left_out):
        rows.get(as_text(record.get("kind")) or "", []).append(as_object(record.get("row")))
    events = sorted(rows["event"], key=lambda row: row["seq"])
    is_stale = any(
        state.get("needs_rebuild") or (events and state.get("indexed_seq") != events[-1]["seq"])
        for state in rows["index"]
    )
    active = [row["event_seq"] for row in sorted(rows["active"], key=lambda row: row["active_position"])]
    return iter(events), None if is_stale else active or None


READER = Reader("openclaw_sqlite", lambda source: source.location.name == FILE_NAME, read)
