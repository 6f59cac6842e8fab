"""The `@path` imports of Claude Code and Gemini CLI."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...sources.finding.host_folders import IMPORT
from .model import Line, Note

_NOT_SEARCHED = re.compile(r"`[^`\n]*`|<!--.*?-->", re.DOTALL)


class Import(NamedTuple):
    line: Line
    written: str
    file: Path


def imports_of(note: Note, location: Path | None = None) -> Iterator[Import]:
    """A path starts at the importing file's folder. `location` is the link through which a host reached the note."""
    if "@" not in note.text:
        return
    searched = _NOT_SEARCHED.sub(lambda match: re.sub(r".", " ", match[0]), note.text).split("\n")
    for line in (line for line in note.lines if line.shape not in ("code", "front_matter")):
        for written in IMPORT.findall(searched[line.number - 1]):
            name = written.replace("\\ ", " ")
            path = Path.home() / name[2:] if name.startswith("~/") else (location or note.location).parent / name
            yield Import(line, written, Path(os.path.normpath(path)))
