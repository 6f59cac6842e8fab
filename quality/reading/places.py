"""What stands at a path and a line now: in a note, a transcript, another file of the corpus, or a commit's subject."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ...sources.history.git import Repositories, Repository
from ...store.cleaning.expunged import Cleaner
from ...store.hashing import digest
from ..notes.model import Line, Period
from ..notes.store import NoteStore, NumberedLine, numbered
from .statements import whole_text

COMMITS = "git:log"
"""The path under which a corpus's commit subjects are cited. The oldest commit is line 1."""
_LARGEST_FILE = 2_000_000


@dataclass(frozen=True, slots=True, eq=False)
class Passage:
    corpus: str
    path: str
    number: int
    text: str
    written: Period
    line: Line | None = None
    """Only in a note."""

    @classmethod
    def of(cls, line: Line) -> "Passage":
        return cls(line.note.corpus, line.note.path, line.number, whole_text(line), line.written, line)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.number}"


def text_hash(text: str) -> str:
    return digest(" ".join(text.split()))[:12]


class Places:
    """Every text that it returns is redacted."""

    def __init__(self, store: NoteStore) -> None:
        self._store, self._repositories, self.roots = store, Repositories(), store.roots
        self.passages: Callable[[str, str], dict[int, Passage]] = cache(self._passages)
        """The lines of a corpus's file, by number. It is empty if there is no such file."""
        self.numbers: Callable[[str, str], dict[str, list[int]]] = cache(self._numbers)
        """The numbers of a file's lines, by the hash of their text."""

    @cached_property
    def _cleaner(self) -> Cleaner:
        return Cleaner.load(self._store.journal)

    def _numbers(self, corpus: str, path: str) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, passage in self.passages(corpus, path).items():
            found.setdefault(text_hash(passage.text), []).append(number)
        return found

    def _passages(self, corpus: str, path: str) -> dict[int, Passage]:
        if corpus not in self.roots:
            return {}
        # A file that was read counts only as it is stored, without what was erased from it.
        rows = self._commits(corpus) if path == COMMITS else self._store.lines(corpus, path)
        rows = numbered(self._file(corpus, path)) if rows is None else rows
        return {
            number: Passage(corpus, path, number, text, Period(time, time))
            for number, text, time in rows
            if text.strip()
        }

    def _repository(self, corpus: str) -> Repository | None:
        settings = self._store.settings.corpora.get(corpus)
        return self._repositories.holding(self.roots[corpus]) if settings and settings.git else None

    def _commits(self, corpus: str) -> list[NumberedLine]:
        repository = self._repository(corpus)
        commits = repository.subjects(self.roots[corpus]) if repository else []
        subjects = self._cleaner.text("\n".join(subject for _, subject in commits)).split("\n")
        return [(at, subject, commit.time) for at, ((commit, _), subject) in enumerate(zip(commits, subjects), 1)]  # noqa: B905

    def _file(self, corpus: str, path: str) -> str:
        """Only a file inside the corpus or its repository, whatever links or `..` lead to it."""
        root, repository = self.roots[corpus], self._repository(corpus)
        for folder in (root, *([repository.folder] if repository else [])):
            file = Path(os.path.realpath(folder / path)) if "\0" not in path else folder
            is_inside = file.is_relative_to(repository.folder if repository else root) and ".git" not in file.parts
            if is_inside and os.path.isfile(file) and os.access(file, os.R_OK) and file.stat().st_size <= _LARGEST_FILE:  # noqa: PTH113
                return self._cleaner.text(file.read_text("utf-8-sig", errors="replace"))
        return ""
