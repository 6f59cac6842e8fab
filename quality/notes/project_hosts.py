"""Which of a project's files each host of coding agents loads, by the kinds that `agent_files` declares."""

import json
import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from wcmatch import glob

from ...sources.finding.agent_files import FileKind, kinds_of
from ...sources.finding.host_folders import IMPORT_DEPTH
from .host_matter import globs_of, host_fields
from .imports import imports_of
from .model import Note
from .prompt_files import Limit, Loaded, PromptFile, count_or

_CODEX_BYTES = 32 << 10
_MARKS_A_PROJECT = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
_MAY_BE_LINKS = (
    "*.md",
    ".cursorrules",
    ".github/*.md",
    ".claude/*.md",
    ".claude/rules/**/*.md",
    ".*/skills/*/SKILL.md",
)
GLOBS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB


def project_files(files: Mapping[Path, Note], workspaces: Collection[Path]) -> Iterator[PromptFile]:
    """`workspaces` are OpenClaw's, whose `AGENTS.md` is no other host's."""
    files = {**_linked(files), **files}
    for location, note in files.items():
        for kind, project in kinds_of(location):
            if _is_taken(kind, project, location, files, workspaces):
                is_nested = _is_nested(project, note, files)
                if not (loaded := _loaded(kind, note, is_nested)):
                    continue
                limits = (
                    _codex_limits(project, note, files) if (kind.host, kind.form) == ("codex", "instructions") else ()
                )
                yield PromptFile(note, kind.host, limits, loaded, skips_comments=kind.host == "claude_code")
                # Claude Code loads what a rule imports even while the rule itself waits for its files.
                for imported in _imported(note, location, files) if kind.has_imports else ():
                    when = "on_demand" if is_nested else "every_turn"
                    yield PromptFile(imported, kind.host, (), when, skips_comments=kind.host == "claude_code")


def _linked(files: Mapping[Path, Note]) -> dict[Path, Note]:
    """A note is read once under its own name, and a host may reach it through a link, as `AGENTS.md` to `CLAUDE.md`."""
    flags = GLOBS | glob.FOLLOW
    roots = {note.root for note in files.values() if note.root and note.root.is_dir()}
    paths = [root / path for root in roots for path in glob.iglob(_MAY_BE_LINKS, root_dir=root, flags=flags)]
    paths += [file.with_name(name) for file in files if file.name in _MARKS_A_PROJECT for name in _MARKS_A_PROJECT]
    return {path: note for path in paths if path not in files and (note := files.get(Path(os.path.realpath(path))))}


def _is_taken(
    kind: FileKind, project: Path, location: Path, files: Mapping[Path, Note], workspaces: Collection[Path]
) -> bool:
    is_for_openclaw = project in workspaces and ("AGENTS" in location.name or location.parts[-4:-3] == (".agents",))
    if kind.host == "openclaw":
        return project in workspaces
    if is_for_openclaw or any(project / name in files or os.path.lexists(project / name) for name in kind.unless):
        return False
    # A file in one host's own folder is for that host alone.
    if project.name in (".claude", ".codex", ".gemini") and not kind.host.startswith(project.name[1:]):
        return False
    excluded = [pattern.lstrip("/") for pattern in claude_excludes(project)] if kind.host == "claude_code" else []
    return not glob.globmatch(location.as_posix().lstrip("/"), excluded, flags=GLOBS)


def _is_nested(project: Path, note: Note, files: Mapping[Path, Note]) -> bool:
    """Whether it is a part of a larger project, so that its files load only for work in it."""
    if os.path.lexists(project / ".git") or not note.root:
        return False
    above = (folder for folder in project.parents if folder.is_relative_to(note.root))
    return any(os.path.lexists(up / ".git") or any(up / name in files for name in _MARKS_A_PROJECT) for up in above)


def _loaded(kind: FileKind, note: Note, is_nested: bool) -> Loaded | None:
    fields = host_fields(note) if kind.form != "instructions" else {}
    if any(key not in fields for key in kind.needs):
        return None
    if is_nested:
        return "on_demand"
    if kind.form == "skill":
        is_hidden = fields.get("disable-model-invocation") == "true" and kind.host != "codex"
        return "on_demand" if is_hidden or (kind.host == "claude_code" and "paths" in fields) else "description"
    globs = globs_of(fields, kind.globs_key)
    if kind.always:
        is_always = fields.get(kind.always[0]) == kind.always[1]
        is_offered = "description" in fields and not globs and fields.get("trigger") != "manual"
        return "every_turn" if is_always else "description" if is_offered else "on_demand"
    return "on_demand" if set(globs) - {"**"} else "every_turn"


def _imported(note: Note, location: Path, files: Mapping[Path, Note]) -> list[Note]:
    found, level = {location: note}, {location: note}
    for _ in range(IMPORT_DEPTH):
        targets = (one.file for place, importer in level.items() for one in imports_of(importer, place))
        level = {file: files[file] for file in targets if file in files and file not in found}
        found |= level
    return list(found.values())[1:]


def _codex_limits(project: Path, note: Note, files: Mapping[Path, Note]) -> tuple[Limit, ...]:
    """The files from the project's top down to the working folder share one limit. Codex's own file is outside it."""
    if project.name == ".codex":
        return ()
    chain = [project]
    while _is_nested(chain[-1], note, files):
        chain.append(chain[-1].parent)
    above = (files.get(folder / "AGENTS.override.md") or files.get(folder / "AGENTS.md") for folder in chain[1:])
    used, most = sum(len(one.text.encode()) for one in above if one), codex_limit(chain[-1])
    return (Limit(max((most or _CODEX_BYTES) - used, 0), "bytes", is_shared=bool(used), is_assumed=not most),)


def codex_limit(folder: Path) -> int | None:
    """A project's own settings are used. The user's are not, since the notes may come from another machine."""
    with suppress(OSError, ValueError):
        settings = tomllib.loads((folder / ".codex" / "config.toml").read_text(encoding="utf-8"))
        return count_or(settings.get("project_doc_max_bytes"), 0) or None
    return None


def claude_excludes(folder: Path) -> list[str]:
    found: list[str] = []
    for name in ("settings.json", "settings.local.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            found += map(str, json.loads((folder / ".claude" / name).read_bytes())["claudeMdExcludes"])
    return found
