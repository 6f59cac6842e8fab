"""Turn stored edits into one patch. Every line that it takes out or changes goes to an archive."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ...store.settings.declared import Settings
from ..linter.choices import Choices
from ..notes.budget import estimate_tokens
from ..notes.model import Note
from ..notes.runs import above_what_stays, movable
from .anchors import Anchor
from .diffs import ARCHIVE, FilePatch, content_hash, hunks_of, split_lines, write_patch
from .edits import StoredEdit
from .source_files import NotEditableError, SourceFile


@dataclass(frozen=True)
class Patch:
    diff: bytes
    """A unified diff, in the files' own encodings and line ends. Empty if there is nothing to patch."""
    root: Path | None
    """The folder that its paths start from."""
    skipped: list[str]
    """What could not be edited safely, and why."""
    tokens_saved: int = 0
    lines_archived: int = 0
    lines_rewritten: int = 0
    lines_added: int = 0
    removed_chunks: list[str] = field(default_factory=list)
    """Those that go to the archive whole."""


@dataclass(frozen=True)
class _Placed:
    edit: StoredEdit
    file: SourceFile
    numbers: range
    keeps: list[tuple[SourceFile, range]]


class Draft:
    """Takes edits in the order of their rank. One that would get in the way of an earlier one is left for the next patch."""

    def __init__(
        self, notes: Callable[[Iterable[str]], Iterable[Note]], settings: Settings, clean: Callable[[str], str]
    ) -> None:
        """`notes` gives the place and format of the notes with some ids."""
        self._notes, self._settings, self._clean = notes, settings, clean
        self._choices = Choices(settings.audit)
        self.files: dict[str, SourceFile] = {}
        self._kept: dict[SourceFile, set[int]] = defaultdict(set)
        self._waiting = Counter[str]()
        self._protected: set[SourceFile] = set()
        self._skipped: list[str] = []

    def add(self, edits: Sequence[StoredEdit]) -> None:
        self._open({anchor.document_id for edit in edits for anchor in (edit.anchor, *edit.keeps)})
        placed = list(filter(None, map(self._place, edits)))
        orphaning = self._orphaning([one for one in placed if one.edit.action == "remove"])
        for one in placed:
            try:
                if one.edit in orphaning:
                    place = f"{one.file.path}:{one.numbers.start}"
                    raise NotEditableError(f"{place} stays, since lines that stay belong with it or stand under it.")
                self._make(one)
            except NotEditableError as error:
                self._skipped.append(str(error))

    def _open(self, document_ids: Iterable[str]) -> None:
        for note in self._notes(document_ids):
            corpus = self._settings.corpora.get(note.corpus)
            try:
                file = self.files[note.document_id] = SourceFile.open(note, corpus and corpus.encoding, self._clean)
            except NotEditableError as error:
                self._skipped.append(str(error))
            else:
                self._protected |= {file} if self._choices.protects(note) else set()

    def _find(self, anchor: Anchor) -> tuple[SourceFile, range] | None:
        file = self.files.get(anchor.document_id)
        numbers = file and file.outline.find(anchor)
        return (file, numbers) if file and numbers else None

    def _place(self, edit: StoredEdit) -> _Placed | None:
        if not (file := self.files.get(edit.anchor.document_id)):
            return None
        if edit.action == "append":
            is_there = edit.text.strip().rpartition("\n")[2] in file.text or not file.lines
            return None if is_there else _Placed(edit, file, range(len(file.lines), len(file.lines) + 1), [])
        found, keeps = self._find(edit.anchor), list(filter(None, map(self._find, edit.keeps)))
        if not found or len(keeps) < len(edit.keeps):
            self._waiting[file.path] += 1
            return None
        return _Placed(edit, file, found[1], keeps)

    def _orphaning(self, removals: Sequence[_Placed]) -> list[StoredEdit]:
        """Return those that would now cut a list, a table or a heading from what has since been written under it.

        An accepted edit may take out one row, one step or a to-do that is done. It may not leave lines without their parent.
        """
        by_file: dict[SourceFile, list[_Placed]] = defaultdict(list)
        for one in removals:
            by_file[one.file].append(one)
        found = []
        for file, own in by_file.items():
            numbers = {number for one in own for number in one.numbers}
            wanted = {line for line in file.note.lines if line.number in numbers}
            staying = {line.number for line in wanted.difference(movable(file.note, wanted)) if line.shape != "layout"}
            parents = {line.number for line in wanted & above_what_stays(file.note, wanted) if line}
            found += [one.edit for one in own if not (staying if one.edit.is_safe else parents).isdisjoint(one.numbers)]
        return found

    def _make(self, one: _Placed) -> None:
        edit, file, numbers = one.edit, one.file, one.numbers
        if file in self._protected:
            raise NotEditableError(f"{file.path} is in `protected_paths`.")
        if file.would_show_hidden(numbers):
            place = f"{file.path}:{numbers.start}"
            raise NotEditableError(f"{place} stands at a secret or an expunged string, which the patch would show.")
        if edit.action == "append":
            heading, _, line = edit.text.rpartition("\n\n")
            has_heading = heading.strip().encode() in b"".join(file.appended)
            file.appended += split_lines(file.encoded(f"{line if has_heading else edit.text}\n"))
            return
        is_overlap = any(number in file.changes for number in numbers)
        takes_a_last_copy = edit.action != "swap" and not self._kept[file].isdisjoint(numbers)
        lost_its_copy = any(other.changes.get(number) is not None for other, kept in one.keeps for number in kept)
        if is_overlap or takes_a_last_copy or lost_its_copy:
            if edit.is_own:
                raise NotEditableError(f"{file.path}:{numbers.start} was edited twice, and only one edit is made.")
            return
        if edit.action == "swap":
            file.swap(numbers, edit.swaps)
        else:
            file.replace(numbers, edit.text)
        for other, kept in one.keeps:
            self._kept[other].update(kept)

    def patch(self, preferred_root: Path | None = None) -> Patch:
        skipped = list(dict.fromkeys(self._skipped)) + [
            f"{path} has changed since it was audited, and {count:,} of its edits no longer fit. "
            "They are made already, or wait for the next run."
            for path, count in self._waiting.items()
        ]
        edited = [file for file in self.files.values() if file.changes or file.appended]
        resting = [file for file, kept in self._kept.items() if kept and file not in edited]
        return replace(patch_of(edited, resting, preferred_root=preferred_root), skipped=skipped)


