"""Commands for the speakers of recordings."""

from typing import Annotated

import typer

from .options import ForAgent, Json, Limit, has_subcommand, open_memory
from .output import Rows, print_result, print_rows, say

app = typer.Typer()


@app.callback(invoke_without_command=True)
def meetings(context: typer.Context, limit: Limit = None, agent: ForAgent = None, as_json: Json = False) -> None:
    """List the unnamed speakers of each recording, with who they may be."""
    if not has_subcommand(context):
        print_rows(open_memory(context, agent).meetings.speakers(), _show, limit, as_json)


def _show(rows: Rows) -> None:
    for row in rows:
        guess = f"may be {row['proposed_name']} ({row['confidence']:.2f})" if row["proposed_name"] else "is unknown"
        say(f"{row['recording']}  {row['label']} {'is ' + row['name'] if row['name'] else guess}")
        for quoted in row["evidence"]:
            say(quoted, "dim", indent=4)
    say(
        "`memlens meetings name RECORDING LABEL PERSON` says who one is."
        if rows
        else "No recording has an unnamed speaker.",
        "dim",
    )


@app.command()
def name(
    context: typer.Context,
    recording: Annotated[str, typer.Argument(help="The transcript's path or file name.")],
    label: Annotated[str, typer.Argument(help='Such as "Speaker 2".')],
    person: Annotated[
        str | None, typer.Argument(help="An id or a name. A new name adds a person, and none takes it back.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say who a speaker is, in that recording alone."""
    person_id = open_memory(context).meetings.name_speaker(recording, label, person)
    print_result({"person_id": person_id}, "Recorded. Its messages have the name from the next run.", as_json)
