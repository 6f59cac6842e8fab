"""What each note is to the agent. That decides which rules read it, and how much a fault in it harms."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from ...sources.parsing.times import find_date
from .model import Note, Role
from .prompt_files import PromptFile

_MEMORY_FOLDERS = {"memory", "memories", "memory-bank", "agent-memory", ".clinerules"}
_HOST_FOLDERS = {".claude", ".serena", ".cline"}
_READ_WHEN_NEEDED = re.compile(
    r"(?:tools|heartbeat|boot|knowledge|memory|user|todos?|tasks|status|gemini)\.md|.*-details(?:-\d+)?\.md"
)
_MEMORY_STORES = ("card", "mem0", "memory_lancedb", "plur1bus")
_PROSE_FORMATS = ("markdown", "text")
_RECORD_OF_THE_PAST = re.compile(
    r"(?<![a-z])(?:archived?s?|logs?|changelog|history|journal|diary|sessions?|transcripts?|daily|weekly|monthly|backups?|old)(?![a-z])"
    r"|(?<!\d)20\d\d-(?:[01]\d|W\d\d|Q[1-4])(?!\d)",
    re.IGNORECASE,
)
_NAMED_FOR_A_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:-\d+)?\.")
_FILE_NAME = re.compile(r"[\w./-]+\.md")


def assign_roles(notes: Sequence[Note], loaded: Sequence[PromptFile]) -> None:
    prompts = [one for one in loaded if one.is_always_loaded]
    for prompt in prompts:
        prompt.note.hosts.add(prompt.host)
    for one in loaded:
        one.note.is_loaded = True
    with_hosts = {one.note.corpus for one in loaded if not one.note.is_skill}
    named = {name.removeprefix("./") for prompt in prompts for name in _FILE_NAME.findall(prompt.note.text)}
    for note in notes:
        note.role = _role(note, note.corpus in with_hosts, named)


def _role(note: Note, is_beside_prompts: bool, named_in_prompts: set[str]) -> Role:
    if note.hosts:
        return "prompt"
    if note.is_skill:
        return "other"
    if note.format in _MEMORY_STORES or note.is_loaded:
        return "curated"
    if note.format not in _PROSE_FORMATS:
        return "other"
    path = PurePosixPath(note.path)
    # The corpus's own folder may be the one that says what it is.
    folders = {*path.parts[:-1], note.root.name if note.root else ""}
    is_in_memory = bool(folders & (_MEMORY_FOLDERS | _HOST_FOLDERS))
    is_at_top = note.is_workspace_file or len(path.parts) == 1
    if find_date(note.path) or _RECORD_OF_THE_PAST.search(note.path):
        is_record = is_in_memory or not is_beside_prompts or _NAMED_FOR_A_DAY.match(note.name)
        return "history" if is_record else "other"
    if is_in_memory or (is_at_top and _READ_WHEN_NEEDED.fullmatch(note.name.lower())):
        return "curated"
    # Beside prompt files lie a project's own docs, which the agent reads only if it is told to.
    is_told_to_read = note.path in named_in_prompts or (note.is_workspace_file and note.name in named_in_prompts)
    return "curated" if is_told_to_read or not is_beside_prompts else "other"
