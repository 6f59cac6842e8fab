"""Plain text files."""

import re
from collections.abc import Iterator

from ..records import Document, Reader, Source
from .notes import dated, note

_SUFFIXES = (".txt", ".text", ".rst", ".org", ".adoc")
_CONFIGURATION = re.compile(
    r"(?:[\w.-]*[_.-])?(?:requirements|constraints)(?:[_.-][\w.-]*)?|cmakelists|robots", re.IGNORECASE
)
_CREDENTIALS = re.compile(
    r"(?<![a-z])(?:passwords?|passwd|credentials?|secrets|cookies|(?:api|secret|private)[ _-]?keys?"
    r"|(?:recovery|backup)[ _-]?codes?|seed[ _-]?phrase)$|^(?:tokens?|keys?|secret|env)$",
    re.IGNORECASE,
)
_SETTING = re.compile(r"(?:export )?[A-Za-z_][\w.-]*(?:[=<>~]=|=| = )\S+|\[[\w .-]+\]|-[re] \S+|[a-z][a-z0-9_.\[\]-]*")


def _refusal(source: Source) -> tuple[str, str] | None:
    stem = source.name[-200:].rpartition(".")[0]
    if _CREDENTIALS.search(stem):
        return "credentials", "Its name says that it holds credentials. If it does not, rename it."
    lines = [line for line in map(str.strip, source.head.split("\n")[:200]) if line and line[0] != "#"]
    settings = [line for line in lines if len(line) < 2000 and _SETTING.fullmatch(line)]
    # "requirements.txt" may as well be prose, and a shopping list has one word to a line too.
    if _CONFIGURATION.fullmatch(stem):
        is_configuration = stem.lower() in ("cmakelists", "robots") or 2 * len(settings) >= len(lines)
    else:
        is_configuration = len(settings) == len(lines) and 2 * sum("=" in line for line in settings) > len(lines)
    return ("configuration", "It holds settings, not notes.") if is_configuration and lines else None


def read(source: Source) -> Iterator[Document]:
    source.skipped = _refusal(source)
    if not source.skipped and (text := source.text()).strip():
        yield dated(note(source, text=text, syntax="text"), source)


READER = Reader("text", lambda source: source.suffix in _SUFFIXES, read)


def _is_imported(source: Source) -> bool:
    """A host loads such a file whatever its format. One that is made for credentials is only searched for them."""
    is_for_credentials = ".env" in source.name or _CREDENTIALS.search(source.name.rpartition(".")[0])
    is_prose = source.suffix in (*_SUFFIXES, ".markdown", ".mdc")
    return "is_imported" in source.facts and not (is_for_credentials or is_prose) and bool(source.head)


def _read_imported(source: Source) -> Iterator[Document]:
    yield dated(note(source, text=source.text(), syntax="text"), source)


IMPORTED_READER = Reader("imported", _is_imported, _read_imported)
