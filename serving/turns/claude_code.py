"""Answer the hooks of Claude Code and Codex."""

import json
from collections import Counter
from pathlib import Path

from ...quality.guards.changes import resolved
from ...sources.assistants.claude_code_prompts import prompt_of
from ...sources.tools.outcomes import Result
from ..connections import note_contact
from . import turn
from .hook_format import HookEvent, Output, output_for
from .sessions import Caller, Sessions
from .verdict import Verdict


def answer(sessions: Sessions, host: str, event: HookEvent) -> Output:
    note_contact(sessions.home, host)
    folder = resolved(Path("/"), event.cwd)
    project = None if sessions.settings.hosts.other_projects else folder
    # Whoever runs a coding agent on this account is the owner.
    caller = Caller(host, event.session_id, "owner", folder=folder, project=project)
    handler = _HANDLERS.get(event.hook_event_name)
    verdict = handler(sessions, caller, event) if handler else Verdict()
    return output_for(event.hook_event_name, verdict)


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


def _before_tool(sessions: Sessions, caller: Caller, event: HookEvent) -> Verdict:
    return turn.before_tool(sessions, caller, event.tool_name, event.arguments())


def _after_tool(sessions: Sessions, caller: Caller, event: HookEvent) -> Verdict:
    response = event.tool_response
    text = event.error or (response if isinstance(response, str) else json.dumps(response))
    result = Result(text, event.hook_event_name == "PostToolUseFailure")
    return turn.after_tool(sessions, caller, event.tool_name, event.arguments(), result)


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
