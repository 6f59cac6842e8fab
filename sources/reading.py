"""Read one source, and say what became of it. A run and a dry run differ only in what takes the documents."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

from ..store.decoding import UnreadableError
from ..store.installation import HOW_TO_INSTALL, is_whole
from ..store.interrupts import raise_if_interrupt
from .parsing.times import is_plausible
from .plugins import BROKEN
from .readers import reader_for
from .records import Document, Entry, Message, Source, StoredMemory, ToolCall, Unchanged
from .writing.rows import Row, label

Take = Callable[[Source, Document | Unchanged], bool]
"""Consumes a document, and tells whether it held anything to index."""
_EMPTY = ("empty", "It holds no text.")
_IMPLAUSIBLE = ("implausible_date", "A date before 1900 or after 2200 was taken as unknown.")
_TIME_FIELDS: dict[type, str] = {Message: "sent_at", ToolCall: "called_at", StoredMemory: "written_at"}
NOT_INSTALLED = ("not_installed", f"The light install reads only notes. {HOW_TO_INSTALL}")
_UNSUPPORTED = ("unsupported_format", "No reader recognises it.")


class WriteError(Exception):
    """A fault of the warehouse, which must not be blamed on the file being read."""


@dataclass
class Outcome:
    status: str = "skipped"
    format: str | None = None
    size_bytes: int | None = None
    why: tuple[str, str] | None = None

    @property
    def row(self) -> Row:
        row = asdict(self)
        reason, detail = row.pop("why") or (None, None)
        return row | {"reason": reason, "detail": label(detail)}


def is_indexable(entry: Entry) -> bool:
    return entry.is_active and (
        not entry.machine_reason if isinstance(entry, Message) else isinstance(entry, StoredMemory)
    )


def read_source(source: Source, take: Take) -> Outcome:
    if source.skipped:
        return Outcome("failed" if source.is_refused else "skipped", why=source.skipped)
    outcome = Outcome()
    try:
        # A copy, so that what it caches is not held for the rest of the run.
        outcome.status, outcome.why = _read(replace(source), take, outcome)
    except WriteError as error:
        raise error.__cause__ or error from None
    except Exception as error:  # One bad file must never stop the rest.
        raise_if_interrupt(error)
        outcome.status, outcome.why = "failed", _explain(error)
    return outcome


def _read(source: Source, take: Take, outcome: Outcome) -> tuple[str, tuple[str, str] | None]:
    outcome.size_bytes = source.size
    reader = reader_for(source)
    if reader is None:
        if source.notice and source.notice[0] == BROKEN:
            return "failed", source.notice
        return "skipped", source.skipped or (_UNSUPPORTED if outcome.size_bytes else _EMPTY)
    outcome.format = reader.format
    has_content = {take(source, _with_plausible_times(source, document)) for document in reader.read(source)}
    if any(has_content):
        return "read", source.notice
    if has_content:
        return "read", source.notice or ("no_indexable_text", "It holds only machine text, tool calls or nothing.")
    return "skipped", source.skipped or source.notice or _EMPTY


def _with_plausible_times(source: Source, document: Document | Unchanged) -> Document | Unchanged:
    """Make a time that cannot be true unknown, whichever reader gave it."""
    if isinstance(document, Unchanged):
        return document

    def checked(entry: Entry) -> Entry:
        field = _TIME_FIELDS.get(type(entry), "")
        if (moment := getattr(entry, field, None)) and not is_plausible(moment):
            setattr(entry, field, None)
            source.notice = source.notice or _IMPLAUSIBLE
        return entry

    is_held = isinstance(document.entries, list)
    document.entries = list(map(checked, document.entries)) if is_held else map(checked, document.entries)
    if document.event_time and not is_plausible(document.event_time):
        times = (getattr(entry, "sent_at", None) for entry in (document.entries if is_held else ()))
        document.event_time, source.notice = next(filter(None, times), None), source.notice or _IMPLAUSIBLE
        document.event_time_basis = "conversation" if document.event_time else "mtime"
    return document


def _explain(error: Exception) -> tuple[str, str]:
    if isinstance(error, UnreadableError):
        return error.reason, str(error)
    if isinstance(error, ModuleNotFoundError) and not is_whole():
        return NOT_INSTALLED
    if isinstance(error, OSError):
        return "unreadable", f"It could not be opened: {error.strerror}."
    # The error's own message could quote the file, secrets and all.
    return "malformed", f"Its structure is not what the reader expects ({type(error).__name__})."
