"""Commands that sum up a period: the digest and the mood."""

from typing import Annotated

import typer

from ..store.errors import MemlensError
from ..store.home import Home
from .options import ForAgent, Json, Until, open_memory
from .output import print_result, print_rows, table_of

app = typer.Typer()


@app.command()
def digest(
    context: typer.Context,
    week: Annotated[bool, typer.Option("--week", help="The last seven days, and not the last one.")] = False,
    until: Until = None,
    send: Annotated[bool, typer.Option("--send", help="Also send it through Apprise.")] = False,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Say what the memory gained, what broke, what was fixed, and how its hits were rated."""
    from ..operations.notifying import notify
    from ..store.settings.file import load_settings

    found = open_memory(context, agent).digest("week" if week else "day", until=until)
    print_result(found, found["text"], as_json)
    if send and (problem := notify(load_settings(Home.locate(context.obj)).alerts, found["text"])):
        raise MemlensError(problem)


@app.command()
def mood(
    context: typer.Context,
    at: Annotated[str | None, typer.Option(help="A date or time. By default now.")] = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Show each agent's mood, from -1 to 1. The table `moods` has its history."""
    print_rows(open_memory(context, agent).mood(at), table_of(), None, as_json)
