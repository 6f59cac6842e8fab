"""Every reader, in the order in which they are asked about a file."""

from . import plugins
from .assistants import readers as assistants
from .chats import readers as chats
from .documents import plain_text
from .documents import readers as documents
from .meetings import readers as meetings
from .openclaw import database, transcript_files
from .parsing import markdown
from .records import Reader, Source
from .tables import readers as stores

READERS = (
    plain_text.IMPORTED_READER,
    database.READER,
    transcript_files.READER,
    *meetings.READERS,
    *assistants.READERS,
    *chats.READERS,
    *stores.READERS,
    markdown.READER,
    *documents.READERS,
)


def all_readers() -> tuple[Reader, ...]:
    """Installed readers come first, so that one can take over a kind of JSON or Markdown."""
    return (*plugins.installed().readers, *READERS)


def reader_for(source: Source) -> Reader | None:
    return next((reader for reader in all_readers() if reader.recognises(source)), None)
