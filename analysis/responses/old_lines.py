"""The text of a line that caused a correction and has changed since. It is never stored, so only Git can have it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...sources.history.git import Repositories
from ...sources.tools.memory_files import fingerprint
from ...store.cleaning.expunged import Cleaner
from ...store.journal.database import Journal
from ..view import View

_COMMITS_SEARCHED = 30


def old_text(view: View, gap: Mapping[str, Any]) -> str | None:
    if not (gap["has_changed"] and gap["citations"]):
        return None
    corpus, _, place = gap["citations"][0].partition(":")
    roots, settings = (
        view.rows("select root from corpora where corpus = ?", [corpus]),
        view.settings.corpora.get(corpus),
    )
    file = Path(roots[0]["root"], place.rpartition(":")[0]) if roots and settings and settings.git else None
    if not (file and (repository := Repositories().holding(file.parent))):
        return None
    path, clean = file.relative_to(repository.folder).as_posix(), Cleaner.load(Journal(view.home)).text
    for commit in repository.commits_touching(path)[:_COMMITS_SEARCHED]:
        lines = clean(repository.content(f"{commit.id}:{path}").decode(errors="replace")).split("\n")
        if found := [line.strip() for line in lines if fingerprint(line) == gap["line_hashes"][0]]:
            return found[0]
    return None
