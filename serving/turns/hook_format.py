"""The input and output of Claude Code's hooks, which Codex shares."""

from typing import Any

from pydantic import BaseModel

from ...sources.parsing.json_lines import as_object
from .verdict import Verdict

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

    def arguments(self) -> dict[str, Any]:
        arguments = as_object(self.tool_input)
        if self.tool_name == "apply_patch" and "command" in arguments:  # Codex passes a patch under that name.
            return {"input": arguments["command"], **arguments}
        return arguments


def output_for(name: str, verdict: Verdict) -> Output:
    output: Output = {"systemMessage": verdict.for_owner} if verdict.for_owner else {}
    if not verdict.for_agent:
        return output
    if name == "Stop":
        return output | {"decision": "block", "reason": verdict.for_agent}
    # Advice never says "allow", which would skip the user's own permission prompt.
    denial = {"permissionDecision": "deny", "permissionDecisionReason": verdict.for_agent}
    specific = denial if verdict.blocks else {"additionalContext": verdict.for_agent}
    return output | {"hookSpecificOutput": {"hookEventName": name, **specific}}
