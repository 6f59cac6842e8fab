"""Which files each host puts into the prompt, and how much of them.

The assistants' own are here, from the source of OpenClaw 2026.9.6 and Hermes. Those of a code project are in `project_hosts`.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from ...sources.finding.agent_files import PERSONA_FILES, is_code_repository
from ...sources.openclaw.layout import read_config
from ...sources.parsing.json_lines import as_object
from ...store.hashing import digest
from .model import Note
from .project_hosts import claude_excludes, codex_limit, project_files
from .prompt_files import Limit, PromptFile, count_or, utf16_length

# In the order in which OpenClaw spends its total on them. TOOLS.md and HEARTBEAT.md are read only when needed.
_OPENCLAW_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
# Subagents are given only AGENTS.md, and groups and cron jobs get no MEMORY.md.
_AUDIENCES = {"AGENTS.md": 3, "SOUL.md": 2, "IDENTITY.md": 2, "USER.md": 2, "MEMORY.md": 1}
_OPENCLAW_EACH, _OPENCLAW_TOTAL, _OPENCLAW_USER = 20_000, 60_000, 4000
_CLAUDE_LINES, _CLAUDE_CHARACTERS = 200, 25_000
_MEMORY_BANK = ("projectbrief", "productcontext", "activecontext", "systempatterns", "techcontext", "progress")
_HERMES_LIMITS = {"MEMORY.md": ("memory_char_limit", 2200), "USER.md": ("user_char_limit", 1375)}
_HERMES_SOUL = 20_000


def find_loaded_files(notes: Sequence[Note]) -> list[PromptFile]:
    """Of one agent's notes. A file that two hosts load is listed for each."""
    files = {note.location: note for note in notes if note.root and note.text}
    folders: dict[Path, dict[str, Note]] = defaultdict(dict)
    for location, note in files.items():
        folders[location.parent][location.name] = note
    of_assistants = [prompt for folder, own in folders.items() for prompt in _loaded_from(folder, own)]
    workspaces = {prompt.note.location.parent for prompt in of_assistants if prompt.host in ("openclaw", "hermes")}
    found: dict[tuple[Note, str], PromptFile] = {}
    for prompt in sorted([*of_assistants, *project_files(files, workspaces)], key=lambda one: not one.is_always_loaded):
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
    return [
        (digest(_openclaw_config(folder)), _hermes_config(folder), codex_limit(folder), claude_excludes(folder))
        for folder in folders
    ]


def _loaded_from(folder: Path, own: dict[str, Note]) -> Iterator[PromptFile]:
    if _is_hermes_home(folder.parent, own) and folder.name == "memories":
        yield from _hermes_memory(folder.parent, own)
    elif _is_hermes_home(folder, {}):
        yield from _hermes_soul(folder, own)
    elif "MEMORY.md" in own and _is_auto_memory(folder, own):
        limits = (Limit(_CLAUDE_LINES, "lines"), Limit(_CLAUDE_CHARACTERS))
        yield PromptFile(own["MEMORY.md"], "claude_code", limits, skips_comments=True)
    elif folder.name == "memory-bank":
        core = (note for name, note in own.items() if name.lower().removesuffix(".md") in _MEMORY_BANK)
        yield from (PromptFile(note, "cline", loaded="each_task") for note in core)
    elif _is_openclaw_workspace(folder, own):
        yield from _openclaw(folder, own, next(iter(own.values())).agent)


def _is_openclaw_workspace(folder: Path, own: dict[str, Note]) -> bool:
    def has(name: str) -> bool:
        return name in own or os.path.lexists(folder / name)

    first = next(iter(own.values()))
    if not (folder == first.root or first.is_workspace_file or has(".git")):
        return False
    if any(map(has, PERSONA_FILES)):
        return True
    # Projects keep a MEMORY.md beside their instructions too.
    is_a_project = (has("AGENTS.md") and has(".git") and not has("memory")) or is_code_repository(folder)
    return has("MEMORY.md") and (not is_a_project or bool(_openclaw_config(folder)))


def _openclaw(folder: Path, own: dict[str, Note], agent: str) -> Iterator[PromptFile]:
    config = _openclaw_config(folder)
    agents = as_object(config.get("agents"))
    listed = agents["list"] if isinstance(agents.get("list"), list) else []
    entries = as_object(agents.get("entries")) or {as_object(entry).get("id"): entry for entry in listed}
    settings = as_object(agents.get("defaults")) | as_object(entries.get(agent))
    each = count_or(settings.get("bootstrapMaxChars"), _OPENCLAW_EACH)
    remaining = count_or(settings.get("bootstrapTotalMaxChars"), _OPENCLAW_TOTAL)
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
            limit = Limit(count_or(settings.get(key), default), refuses_writes=True, is_assumed=not config)
            yield PromptFile(own[name], "hermes", (limit,))


def _hermes_soul(home: Path, own: dict[str, Note]) -> Iterator[PromptFile]:
    """Without the setting, the limit grows with the model's context window. This is its floor."""
    if "SOUL.md" in own:
        most = count_or(_hermes_config(home).get("context_file_max_chars"), 0)
        yield PromptFile(
            own["SOUL.md"], "hermes", (Limit(most or _HERMES_SOUL, head=0.7, tail=0.2, is_assumed=not most),)
        )


def _hermes_config(home: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, yaml.YAMLError):
        config = as_object(yaml.safe_load((home / "config.yaml").read_bytes()))
        return {key: config.get(key) for key in ("memory", "context_file_max_chars")}
    return {}
