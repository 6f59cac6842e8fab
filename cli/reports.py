"""Commands for the dated reports that agents save."""

import sys
from typing import Annotated

import typer

from .attachments import Start, print_files, print_kept, print_page
from .options import Audience, ForAgent, ForAudience, Json, Limit, has_subcommand, open_memory
from .writing import WithScope

app = typer.Typer()
Name = Annotated[str, typer.Argument(help="The name that its series goes under.")]


@app.callback(invoke_without_command=True)
def reports(
    context: typer.Context,
    name: Annotated[str | None, typer.Option(help="Only those under this name.")] = None,
    limit: Limit = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """List the dated reports that were saved, the newest first."""
    if not has_subcommand(context):
        found = open_memory(context, agent, audience).reports.list(name)
        print_files(found, ("file_id", "name", "written_at", "agent", "characters"), limit, as_json)


@app.command()
def save(
    context: typer.Context,
    name: Name,
    text: Annotated[str, typer.Argument(help="The report, or - to read it from stdin.")],
    scope: WithScope = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Save a report under a name, with today's date."""
    written = sys.stdin.read() if text == "-" else text
    print_kept(open_memory(context, agent).reports.save(name, written, scope=scope and scope.value), as_json)


@app.command()
def latest(
    context: typer.Context,
    name: Name,
    offset: Start = 0,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Print the newest report under a name."""
    print_page(open_memory(context, agent, audience).reports.latest(name, offset=offset)[1], as_json)
