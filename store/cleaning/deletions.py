"""Remember that text has left the sources, so that its bytes are scrubbed from the home within a day."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from ..home import Home, write_atomically

# A scrub rewrites the warehouse and the index, so a day's deletions share one. An hourly run is still in time.
_SCRUB_AFTER = timedelta(hours=23)


def _note(home: Home) -> Path:
    return home.root / "deleted-at.txt"


def note_deletion(home: Home) -> None:
    """Only the first since the last scrub counts, so that steady editing cannot put the scrub off."""
    if not _note(home).exists():
        write_atomically(_note(home), datetime.now(UTC).isoformat())


def scrub_due_at(home: Home) -> datetime | None:
    """Return None if nothing has been deleted since the last scrub."""
    now = datetime.now(UTC)
    try:
        deleted_at = datetime.fromisoformat(_note(home).read_text())
        return deleted_at + _SCRUB_AFTER if deleted_at <= now else now  # The clock was set back.
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        return now


def is_scrub_due(home: Home) -> bool:
    due_at = scrub_due_at(home)
    return due_at is not None and due_at <= datetime.now(UTC)


def note_scrub(home: Home) -> None:
    _note(home).unlink(missing_ok=True)
