"""The patch's format: a unified diff that `git apply` takes, after a first line that says what it rests on."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...store.errors import UsageError

# Hidden, so memlens does not read it. Its files end in .txt, so no host loads or indexes them.
ARCHIVE = ".memlens-archive"
OPENING = b"# memlens patch: "
_NO_LINE_END = b"\\ No newline at end of file\n"
_HUNK = re.compile(rb"@@ -(\d+),(\d+) \+\d+,(\d+) @@\n")
_CONTEXT = 3


@dataclass
class FilePatch:
    path: str
    """From the patch's root."""
    before: str | None
    """The hash of the file that the patch was made from. None for a new file."""
    after: str
    """The same as `before` for a file that only holds a copy which is to stay."""
    source: str | None = None
    """For a new file: the one whose lines it takes in, and whose mode it gets."""
    hunks: list[tuple[int, list[bytes]]] = field(default_factory=list)
    """Each has the number of the lines before it, and its lines with their signs."""
    size: int | None = None
    """Of the file that the patch was made from, if what has been appended to it since may stay."""

    def split(self, content: bytes) -> tuple[bytes, bytes]:
        """Return the part that the patch is about, and the whole lines that were appended."""
        own, appended = content[: self.size], content[self.size :] if self.size is not None else b""
        return (own, appended) if own.endswith(b"\n") or appended.startswith((b"\n", b"\r\n")) else (content, b"")

    def applied_to(self, content: bytes) -> bytes:
        lines, parts, done = split_lines(content), [], 0
        for skipped, signed in self.hunks:
            parts += lines[done:skipped] + [line[1:] for line in signed if not line.startswith(b"-")]
            done = skipped + sum(not line.startswith(b"+") for line in signed)
        return b"".join(parts + lines[done:])


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def split_lines(content: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", content)


def hunks_of(
    lines: Mapping[int, bytes], changes: Mapping[int, Sequence[bytes]], hidden: Collection[int]
) -> list[tuple[int, list[bytes]]]:
    """Return the changes with a few lines around them. No hidden line is among those."""
    shown = set(changes)
    for number in changes:
        for step in (-1, 1):
            for near in range(number + step, number + step * (_CONTEXT + 1), step):
                if near in hidden or near not in lines:
                    break
                shown.add(near)
    hunks: list[tuple[int, list[bytes]]] = []
    added: list[bytes] = []
    for number in sorted(shown):
        if number - 1 not in shown:
            hunks.append((number - 1, []))
        hunks[-1][1].append((b"-" if number in changes else b" ") + lines[number])
        added += [b"+" + line for line in changes.get(number, ())]
        if number + 1 not in changes:
            hunks[-1][1].extend(added)
            added = []
    return hunks


def write_patch(root: Path, files: Sequence[FilePatch]) -> bytes:
    listed = [[file.path, file.before, file.after, file.source, len(file.hunks), file.size] for file in files]
    header = OPENING + json.dumps({"root": str(root), "files": listed}).encode() + b"\n"
    return header + b"".join(line for file in files if file.hunks for line in _file_diff(file))


def _file_diff(file: FilePatch) -> Iterator[bytes]:
    old, new = (_quoted(side + os.fsencode(file.path)) for side in (b"a/", b"b/"))
    yield b"--- %s\n+++ %s\n" % (old if file.before else b"/dev/null", new)
    growth = 0
    for skipped, signed in file.hunks:
        old_size, new_size = (sum(not line.startswith(sign) for line in signed) for sign in (b"+", b"-"))
        # An empty side is numbered by the line before it.
        starts = skipped + bool(old_size), skipped + growth + bool(new_size)
        yield b"@@ -%d,%d +%d,%d @@\n" % (starts[0], old_size, starts[1], new_size)
        yield from (line if line.endswith(b"\n") else line + b"\n" + _NO_LINE_END for line in signed)
        growth += new_size - old_size


def _quoted(name: bytes) -> bytes:
    """As Git writes a name with spaces or other odd bytes."""
    if re.fullmatch(rb"[\w./+-]+", name):
        return name
    return b'"' + re.sub(rb"[^\w ./+-]", lambda match: b"\\%03o" % match[0][0], name) + b'"'


def read_patch(diff: bytes) -> tuple[Path, list[FilePatch]]:
    """Return its root and its files. Raises UsageError if memlens did not write it."""
    if not diff.startswith(OPENING):
        raise UsageError("That is not a patch that memlens wrote. `memlens patch FILE` writes one.")
    header, *lines = split_lines(diff)
    try:
        about, hunks = json.loads(header.removeprefix(OPENING)), _hunks_in(lines)
        files = [
            FilePatch(str(path), before, after, source, [next(hunks) for _ in range(count)], size and int(size))
            for path, before, after, source, count, size in about["files"]
        ]
        return Path(about["root"]), files
    except (ValueError, KeyError, TypeError, IndexError, StopIteration):
        raise UsageError("The patch is cut short or was edited. Write it again with `memlens patch FILE`.") from None


def _hunks_in(lines: Sequence[bytes]) -> Iterator[tuple[int, list[bytes]]]:
    at = 0
    while at < len(lines):
        at += 1
        if not (match := _HUNK.fullmatch(lines[at - 1])):
            continue
        start, old_left, new_left = map(int, match.groups())
        skipped, signed = start - bool(old_left), []
        while old_left > 0 or new_left > 0:
            line, is_unended = lines[at], lines[at + 1 : at + 2] == [_NO_LINE_END]
            signed.append(line[:-1] if is_unended else line)
            old_left -= not line.startswith(b"+")
            new_left -= not line.startswith(b"-")
            at += 1 + is_unended
        yield skipped, signed
