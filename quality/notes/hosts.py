"""Which files each host puts into the prompt, and how much of them.

From the source of OpenClaw 2026.9.6, Codex, Cline and Hermes, and from Claude Code's docs, all as of August 2026 or later.
"""

import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml

from ...sources.finding.host_folders import IMPORT, IMPORT_DEPTH
from ...sources.openclaw.layout import read_config
from ...sources.parsing.json_lines import as_object
from ...sources.parsing.markdown import front_matter
from ...store.hashing import digest
from .model import Note

Unit = Literal["characters", "bytes", "lines"]
HOST_NAMES = {
    "openclaw": "OpenClaw",
    "claude_code": "Claude Code",
    "codex": "Codex",
    "cline": "Cline",
    "hermes": "Hermes",
}

# In the order in which OpenClaw spends its total on them. TOOLS.md and HEARTBEAT.md are read only when needed.
_OPENCLAW_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
# Subagents are given only AGENTS.md, and groups and cron jobs get no MEMORY.md.
_AUDIENCES = {"AGENTS.md": 3, "SOUL.md": 2, "IDENTITY.md": 2, "USER.md": 2, "MEMORY.md": 1}
_OPENCLAW_SIGNS = {"SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"}
_OPENCLAW_EACH, _OPENCLAW_TOTAL, _OPENCLAW_USER = 20_000, 60_000, 4000
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CLAUDE_LINES, _CLAUDE_CHARACTERS = 200, 25_000
_CODEX_BYTES = 32 << 10
_MEMORY_BANK = ("projectbrief", "productcontext", "activecontext", "systempatterns", "techcontext", "progress")
_HERMES_LIMITS = {"MEMORY.md": ("memory_char_limit", 2200), "USER.md": ("user_char_limit", 1375)}
_HERMES_SOUL = 20_000


@dataclass(frozen=True)
class Limit:
    most: int
    unit: Unit = "characters"
    head: float = 1
    """The share of the limit that is kept from the top of a longer file."""
    tail: float = 0
    is_shared: bool = False
    """Whether it is what earlier files left of a total."""
    refuses_writes: bool = False
    """Whether the host cuts nothing, and stops saving instead."""
    is_assumed: bool = False
    """Whether it is a default that can be changed, and the host's settings were nowhere in sight."""


@dataclass(frozen=True)
class PromptFile:
    note: Note
    host: str
    limits: Sequence[Limit] = ()
    loaded: Literal["every_turn", "each_task"] = "every_turn"
    skips_comments: bool = False
    """Whether front matter and comments on lines of their own are left out."""


def utf16_length(text: str) -> int:
    """As JavaScript counts, in which an emoji is two characters."""
    return len(text.encode("utf-16-le", "replace")) // 2


def find_prompt_files(notes: Sequence[Note]) -> list[PromptFile]:
    """Of one agent's notes. A file that two hosts load is listed for each."""
    files = {note.location: note for note in notes if note.root and note.text}
    folders: dict[Path, dict[str, Note]] = defaultdict(dict)
    for location, note in files.items():
        folders[location.parent][location.name] = note
    found: dict[tuple[Note, str], PromptFile] = {}
    for folder, own in folders.items():
        for prompt in _loaded_from(folder, own, files):
            found.setdefault((prompt.note, prompt.host), prompt)
    return list(found.values())


def reaches_all_who_get(note: Note, other: Note) -> bool:
    """Whether every host and audience that is given the other prompt file is given this one too."""
    if note is other:
        return True
    if not other.hosts <= note.hosts:
        return False
    if "openclaw" in other.hosts:
        return note.location.parent == other.location.parent and _AUDIENCES.get(note.name, 0) >= _AUDIENCES.get(
            other.name, 0
        )
    # Claude Code's own memory is for one machine, as CLAUDE.local.md is. The others are shared with a team.
    is_personal = note.name in ("MEMORY.md", "CLAUDE.local.md")
    project = note.location.parent.parent if note.location.parent.name == ".claude" else note.location.parent
    return not is_personal and project in other.location.parents


