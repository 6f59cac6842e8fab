"""Turn findings into a patch for the user to apply. It moves and marks text, and deletes none."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...analysis.view import View
from ...models.sameness import wording
from ...store.access import literals
from ...store.journal.database import Journal
from ...store.journal.decisions import replacements
from ..audits.hosts import PromptFile, find_prompt_files
from ..audits.loading import load_notes
from ..audits.moving import movable
from ..audits.notes import Line, Note, spans
from ..audits.prompt_files import TRIM_TO, WARN_FROM, estimate_tokens, usage
from ..audits.roles import assign_roles
from ..audits.trimming import details_path
from ..audits.wordings import without_times
from .editing import NotEditableError, SourceFile, free_name, new_file_diff

Row = Mapping[str, Any]
ACTIONS = ("remove", "merge", "supersede", "mark", "shorten", "add")
# Hidden, so memlens does not read it. Its files end in .txt, so no host loads or indexes them.
ARCHIVE = ".memlens-archive"
# These say that another copy stays. The rest move lines that say nothing.
_RULES_OF_COPIES = ("appended_again", "refrain")
_CHARACTERS_OF_TITLES = 400
_HEADING_OF_RULES = "Standing instructions"


@dataclass(frozen=True)
class Patch:
    diff: bytes
    """A unified diff, in the files' own encodings and line ends."""
    root: Path | None
    """The folder to apply it in, with `patch -p1` or `git apply`."""
    removed_chunks: list[str]
    """Those that go to the archive whole."""
    tokens_saved: int
    skipped: list[str]
    """What could not be edited safely, and why."""
    lines_archived: int = 0
    lines_marked: int = 0
    lines_moved: int = 0
    """From a prompt file to a note that is still searched."""
    lines_added: int = 0


