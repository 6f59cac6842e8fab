"""What a newcomer needs between commands: which memory is meant, and what to type next."""

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from ..store.errors import UsageError
from ..store.home import Home
from .output import counted, say, warn

_PATHS_NAMED = 3


def found_paths() -> list[str]:
    """Return the memory to use when no path is given, and say which it is."""
    from ..sources.finding.nearby_memory import memory_of_hosts, project_with_agent_files

    if project := project_with_agent_files(Path.cwd()):
        warn(f"Found an agent's files in {project}.")
        return ["." if project == Path.cwd() else str(project)]
    if not (hosts := memory_of_hosts()):
        raise UsageError(
            "This folder has no agent's files, and no memory of OpenClaw, Claude Code, Codex, Gemini CLI or Hermes is "
            "on this machine. Name a path, or try `memlens demo`."
        )
    for host, paths in hosts.items():
        more = f" and {counted(len(paths) - _PATHS_NAMED, 'other')}" if len(paths) > _PATHS_NAMED else ""
        warn(f"Found the memory of {host}: {', '.join(map(str, paths[:_PATHS_NAMED]))}{more}.")
    return [str(path) for paths in hosts.values() for path in paths]


def reader_options(used: str | None = None, model: str | None = None) -> list[str]:
    """Return the options for the reader that was just used, or else for one that is installed."""
    reader = used or next(filter(shutil.which, ("claude", "codex", "openclaw")), None)
    return ["--with", reader, *(["--model", model] if model else [])] if reader else []


def reading_step(command: str, options: Sequence[str], paths: Sequence[str] = ()) -> list[str]:
    """With no reader to call, the packets go to a folder that lies in no corpus."""
    if not options:
        return [command, *paths, "--packets", str(Path.home() / f"memlens-{command}")]
    return [command, *paths, *options, *(["--output", "tidy.patch"] if command == "tidy" else [])]


def say_next(home: Home, words: Sequence[str], purpose: str) -> None:
    say(f"\nNext, {purpose}:")
    say(f"  {home.command} {shlex.join(words)}", "bold")