def host_settings(folders: Sequence[Path]) -> object:
    """Changes when a host's own settings for these corpora do."""
    return [(digest(_openclaw_config(folder)), _hermes_config(folder), _codex_limit(folder)) for folder in folders]


def _loaded_from(folder: Path, own: dict[str, Note], files: dict[Path, Note]) -> Iterator[PromptFile]:
    first, agents = next(iter(own.values())), own.get("AGENTS.override.md") or own.get("AGENTS.md")
    is_top = folder == first.root or first.is_workspace_file or os.path.lexists(folder / ".git")
    if _is_hermes_home(folder.parent, own) and folder.name == "memories":
        yield from _hermes_memory(folder.parent, own)
    elif _is_hermes_home(folder, {}):
        yield from _hermes_soul(folder, own)
    elif "MEMORY.md" in own and _is_auto_memory(folder, own):
        limits = (Limit(_CLAUDE_LINES, "lines"), Limit(_CLAUDE_CHARACTERS))
        yield PromptFile(own["MEMORY.md"], "claude_code", limits, skips_comments=True)
    elif is_top and any(name in own or (folder / name).exists() for name in _OPENCLAW_SIGNS):
        yield from _openclaw(folder, own, first.agent)
    elif agents and (is_top or not _has_one_above(agents, "AGENTS.md", files)):
        # The file in Codex's own folder is not counted against the limit.
        most = _codex_limit(folder)
        limit = Limit(most or _CODEX_BYTES, "bytes", is_assumed=not most)
        yield PromptFile(agents, "codex", () if folder.name == ".codex" else (limit,))
    yield from _claude_code(folder, own, files, is_top)
    yield from _cline(folder, own)


def _has_one_above(note: Note, name: str, files: dict[Path, Note]) -> bool:
    """Such a file in a subfolder of a project is loaded only for work in that folder."""
    above = [folder for folder in note.location.parents[1:] if note.root and folder.is_relative_to(note.root)]
    return any(folder / name in files or os.path.lexists(folder / ".git") for folder in above)


def _openclaw(folder: Path, own: dict[str, Note], agent: str) -> Iterator[PromptFile]:
    config = _openclaw_config(folder)
    agents = as_object(config.get("agents"))
    listed = agents["list"] if isinstance(agents.get("list"), list) else []
    entries = as_object(agents.get("entries")) or {as_object(entry).get("id"): entry for entry in listed}
    settings = as_object(agents.get("defaults")) | as_object(entries.get(agent))
    each = _count(settings.get("bootstrapMaxChars"), _OPENCLAW_EACH)
    remaining = _count(settings.get("bootstrapTotalMaxChars"), _OPENCLAW_TOTAL)
    for note in (own[name] for name in _OPENCLAW_FILES if name in own):
        most = min(each, _OPENCLAW_USER) if note.name == "USER.md" else each
        # Of the middle of AGENTS.md only a digest is kept: some headings, items and lines that read as rules.
        head, tail = (0.45, 0.15) if note.name == "AGENTS.md" else (0.75, 0.25)
        limit = Limit(min(most, remaining), head=head, tail=tail, is_shared=remaining < most, is_assumed=not config)
        yield PromptFile(note, "openclaw", (limit,))
        remaining -= min(utf16_length(note.text.rstrip()), limit.most)


def _openclaw_config(folder: Path) -> dict[str, Any]:
    """A workspace lies in the state folder, or a level further down when several agents share one."""
    return next((config for above in (folder, *folder.parents[:2]) if (config := read_config(above))), {})


def _is_auto_memory(folder: Path, own: dict[str, Note]) -> bool:
    is_named = folder.name == "memory" or folder.parent.name == "agent-memory"
    return is_named and not own.keys() & {"SOUL.md", "AGENTS.md"} and not (folder.parent / "SOUL.md").exists()


