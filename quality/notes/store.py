"""Where the rules get their notes from: the warehouse in a run, and the files themselves in `check`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from ...store.journal.database import Journal
from ...store.settings.declared import Settings
from .model import Note

if TYPE_CHECKING:
    from ...store.stages import Build

Row = Mapping[str, Any]
NumberedLine = tuple[int, str, datetime | None]


class NoteStore(Protocol):
    """Every text that it returns is redacted."""

    settings: Settings
    journal: Journal
    roots: dict[str, Path]
    """The folder of each corpus."""
    whole_corpora: set[str]
    """Those that are a whole folder, and not some files of one."""
    build: "Build | None"
    """The warehouse, which alone holds transcripts."""

    @property
    def sources(self) -> Sequence[Row]:
        """Rows of `sources`, in the order of their paths."""
        ...

    def agents(self) -> list[str]: ...

    def notes(self, agent: str) -> list[Note]:
        """In the order of their paths. Their roles are not set yet."""
        ...

    def read_ahead(self, notes: Iterable[Note]) -> None:
        """Take notice that the lines of these notes will be asked for."""

    def secrets(self, agent: str) -> Sequence[Row]:
        """Return the columns of `redactions` for each secret, with the `blocks` that hold it and their `text_hash`."""
        ...

    def add_secrets(self, rows: Sequence[Row]) -> None:
        """Add rows of `redactions` about files that were not read as memory."""

    def lines(self, corpus: str, path: str) -> Sequence[NumberedLine] | None:
        """Return what was read from a note or a transcript, or None if that file was not read."""

    def unread_notes(self, document_ids: Iterable[str]) -> Iterable[Note]:
        """Return these notes' places and formats. They need have no text."""
        ...


def numbered(text: str) -> list[NumberedLine]:
    return [(number, line, None) for number, line in enumerate(text.split("\n"), 1)]
