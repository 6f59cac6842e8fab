"""A source file with edits planned for it, and the diff that would make them. No file is written."""

import codecs
import difflib
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...store.cleaning.redaction import redact
from ...store.decoding import UnreadableError, decode, wide_encoding
from ...store.settings.declared import CURATED, Settings
from ..audits.notes import Note

_EDITABLE_FORMATS = ("markdown", "text")


class NotEditableError(Exception):
    """Its message says why, and what to do."""


@dataclass
class SourceFile:
    """Lines are numbered from 1, and are the file's own bytes with their line ends."""

    location: Path
    lines: dict[int, bytes]
    secret_lines: set[int]
    is_utf8: bool
    removed: set[int] = field(default_factory=set)
    inserted: dict[int, bytes] = field(default_factory=dict)
    """By the line that they go before."""
    marked: dict[int, bytes] = field(default_factory=dict)
    appended: list[str] = field(default_factory=list)

    @classmethod
    def open(cls, note: Note, settings: Settings) -> "SourceFile":
        if note.corpus == CURATED or not note.root:
            raise NotEditableError(f"{note.path} is in the journal. Correct or forget it there.")
        if note.format not in _EDITABLE_FORMATS:
            raise NotEditableError(f"{note.path} is not Markdown or plain text. Change it where it was made.")
        location, corpus = note.location.resolve(), settings.corpora.get(note.corpus)
        if note.root.is_file() or any(folder.is_file() for folder in location.parents):
            raise NotEditableError(f"{note.path} lies in an archive. Unpack it to have it patched.")
        try:
            raw = location.read_bytes()
            original = decode(raw, corpus.encoding if corpus else None).text
        except (OSError, UnreadableError):
            raw, original = b"", ""
        text = redact(original)[0]
        if text != note.text:
            raise NotEditableError(f"{note.path} has changed since the last run.")
        is_wide = (wide_encoding(raw[:4096]) or "utf-8").startswith(("utf-16", "utf-32"))
        if is_wide or raw.count(b"\n") != text.count("\n"):
            raise NotEditableError(f"{note.path} has an encoding or line ends that a patch cannot hold.")
        pairs = enumerate(zip(original.split("\n"), text.split("\n"), strict=True), 1)
        secret_lines = {number for number, (was, now) in pairs if was != now}
        is_utf8 = raw.decode(errors="ignore").encode() == raw
        return cls(location, dict(enumerate(_split(raw), 1)), secret_lines, is_utf8)

    def is_beside_secret(self, number: int) -> bool:
        """A diff shows the line on either side of an edit."""
        return not self.secret_lines.isdisjoint((number - 1, number, number + 1))

    def encoded(self, text: str) -> bytes:
        """With the file's own line ends."""
        ending = "\r\n" if self.lines[1].endswith(b"\r\n") else "\n"
        return text.replace("\n", ending).encode("utf-8" if self.is_utf8 else "ascii", "xmlcharrefreplace")

    def mark(self, number: int, text: str, is_row: bool) -> None:
        """At the end of the line, or of a table row's last cell."""
        line = self.marked.get(number, self.lines[number])
        body = line.rstrip(b" \t\r\n")
        body = body.removesuffix(b"|").rstrip() if is_row else body
        self.marked[number] = body + self.encoded(f" {text}") + line[len(body) :]

    def text_of(self, first: int, last: int) -> bytes:
        """With their marks, and a line end after the last."""
        text = b"".join(self.marked.get(number, self.lines[number]) for number in range(first, last + 1))
        return text.removeprefix(b"\xef\xbb\xbf") + (b"" if text.endswith(b"\n") else self.encoded("\n"))

    def edited(self) -> list[bytes]:
        kept: list[bytes] = []
        follows_gap = False
        for number, line in self.lines.items():
            kept += _split(self.inserted.get(number, b""))
            is_spare_blank = follows_gap and not line.strip() and not (kept and kept[-1].strip())
            follows_gap = number in self.removed or (is_spare_blank and not self.is_beside_secret(number))
            if not follows_gap:
                kept.append(self.marked.get(number, line))
        if self.appended and kept and not kept[-1].endswith(b"\n"):
            kept[-1] += self.encoded("\n")
        kept += _split(self.encoded("".join(self.appended)))
        if self.lines[1].startswith(codecs.BOM_UTF8):  # It belongs to the file, and not to its first line.
            kept = _split(codecs.BOM_UTF8 + b"".join(line.removeprefix(codecs.BOM_UTF8) for line in kept))
        return kept

    def diff(self, root: Path) -> bytes:
        return _diff(self.location, root, list(self.lines.values()), self.edited(), 1 if self.secret_lines else 3)


def new_file_diff(location: Path, root: Path, content: bytes) -> bytes:
    return _diff(location, root, None, _split(content), 0)


def free_name(location: Path, taken: Collection[Path]) -> Path:
    """A patch adds to no file but those it edits, so that it can be reversed, and applies only once."""
    numbered = (location.with_stem(f"{location.stem}-{number}") for number in range(2, 10_000))
    return next(one for one in (location, *numbered) if one not in taken and not os.path.lexists(one))


def _split(content: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def _diff(location: Path, root: Path, before: list[bytes] | None, after: list[bytes], context: int) -> bytes:
    old, new = (_quoted(side + os.fsencode(location.relative_to(root))) for side in (b"a/", b"b/"))
    names = (b"/dev/null" if before is None else old, new)
    return b"".join(_ended(difflib.diff_bytes(difflib.unified_diff, before or [], after, *names, n=context)))


def _ended(lines: Iterator[bytes]) -> Iterator[bytes]:
    return (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _quoted(name: bytes) -> bytes:
    """As Git writes a name with spaces or other odd bytes, which `patch` reads too."""
    if re.fullmatch(rb"[\w./+-]+", name):
        return name
    return b'"' + re.sub(rb"[^\w ./+-]", lambda match: b"\\%03o" % match[0][0], name) + b'"'