def _claude_code(folder: Path, own: dict[str, Note], files: dict[Path, Note], is_top: bool) -> Iterator[PromptFile]:
    loaded = [own[name] for name in _CLAUDE_FILES if name in own]
    if not (is_top or folder.name == ".claude"):
        loaded = [note for note in loaded if not _has_one_above(note, "CLAUDE.md", files)]
    if any(above.name == "rules" and above.parent.name == ".claude" for above in (folder, *folder.parents)):
        loaded += [note for note in own.values() if "paths" not in front_matter(note.text).fields]
    level = loaded
    for _ in range(IMPORT_DEPTH):
        level = [
            one
            for one in dict.fromkeys(found for note in level for found in _imports(note, files))
            if one not in loaded
        ]
        loaded = loaded + level
    yield from (PromptFile(note, "claude_code", skips_comments=True) for note in loaded)


def _imports(note: Note, files: dict[Path, Note]) -> Iterator[Note]:
    for line in note.lines:
        for target in IMPORT.findall(re.sub(r"`[^`]*`", "", line.raw)) if line.shape != "code" else ():
            path = (
                Path.home() / target[2:]
                if target.startswith("~/")
                else note.location.parent / target.replace("\\ ", " ")
            )
            if imported := files.get(Path(os.path.normpath(path))):
                yield imported


def _cline(folder: Path, own: dict[str, Note]) -> Iterator[PromptFile]:
    is_rules_folder = folder.name == ".clinerules" or folder.parts[-2:] == (".cline", "rules")
    for name, note in own.items():
        if name == ".clinerules" or (is_rules_folder and "paths" not in front_matter(note.text).fields):
            yield PromptFile(note, "cline")
        elif folder.name == "memory-bank" and name.lower().removesuffix(".md") in _MEMORY_BANK:
            yield PromptFile(note, "cline", loaded="each_task")


def _codex_limit(folder: Path) -> int | None:
    """A project's own settings are used. The user's are not, since the notes may come from another machine."""
    with suppress(OSError, ValueError):
        settings = tomllib.loads((folder / ".codex" / "config.toml").read_text(encoding="utf-8"))
        return _count(settings.get("project_doc_max_bytes"), 0) or None
    return None


def _is_hermes_home(folder: Path, memories: dict[str, Note]) -> bool:
    if not (folder / "memories").is_dir():
        return False
    has_entries = any("\n§\n" in memories[name].text for name in _HERMES_LIMITS if name in memories)
    return has_entries or folder.name in (".hermes", "hermes") or (folder / "config.yaml").is_file()


def _hermes_memory(home: Path, own: dict[str, Note]) -> Iterator[PromptFile]:
    config = _hermes_config(home)
    settings = as_object(config.get("memory"))
    for name, (key, default) in _HERMES_LIMITS.items():
        if name in own:
            limit = Limit(_count(settings.get(key), default), refuses_writes=True, is_assumed=not config)
            yield PromptFile(own[name], "hermes", (limit,))


def _hermes_soul(home: Path, own: dict[str, Note]) -> Iterator[PromptFile]:
    """Without the setting, the limit grows with the model's context window. This is its floor."""
    if "SOUL.md" in own:
        most = _count(_hermes_config(home).get("context_file_max_chars"), 0)
        yield PromptFile(
            own["SOUL.md"], "hermes", (Limit(most or _HERMES_SOUL, head=0.7, tail=0.2, is_assumed=not most),)
        )


def _hermes_config(home: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, yaml.YAMLError):
        config = as_object(yaml.safe_load((home / "config.yaml").read_bytes()))
        return {key: config.get(key) for key in ("memory", "context_file_max_chars")}
    return {}


def _count(value: object, default: int) -> int:
    return value if isinstance(value, int) and value > 0 else default
