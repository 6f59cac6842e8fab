"""Load one agent's notes from the warehouse, with their dates."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...sources.writing.curated import curated_kind
from ...store.access import literals
from ...store.journal.items import FILE_KINDS
from ...store.queries import Queries
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from .dating import read_dated_lines
from .model import Block, Note

if TYPE_CHECKING:
    import polars as pl

Row = Mapping[str, Any]
_BLOCKS = f"""
    select b.document_id, b.scope, b.chunk_id, b.block, b.text, b.start_line, b.end_line,
        if(c.event_time_basis = 'review', c.event_time, b.event_time), if(c.event_time_basis = 'review', 'review', b.event_time_basis),
        b.status, b.speaker, b.machine_reason, coalesce(q.reasons, []), c.served_as
    from candidate_chunks b left join quarantine q using (chunk_id)
        left join (from {ACCEPTED_BLOCKS} where agent = $agent) c on c.chunk_id = b.chunk_id
    where b.agent = $agent and {{where}} order by b.document_id, b.scope, b.position"""
_DOCUMENTS = """
    select document_id, d.corpus, d.path, d.kind, d.text, d.event_time, d.is_workspace_file, root, s.format
    from documents d left join sources s using (source_id) left join corpora c on c.corpus = coalesce(s.configured_corpus, d.corpus)
    where syntax != 'code' and document_id in (select document_id from candidate_chunks b where agent = $agent and {where})"""
_PLACES = """select document_id, d.corpus, d.agent, d.scope, d.path, root, s.format
    from documents d left join sources s using (source_id) left join corpora c on c.corpus = d.corpus
    where document_id in {}"""


def load_notes(database: Queries, agent: str, only: Sequence[str] | None = None) -> list[Note]:
    """In the order of their paths. Their roles are not set yet. `only` holds the ids of the documents to load."""
    chosen = "true" if only is None else f"b.document_id in {literals(only)}"
    notes = _load(
        database, agent, f"(b.kind = 'note' or b.kind = 'skill' and lower(b.path) like '%skill.md') and {chosen}"
    )
    return sorted(notes, key=lambda note: (note.corpus, note.path, note.scope))


def unread_notes(database: Queries, document_ids: Iterable[str]) -> Iterator[Note]:
    """Yield the notes with these ids, without their text."""
    for row in database.frame(_PLACES.format(literals(sorted(document_ids)))).to_dicts():
        names = (row[name] for name in ("document_id", "corpus", "agent", "scope", "path"))
        yield Note(*names, root=row["root"] and Path(row["root"]), text="", format=row["format"])


def _load(database: Queries, agent: str, where: str) -> Iterator[Note]:
    named = {"agent": agent}
    documents = {row["document_id"]: row for row in database.frame(_DOCUMENTS.format(where=where), named).to_dicts()}
    commits = database.frame("from line_dates where agent = $agent", named).rows_by_key("document_id", named=True)
    blocks = database.frame(_BLOCKS.format(where=where), named)
    # Each record of a store has a scope of its own.
    for (document_id, scope), own in blocks.partition_by(
        "document_id", "scope", as_dict=True, include_key=False
    ).items():
        if not (document := documents.get(document_id)):
            continue
        root = Path(document["root"]) if document["root"] else None
        note = Note(
            str(document_id), document["corpus"], agent, str(scope), document["path"], root, document["text"] or ""
        )
        note.format = document["format"] or _curated_format(document)
        note.is_workspace_file = document["is_workspace_file"]
        note.parse = partial(_parse, own, commits.get(document_id, []))
        yield note


def _parse(blocks: "pl.DataFrame", commits: Sequence[Row], note: Note) -> None:
    read_dated_lines(note, [Block(*row) for row in blocks.iter_rows()], commits)


def _curated_format(document: Row) -> str:
    """Cards and claims say how things are, and a kept file is only something to look up."""
    return "kept_file" if curated_kind(document) in FILE_KINDS else "card"
