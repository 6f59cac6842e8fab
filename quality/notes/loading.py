"""Load one agent's notes from the warehouse, with their dates."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from ...analysis.view import Queries
from ...sources.parsing.times import find_date
from ...sources.writing.curated import curated_kind
from ...store.access import literals
from ...store.journal.items import FILE_KINDS
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from .model import Block, Line, Note, Period
from .parsing import read_lines, read_records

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
_STATED = ("comment", "heading", "file_name", "record", "message", "conversation", "review")
_OF_THE_FILE = ("front_matter", "last_updated", "metadata")
_OPENS_WITH_A_NUMBER = re.compile(r"\W{0,4}(?:\d|[A-Z][a-z]{2,8}\.? \d)")


def load_notes(database: Queries, agent: str, only: Sequence[str] | None = None) -> list[Note]:
    """In the order of their paths. Their roles are not set yet. `only` holds the ids of the documents to load."""
    chosen = "true" if only is None else f"b.document_id in {literals(only)}"
    notes = _load(
        database, agent, f"(b.kind = 'note' or b.kind = 'skill' and lower(b.path) like '%skill.md') and {chosen}"
    )
    return sorted(notes, key=lambda note: (note.corpus, note.path, note.scope))


def _load(database: Queries, agent: str, where: str) -> Iterator[Note]:
    named = {"agent": agent}
    documents = {row["document_id"]: row for row in database.frame(_DOCUMENTS.format(where=where), named).to_dicts()}
    commits = database.frame("from line_dates where agent = $agent", named).rows_by_key("document_id", named=True)
    rows = database.frame(_BLOCKS.format(where=where), named).iter_rows()
    # Each record of a store has a scope of its own.
    for (document_id, scope), group in groupby(rows, lambda row: row[:2]):
        if not (document := documents.get(document_id)):
            continue
        root = Path(document["root"]) if document["root"] else None
        note = Note(document_id, document["corpus"], agent, scope, document["path"], root, document["text"] or "")
        note.format, note.is_workspace_file = (
            document["format"] or _curated_format(document),
            document["is_workspace_file"],
        )
        if note.format == "imported":
            # It is data or code. It costs tokens, and makes no statement.
            read_records(note, [])
        else:
            (read_lines if note.text else read_records)(note, [Block(*row[2:]) for row in group])
        _date_lines(note, commits.get(document_id, []))
        yield note


def _curated_format(document: Row) -> str:
    """Cards and claims say how things are, and a kept file is only something to look up."""
    return "kept_file" if curated_kind(document) in FILE_KINDS else "card"


def _date_lines(note: Note, commits: Sequence[Row]) -> None:
    from_git: dict[int, Period] = {}
    last_commit = max(filter(None, (run["committed_at"] for run in commits)), default=None)
    for run in commits:
        moment = run["committed_at"]
        period = Period(None if run["is_imported"] else moment, moment) if moment else Period(last_commit, None)
        from_git |= dict.fromkeys(range(run["start_line"], run["end_line"] + 1), period)
    block: Block | None = None
    # Backwards, so that a heading takes the date of what stands under it.
    for line in reversed(note.lines):
        block = line.blocks[0] if line.blocks else block
        basis = block.event_time_basis if block else "mtime"
        stated = _opening_date(line) or (block.event_time if block and basis in _STATED else None)
        committed = from_git.get(line.number, Period())
        line.is_dated_entry = bool(stated) and basis not in ("record", "review", "comment")
        if stated:
            day = Period(stated, stated) if basis in ("record", "message") else Period.day_from(stated)
            # A line under an old date may have been edited since.
            line.written = Period(stated, max(filter(None, (day.latest, committed.earliest))))
        elif block and basis in _OF_THE_FILE and not committed.earliest:
            line.written = Period.day_from(block.event_time)
        else:
            line.written = committed


def _opening_date(line: Line) -> datetime | None:
    found = find_date(line.text[:28]) if line.shape != "code" and _OPENS_WITH_A_NUMBER.match(line.text) else None
    return found[0].replace(tzinfo=UTC) if found and found[1][0] <= 4 else None
