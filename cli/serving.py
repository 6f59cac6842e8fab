"""Commands that an agent's host runs."""

import os
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer

from ..store.errors import UsageError
from ..store.serialising import jsonable
from .asking import ask_server
from .options import Audience, ForAgent, ForAudience, Json, open_memory
from .output import plain, print_json, warn

app = typer.Typer()


@app.command()
def hints(
    context: typer.Context,
    message: Annotated[str, typer.Argument(help="The message about to be answered, or - to read it from stdin.")],
    conversation_id: Annotated[str, typer.Option(help="The conversation's id.")],
    history: Annotated[list[str] | None, typer.Option(help="A message still in context. Can be repeated.")] = None,
    turn_id: Annotated[str | None, typer.Option(help="Marks a retry as the same turn.")] = None,
    sender_id: Annotated[str | None, typer.Option(help="The sender's id, to give their saved blurb once.")] = None,
    channel: Annotated[str | None, typer.Option(help="The service that the id belongs to.")] = None,
    account: Annotated[str | None, typer.Option(help="The agent's account on it.")] = None,
    compacted: Annotated[bool, typer.Option("--compacted", help="The context was just compacted.")] = False,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Print what to tell the agent before a turn.

    A fault gives no hint, and still exits with 0.
    """
    turn: dict[str, Any] = {
        "message": sys.stdin.read() if message == "-" else message,
        "conversation_id": conversation_id,
        "history": history or [],
        "turn_id": turn_id,
        "compacted": compacted,
        "sender_id": sender_id,
        "channel": channel,
        "account": account,
    }
    if not (found := ask_server(context, "hints", turn | {"agent": agent, "audience": audience.value})):
        memory = open_memory(context, agent, audience)
        # Loading does not count against the deadline. What fails here fails again below, as a notice.
        with suppress(Exception):
            memory.warm_up()
        found = jsonable(memory.hints(**turn))
    for notice in found["notices"]:
        warn(notice)
    if as_json:
        print_json(found)
    elif found["text"]:
        print(plain(found["text"]))
    if found["notices"]:
        # Work that missed the deadline is still running, and the host is waiting for this process.
        sys.stdout.flush()
        os._exit(0)


@app.command()
def mcp(
    context: typer.Context,
    audience: Annotated[Audience, typer.Option(help="The widest audience that will see the replies.")],
    agent: ForAgent = None,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Add the tools that write cards, claims, dossiers and decisions.")
    ] = False,
    allow_destructive: Annotated[
        bool, typer.Option("--allow-destructive", help="With --allow-writes, add forgetting, purging and expunging.")
    ] = False,
) -> None:
    """Serve the memory over MCP on stdio."""
    from ..serving.mcp_server import serve

    if allow_destructive and not allow_writes:
        raise UsageError("--allow-destructive needs --allow-writes.")
    with suppress(KeyboardInterrupt):
        serve(open_memory(context, agent, audience), allow_writes, allow_destructive)
    # The models may still be loading, and that would fail noisily in an interpreter that is shutting down.
    sys.stderr.flush()
    os._exit(0)