class _Draft:
    def __init__(self, view: View) -> None:
        self.view, self.files = view, dict[Note, SourceFile | None]()
        self.new_files: dict[Path, bytes] = {}
        self.archived: list[Line] = []
        self.lines_moved = self.lines_added = self.tokens_added = 0
        self.replacements = replacements(Journal(view.home))
        self.skipped: list[str] = []

    def add(self, agent: str, findings: Sequence[Row]) -> None:
        notes = load_notes(self.view, self.view.settings, agent, _documents_concerned(self.view, findings))
        prompts = find_prompt_files(notes)
        assign_roles(notes, prompts)
        at_place = {(note.corpus, note.path, line.number): line for note in notes for line in note.lines}
        edited = self._edit(findings, at_place)
        findings = [row for row in findings if row["content_key"] not in self.replacements]
        at_place = {place: line for place, line in at_place.items() if line not in edited}
        cited = {row["finding_id"]: list(_cited_lines(row["citations"], at_place)) for row in findings}
        spare = [row for row in findings if row["action"] in ("remove", "merge")]
        copies = [row for row in spare if row["action"] == "merge" or row["rule"] in _RULES_OF_COPIES]
        going = self._movable(line for row in spare for line in cited[row["finding_id"]])
        going -= self._last_copies(notes, going, {line for row in copies for line in cited[row["finding_id"]]})
        going = self._movable(going)
        trims = {
            row["document_id"]: json.loads(row["details"]).get("move") for row in findings if row["action"] == "shorten"
        }
        room = {prompt.note: left for prompt in prompts if (left := _room_for_marks(prompt)) is not None}
        for row in (row for row in findings if row["action"] in ("supersede", "mark")):
            for line in (line for line in cited[row["finding_id"]][:1] if line not in going):
                self._mark(line, row, room)
        for row in (row for row in findings if row["action"] == "add"):
            self._add(notes, json.loads(row["details"]), room)
        for note in notes:
            self._archive(note, [line for line in note.lines if line in going or line in edited])
            if ranges := trims.get(note.document_id):
                wanted = [
                    line
                    for line in note.lines
                    if line not in going and line not in edited and any(a <= line.number <= b for a, b in ranges)
                ]
                moved = self._movable([*wanted, *(line for line in note.lines if line in going)]) - going
                self._move_out(note, [line for line in note.lines if line in moved])

    def _edit(self, findings: Sequence[Row], at_place: Mapping[tuple[str, str, int], Line]) -> set[Line]:
        """Put in the reviewer's own text, and return the lines that it replaces. They go to the archive."""
        edited: set[Line] = set()
        for row in (row for row in findings if row["content_key"] in self.replacements):
            numbers = range(row["start_line"], row["end_line"] + 1)
            lines = list(filter(None, (at_place.get((row["corpus"], row["path"], number)) for number in numbers)))
            if not edited.isdisjoint(lines):
                self.skipped.append(f"{lines[0].place} was edited twice, and only one edit is made.")
            elif lines and all(map(self._can_edit, lines)) and (file := self._file(lines[0].note)):
                text = self.replacements[row["content_key"]]
                file.inserted[lines[0].number] = file.encoded(text + "\n")
                self.tokens_added += estimate_tokens(text)
                edited.update(lines)
        return edited

    def _file(self, note: Note) -> SourceFile | None:
        if note not in self.files:
            try:
                if note.is_protected:
                    raise NotEditableError(f"{note.path} is in `audit.protected_paths`.")
                self.files[note] = SourceFile.open(note, self.view.settings)
            except NotEditableError as error:
                self.files[note] = None
                self.skipped.append(str(error))
        return self.files[note]

    def _can_edit(self, line: Line) -> bool:
        file = self._file(line.note)
        is_exposed = file and any(map(file.is_beside_secret, range(line.number, line.last_number + 1)))
        if is_exposed:
            self.skipped.append(f"{line.place} stands beside a secret, which the patch would show.")
        return bool(file) and not is_exposed

    def _movable(self, lines: Iterable[Line]) -> set[Line]:
        by_note: dict[Note, set[Line]] = defaultdict(set)
        for line in filter(self._can_edit, lines):
            by_note[line.note].add(line)
        return {line for note, wanted in by_note.items() for line in movable(note, wanted)}

    def _last_copies(self, notes: Sequence[Note], going: set[Line], copies: set[Line]) -> set[Line]:
        """Those that must stay after all, because the copy that was to stay is going too, or its file has changed."""
        holders: dict[object, list[Line]] = defaultdict(list)
        for line in (line for note in notes for line in note.lines if line.is_prose):
            holders[wording(without_times(line.text)).words].append(line)
        last: set[Line] = set()
        for lines in holders.values():
            spare = [line for line in lines if line in copies and line in going]
            if spare and not any(line not in going and self._is_unchanged(line.note) for line in lines):
                last.add(spare[0])
        return last

    def _is_unchanged(self, note: Note) -> bool:
        return note.is_protected or note.format == "card" or bool(self._file(note))

    def _mark(self, line: Line, finding: Row, room: dict[Note, float]) -> None:
        details = json.loads(finding["details"])
        if line.marked_block or not line.is_prose:
            self.skipped.append(f"{line.place} is in code, a heading or another tool's block. Correct it by hand.")
            return
        mark = re.sub(r"[\[\]|<>\s]+", " ", details.get("mark", "changed later"))
        is_whole = finding["action"] == "supersede" and details["is_whole_chunk"] and line.shape != "row"
        text = f"[outdated: {mark}]" + (" <!-- status: superseded -->" if is_whole else "")
        if room.get(line.note, len(text) + 2) < len(text) + 2:
            self.skipped.append(f"{line.place} is in a file with no room for a mark. Correct it by hand.")
        elif self._can_edit(line) and (file := self._file(line.note)):
            file.mark(line.last_number, text, line.shape == "row")
            room.update({line.note: room[line.note] - len(text.encode()) - 1} if line.note in room else {})

    def _add(self, notes: Sequence[Note], details: Row, room: dict[Note, float]) -> None:
        note = next((note for note in notes if note.document_id == details["note_id"]), None)
        if not (note and self._can_edit(note.lines[-1]) and (file := self._file(note))):
            return
        size = len(details["line"].encode()) + len(_HEADING_OF_RULES) + 4
        if room.get(note, size) < size:
            self.skipped.append(f"{note.path} has no room for: {details['line']}")
            return
        if not file.appended and note.sections[-1].titles()[:1] != [_HEADING_OF_RULES]:
            file.appended.append(f"\n## {_HEADING_OF_RULES}\n\n")
        file.appended.append(details["line"] + "\n")
        self.lines_added += 1
        if note in room:
            room[note] -= size

    def _archive(self, note: Note, lines: list[Line]) -> None:
        if not (lines and note.root and (file := self._file(note))):
            return
        # Cline loads every file under its rules folder, whatever its name.
        top = next(
            (folder.parent for folder in (note.root, *note.root.parents) if folder.name == ".clinerules"), note.root
        )
        name = file.location.relative_to(top) if file.location.is_relative_to(top) else Path(file.location.name)
        content = b"".join(
            file.encoded(f"[lines {first}-{last}]\n") + file.text_of(first, last) + file.encoded("\n")
            for _, first, last in spans(lines)
        )
        self.new_files[free_name(top / ARCHIVE / f"{name}.txt", self.new_files)] = content
        file.removed.update(number for _, first, last in spans(lines) for number in range(first, last + 1))
        self.archived += lines

    def _move_out(self, note: Note, lines: list[Line]) -> None:
        if not (lines and (file := self._file(note))):
            return
        location = free_name(file.location.parent / details_path(note), self.new_files)
        self.new_files[location] = _details(file, lines)
        file.inserted[lines[0].number] = file.encoded(
            _pointer(lines, location.relative_to(file.location.parent).as_posix())
        )
        file.removed.update(number for _, first, last in spans(lines) for number in range(first, last + 1))
        self.lines_moved += len(lines)


