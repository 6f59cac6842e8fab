"""Commands that take the memory back in time, and out to other tools."""

from datetime import date, timedelta
from pathlib import Path
from typing import Annotated

import typer

from ..store.errors import UsageError
from ..store.home import Home
from .options import Audience, ForAgent, ForAudience, Json, open_memory
from .output import counted, print_json, print_result, print_table, say

app = typer.Typer()
_VERSIONS_SHOWN = 20


@app.command()
def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Write every table, and the vectors, as Parquet."""
    counts = open_memory(context, agent, audience).export(folder)
    said = f"Wrote {counted(len(counts), 'file')} to {folder}, with {counted(counts['chunks'], 'chunk')}. Forgetting does not reach them."
    print_result(counts, said, as_json)


@app.command()
def history(
    context: typer.Context,
    path: Annotated[str | None, typer.Argument(help="A standing note, to see its latest changes.")] = None,
    text: Annotated[str | None, typer.Option(metavar="VERSION", help="Print this version of a line.")] = None,
    backfill: Annotated[
        int | None,
        typer.Option(metavar="DAYS", min=1, help="Run the rules on every DAYSth day since the first commit."),
    ] = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Show how the prompt has grown, and how its lines changed."""
    memory = open_memory(context, agent)
    past = memory.history
    if text:
        line = past.text(text)
        print_result({"text": line}, line or "Git does not have that line.", as_json)
    elif path:
        versions = past.lines(path)
        if versions.is_empty():
            raise UsageError(f"{path} is no prompt file or curated note.")
        if as_json:
            print_json(versions)
            return
        for row in versions.head(_VERSIONS_SHOWN).to_dicts():
            until = f"{row['last_seen']:%Y-%m-%d}" if row["last_seen"] else "now"
            say(f"{row['version_id']}  {row['path']}, {row['first_seen']:%Y-%m-%d} to {until}", "bold")
            say(past.text(row["version_id"]) or "(Git does not have its text.)", indent=4)
    else:
        if backfill:
            _backfill(
                Home.locate(context.obj), memory.sql("select min(changed_at)::date from file_history").item(), backfill
            )
        days = memory.sql("select * exclude (by_kind) from finding_days order by agent, day")
        parts = {
            "growth": past.growth(),
            "clean_ups": past.clean_ups(),
            "wrong_lines": past.wrong_lines(),
            "days": days,
        }
        if as_json:
            print_json(parts)
            return
        for name, frame in ((name, frame) for name, frame in parts.items() if len(frame) or name == "growth"):
            say(f"\n{name.replace('_', ' ').capitalize()}", "bold")
            print_table(frame.to_dicts(), empty="There is no prompt file, or no whole run has ended yet.")


def _backfill(home: Home, first: date | None, step: int) -> None:
    from ..operations.past import count_days
    from ..pipelines.runner import run_job

    today = date.today()
    days = [today - timedelta(back) for back in range(0, (today - (first or today)).days + 1, step)]
    if not count_days(home, days[::-1]):
        raise UsageError("No corpus is in a Git repository with a commit, so there is no past day to check.")
    run_job(home, "all")
