"""Commands that put memlens inside an agent's host."""

import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from ..serving import client
from ..store.errors import MemlensError, UsageError
from ..store.home import Home
from ..store.server_file import Address, find_server
from .options import Yes
from .output import say, warn

app = typer.Typer()


class Host(StrEnum):
    openclaw = "openclaw"
    claude_code = "claude-code"
    codex = "codex"


_SERVED = (Host.openclaw, Host.claude_code)


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The port on 127.0.0.1. By default a free one.")
    ] = None,
    stop: Annotated[bool, typer.Option("--stop", help="Stop the home's server.")] = False,
) -> None:
    """Keep the models loaded and the snapshot fresh, and answer the plugins and the HTTP API."""
    home = Home.locate(context.obj)
    if stop:
        _stop(home)
        return
    from ..serving.server import process

    if not process.serve(home, port, lambda url: warn(f"Serving {home.root} at {url}. Ctrl-C stops it.")):
        address = find_server(home.root)
        warn(f"This home has a server already{f', at {address.url}' if address else ''}.")
        return
    # A hint that missed its deadline may still be running.
    sys.stderr.flush()
    os._exit(0)


def _stop(home: Home) -> None:
    from filelock import FileLock

    if not (address := client.running_server(home.root)):
        say("No server is running.")
        return
    client.call(address, "stop", seconds=30)
    with FileLock(home.root / "server.lock", timeout=60):
        say("The server has stopped.")


def started_server(home: Home) -> Address:
    from ..store.settings.file import load_settings

    # What would stop the server is better said here, where somebody sees it.
    load_settings(home)
    home.require_known_format()
    home.create()
    try:
        return client.ensure_server(home.root)
    except client.NoAnswerError as error:
        raise MemlensError(str(error)) from None


@app.command()
def connect(
    context: typer.Context,
    host: Annotated[Host, typer.Argument(help="The agent's host.")],
    memory_slot: Annotated[
        bool,
        typer.Option("--memory-slot", help="In OpenClaw, also serve `memory_search` and the flush before compaction."),
    ] = False,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Add the tools that write cards, claims, dossiers and decisions.")
    ] = False,
    allow_destructive: Annotated[
        bool, typer.Option("--allow-destructive", help="With --allow-writes, add forgetting, purging and expunging.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Set a host up to use memlens: show the changes, back up, make them and check them."""
    from ..hosts import connecting
    from ..hosts.checks import check_connections
    from ..hosts.plans import PLANS
    from ..serving.connections import Connection
    from .operating import print_checks

    if allow_destructive and not allow_writes:
        raise UsageError("--allow-destructive needs --allow-writes.")
    home = Home.locate(context.obj)
    if (home.root / "demo").exists():
        raise UsageError(f"{home.root} is the demo's home. Use another home for a real agent.")
    wanted = Connection(
        host=host.value, allow_writes=allow_writes, allow_destructive=allow_destructive, has_memory_slot=memory_slot
    )
    plan = PLANS[host.value](home, wanted)
    say("\n".join(connecting.describe(home, plan)))
    if not yes:
        typer.confirm("Make these changes?", abort=True, err=True)
    connecting.connect(home, plan)
    if host in _SERVED:
        say(f"\nThe server answers at {started_server(home).url}, and reads the memory in the background.")
    checks = [check for check in check_connections(home) if check.name == host.value]
    print_checks(checks)
    say("\n".join([*plan.remarks, f"`{home.command} disconnect {host.value}` undoes this."]))
    raise typer.Exit(any(check.status == "problem" for check in checks))


@app.command()
def disconnect(
    context: typer.Context, host: Annotated[Host, typer.Argument(help="The agent's host.")], yes: Yes = False
) -> None:
    """Undo `memlens connect`. Later changes to the host's settings stay.

    With the last host, the server stops too.
    """
    from ..hosts import connecting
    from ..serving.connections import load_connection, record_of

    home = Home.locate(context.obj)
    if not (connection := load_connection(home, host.value)):
        say(f"{host.value} is not connected to this home.")
        return
    # It only takes back what `connect` added, so a script need not be asked.
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Take memlens out of {host.value}?", abort=True, err=True)
    connecting.disconnect(home, connection)
    say(f"Took memlens out of {' and '.join(str(file.path) for file in connection.edited) or host.value}.")
    is_last = host in _SERVED and not any(record_of(home, other.value).exists() for other in _SERVED)
    if is_last and find_server(home.root):
        _stop(home)
