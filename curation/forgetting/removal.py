"""Take things out of the journal, and ask for the purge that takes them out of every other store."""

from datetime import UTC, datetime, timedelta

from ...store.cleaning.expunged import MARKER, Expunged, entry_for
from ...store.cleaning.folding import search_form
from ...store.cleaning.journal_text import clean_journal
from ...store.cleaning.scrubbing import drop_spare_copies
from ...store.decoding import tidy
from ...store.errors import UsageError
from ...store.journal.database import insert, timestamp
from ...store.journal.items import TRASH_DAYS, Receipt, items, purge, purge_one
from ...store.journal.purges import request_purge
from ..checks import Writer

_MIN_CHARACTERS, _MAX_CHARACTERS = 4, 2000


def purge_item(writer: Writer, kind: str | None, item_id: str) -> Receipt:
    writer.terms.access.require_owner("purge")
    return purge_one(writer.terms, kind, item_id)


def empty_trash(writer: Writer) -> list[Receipt]:
    """Of what has lain there for its full time."""
    terms = writer.terms
    terms.access.require_owner("purge")
    writer.home.create()
    with terms.journal.writing() as connection:
        expired = items(
            terms.journal,
            terms.access,
            "status = 'trashed' and at < ?",
            timestamp(datetime.now(UTC) - timedelta(TRASH_DAYS)),
        )
        return purge(connection, [item.item_id for item in expired], terms.author)


def expunge(writer: Writer, text: str) -> int:
    """Returns how many cards, entities and claims held it."""
    writer.terms.access.require_owner("expunge")
    if writer.terms.access.agent:
        raise UsageError("Expunging covers every agent, so it cannot be done for one.")
    text = tidy(text).strip()
    folded, form = search_form(text)
    # Folding may take the space out of a short Chinese name.
    is_long_enough = len(text) >= _MIN_CHARACTERS and len(folded) >= _MIN_CHARACTERS - 1
    if not is_long_enough or len(text) > _MAX_CHARACTERS or "\n" in text or folded.upper() in MARKER:
        raise UsageError(
            f"A string to expunge must be one line of {_MIN_CHARACTERS} to {_MAX_CHARACTERS:,} characters."
        )
    writer.home.create()
    drop_spare_copies(writer.home)
    with writer.terms.journal.writing() as connection:
        if (
            Expunged(connection.execute("select * from expunged where form = ?", [form]).fetchall()).text(text)
            != MARKER
        ):
            insert(connection, "expunged", entry_for(text) | {"at": timestamp()})
        changed = clean_journal(connection)
        request_purge(connection)
    return len(changed)
