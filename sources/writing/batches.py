"""Redact a batch of documents and their entries, and store it."""

from dataclasses import dataclass, field

import polars as pl

from ...store.cleaning.redaction import redact_column
from ...store.hashing import digest
from ...store.schema import Table
from ...store.tables import sources as tables
from ...store.warehouse.database import Warehouse
from ..records import Entry, Message, StoredMemory, ToolCall
from . import entry_columns
from .copies import FORKED_RANK
from .entry_columns import EntryColumns
from .rows import UNREDACTED, Row, described, secret_row
from .withholding import Withheld

PER_DOCUMENT = (
    tables.DOCUMENTS,
    tables.MESSAGES,
    tables.SET_ASIDE_MESSAGES,
    tables.TOOL_CALLS,
    tables.SET_ASIDE_TOOL_CALLS,
    tables.RECORDS,
    tables.SET_ASIDE_RECORDS,
    tables.PROFILES,
    tables.REDACTIONS,
)
_INHERITED = ("corpus", "agent", "scope", "path", "conversation_id", "chat_type")
_SETTLED_LATE = ("scope", "chat_type")
_TABLES: dict[type[Entry], tuple[Table, Table]] = {
    Message: (tables.MESSAGES, tables.SET_ASIDE_MESSAGES),
    ToolCall: (tables.TOOL_CALLS, tables.SET_ASIDE_TOOL_CALLS),
    StoredMemory: (tables.RECORDS, tables.SET_ASIDE_RECORDS),
}
# The corpus is no part of a key, so that a second export adds nothing twice wherever it was put.
_KEY = "left(md5(concat_ws(chr(31), {})), 20)"
_SAID_KEY = _KEY.format("agent, coalesce(first_said_in, conversation_id, document_id), message_id, part")
_SAID = {
    "message_key": _SAID_KEY,
    "call_key": _SAID_KEY,
    "copy_rank": f"copy_rank + if(first_said_in is null, 0, {FORKED_RANK})",
    "text": "if(is_active, text, '')",
    "sent_at": "to_timestamp(sent_at)",
    "called_at": "to_timestamp(called_at)",
    "channel": "coalesce(entries.channel, owners.channel)",
    "is_machine": "machine_reason is not null",
    "wrappers": "if(wrappers = '', [], string_split(wrappers, ','))",
}
_STORED = {
    "record_key": _KEY.format("coalesce(entries.agent, owners.agent), identity"),
    "agent": "coalesce(entries.agent, owners.agent)",
    "scope": "coalesce(entries.scope, owners.scope)",
    "copy_rank": "entries.copy_rank",
    "text": _SAID["text"],
    "written_at": "to_timestamp(written_at)",
}


@dataclass
class Draft:
    """A document as one batch has it. A long one is in several, and whole only in the last."""

    row: Row
    copy_rank: int
    is_whole: bool = False
    profiles: list[Row] = field(default_factory=list)
    hashes: list[int] = field(default_factory=list)
    """Of its entries so far. Their sum does not depend on where the batches end."""
    written_as: list[Row] = field(default_factory=list)
    """Its row in each earlier batch. A lazy reader may learn the scope only at the end."""


@dataclass
class Batch:
    outdated: list[str] = field(default_factory=list)
    """Documents whose stored rows go first."""
    drafts: list[Draft] = field(default_factory=list)
    entries: dict[type[Entry], EntryColumns] = field(default_factory=lambda: {k: EntryColumns(k) for k in _TABLES})
    rows: int = 0
    characters: int = 0


def store(warehouse: Warehouse, batch: Batch, withheld: Withheld) -> dict[str, tuple[str, str | None]]:
    """Returns the revision and fingerprint of each document that is now whole."""
    for table in PER_DOCUMENT:
        warehouse.delete(table, "document_id", batch.outdated)
    if not batch.drafts:
        return {}
    documents = pl.DataFrame([draft.row for draft in batch.drafts], schema=tables.DOCUMENTS.polars_schema)
    texts, found = redact_column(documents["text"])
    documents = documents.with_columns(texts, *(redact_column(documents[name])[0] for name in UNREDACTED))
    documents = withheld.expunged.frame(documents, tables.DOCUMENTS)
    owners = documents.select("document_id", "channel", "account", *_INHERITED).with_row_index("slot")
    owners = owners.with_columns(copy_rank=pl.Series([draft.copy_rank for draft in batch.drafts]))
    secrets = [
        secret_row(owners.row(slot, named=True), secret) for slot, secret in found if batch.drafts[slot].is_whole
    ]
    for kind, columns in batch.entries.items():
        if len(columns):
            entries = withheld.without_erased(columns.take(), owners) if kind is Message else columns.take()
            entries = withheld.expunged.frame(_redacted(entries, owners, secrets), _TABLES[kind][0])
            hashes = entries.select("slot", hash=entries.drop("slot").hash_rows().cast(pl.Int128))
            for slot, total in hashes.group_by("slot").sum().rows():
                batch.drafts[slot].hashes.append(total)
            _insert(warehouse, kind, entries, owners)
    warehouse.insert(tables.REDACTIONS, secrets)
    for draft in batch.drafts:
        draft.profiles = withheld.profiles(draft.profiles)
    return _finish(warehouse, batch.drafts, documents)