class NewNote(NamedTuple):
    location: Path
    content: bytes
    source: SourceFile
    """The file whose lines it takes in, and whose mode it gets."""


def patch_of(
    edited: Sequence[SourceFile],
    resting: Sequence[SourceFile] = (),
    new_notes: Sequence[NewNote] = (),
    preferred_root: Path | None = None,
    may_grow: bool = False,
) -> Patch:
    """`resting` files hold a copy that is to stay. With `may_grow`, it still applies after lines were appended to a file."""
    if not edited:
        return Patch(b"", None, [])
    edited = sorted(edited, key=lambda file: file.location)
    new = {note.location: note for note in new_notes}
    for file in (file for file in edited if file.changes):
        path = _archive_for(file, new)
        new[path] = NewNote(path, file.archived(), file)
    folders = [folder for file in (*edited, *resting) for folder in (file.root, file.location.parent)]
    root = Path(os.path.commonpath([*folders, *(path.parent for path in new)]))
    root = preferred_root if preferred_root and root.is_relative_to(preferred_root) else root
    # New files come first, so that a `git apply` which fails halfway has lost nothing.
    files = [_new_file(note, root) for note in new.values()]
    files += [_changed_file(file, root, may_grow) for file in (*edited, *resting)]
    return Patch(write_patch(root, files), root, [], **_counts(edited))


def _archive_for(file: SourceFile, taken: Mapping[Path, object]) -> Path:
    """Each patch makes archives of its own, so that taking it back removes just those."""
    # Cline loads every file under its rules folder, whatever its name.
    top = next((above.parent for above in (file.root, *file.root.parents) if above.name == ".clinerules"), file.root)
    name = file.location.relative_to(top) if file.location.is_relative_to(top) else file.location.name
    paths = (top / ARCHIVE / (f"{name}.txt" if number == 1 else f"{name}-{number}.txt") for number in range(1, 10**6))
    return next(path for path in paths if path not in taken and not os.path.lexists(path))


def _new_file(note: NewNote, root: Path) -> FilePatch:
    path, source = (one.relative_to(root).as_posix() for one in (note.location, note.source.location))
    hunk = 0, [b"+" + line for line in split_lines(note.content)]
    return FilePatch(path, None, content_hash(note.content), source, [hunk])


def _changed_file(file: SourceFile, root: Path, may_grow: bool) -> FilePatch:
    hunks = hunks_of(file.lines, file.all_changes(), file.hidden)
    patch = FilePatch(file.location.relative_to(root).as_posix(), content_hash(file.content), "", None, hunks)
    patch.after = content_hash(patch.applied_to(file.content))
    patch.size = len(file.content) if may_grow else None
    return patch


def _counts(files: Sequence[SourceFile]) -> dict[str, Any]:
    changes = [(file.lines[number], new) for file in files for number, new in file.changes.items()]
    added = [line for file in files for line in file.appended]
    # Headings are left out, since no chunk is made of them.
    before = b"".join(old for old, new in changes if new or (old.strip() and not old.startswith(b"#")))
    after = b"".join([*(line for _, new in changes for line in new), *added])
    tokens = [estimate_tokens(text.decode(errors="replace")) for text in (before, after)]
    return {
        "tokens_saved": max(0, tokens[0] - tokens[1]),
        "lines_archived": sum(bool(old.strip()) and not new for old, new in changes),
        "lines_rewritten": sum(bool(new) for _, new in changes),
        "lines_added": sum(bool(line.strip()) and not line.startswith(b"#") for line in added),
    }
