"""What a write does to a memory file: its text before, and its text after."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...sources.parsing.json_lines import as_list, as_object, as_text
from ...sources.tools.touches import Arguments, Touch, by_tool, path_in
from ...store.decoding import UnreadableError, decode

MAX_FILE_BYTES = 1_000_000
"""A larger file is not guarded, since it could not be checked within a turn's deadline."""


@dataclass(frozen=True)
class Change:
    path: Path
    before: str
    after: str
    is_edit: bool = False
    """Whether the agent named the text to replace, and so meant it to go."""


def read_note(path: Path) -> str | None:
    """Return its text, an empty one if there is no such file, and None if it cannot be guarded."""
    if not os.path.lexists(path):
        return ""
    try:
        is_small = path.is_file() and path.stat().st_size <= MAX_FILE_BYTES
        return decode(path.read_bytes()).text if is_small else None
    except (OSError, UnreadableError):
        return None


def planned_changes(tool: str, arguments: Arguments, folder: Path) -> Iterator[Change]:
    """Yield what a file tool or a patch is about to do. What a shell does is known only afterwards."""
    for touch in by_tool(tool.lower(), arguments, str(resolved(folder, path_in(arguments) or "."))):
        if touch.action not in ("write", "edit") or touch.via == "memory_tool" or not touch.path:
            continue
        path = resolved(folder, touch.path)
        if (before := read_note(path)) is None or len(touch.added) > MAX_FILE_BYTES:
            continue
        yield Change(path, before, text_after(before, touch, arguments), is_edit=touch.action == "edit")


def text_after(before: str, touch: Touch, arguments: Arguments) -> str:
    if touch.action == "write":
        return touch.added.replace("\r\n", "\n")
    return _edited(before, arguments) if touch.via == "file_tool" else _patched(before, touch)


def resolved(folder: Path, path: str) -> Path:
    return Path(os.path.realpath(folder / os.path.expanduser(path)))  # noqa: PTH111  (It never raises.)


def _edited(text: str, arguments: Arguments) -> str:
    for edit in [as_object(edit) for edit in as_list(arguments.get("edits"))] or [arguments]:
        old, new = (as_text(edit.get(f"{side}_string"), edit.get(f"{side}Text")) or "" for side in ("old", "new"))
        # The host matches more loosely than this, so the new text is checked even where the old is not found.
        text = text.replace(old, new, -1 if edit.get("replace_all") else 1) if old and old in text else f"{text}\n{new}"
    return text


def _patched(text: str, touch: Touch) -> str:
    """The added lines go at the end, which is near enough for what the guards ask."""
    removed = set(touch.removed.split("\n")) - {""}
    return "\n".join([*(line for line in text.split("\n") if line not in removed), touch.added])
