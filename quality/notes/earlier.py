"""The notes as they were at a commit, and what has changed since."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from ...sources.history.git import Repository
from ...store.decoding import decode
from ...store.errors import UsageError
from ..linter.agent_notes import AgentNotes
from ..linter.rule import Finding
from .model import Note
from .parsing import note_from_text

_ALWAYS_LOADED = ("MEMORY.md", "CLAUDE.md", "AGENTS.md", "SOUL.md", "USER.md", "IDENTITY.md", "GEMINI.md")


def commit_named(repository: Repository, revision: str) -> str:
    if not (commit := repository.resolve(revision)):
        raise UsageError(
            f"{revision} is no commit of {repository.folder}. A shallow clone needs `git fetch --unshallow`."
        )
    return commit


def earlier_versions(memory: AgentNotes, revision: str, clean: Callable[[str], str]) -> Iterator[tuple[Note, Note]]:
    """Yield each prompt file that has changed since, with what it was. One that was deleted is an empty note now."""
    for repository, notes in memory.references.notes_by_repository().items():
        commit = commit_named(repository, revision)
        then = repository.files_at(commit)
        by_path = {note.location.relative_to(repository.folder).as_posix(): note for note in notes}
        prompts = {path: note for path, note in by_path.items() if note.role == "prompt"}
        for path, note in (prompts | _deleted(repository, then, notes[0])).items():
            content = repository.content(then[path]) if path in then else b""
            if content and (text := clean(decode(content).text)) != note.text:
                before = note_from_text(note.location, text)
                before.corpus, before.path, before.root, before.role = note.corpus, note.path, note.root, "prompt"
                yield note, before


def _deleted(repository: Repository, then: dict[str, str], sibling: Note) -> dict[str, Note]:
    root, found = sibling.root or Path(), {}
    for path in (path for path in then if PurePosixPath(path).name in _ALWAYS_LOADED):
        file = repository.folder / path
        if file.is_relative_to(root) and not file.exists():
            name = file.relative_to(root).as_posix()
            found[path] = Note(name, sibling.corpus, sibling.agent, "private", name, root, "")
    return found


class Changes:
    """What has been committed or edited since a revision."""

    def __init__(self, memory: AgentNotes, revision: str, clean: Callable[[str], str]) -> None:
        self._commits, self._clean, self._then = set[str](), clean, dict[Note, tuple[Repository, str]]()
        self._notes = {note.document_id: note for note in memory.notes}
        for repository, notes in memory.references.notes_by_repository().items():
            commit = commit_named(repository, revision)
            self._commits |= repository.commits_after(commit)
            for note in notes:
                self._then[note] = repository, f"{commit}:{note.location.relative_to(repository.folder).as_posix()}"
        self._lines_then = cache(self._read_lines)

    def _read_lines(self, note: Note) -> Counter[str]:
        content = self._then[note][0].content(self._then[note][1]) if note in self._then else b""
        return Counter(self._clean(decode(content).text).split("\n"))

    def have_caused(self, finding: Finding) -> bool:
        """Whether one of these changes made its lines untrue, wrote one of them, or changed the file that it is about."""
        if any(not commit or not commit.id or commit.id in self._commits for commit in finding.proved_by):
            return True
        if finding.place or not finding.lines:
            note = self._notes.get(finding.place["document_id"]) if finding.place else None
            return not note or self._lines_then(note) != Counter(note.text.split("\n"))
        now = Counter((line.note, line.raw) for line in {*finding.lines, *finding.others})
        return any(count > self._lines_then(note)[raw] for (note, raw), count in now.items())
