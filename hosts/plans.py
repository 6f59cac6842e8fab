"""What connecting each host changes."""

import asyncio
import json
import os
import re
import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..query import Memory
from ..serving.client import serve_command
from ..serving.connections import Connection, EditedFile, Setting
from ..sources.finding.nearby_memory import host_folder
from ..store.errors import UsageError
from ..store.hashing import digest
from ..store.home import Home
from ..store.settings.file import load_settings
from .json_settings import read_settings, value_at

_SHIPPED = Path(__file__).parent
_SKILLS = _SHIPPED / "claude_code" / "skills"
# In these the agent is the reader, and runs commands.
_READERS = ("verify", "tidy")
_COMMAND_LINE = re.compile(r"^( +)memlens(?= )", re.MULTILINE)
# A personal skill has no prefix in Claude Code, but a command takes its folder's name: `/memlens:verify`.
_CLAUDE_COMMANDS = Path("commands", "memlens")


@dataclass
class Plan:
    connection: Connection
    corpus: Path | None
    """The host's own folder, which holds its memory and its transcripts. None if the host gets only a skill."""
    files: dict[Path, str]
    """New files, with their text."""
    remarks: list[str] = field(default_factory=list)


def _skills(folder: Path) -> dict[Path, str]:
    """Return the skills that teach the tools."""
    shipped = sorted(path for path in _SKILLS.rglob("*.md") if path.parent.name not in _READERS)
    return {folder / path.relative_to(_SKILLS): path.read_text(encoding="utf-8") for path in shipped}


def _reader_skill(home: Home, name: str) -> str:
    """Return the skill with the full command in each of its code blocks, so nothing depends on the path."""
    command = shlex.join([*_python("memlens.cli"), "--home", str(home.root)])
    return _COMMAND_LINE.sub(lambda line: line[1] + command, (_SKILLS / name / "SKILL.md").read_text(encoding="utf-8"))


def _shipped_json(*parts: str) -> Any:
    return json.loads(_SHIPPED.joinpath(*parts).read_bytes())


def _python(module: str) -> list[str]:
    """Without -P, a project's own `json.py` would be imported from the folder that the agent works in."""
    return [sys.executable, "-P", "-m", module]


def plan_claude_code(home: Home, connection: Connection) -> Plan:
    """The plugin's parts go into Claude Code's own settings, with full paths, so nothing depends on the path."""
    if connection.has_memory_slot:
        raise UsageError("Only OpenClaw has a memory slot.")
    folder = host_folder("claude_code")
    hooks = _shipped_json("claude_code", "hooks", "hooks.json")["hooks"]
    for (group,) in hooks.values():
        group["hooks"][0]["command"] = shlex.join(
            [*_python("memlens.hosts.hook"), "claude-code", "--home", str(home.root)]
        )
    server = _shipped_json("claude_code", ".mcp.json")["mcpServers"]["memlens"]
    switches = {"--allow-writes": connection.allow_writes, "--allow-destructive": connection.allow_destructive}
    server["command"], *start = _python("memlens.cli")
    server["args"] = [
        *start,
        "--home",
        str(home.root),
        *server["args"],
        *(flag for flag, is_on in switches.items() if is_on),
    ]
    state = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    connection.edited = [
        EditedFile(
            path=folder / "settings.json",
            settings=[
                Setting(keys=["hooks", name], value=group, is_list_item=True) for name, (group,) in hooks.items()
            ],
        ),
        EditedFile(path=state, settings=[Setting(keys=["mcpServers", "memlens"], value=server)]),
    ]
    files = _skills(folder / "skills") | {
        folder / _CLAUDE_COMMANDS / f"{name}.md": _reader_skill(home, name) for name in _READERS
    }
    remarks = [
        "Sessions that are open now use it once they start again.",
        "Type /memlens:verify to check its memory, or /memlens:tidy to shorten it too.",
    ]
    return Plan(connection, folder, files, remarks)


def plan_codex(home: Home, connection: Connection) -> Plan:
    """Codex gets only the skills. It skips a hook until its user has trusted it, so those are theirs to add."""
    if connection.has_memory_slot or connection.allow_writes:
        raise UsageError("Codex gets only the verify and tidy skills, so it has no memory slot and no tools to allow.")
    folder = host_folder("codex")
    if not folder.is_dir():
        raise UsageError(f"There is no {folder}. Set Codex up first, or name its folder in CODEX_HOME.")
    files = {}
    for name in _READERS:
        skill = folder / "skills" / f"memlens-{name}"
        # The inner folder comes first, so that `disconnect` finds the outer one empty.
        files[skill / "agents" / "openai.yaml"] = (_SHIPPED / "codex" / "openai.yaml").read_text(encoding="utf-8")
        files[skill / "SKILL.md"] = _reader_skill(home, name)
    connection.python = Path(sys.executable)
    return Plan(
        connection,
        None,
        files,
        ["Type $verify in a new session of Codex to check its memory, or $tidy to shorten it too."],
    )


