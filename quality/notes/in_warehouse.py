"""The notes that a warehouse holds."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from ...store.journal.database import Journal
from ...store.settings.file import resolve_path
from ...store.stages import Build
from ...store.tables.sources import REDACTIONS
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from .loading import load_notes, unread_notes
from .model import Note
from .store import NumberedLine, Row, numbered

_AGENTS = """select agent from candidate_chunks where kind != 'conversation'
    union select agent from tool_calls union select agent from redactions order by 1"""
_SECRETS = f"""select r.*, list({{chunk_id: chunk_id, served_as: served_as}} order by position) filter (chunk_id is not null) as blocks,
        min(text_hash) as text_hash
    from (select distinct * from redactions where agent = ?) r left join {ACCEPTED_BLOCKS} c
        on c.document_id = r.document_id and line between start_line and end_line
        and contains(text, '[REDACTED:' || secret_kind || ']')
    group by all order by r.path, line, secret_kind"""
_MESSAGES = """select line, string_agg(text, chr(10) order by position), min(sent_at) from messages
    where corpus = ? and path = ? group by 1"""


class WarehouseNotes:
    """A `NoteStore`."""

    def __init__(self, build: Build) -> None:
        self.build: Build | None = build
        self.settings, self.journal, self._warehouse = build.settings, Journal(build.home), build.warehouse
        self.roots = {name: Path(root) for name, root in build.warehouse.rows("select corpus, root from corpora")}
        self.whole_corpora = {
            name
            for name, corpus in build.settings.corpora.items()
            if resolve_path(build.home, corpus.path).resolve() == self.roots.get(name)
        }

    @property
    def sources(self) -> Sequence[Row]:
        return self._sources

    @cached_property
    def _sources(self) -> Sequence[Row]:
        return self._warehouse.frame("select * exclude (fingerprint) from sources order by path").to_dicts()

    def agents(self) -> list[str]:
        return [agent for (agent,) in self._warehouse.rows(_AGENTS)]

    def notes(self, agent: str) -> list[Note]:
        return load_notes(self._warehouse, agent)

    def read_ahead(self, notes: Iterable[Note]) -> None:
        """Their blocks are stored, so there is nothing to do ahead."""

    def secrets(self, agent: str) -> Sequence[Row]:
        return self._warehouse.frame(_SECRETS, [agent]).to_dicts()

    def add_secrets(self, rows: Sequence[Row]) -> None:
        self._warehouse.insert(REDACTIONS, rows)

    def lines(self, corpus: str, path: str) -> Sequence[NumberedLine] | None:
        stored = self._warehouse.rows("select text from documents where corpus = ? and path = ?", [corpus, path])
        if not stored:
            return None
        return numbered(stored[0][0]) if stored[0][0] else self._warehouse.rows(_MESSAGES, [corpus, path])

    def unread_notes(self, document_ids: Iterable[str]) -> Iterable[Note]:
        return unread_notes(self._warehouse, document_ids)
