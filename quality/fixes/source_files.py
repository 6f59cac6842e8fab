"""A source file as it is on disk now, with the changes that are planned for it. No file is written."""

import codecs
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ...store.decoding import UnreadableError, decode, wide_encoding
from ..notes.model import Note
from ..notes.parsing import note_from_text
from .anchors import Outline
from .diffs import split_lines

EDITABLE_FORMATS = ("markdown", "text")


class NotEditableError(Exception):
    """Its message says why, and what to do."""


@dataclass(eq=False)
class SourceFile:
    """Lines are numbered from 1."""

    path: str
    root: Path
    location: Path
    content: bytes
    text: str
    """As memlens stores it: decoded, and without secrets or expunged strings."""
    hidden: set[int]
    """The lines that hold one of those, which a patch must not show."""
    outline: Outline
    is_markdown: bool
    changes: dict[int, list[bytes]] = field(default_factory=dict)
    """What takes the place of each line that changes."""
    appended: list[bytes] = field(default_factory=list)

    @classmethod
    def open(cls, note: Note, encoding: str | None, clean: Callable[[str], str]) -> "SourceFile":
        if not note.root:
            raise NotEditableError(f"{note.path} is in the journal. Correct or forget it there.")
        if note.format not in EDITABLE_FORMATS:
            raise NotEditableError(f"{note.path} is not Markdown or plain text. Change it where it was made.")
        location = note.location.resolve()
        if note.root.is_file() or any(folder.is_file() for folder in location.parents):
            raise NotEditableError(f"{note.path} lies in an archive. Unpack it to have it patched.")
        try:
            content = location.read_bytes()
            original = decode(content, encoding).text
        except (OSError, UnreadableError):
            raise NotEditableError(f"{note.path} is gone, or cannot be read any more.") from None
        text = clean(original)
        is_wide = (wide_encoding(content[:4096]) or "utf-8").startswith(("utf-16", "utf-32"))
        if is_wide or content.count(b"\n") != text.count("\n"):
            raise NotEditableError(f"{note.path} has an encoding or line ends that a patch cannot hold.")
        pairs = enumerate(zip(original.split("\n"), text.split("\n"), strict=True), 1)
        hidden = {number for number, (was, now) in pairs if was != now}
        outline = Outline(note.document_id, text)
        return cls(note.path, note.root, location, content, text, hidden, outline, note.format == "markdown")

    @cached_property
    def lines(self) -> dict[int, bytes]:
        """The file's own bytes, with their line ends."""
        return dict(enumerate(split_lines(self.content), 1))

    @cached_property
    def note(self) -> Note:
        return note_from_text(self.location, self.text, self.is_markdown)

    @cached_property
    def _is_utf8(self) -> bool:
        return self.content.decode(errors="ignore").encode() == self.content

    def encoded(self, text: str) -> bytes:
        """With the file's own line ends."""
        if not (self._is_utf8 or text.isascii()):
            raise NotEditableError(f"{self.path} is not UTF-8, and the new text is not ASCII. Save it as UTF-8.")
        return text.replace("\n", "\r\n" if self.lines.get(1, b"").endswith(b"\r\n") else "\n").encode()

    def would_show_hidden(self, numbers: range) -> bool:
        """`git apply` needs the line after an edit, but not the one before it."""
        return not self.hidden.isdisjoint(range(numbers.start, numbers.stop + 1))

    def require_appendable(self, text: str) -> None:
        """Raises NotEditableError."""
        self.encoded(text)
        if len(self.lines) in self.hidden:
            raise NotEditableError(f"{self.path} ends in a secret or an expunged string, which the patch would show.")

    def replace(self, numbers: range, text: str) -> None:
        self.changes |= {number: [] for number in numbers} | {
            numbers.start: split_lines(self.encoded(f"{text}\n")) if text else []
        }

    def swap(self, numbers: range, swaps: Sequence[Sequence[str]]) -> None:
        """Each whole word or path is changed, in one pass, and no longer one that holds it."""
        new: Mapping[bytes, bytes] = {self.encoded(old): self.encoded(new) for old, new in swaps}
        either = b"|".join(map(re.escape, sorted(new, key=len, reverse=True)))
        pattern = re.compile(rb"(?<![\w./-])(?:" + either + rb")(?![\w/-]|\.\w)")
        for number in numbers:
            if (line := pattern.sub(lambda match: new[match[0]], self.lines[number])) != self.lines[number]:
                self.changes[number] = [line]

    def all_changes(self) -> dict[int, list[bytes]]:
        """Return the changes with those that follow from them, to blank lines, the byte-order mark and the last line."""
        changes, previous, follows_gap = dict(self.changes), b"", False
        for number, line in self.lines.items():
            if follows_gap and not line.strip() and not previous.strip() and number + 1 not in self.hidden:
                changes.setdefault(number, [])
            follows_gap = changes.get(number) == []
            previous = changes.get(number, [line])[-1] if not follows_gap else previous
        if self.appended:
            last = changes.get(len(self.lines), [self.lines[len(self.lines)]])
            ended = [line if line.endswith(b"\n") else line + self.encoded("\n") for line in last]
            changes[len(self.lines)] = ended + self.appended
        if self.content.startswith(codecs.BOM_UTF8) and 1 in changes:
            # The mark belongs to the file, and not to its first line.
            first = next((number for number in self.lines if changes.get(number, True)), 1)
            opening, *rest = changes.get(first, [self.lines[first]]) or [b""]
            changes[first] = [codecs.BOM_UTF8 + opening.removeprefix(codecs.BOM_UTF8), *rest]
        return changes

    def archived(self) -> bytes:
        """Return the lines that change, as they were, each run under its numbers."""
        parts = []
        for first in (number for number in sorted(self.changes) if number - 1 not in self.changes):
            last = first
            while last + 1 in self.changes:
                last += 1
            text = b"".join(self.lines[number] for number in range(first, last + 1)).removeprefix(codecs.BOM_UTF8)
            end = self.encoded("\n" if text.endswith(b"\n") else "\n\n")
            parts += [self.encoded(f"[lines {first}-{last}]\n"), text, end]
        return b"".join(parts)
