"""The command that keeps a web page."""

from typing import Annotated

import typer

from .attachments import print_kept
from .options import ForAgent, Json, open_memory
from .writing import WithScope

app = typer.Typer()


@app.command()
def fetch(
    context: typer.Context,
    url: Annotated[str, typer.Argument(help="A page or a PDF.")],
    scope: WithScope = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Keep a web page with its address and date. Fetching it again adds a revision, which `memlens attachments` shows."""
    print_kept(open_memory(context, agent).attachments.fetch(url, scope=scope and scope.value, as_agent=False), as_json)