def _redacted(entries: pl.DataFrame, owners: pl.DataFrame, secrets: list[Row]) -> pl.DataFrame:
    """Adds to `secrets` a row of `redactions` for each one that was in a text."""
    if "text" in entries:
        texts, found = redact_column(entries["text"])
        places = entries.select(name for name in ("slot", "line", "end_line", "agent", "scope") if name in entries)
        for at, secret in found:
            own = {name: value for name, value in places.row(at, named=True).items() if value is not None}
            # A message in a JSON file has one line, however many its text has.
            own["line"] = min(own["line"] + secret.line_offset, own.get("end_line", own["line"]))
            secrets.append(owners.row(own["slot"], named=True) | own | described(secret))
        entries = entries.with_columns(texts)
    return entries.with_columns(redact_column(entries[name])[0] for name in entry_columns.UNREDACTED if name in entries)


def _insert(warehouse: Warehouse, kind: type[Entry], entries: pl.DataFrame, owners: pl.DataFrame) -> None:
    """Everything active goes in as kept. Settling the copies afterwards moves the few that are not."""
    derived = {Message: _SAID, ToolCall: _SAID | {"path": "entries.path"}, StoredMemory: _STORED}[kind]
    for table, rows in zip(_TABLES[kind], (entries.filter("is_active"), entries.filter(is_active=False)), strict=True):
        if len(rows):
            columns = ", ".join(derived.get(name, f'"{name}"') for name in table.names)
            statement = f"insert into {table.name} select {columns} from entries join owners using (slot)"
            _execute(warehouse, statement, entries=rows, owners=owners)


def _finish(warehouse: Warehouse, drafts: list[Draft], documents: pl.DataFrame) -> dict[str, tuple[str, str | None]]:
    states: dict[str, tuple[str, str | None]] = {}
    for draft, fields in zip(drafts, documents.drop("fingerprint").hash_rows(), strict=True):
        if not draft.is_whole:
            draft.written_as.append(draft.row)
            continue
        revision = digest(fields, sum(draft.hashes), draft.copy_rank, draft.profiles)
        states[draft.row["document_id"]] = (revision, draft.row["fingerprint"])
        for name in _SETTLED_LATE if draft.written_as else ():
            if any(row[name] != draft.row[name] for row in draft.written_as):
                _correct(warehouse, draft.row, name)
    revisions = pl.Series("revision", [revision for revision, _ in states.values()], pl.String)
    whole = documents.filter(pl.Series([draft.is_whole for draft in drafts]))
    _execute(warehouse, "insert into documents by name from whole", whole=whole.with_columns(revisions))
    warehouse.insert(tables.PROFILES, [row for draft in drafts for row in draft.profiles])
    return states


def _correct(warehouse: Warehouse, row: Row, name: str) -> None:
    for table in (*_TABLES[Message], *_TABLES[ToolCall], tables.REDACTIONS):
        if name in table.names:
            warehouse.execute(
                f"update {table.name} set {name} = ? where document_id = ?", [row[name], row["document_id"]]
            )


@dataclass
class _Loan:
    """DuckDB keeps whatever was registered until its transaction ends, so it gets something that can be emptied."""

    frame: pl.DataFrame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def _execute(warehouse: Warehouse, statement: str, **frames: pl.DataFrame) -> None:
    loans = {name: _Loan(frame) for name, frame in frames.items()}
    for name, loan in loans.items():
        warehouse.connection.register(name, loan)
    warehouse.execute(statement)
    for name, loan in loans.items():
        warehouse.connection.unregister(name)
        loan.frame = pl.DataFrame()