def plan_openclaw(home: Home, connection: Connection) -> Plan:
    state = host_folder("openclaw")
    config = Path(os.environ.get("OPENCLAW_CONFIG_PATH") or state / "openclaw.json").expanduser().absolute()
    if not config.is_file():
        raise UsageError(f"There is no {config}. Set OpenClaw up first, or name its folder in OPENCLAW_STATE_DIR.")
    document, plugin, entry = read_settings(config), home.hosts / "openclaw", ["plugins", "entries", "memlens"]
    settings = [
        Setting(keys=["plugins", "load", "paths"], value=str(plugin), is_list_item=True),
        Setting(keys=[*entry, "enabled"], value=True),
        Setting(keys=[*entry, "hooks", "allowConversationAccess"], value=True),
    ]
    # An empty list allows every plugin, and one name in it would turn the others off.
    if value_at(document, "plugins", "allow"):
        settings.append(Setting(keys=["plugins", "allow"], value="memlens", is_list_item=True))
    # A profile hides every plugin's tools, and only they are told who the owner is. A list of tools is left to its author.
    if value_at(document, "tools", "profile") not in (None, "full") and not value_at(document, "tools", "allow"):
        settings.append(Setting(keys=["tools", "alsoAllow"], value="memlens", is_list_item=True))
    if connection.has_memory_slot:
        settings.append(Setting(keys=["plugins", "slots", "memory"], value="memlens"))
    connection.edited = [EditedFile(path=config, settings=settings)]
    remarks = [
        "Restart OpenClaw's gateway to load it.",
        "Send /verify in a direct chat to check its memory, or /tidy to shorten it too.",
    ]
    if not (value_at(document, "commands", "ownerAllowFrom") or load_settings(home).hosts.owners):
        remarks.append(
            'No owner is named, so chats on channels get no private memory. Add "telegram:YOUR_ID" or its like to `hosts.owners`.'
        )
    return Plan(connection, state, _openclaw_plugin(home, connection, plugin), remarks)


def _openclaw_plugin(home: Home, connection: Connection, folder: Path) -> dict[Path, str]:
    from ..serving.turns.tools import offered

    tools, settings = asyncio.run(offered(Memory(home.root), connection)), load_settings(home)
    manifest = _shipped_json("openclaw", "openclaw.plugin.json")
    manifest["contracts"]["tools"] = [tool["name"] for tool in tools]
    # OpenClaw turns off a plugin of this kind unless it holds the slot.
    manifest |= {"kind": "memory"} if connection.has_memory_slot else {}
    written = {
        "home": str(home.root),
        "command": serve_command(home.root),
        "guard_command": [*_python("memlens.hosts.hook"), "openclaw", "--home", str(home.root)],
        "has_memory_slot": connection.has_memory_slot,
        "timezone": settings.timezone if "timezone" in settings.model_fields_set else None,
        "tools": tools,
    }
    shipped = [*(_SHIPPED / "openclaw").glob("*.js"), _SHIPPED / "openclaw" / "package.json"]
    return {
        **{folder / path.name: path.read_text(encoding="utf-8") for path in sorted(shipped)},
        folder / "openclaw.plugin.json": json.dumps(manifest, indent=2),
        folder / "connection.json": json.dumps(written, indent=2),
        **_skills(folder / "skills"),
        **{folder / "skills" / name / "SKILL.md": _reader_skill(home, name) for name in _READERS},
    }


def is_outdated(home: Home, connection: Connection) -> bool:
    """Whether the host has the plugin or the hooks of another release."""
    if connection.host == "openclaw":
        copies = {home.hosts / "openclaw" / path.name: path for path in (_SHIPPED / "openclaw").glob("*.js")}
        return any(
            connection.created.get(copy) != digest(path.read_text(encoding="utf-8")) for copy, path in copies.items()
        )
    skills = (connection.edited[0].path.parent / _CLAUDE_COMMANDS / f"{name}.md" for name in _READERS)
    if any(skill not in connection.created and not skill.exists() for skill in skills):
        return True
    shipped = _shipped_json("claude_code", "hooks", "hooks.json")["hooks"]
    matchers = {setting.keys[-1]: setting.value.get("matcher") for setting in connection.edited[0].settings}
    return matchers != {name: group.get("matcher") for name, (group,) in shipped.items()}


PLANS = {"openclaw": plan_openclaw, "claude-code": plan_claude_code, "codex": plan_codex}
