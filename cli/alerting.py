"""Commands for alerts."""

import typer

from ..store.errors import MemlensError
from .options import ForAgent, Json, Limit, has_subcommand, open_memory
from .output import print_json, print_result, print_rows, say, table_of

app = typer.Typer()


@app.callback(invoke_without_command=True)
def alerts(context: typer.Context, limit: Limit = None, agent: ForAgent = None, as_json: Json = False) -> None:
    """List the alerts for the owner, or deliver them."""
    if not has_subcommand(context):
        queue = open_memory(context, agent).alerts
        queue.refresh()
        print_rows(
            queue.list(),
            table_of("alert_id", "status", "text", "problem", empty="There are no alerts."),
            limit,
            as_json,
        )


@app.command()
def take(context: typer.Context, agent: ForAgent = None, as_json: Json = False) -> None:
    """Print those that today's caps allow, and count them as sent. For cron, it prints nothing when there are none."""
    taken = open_memory(context, agent).alerts.take()
    if as_json:
        print_json(taken)
    for text in () if as_json else taken["text"]:
        say(text)


@app.command()
def send(context: typer.Context, agent: ForAgent = None, as_json: Json = False) -> None:
    """Send them through Apprise now, also those that failed before."""
    result = open_memory(context, agent).alerts.send(retry_now=True)
    print_result(result, f"Sent {result['sent']:,}.", as_json)
    if result["failed"]:
        raise MemlensError(f"{result['failed']:,} stay in the queue. {result['problem']}")
