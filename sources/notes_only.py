"""Read the corpora's notes into memory. Transcripts and memory stores need the warehouse, and are only noticed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from ..store.cleaning.expunged import Expunged
from ..store.cleaning.redaction import redact, redacted
from ..store.cores import on_all_cores
from ..store.decoding import tidy
from ..store.home import Home
from ..store.settings.declared import Settings
from ..store.settings.file import resolve_path
from ..store.tables.sources import DOCUMENTS, RECORDS, SOURCES
from .finding.discovery import CorpusWalk, claim
from .reading import NOT_INSTALLED, read_source
from .records import Document, Source, StoredMemory, Unchanged
from .writing.rows import UNREDACTED, Row, document_row, label, secret_row, source_row

_STORES = ("mem0", "memory_lancedb", "plur1bus")


@dataclass
class NotesRead:
    """Rows of `sources`, `documents` and `redactions`, as a run would store them."""

    roots: dict[str, Path] = field(default_factory=dict)
    whole_corpora: set[str] = field(default_factory=set)
    sources: list[Row] = field(default_factory=list)
    documents: list[Row] = field(default_factory=list)
    secrets: list[Row] = field(default_factory=list)


@dataclass
class _File:
    row: Row
    documents: list[Row] = field(default_factory=list)
    secrets: list[Row] = field(default_factory=list)
    needs_warehouse: bool = False


def read_notes(home: Home, settings: Settings, expunged: Expunged, must_be_all: bool) -> NotesRead | None:
    """If a file needs the warehouse, return None with `must_be_all`, and otherwise list that file as failed."""
    read = NotesRead()
    found = list(_discover(home, settings, read))
    for rank in sorted({_rank(source) for source, _ in found}):
        some = [(source, row) for source, row in found if _rank(source) == rank]
        for _, file in on_all_cores(partial(_read_file, expunged), some, [_size(source) for source, _ in some]):
            if file.needs_warehouse and must_be_all:
                return None
            read.sources.append(expunged.row_of(SOURCES, file.row))
            read.documents += file.documents
            read.secrets += file.secrets
    read.sources.sort(key=lambda row: row["path"])
    return read


def _discover(home: Home, settings: Settings, read: NotesRead) -> Iterator[tuple[Source, Row]]:
    seen, claimed = set[str](), set[str]()
    for name, corpus in settings.corpora.items():
        walk = CorpusWalk(home, settings, name)
        walk.require_target()
        read.roots[name] = walk.root
        if resolve_path(home, corpus.path).resolve() == walk.root:
            read.whole_corpora.add(name)
        for source in claim(walk, claimed):
            row = source_row(name, source, seen)
            seen.add(row["source_id"])
            yield source, row


def _rank(source: Source) -> int:
    """The files that are likeliest to need the warehouse are read first, since one of them may end the work."""
    return 2 if source.suffix == ".md" else 0 if ".json" in source.name or source.suffix in (".sqlite", ".db") else 1


def _size(source: Source) -> int:
    with suppress(OSError):
        return 0 if source.skipped else source.size
    return 0


def _read_file(expunged: Expunged, found: tuple[Source, Row]) -> _File:
    file = _File(found[1])

    def take(source: Source, document: Document | Unchanged) -> bool:
        assert isinstance(document, Document)  # No part is known from an earlier reading.
        if document.kind == "conversation":
            file.needs_warehouse = True
            return True
        row = document_row(source, file.row["source_id"], file.row["corpus"], document)
        row["text"], secrets = redact(row["text"]) if row["text"] else (None, [])
        row = expunged.row_of(DOCUMENTS, row | {name: row[name] and redacted(row[name]) for name in UNREDACTED})
        file.secrets += [secret_row(row, secret) for secret in secrets]
        records = [entry for entry in document.entries if isinstance(entry, StoredMemory)]
        file.documents.append(row | {"records": list(_with_secrets(records, row, file, expunged))})
        return bool(document.text or records)

    outcome = read_source(found[0], take)
    file.needs_warehouse |= outcome.format in _STORES
    if file.needs_warehouse:
        outcome.status, outcome.why = "failed", NOT_INSTALLED
    if outcome.status == "failed":
        file.documents, file.secrets = [], []
    file.row = file.row | outcome.row
    return file


def _with_secrets(records: list[StoredMemory], document: Row, file: _File, expunged: Expunged) -> Iterator[Row]:
    """Yield the redacted rows of a table that held a secret, and add it to the file's. Rules read no other row of one."""
    # One search of them all is much faster than one of each, and most tables have none.
    if not records or not redact("\n".join(record.text for record in records))[1]:
        return
    for position, record in enumerate(records):
        text, secrets = redact(tidy(record.text))
        owner = document | {
            "agent": label(record.agent) or document["agent"],
            "scope": record.scope or document["scope"],
        }
        for secret in secrets:
            file.secrets.append(
                secret_row(owner, secret) | {"line": min(record.line + secret.line_offset, record.end_line)}
            )
        if secrets:
            fields = asdict(record) | {"text": text, "title": label(record.title), "speaker": label(record.speaker)}
            yield expunged.row_of(RECORDS, fields | {"record_key": record.identity, "position": position})
