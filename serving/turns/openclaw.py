"""What the OpenClaw plugin sends, and what it gets back."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from ...quality.guards.changes import resolved
from ...query.alerts import claim_for_host
from ...sources.openclaw.envelopes import unwrap_prompt
from ...sources.openclaw.machine_text import prompt_reason
from ...sources.openclaw.sessions import describe
from ...sources.tools.outcomes import Result
from ...store.journal.alerts import settle
from ...store.journal.database import Journal
from ..connections import load_connection, note_contact, note_proof
from . import chat_commands, tools, turn
from .about_me import about_me
from .audience import GATEWAY, Context
from .sessions import Caller, Sessions
from .verdict import Verdict, framed

HOST = "openclaw"
Reply = dict[str, Any]


class BeforeTurn(BaseModel):
    type: Literal["before_turn"]
    context: Context
    message: str
    history: list[str] = []
    turn_id: str | None = None
    trigger: str | None = None
    provenance: str | None = None


class AroundTool(BaseModel):
    type: Literal["before_tool", "after_tool"]
    context: Context
    call_id: str | None = None
    tool: str
    arguments: dict[str, Any] = {}
    result: str = ""
    details: dict[str, Any] = {}
    is_error: bool = False


class AfterTurn(BaseModel):
    type: Literal["after_turn", "compacted"]
    context: Context
    reply: str = ""


class Command(BaseModel):
    type: Literal["command"]
    context: Context
    name: Literal["memory", "forget", "correct", "mf", "memlens", "me"]
    text: Annotated[str, Field(max_length=4000)] = ""


class ToolCall(BaseModel):
    context: Context
    tool: str
    arguments: dict[str, Any] = {}


Event = BeforeTurn | AroundTool | AfterTurn | Command


def answer(sessions: Sessions, event: Event) -> Reply:
    caller = _caller(sessions, event.context)
    if isinstance(event, Command):
        return {"text": chat_commands.run(sessions, caller, event.context, event.name, event.text)}
    if isinstance(event, BeforeTurn):
        return _before_turn(sessions, caller, event)
    conversation = sessions.conversation_of(caller)
    # Only the start of a turn says who is there. Without it, the turn is nobody's.
    caller = conversation.caller or replace(caller, audience="public")
    if isinstance(event, AfterTurn):
        if event.type == "compacted":
            conversation.is_compacted = True
            return {}
        verdict = turn.after_turn(sessions, caller, event.reply)
        return {"revise": verdict.for_agent} if verdict.blocks else {}
    if event.type == "before_tool":
        verdict = turn.before_tool(sessions, caller, event.tool, event.arguments)
        if verdict.blocks:
            return {"block": verdict.for_agent}
        # The host lets nothing be said before a call, so the advice comes with its result.
        conversation.advice[event.call_id or ""] = [verdict.for_agent]
        return {}
    result = Result(event.result, event.is_error, event.details)
    verdict = turn.after_tool(sessions, caller, event.tool, event.arguments, result)
    return {"advice": _joined(*conversation.advice.pop(event.call_id or "", ()), verdict.for_agent, _relayed(verdict))}


def _caller(sessions: Sessions, context: Context) -> Caller:
    return Caller(
        HOST,
        context.session_id or context.session_key or "",
        context.audience(sessions.settings.hosts),
        context.agent or "main",
        folder=resolved(Path("/"), context.workspace) if context.workspace else None,
        sender_id=context.sender_id,
        channel=context.channel,
        account=context.account,
    )


def _before_turn(sessions: Sessions, caller: Caller, event: BeforeTurn) -> Reply:
    note_contact(sessions.home, HOST)
    said = "\n".join(part.text for part in unwrap_prompt(event.message))
    is_machine = (
        event.trigger not in (None, "user", "manual")
        or describe(event.context.session_key, {}).machine_reason
        or prompt_reason(said, event.provenance, None, bool(caller.sender_id))
    )
    reply: Reply = {"lends_model": sessions.settings.judge.kind == "host", "audience": caller.audience}
    if is_machine or not said:
        turn.begin_turn(sessions, caller, "")
        return reply
    if caller.channel == GATEWAY:
        is_told = event.context.sender_is_owner is not None or caller.audience == "owner"
        note_proof(sessions.home, caller.agent or "", is_told)
    verdict = turn.before_turn(sessions, caller, said, event.history, event.turn_id, is_resuming=False)
    return reply | {"context": _joined(verdict.for_agent, _relayed(verdict))}


def _relayed(verdict: Verdict) -> str:
    """A hook cannot write to the chat, so the agent is asked to."""
    return framed([f"Pass this on to the owner in your reply. {verdict.for_owner}"] if verdict.for_owner else [])


def _joined(*texts: str) -> str:
    return "\n".join(filter(None, texts))


async def call_tool(sessions: Sessions, call: ToolCall) -> Reply:
    caller, connection = _caller(sessions, call.context), load_connection(sessions.home, HOST)
    if connection and call.tool == tools.ABOUT_ME["name"]:
        # It only lists. A change is the person's to type, and not the model's.
        return {"text": await asyncio.to_thread(about_me, sessions, caller, call.context, "")}
    return await tools.call(sessions.memory_of(caller), connection, call.tool, call.arguments)


def alerts_to_send(sessions: Sessions, outcomes: Mapping[int, str | None]) -> Reply:
    """Note how the last ones went, and return the next ones with the chat to send them to."""
    for alert_id, problem in outcomes.items():
        settle(Journal(sessions.home), alert_id, problem)
    settings = sessions.settings.alerts
    if not (
        settings.enabled and settings.deliver == "openclaw" and settings.to and sessions.home.snapshot_pointer.exists()
    ):
        return {"alerts": []}
    channel, _, chat = settings.to.partition(":")
    due = claim_for_host(sessions.memory(None, "owner").alerts)
    return {"alerts": [{"id": row["alert_id"], "channel": channel, "to": chat, "text": row["text"]} for row in due]}