def _documents_concerned(view: View, findings: Sequence[Row]) -> list[str]:
    """Return the prompt files, the notes at fault, and those that hold a copy to keep. No other need be loaded."""
    places = {citation.rpartition(":")[0] for row in findings for citation in row["citations"]}
    added_to = [json.loads(row["details"])["note_id"] for row in findings if row["action"] == "add"]
    chunk_ids = {chunk_id for row in findings for chunk_id in row["chunk_ids"]}
    query = f"""select document_id from prompt_files
        union select document_id from documents where corpus || ':' || path in {literals(places)}
        union select document_id from chunks where chunk_id in {literals(chunk_ids)}"""
    return [*view.frame(query)["document_id"], *added_to]


def _room_for_marks(prompt: PromptFile) -> float | None:
    """Marks must not be what fills a prompt file. One that is full now is counted as it will be when trimmed."""
    used = usage(prompt)
    if not used or used.limit.unit == "lines":
        return None
    size = used.size if used.share < WARN_FROM else TRIM_TO * used.limit.most + _CHARACTERS_OF_TITLES
    return WARN_FROM * used.limit.most - size


def _cited_lines(citations: Sequence[str], at_place: Mapping[tuple[str, str, int], Line]) -> Iterator[Line]:
    for citation in citations:
        place, _, numbers = citation.rpartition(":")
        (corpus, _, path), (first, _, last) = place.partition(":"), numbers.partition("-")
        yield from filter(
            None, (at_place.get((corpus, path, number)) for number in range(int(first), int(last or first) + 1))
        )


def _details(file: SourceFile, lines: list[Line]) -> bytes:
    """Each part under the headings that it had, so that it still says what it is about."""
    at_number, written, parts = {line.number: line for line in lines}, set(lines), list[bytes]()
    for _, first, last in spans(lines):
        above, section = list[Line](), at_number[first].section
        while section:
            above += [section.heading] if section.heading and section.heading not in written else []
            section = section.above
        written.update(above)
        parts += [*(file.text_of(line.number, line.number) for line in reversed(above)), file.text_of(first, last)]
    return file.encoded("\n").join(parts)


def _pointer(lines: list[Line], path: str) -> str:
    moved = set(lines)
    titles = [
        line.text
        for line in lines
        if line.shape == "heading" and not (line.section.above and line.section.above.heading in moved)
    ]
    listed = "; ".join(titles)
    listed = (
        listed
        if len(listed) <= _CHARACTERS_OF_TITLES
        else listed[:_CHARACTERS_OF_TITLES].rpartition("; ")[0] + "; and more"
    )
    sentence = f"Detail was moved to `{path}`. Read it when needed" + (f", for: {listed}." if titles else ".")
    if lines[0].shape == "heading":
        return f"{'#' * lines[0].section.level} Moved detail\n\n{sentence}\n\n"
    return f"- {sentence}\n" if lines[0].shape == "item" else f"{sentence}\n\n"


def propose_patch(view: View, findings: Sequence[Row]) -> Patch:
    """Archives junk and spare copies, marks what is outdated, adds unsaved rules, and moves detail out of a full prompt file."""
    draft = _Draft(view)
    findings = [row for row in findings if row["action"] in ACTIONS or row["content_key"] in draft.replacements]
    for agent in sorted({row["agent"] for row in findings}):
        draft.add(agent, [row for row in findings if row["agent"] == agent])
    edited = {
        note: file for note, file in draft.files.items() if file and (file.removed or file.marked or file.appended)
    }
    files = sorted(edited.values(), key=lambda file: file.location)
    folders = [
        *(note.root for note in edited if note.root),
        *(path.parent for path in (*draft.new_files, *(f.location for f in files))),
    ]
    root = Path(os.path.commonpath(folders)) if files else None
    # New files come first, so that a patch which fails halfway has lost nothing.
    diffs = [new_file_diff(path, root, content) for path, content in sorted(draft.new_files.items())] if root else []
    diffs += [file.diff(root) for file in files] if root else []
    removed, tokens = _chunks_removed(view, draft.archived)
    marked = sum(len(file.marked) for file in files)
    return Patch(
        b"".join(diffs),
        root,
        removed,
        max(0, tokens - draft.tokens_added),
        list(dict.fromkeys(draft.skipped)),
        len(draft.archived),
        marked,
        draft.lines_moved,
        draft.lines_added,
    )


def _chunks_removed(view: View, archived: list[Line]) -> tuple[list[str], int]:
    """The chunks that go whole, and the tokens of those and of the lines that other chunks lose."""
    going = set(archived)
    staying = {
        block.chunk_id
        for note in {line.note for line in going}
        for line in note.lines
        if line not in going
        for block in line.blocks
    }
    whole = {
        block.chunk_id: None
        for line in archived
        for block in line.blocks
        if block.chunk_id and block.chunk_id not in staying
    }
    partly = (
        line.raw for line in archived if any(block.chunk_id and block.chunk_id in staying for block in line.blocks)
    )
    return list(whole), sum(chunk["token_count"] for chunk in view.chunks(list(whole))) + sum(
        map(estimate_tokens, partly)
    )
