"""One agent's prompt files as tidying sees them: what may change, under which findings, and where detail may move to."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from ...sources.history.git import ignored_by_git
from ...store.access import narrowest
from ...store.journal.database import Journal
from ..fixes.source_files import NotEditableError, SourceFile
from ..linter.agent_notes import AgentNotes
from ..linter.choices import Choices
from ..linter.running import Linter
from ..notes.model import Note
from .corrections import Correction, corrections
from .must_stay import fixed_lines
from .survival import Survival

_NOTE_NAME = re.compile(r"[^\W\d_][\w-]{0,60}\.md")
# A host would load a note of such a name.
_RESERVED = re.compile(r"(?i)(?:memory|agents|claude|gemini|skill|soul|user|identity|readme)\.md")


class Prompt:
    """With `within`, only the files in those paths are tidied."""

    def __init__(
        self, memory: AgentNotes, journal: Journal, clean: Callable[[str], str], within: Sequence[Path] = ()
    ) -> None:
        self.memory, self.survival, self._clean = memory, Survival(memory.notes), clean
        self._choices = Choices(memory.settings.audit)
        self.files: dict[Note, SourceFile] = {}
        self.left_alone: list[str] = []
        for note in dict.fromkeys(prompt.note for prompt in memory.prompts):
            try:
                if not within or any(map(note.location.is_relative_to, within)):
                    file = self.open(note)
                    # AGENTS.md is often a link to CLAUDE.md.
                    if all(file.location != other.location for other in self.files.values()):
                        self.files[note] = file
            except NotEditableError as error:
                self.left_alone.append(str(error))
        self.fixed = {note: fixed_lines(note, file.hidden) for note, file in self.files.items()}
        self._found = corrections(memory, Linter(self._choices), journal, self.survival) if self.files else []

    def open(self, note: Note) -> SourceFile:
        """Raises NotEditableError."""
        if self._choices.protects(note):
            raise NotEditableError(f"{note.path} is in `protected_paths`.")
        corpus = self.memory.settings.corpora.get(note.corpus)
        file = SourceFile.open(note, corpus and corpus.encoding, self._clean)
        if file.text.rstrip() != note.text.rstrip():
            raise NotEditableError(f"{note.path} changed while it was read, or holds text that was erased.")
        return file

    def corrections(self, accepted: Collection[str], kept: Collection[tuple[Note, int]]) -> list[Correction]:
        """Return those that touch no fixed line, no line that the owner keeps, and no surer one's lines."""
        found, taken = [], set(kept)
        for one in (one for one in self._found if one.note in self.files):
            places = {(one.note, number) for number in one.numbers}
            if places.isdisjoint(taken) and self.fixed[one.note].isdisjoint(one.numbers):
                found.append(replace(one, held_because="") if one.finding_id in accepted else one)
                taken |= places if one.is_sure else set()
        return found

    def out_of_reach(self) -> list[Correction]:
        """Return the sure corrections of lines that tidying never changes."""
        own = (one for one in self._found if one.note in self.files and one.is_sure and one.text is not None)
        return [one for one in own if not self.fixed[one.note].isdisjoint(one.numbers)]

    def notes_folder(self, note: Note) -> str | None:
        """Return where its detail may go, as its pointers write it. None if any such note would have more readers."""
        corpus = self.memory.settings.corpora.get(note.corpus)
        scope = (corpus and corpus.scope) or "private"
        if narrowest([scope, note.scope]) != scope or "hermes" in note.hosts or note.name == "CLAUDE.local.md":
            return None
        if "openclaw" in note.hosts:
            return "memory"
        return "" if note.name == "MEMORY.md" else "agent-notes"

    def note_for(self, source: Note, written: str) -> Note:
        """Return the note, new or not, that a pointer in `source` names. Raises NotEditableError."""
        folder = self.notes_folder(source)
        if folder is None or not source.root:
            raise NotEditableError(f"Nothing may move out of {source.path}, since more people could read the note.")
        name = posixpath.basename(written)
        if written != posixpath.join(folder, name) or not _NOTE_NAME.fullmatch(name) or _RESERVED.fullmatch(name):
            raise NotEditableError(f"`move_to` must be like {posixpath.join(folder, 'subject.md')}.")
        # A host loads whatever lies in its own folders, so the notes go beside those.
        parts = source.path.split("/")[:-1]
        hidden = (
            at for at, part in enumerate(parts) if folder and part.startswith(".") and "openclaw" not in source.hosts
        )
        path = posixpath.join(*parts[: next(hidden, len(parts))], written)
        known = next((one for one in self.memory.notes if (one.corpus, one.path) == (source.corpus, path)), None)
        note = known or Note("", source.corpus, source.agent, source.scope, path, source.root, "")
        is_unfit = known.role == "prompt" if known else os.path.lexists(note.location)
        if is_unfit or note.location.resolve() != note.location or self._choices.protects(note):
            raise NotEditableError(f"{written} cannot take notes. Choose another name.")
        if ignored_by_git([source.location, note.location]) == {source.location}:
            raise NotEditableError(
                f"Git ignores {source.path}, and would publish {written}. Leave these lines in place."
            )
        return note
