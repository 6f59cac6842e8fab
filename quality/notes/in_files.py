"""Notes straight from their files, with no warehouse. They go through a run's own readers, chunker and gate."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from ...analysis.chunking.chunker import Chunker
from ...analysis.chunking.splitting import EstimatedTokens
from ...sources.history.blaming import dated_runs, is_dated_by_git
from ...sources.history.git import Repositories
from ...sources.notes_only import NotesRead
from ...store.cleaning.redaction import MARKER
from ...store.cores import on_all_cores
from ...store.hashing import digest
from ...store.journal.database import Journal
from ...store.settings.declared import Settings
from ...store.stages import Build
from ..gate.rules import broken_rules
from .dating import read_dated_lines
from .model import Block, Note
from .store import NumberedLine, Row, numbered

_OF_A_BLOCK = ("chunk_id", "block", "text", "start_line", "end_line", "event_time", "event_time_basis")
_Parsed = tuple[list[tuple[Any, ...]], list[Row]]
"""The fields of each of a note's blocks, and its runs of lines by commit."""
# Asking Git about one note takes as long as parsing this many characters.
_CHARACTERS_PER_BLAME = 50_000


class FileNotes:
    """A `NoteStore`."""

    def __init__(self, read: NotesRead, settings: Settings, journal: Journal) -> None:
        self.build: Build | None = None
        self.settings, self.journal = settings, journal
        self.roots, self.whole_corpora, self.sources = read.roots, read.whole_corpora, read.sources
        self._documents = {row["document_id"]: row for row in read.documents}
        self._by_path = {(row["corpus"], row["path"]): row for row in read.documents}
        self._sources = {row["source_id"]: row for row in read.sources}
        self._secrets, self._repositories = list[Row](read.secrets), Repositories()
        self._chunker = Chunker(EstimatedTokens(), settings.chunking.max_tokens, ZoneInfo(settings.timezone))
        self._parsed: dict[str, _Parsed] = {}

    def agents(self) -> list[str]:
        return sorted({row["agent"] for row in (*self._documents.values(), *self._secrets)})

    def notes(self, agent: str) -> list[Note]:
        own = (row for row in self._documents.values() if row["agent"] == agent and _is_for_rules(row))
        return sorted(map(self._note, own), key=lambda note: (note.corpus, note.path))

    def _note(self, row: Row) -> Note:
        source = self._sources[row["source_id"]]
        names = (row[name] for name in ("document_id", "corpus", "agent", "scope", "path"))
        return Note(
            *names,
            root=self.roots[source["configured_corpus"]],
            text=row["text"],
            format=source["format"],
            is_workspace_file=row["is_workspace_file"],
            parse=partial(self._fill, row),
        )

    def read_ahead(self, notes: Iterable[Note]) -> None:
        rows = [self._documents[note.document_id] for note in notes if note.parse]
        sizes = [len(row["text"]) + _CHARACTERS_PER_BLAME * bool(self._tracked(row)) for row in rows]
        for row, parsed in on_all_cores(self._parse, rows, sizes):
            self._parsed[row["document_id"]] = parsed

    def _fill(self, row: Row, note: Note) -> None:
        blocks, runs = self._parsed.pop(row["document_id"], None) or self._parse(row)
        read_dated_lines(note, [Block(*fields) for fields in blocks], runs)

    def _tracked(self, row: Row) -> tuple[Any, str] | None:
        """Return the repository that dates a note's lines, and the note's path in it."""
        corpus = self.settings.corpora.get(row["corpus"])
        if not (corpus and corpus.git and is_dated_by_git(row)):
            return None
        location = self.roots[row["corpus"]] / row["path"]
        if not (repository := self._repositories.holding(location.parent)):
            return None
        path = location.relative_to(repository.folder).as_posix()
        return (repository, path) if path in repository.files else None

    def _parse(self, row: Row) -> _Parsed:
        runs: list[Row] = []
        if tracked := self._tracked(row):
            runs += dated_runs(*tracked, row["text"], self.settings.corpora[row["corpus"]].encoding)
        chunks = list(self._chunker.placed({**row, "line_dates": [run for run in runs if not run["is_imported"]]}))
        reasons = broken_rules((chunk["text"], chunk.get("machine_reason")) for chunk in chunks)
        return [
            (
                *map(chunk.get, _OF_A_BLOCK),
                chunk["status"],
                None,
                chunk["machine_reason"],
                why,
                None if why else chunk["chunk_id"],
            )
            for chunk, why in zip(chunks, reasons, strict=True)
        ], runs

    def secrets(self, agent: str) -> Sequence[Row]:
        distinct = {tuple(row.values()): row for row in self._secrets if row["agent"] == agent}.values()
        holders = {key: self._redacted_blocks(key) for key in {row["document_id"] for row in distinct}}
        found = []
        for row in sorted(distinct, key=lambda row: (row["path"], row["line"], row["secret_kind"])):
            marker = MARKER.format(row["secret_kind"])
            own = [
                one
                for one in holders[row["document_id"]]
                if one["start_line"] <= row["line"] <= one["end_line"] and marker in one["text"]
            ]
            blocks = [{"chunk_id": one["chunk_id"], "served_as": one["chunk_id"]} for one in own]
            text_hash = min((digest(one["embedded_text"]) for one in own), default=None)
            found.append({**row, "blocks": blocks, "text_hash": text_hash})
        return found

    def _redacted_blocks(self, document_id: str) -> list[Row]:
        """Return the accepted blocks of a note that have a secret's marker."""
        document = self._documents.get(document_id)
        chunks = self._chunker.placed(document, document["records"]) if document else ()
        marked = [chunk for chunk in chunks if "[REDACTED:" in chunk["text"]]
        reasons = broken_rules((chunk["text"], chunk.get("machine_reason")) for chunk in marked)
        return [chunk for chunk, why in zip(marked, reasons, strict=True) if not why]

    def add_secrets(self, rows: Sequence[Row]) -> None:
        self._secrets += rows

    def lines(self, corpus: str, path: str) -> Sequence[NumberedLine] | None:
        row = self._by_path.get((corpus, path))
        return numbered(row["text"] or "") if row else None

    def unread_notes(self, document_ids: Iterable[str]) -> Iterable[Note]:
        return [self._note(self._documents[key]) for key in sorted(document_ids)]


def _is_for_rules(row: Row) -> bool:
    is_skill = row["kind"] == "skill" and Path(row["path"]).name.lower().endswith("skill.md")
    return bool(row["text"]) and row["syntax"] != "code" and (row["kind"] == "note" or is_skill)
