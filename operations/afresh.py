"""Read the corpora as they are now, with no model, and leave the home as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from ..quality.notes.in_files import FileNotes
from ..quality.notes.store import NoteStore
from ..sources.notes_only import read_notes
from ..store.cleaning.expunged import Expunged, hidden_entries
from ..store.home import Home
from ..store.installation import is_whole
from ..store.journal.database import Journal
from ..store.settings.declared import Settings
from ..store.settings.file import resolve_path


@contextmanager
def read_afresh(home: Home, settings: Settings, journal: Journal) -> Iterator[NoteStore]:
    """What `journal` withholds stays withheld. Notes alone need no warehouse, which saves most of the time."""
    # A relative path starts at the real home.
    corpora = {
        name: corpus.model_copy(update={"path": str(resolve_path(home, corpus.path))})
        for name, corpus in settings.corpora.items()
    }
    settings = settings.model_copy(update={"corpora": corpora})
    has_reviewed_blocks = any(journal.mark("overrides"))
    read = None if has_reviewed_blocks else read_notes(home, settings, Expunged.load(journal), is_whole())
    if read:
        yield FileNotes(read, settings, journal)
        return
    with TemporaryDirectory(prefix="memlens-") as folder, _in_warehouse(Path(folder), settings, journal) as store:
        yield store


@contextmanager
def _in_warehouse(folder: Path, settings: Settings, journal: Journal) -> Iterator[NoteStore]:
    from ..analysis.chunking.chunker import Chunker
    from ..analysis.chunking.splitting import EstimatedTokens
    from ..analysis.chunking.stage import chunk_documents
    from ..analysis.usage.stage import TRACE_USAGE
    from ..quality.gate.stage import gate_by_rules
    from ..quality.notes.in_warehouse import WarehouseNotes
    from ..sources.ingest import INGEST
    from ..store.stages import Build
    from ..store.warehouse.database import Warehouse

    scratch = Home(folder.resolve())
    for entry in hidden_entries(journal):
        Journal(scratch).add("expunged", entry)
    for sender in journal.rows("select * from erased_senders"):
        Journal(scratch).add("erased_senders", sender)
    warehouse = Warehouse(scratch.warehouse)
    try:
        # It is never committed, so nothing is written unless memory runs short.
        warehouse.connection.begin()
        build = Build(scratch, settings, warehouse)
        INGEST.update(build)
        chunk_documents(
            build, lambda _: Chunker(EstimatedTokens(), settings.chunking.max_tokens, ZoneInfo(settings.timezone))
        )
        gate_by_rules(build, journal)
        TRACE_USAGE.update(build)
        yield WarehouseNotes(build)
    finally:
        warehouse.close()
