"""Ask Claude Code's model with the owner's login, and with none of their files, hooks or tools."""

import json
from typing import Any

from ...store.settings.declared import RemoteJudge
from .endpoint import UnavailableError
from .error_text import explanation
from .programs import empty_folder, run_program

# Safe mode leaves out CLAUDE.md, memory, skills and hooks. `--bare` would leave out a subscription's login too.
_FLAGS = ("-p", "--safe-mode", "--tools=", "--strict-mcp-config", "--no-session-persistence", "--output-format=json")
# Without this, `@~/file` in a note attaches that file.
_ENVIRONMENT = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}


def ask_claude(settings: RemoteJudge, system: str, prompt: str, schema: dict[str, Any] | None) -> str:
    command = [*(settings.command or ["claude"]), *_FLAGS, f"--system-prompt={system}"]
    if settings.model:
        command.append(f"--model={settings.model}")
    if settings.reasoning_effort:
        command.append(f"--effort={settings.reasoning_effort}")
    if schema:
        command.append(f"--json-schema={json.dumps(schema)}")
    # A prompt that starts with a slash would be run as a command.
    text = f"Text:\n{prompt}" if prompt.lstrip().startswith("/") else prompt
    with empty_folder() as folder:
        result = run_program(command, text, folder, settings.timeout_seconds, _ENVIRONMENT)
    outcome = _outcome(result.stdout)
    if result.returncode or outcome.get("is_error") or "result" not in outcome:
        said = explanation(str(outcome.get("result") or result.stderr), [system, prompt])
        raise UnavailableError(f"Claude Code gave no answer.{said} Check that it is up to date and logged in.")
    if outcome.get("structured_output") is not None:
        return json.dumps(outcome["structured_output"], ensure_ascii=False)
    return str(outcome["result"])


def _outcome(output: str) -> dict[str, Any]:
    """With `verbose` in the owner's settings, the outcome is the last of a list of events."""
    try:
        printed = json.loads(output)
    except ValueError:
        return {}
    match printed:
        case [*_, dict(outcome)] | dict(outcome):
            return outcome
        case _:
            return {}
