"""The hooks of Claude Code, whose input and output Codex shares."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...quality.guards.changes import resolved
from ...sources.assistants.claude_code_prompts import prompt_of
from ...sources.parsing.json_lines import as_object
from ...sources.tools.outcomes import Result
from ..connections import note_contact
from . import turn
from .sessions import Caller, Sessions
from .turn import Verdict

Output = dict[str, Any]


class HookEvent(BaseModel):
    """A hook's input. The fields that are not named here are passed over."""

    hook_event_name: str
    session_id: str
    cwd: str
    agent_id: str | None = None
    source: str | None = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_response: Any = None
    error: str | None = None
    stop_hook_active: bool = False
    last_assistant_message: str | None = None


def answer(sessions: Sessions, host: str, event: HookEvent) -> Output:
    note_contact(sessions.home, host)
    folder = resolved(Path("/"), event.cwd)
    project = None if sessions.settings.hosts.other_projects else folder
    # Whoever runs a coding agent on this account is the owner.
    caller = Caller(host, event.session_id, "owner", folder=folder, project=project)
    handler = _HANDLERS.get(event.hook_event_name)
    verdict = handler(sessions, caller, event) if handler else Verdict()
    return _output(event.hook_event_name, verdict)


def _output(name: str, verdict: Verdict) -> Output:
    output: Output = {"systemMessage": verdict.for_owner} if verdict.for_owner else {}
    if not verdict.for_agent:
        return output
    if name == "Stop":
        return output | {"decision": "block", "reason": verdict.for_agent}
    # Advice never says "allow", which would skip the user's own permission prompt.
    denial = {"permissionDecision": "deny", "permissionDecisionReason": verdict.for_agent}
    specific = denial if verdict.blocks else {"additionalContext": verdict.for_agent}
    return output | {"hookSpecificOutput": {"hookEventName": name, **specific}}


def _session_start(sessions: Sessions, caller: Caller, event: HookEvent) -> Verdict:
    conversation = sessions.conversation_of(caller)
    conversation.is_compacted, conversation.caller = event.source == "compact", caller
    return turn.before_turn(sessions, caller, "", list(conversation.history), None, is_resuming=True)


def _prompt(sessions: Sessions, caller: Caller, event: HookEvent) -> Verdict:
    conversation, prompt = sessions.conversation_of(caller), prompt_of({}, event.prompt, Counter())
    if event.agent_id or not prompt or prompt.machine_reason:
        turn.begin_turn(sessions, caller, "")
        return Verdict()
    # The hook at the start of the session may have been the one that started the server.
    is_first = conversation.caller is None
    return turn.before_turn(sessions, caller, prompt.text, list(conversation.history), None, is_resuming=is_first)


def _arguments(event: HookEvent) -> dict[str, Any]:
    arguments = as_object(event.tool_input)
    # Codex passes a patch as its `command`.
    return {"input": arguments.get("command"), **arguments} if event.tool_name == "apply_patch" else arguments


def _before_tool(sessions: Sessions, caller: Caller, event: HookEvent) -> Verdict:
    return turn.before_tool(sessions, caller, event.tool_name, _arguments(event))


def _after_tool(sessions: Sessions, caller: Caller, event: HookEvent) -> Verdict:
    response = event.tool_response
    text = event.error or (response if isinstance(response, str) else json.dumps(response))
    result = Result(text, event.hook_event_name == "PostToolUseFailure")
    return turn.after_tool(sessions, caller, event.tool_name, _arguments(event), result)


def _stop(sessions: Sessions, caller: Caller, event: HookEvent) -> Verdict:
    return (
        Verdict() if event.stop_hook_active else turn.after_turn(sessions, caller, event.last_assistant_message or "")
    )


_HANDLERS = {
    "SessionStart": _session_start,
    "UserPromptSubmit": _prompt,
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tool,
    "PostToolUseFailure": _after_tool,
    "Stop": _stop,
}
