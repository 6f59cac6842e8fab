"""What a run would make of some corpora, found by reading them and storing nothing."""

import math
from collections import Counter
from collections.abc import Iterable

from ...store.home import Home
from ...store.progress import progress
from ...store.settings.declared import Settings
from ..reading import is_indexable, read_source
from ..records import Document, Message, Source, StoredMemory, Unchanged
from ..writing.rows import Row, label
from .discovery import CorpusWalk, claim

_BYTES_IN_A_FULL_CHUNK, _BYTES_IN_A_NOTES_CHUNK = 700, 270


def preview(home: Home, settings: Settings, corpora: Iterable[str]) -> list[Row]:
    """A row for each file. Its counts come before copies of a message are set aside."""
    claimed: set[str] = set()
    found: list[tuple[str, Source]] = []
    for name in corpora:
        walk = CorpusWalk(home, settings, name)
        walk.require_target()
        found += [(name, source) for source in claim(walk, claimed)]
    rows: list[Row] = []
    with progress("Reading", len(found)) as advance:
        for name, source in found:
            rows.append({"corpus": name, "agent": label(source.agent), "path": label(source.path)} | _counted(source))
            advance(1)
    return rows


def _counted(source: Source) -> Row:
    counts, left_out, pieces = Counter[type](), Counter[str](), list[int]()

    def take(_: Source, document: Document | Unchanged) -> bool:
        if isinstance(document, Unchanged):
            return True
        has_words = False
        for entry in document.entries:
            counts[type(entry)] += entry.is_active
            if is_indexable(entry):
                has_words = True
                pieces.append(1 + len(getattr(entry, "text", "").encode(errors="replace")) // _BYTES_IN_A_FULL_CHUNK)
        pieces.append(math.ceil(len((document.text or "").encode(errors="replace")) / _BYTES_IN_A_NOTES_CHUNK))
        counts[Document] += 1
        left_out.update(document.left_out)
        return has_words or bool(document.text or document.profiles)

    outcome = read_source(source, take)
    if outcome.status != "read":
        counts.clear()
        left_out.clear()
        pieces.clear()
    totals = {"documents": counts[Document], "messages": counts[Message], "records": counts[StoredMemory]}
    return outcome.row | totals | {"left_out": dict(+left_out), "estimated_chunks": sum(pieces)}
