"""Match the paths in transcripts to notes, which may have been copied from another machine."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from os.path import isdir
from pathlib import Path

from ...sources.tools.memory_files import is_memory_file
from ...store.queries import Queries


@dataclass(frozen=True)
class NoteFile:
    document_id: str
    scope: str
    location: Path


class NoteFiles:
    """One agent's memory and prompt files."""

    def __init__(self, database: Queries, agent: str) -> None:
        self._by_name: dict[str, list[NoteFile]] = defaultdict(list)
        query = """select document_id, d.scope, root, path from documents d join corpora using (corpus)
            where agent = ? and kind = 'note' and text is not null order by corpus, path"""
        for document_id, scope, root, path in database.frame(query, [agent]).rows():
            if is_memory_file(str(location := Path(root, path))):
                self._by_name[location.name].append(NoteFile(document_id, scope, location))

    def at(self, path: str | None) -> NoteFile | None:
        """Return the note at that very path, or else the one whose path ends most like it."""
        parts = re.split(r"[/\\]", path or "")
        namesakes = self._by_name.get(parts[-1], [])
        for note in namesakes:
            if str(note.location) == path:
                return note
        if path and path.startswith("/") and isdir(path.rpartition("/")[0]):  # noqa: PTH112
            return None  # It is this machine's path, and so another project's file.
        shared = [_shared_ending(parts, note.location.parts) for note in namesakes]
        if max(shared, default=0) == 1:  # Only the name is the same, which tells nothing inside a memory folder.
            outside = [note for note in namesakes if not _is_in_a_memory_folder(str(note.location))]
            return None if _is_in_a_memory_folder(path or "") else min(outside, key=_depth, default=None)
        best = [note for note, count in zip(namesakes, shared, strict=True) if count == max(shared)]
        return min(best, key=_depth, default=None)

    def covers(self, working_folder: str | None) -> bool:
        """Return whether the memory of a conversation in that folder is among the corpora."""
        notes = [note for namesakes in self._by_name.values() for note in namesakes]
        if not (working_folder and isdir(working_folder)):  # noqa: PTH112
            return bool(notes)
        # Claude Code names a project's own memory folder after its path.
        encoded = re.sub(r"[^a-zA-Z0-9]", "-", working_folder)
        return any(
            note.location.is_relative_to(working_folder)
            or Path(working_folder).is_relative_to(note.location.parent)
            or encoded in note.location.parts
            for note in notes
        )


def _shared_ending(one: Sequence[str], other: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(reversed(one), reversed(other), strict=False))))


def _is_in_a_memory_folder(path: str) -> bool:
    return is_memory_file(re.sub(r"[^/\\]*$", "note.md", path, count=1))


def _depth(note: NoteFile) -> int:
    return len(note.location.parts)
