"""Answer a hook before a tool call when the server does not. Of the guards, only that of secrets can work alone."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..quality.guards.changes import resolved
from ..serving.turns.hook_format import HookEvent, output_for
from ..serving.turns.refusal import secret_refusal
from ..store.errors import MemlensError
from ..store.home import Home
from ..store.settings.declared import Hosts
from ..store.settings.file import load_settings


def guard_alone(home_folder: str, hook_input: bytes) -> dict[str, Any]:
    try:
        event = HookEvent.model_validate_json(hook_input)
    except ValidationError:
        return {}
    if event.hook_event_name != "PreToolUse":
        return {}
    home = Home.locate(Path(home_folder))
    try:
        hosts = load_settings(home).hosts
    except MemlensError:  # Broken settings also keep the server down, and allow nothing.
        hosts = Hosts()
    folder = resolved(Path("/"), event.cwd) if event.cwd else None
    verdict = secret_refusal(home, hosts, event.tool_name, event.arguments(), folder)
    return output_for(event.hook_event_name, verdict) if verdict else {}
