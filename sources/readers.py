"""Every reader, in the order in which they are asked about a file."""

from functools import cache

from . import plugins
from .assistants import markdown_chats
from .documents import plain_text
from .parsing import markdown
from .records import Reader, Source

_OF_MARKDOWN = (plain_text.IMPORTED_READER, markdown_chats.SPECSTORY, markdown_chats.AIDER, markdown.READER)


@cache
def built_in_readers() -> tuple[Reader, ...]:
    from .assistants import readers as assistants
    from .chats import readers as chats
    from .documents import readers as documents
    from .meetings import readers as meetings
    from .openclaw import database, transcript_files
    from .tables import readers as stores

    return (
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


def readers_to_ask(source: Source) -> tuple[Reader, ...]:
    """Installed readers come first, so that one can take over a kind of JSON or Markdown.

    Most memory is Markdown, and the readers of other formats are loaded only when there is another file.
    """
    return (*plugins.installed().readers, *(_OF_MARKDOWN if source.suffix in (".md", ".mdc") else built_in_readers()))


def reader_for(source: Source) -> Reader | None:
    return next((reader for reader in readers_to_ask(source) if reader.recognises(source)), None)
