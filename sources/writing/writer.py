"""Gather documents into batches of bounded size, however long one is, and store each while the next is read."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from ...store.decoding import tidy
from ...store.settings.corpus import Corpus
from ...store.warehouse.database import Warehouse
from ..reading import WriteError, is_indexable
from ..records import Document, Entry, Message, Source, StoredMemory, ToolCall
from .batches import Batch, Draft, store
from .departures import Departures
from .rows import document_row, profile_rows
from .withholding import Withheld

_ROWS_PER_WRITE = 20_000
_CHARACTERS_PER_WRITE = 10 << 20
_ENTRIES_PER_STEP = 1000
_MEMORY_BYTES = 256 << 20


class Writer:
    def __init__(self, warehouse: Warehouse, withheld: Withheld) -> None:
        self.warehouse, self._withheld = warehouse, withheld
        self.revisions: dict[str, tuple[str, str | None]] = {}
        """The revision and fingerprint of each document that was stored."""
        self.departures = Departures(warehouse)
        self._batch = Batch()
        self._thread = ThreadPoolExecutor(1)
        self._storing: Future[None] | None = None
        self._memory_bytes = 0

    @contextmanager
    def working(self) -> Iterator[None]:
        """Inside it, nothing else may use the warehouse. All is stored when it ends, and DuckDB's memory is left
        limited, since the commit needs that too."""
        with self._thread:
            yield
            self._flush()

    def remove(self, document_ids: list[str]) -> None:
        self._batch.outdated += document_ids

    def add(self, source: Source, source_id: str, corpus: str, document: Document) -> bool:
        """Consumes its entries, and tells whether it holds anything to index."""
        self._batch.drafts.append(Draft(document_row(source, source_id, corpus, document), document.copy_rank))
        has_words, position = False, 0
        for entries, characters in _steps(document):
            _apply_settings(entries, source.corpus)
            self._add_entries(entries, range(position, position := position + len(entries)))
            has_words = has_words or any(map(is_indexable, entries))
            self._grow(len(entries), characters)
        draft = self._batch.drafts[-1]
        if not isinstance(document.entries, list):
            draft.row = document_row(source, source_id, corpus, document)
        draft.profiles, draft.is_whole = profile_rows(draft.row, document), True
        self._grow(1, len(document.text or ""))
        return has_words or bool(document.text or document.profiles)

    def abandon(self, document_ids: list[str]) -> None:
        """Take back the documents of a source that failed part of the way through."""
        self._flush()
        self._batch = Batch(outdated=document_ids)
        for identifier in document_ids:
            self.revisions.pop(identifier, None)

    def _flush(self) -> None:
        self._hand_over()
        self._wait()

    def _add_entries(self, entries: list[Entry], positions: range) -> None:
        slot, kinds = len(self._batch.drafts) - 1, set(map(type, entries))
        for kind in kinds:
            if len(kinds) == 1:
                self._batch.entries[kind].add(slot, positions, entries)
            else:
                places = [at for at, entry in enumerate(entries) if type(entry) is kind]
                self._batch.entries[kind].add(slot, [positions[at] for at in places], [entries[at] for at in places])

    def _grow(self, rows: int, characters: int) -> None:
        self._batch.rows += rows
        self._batch.characters += characters
        if self._batch.rows > _ROWS_PER_WRITE or self._batch.characters > _CHARACTERS_PER_WRITE:
            try:
                self._hand_over()
            except Exception as error:
                raise WriteError from error

    def _hand_over(self) -> None:
        self._wait()
        full = self._batch
        self._batch = Batch(drafts=[replace(draft) for draft in full.drafts[-1:] if not draft.is_whole])
        self._storing = self._thread.submit(self._store, full)

    def _wait(self) -> None:
        if self._storing:
            self._storing.result()

    def _store(self, batch: Batch) -> None:
        # DuckDB would hold on to all that it is given, up to most of the machine. One long text must still fit.
        size = _MEMORY_BYTES + 12 * max(0, batch.characters - _CHARACTERS_PER_WRITE)
        if size > self._memory_bytes:
            self._memory_bytes = size
            self.warehouse.execute(f"set memory_limit = '{size}B'")
        self.departures.remember(batch.outdated)
        self.revisions |= store(self.warehouse, batch, self._withheld)


def _apply_settings(entries: list[Entry], corpus: Corpus) -> None:
    agent_speakers = {tidy(name).casefold() for name in corpus.agent_speakers}
    for entry in entries if agent_speakers or corpus.agent else ():
        if isinstance(entry, StoredMemory):
            entry.agent = corpus.agent or entry.agent
        elif isinstance(entry, Message) and entry.role == "user":
            names = (tidy(name).casefold() for name in (entry.speaker, entry.speaker_id) if name)
            if not agent_speakers.isdisjoint(names):
                entry.role, entry.is_bot = "assistant", False


def _steps(document: Document) -> Iterator[tuple[list[Entry], int]]:
    """Its entries, a few at a time, with the length of their text."""
    entries: list[Entry] = []
    characters = 0
    for entry in document.entries:
        entries.append(entry)
        if not isinstance(entry, ToolCall):
            characters += len(entry.text)
        if len(entries) == _ENTRIES_PER_STEP or characters > _CHARACTERS_PER_WRITE:
            yield entries, characters
            entries, characters = [], 0
    if entries:
        yield entries, characters
