"""What a call's arguments say that it does to memory."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ..parsing.json_lines import as_list, as_object, as_string, as_text
from .memory_files import MAY_NAME_MEMORY, is_memory_file, is_memory_folder

Arguments = Mapping[str, Any]
SHELLS = frozenset({"bash", "exec", "shell", "exec_command", "shell_command", "local_shell", "terminal"})
FILE_READERS = frozenset({"read", "read_file"})
_WRITERS = frozenset({"write", "write_file"})
_EDITORS = frozenset({"edit", "multiedit", "edit_file"})
_MEMORY_TOOL = re.compile(r"memor(?:y|ies)|memlens|mem0")
_ACTIONS: dict[Literal["search", "read", "write"], re.Pattern[str]] = {
    "search": re.compile(r"search|recall|query"),
    "read": re.compile(r"(?:^|_)(?:get|read)"),
    "write": re.compile(r"store|save|write|add|remember|edit|update"),
}
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Touch:
    action: Literal["read", "search", "write", "edit"]
    """A write replaces the whole file. An edit changes or adds some lines."""
    via: Literal["file_tool", "memory_tool", "patch", "shell"]
    path: str | None
    added: str = ""
    removed: str = ""


def path_in(arguments: Arguments) -> str | None:
    return as_text(*map(arguments.get, ("file_path", "path", "filePath", "notebook_path")))


def by_tool(name: str, arguments: Arguments, path: str | None) -> Iterator[Touch]:
    """For any tool but a shell. `name` is in lower case."""
    if name == "apply_patch":
        yield from by_patch(as_text(arguments.get("input"), arguments.get("patch")) or "")
    elif _MEMORY_TOOL.search(name):
        yield from _by_memory_tool(name, arguments, path)
    elif path and name == "grep" and (is_memory_file(path) or is_memory_folder(path)):
        yield Touch("search", "file_tool", path)
    elif path and is_memory_file(path):
        if name in FILE_READERS:
            yield Touch("read", "file_tool", path)
        elif name in _WRITERS:
            yield Touch("write", "file_tool", path, as_string(arguments.get("content")))
        elif name in _EDITORS:
            edits = [as_object(edit) for edit in as_list(arguments.get("edits"))] or [arguments]
            new, old = (
                "\n".join(as_text(edit.get(f"{side}_string"), edit.get(f"{side}Text")) or "" for edit in edits)
                for side in ("new", "old")
            )
            yield Touch("edit", "file_tool", path, new, old)


def _by_memory_tool(name: str, arguments: Arguments, path: str | None) -> Iterator[Touch]:
    verb = name.rpartition("__")[2]
    for action, pattern in _ACTIONS.items():
        if pattern.search(verb):
            text = as_text(arguments.get("text"), arguments.get("content")) if action == "write" else None
            yield Touch(action, "memory_tool", path, text or "")
            return


def by_patch(patch: str) -> Iterator[Touch]:
    """For the format of `apply_patch`, which Codex and OpenClaw share."""
    parts = _PATCHED_FILE.split(patch) if MAY_NAME_MEMORY.search(patch) else []
    for verb, path, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if is_memory_file(path.strip()):
            added, removed = ("\n".join(line[1:] for line in body.split("\n") if line[:1] == sign) for sign in "+-")
            yield Touch("edit" if verb == "Update" else "write", "patch", path.strip(), added, removed)
