"""The commands that show what the agent did with its memory."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from ..store.errors import UsageError
from .options import Audience, ForAgent, ForAudience, Json, Limit, open_memory
from .output import Rows, counted, print_json, print_rows, print_table, say

app = typer.Typer()
_FILES_SHOWN = 5


@app.command()
def blame(
    context: typer.Context,
    citation: Annotated[str, typer.Argument(help="A note's lines, such as MEMORY.md:12 or MEMORY.md:10-20.")],
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Show which conversation wrote a line, at whose word, and when it was last read."""
    frame = open_memory(context, agent, audience).blame(citation)
    print_rows(frame, _show_blame, len(frame) or None, as_json)


def _show_blame(rows: Rows) -> None:
    for row in rows:
        say(f"{row['citation']}  {row['text']}", "bold")
        if row["written_at"]:
            say(f"Written on {row['written_at']:%Y-%m-%d %H:%M} UTC, at {row['transcript']}", indent=4)
        if row["prompted_by"]:
            say(f"After {row['speaker'] or 'the prompt'}: {' '.join(row['prompted_by'].split())}", indent=4)
        if row["commit_id"]:
            say(f"Committed on {row['committed_at']:%Y-%m-%d}, in {row['commit_id'][:7]}", indent=4)
        if not (row["written_at"] or row["commit_id"]):
            say("No transcript or commit shows who wrote it.", indent=4)
        read = f"Last read on {row['last_read_at']:%Y-%m-%d}" if row["last_read_at"] else "No read is on record"
        say("It is in a prompt file" if row["is_in_every_prompt"] else read, "dim", 4)


@app.command()
def usage(
    context: typer.Context,
    events: Annotated[bool, typer.Option("--events", help="List each read, search and write.")] = False,
    rules: Annotated[
        bool, typer.Option("--rules", help="List the rules that people gave, and whether they were saved.")
    ] = False,
    limit: Limit = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Show how the agent used its memory, and what its prompt files cost."""
    if events and rules:
        raise UsageError("Choose one of --events and --rules.")
    found = open_memory(context, agent).usage
    if events or rules:
        print_rows(found.events() if events else found.rules(), _show_events if events else _show_rules, limit, as_json)
    else:
        (print_json if as_json else _show_summary)(found.summary())


def _show_events(rows: Rows) -> None:
    for row in rows:
        hits = "" if row["hit_count"] is None else f", {counted(row['hit_count'], 'hit')}"
        say(
            f"{row['happened_at']:%Y-%m-%d %H:%M}  {row['action']} {row['path'] or row['tool']}: {row['outcome']}{hits}"
        )
        say(" ".join(filter(None, (row["citation"], row["error"]))), "dim", 18)
    if not rows:
        say("No transcript shows a use of memory.")


def _show_rules(rows: Rows) -> None:
    for row in rows:
        say(row["text"], "bold")
        if row["saved_at"]:
            times = (
                f"Said {counted(row['times_before'], 'time')} before it was saved, and {row['times_after']:,} after."
            )
        else:
            times = f"Said {counted(row['times'], 'time')}."
        where = (
            f"It is at {row['saved_citation']}."
            if row["saved_citation"]
            else ""
            if row["is_saved"]
            else "No note was found."
        )
        since = (
            f" It has not come up in the {counted(row['exchanges_after'], 'exchange')} since."
            if row["has_stopped"]
            else ""
        )
        say(f"{times} {where}{since}", indent=4)
    if not rows:
        say("No standing instructions were found.")


def _show_summary(summary: Mapping[str, Any]) -> None:
    actions = [row | {"last_at": f"{row['last_at']:%Y-%m-%d}"} for row in summary["actions"]]
    print_table(actions, empty="No transcript shows a use of memory.")
    for row in summary["prompt_cost"]:
        dollars = f", about ${row['cost']:,.2f}" if row["cost"] else ""
        say(
            f"\nIn the 30 days to {row['last_at']:%Y-%m-%d}, "
            f"the prompt files of {row['agent']} were sent {counted(row['model_calls'], 'time')}: "
            f"{row['tokens_sent']:,} tokens, {row['share']:.0%} of all{dollars}."
        )
    if unread := summary["never_read"]:
        say(f"\n{counted(len(unread), 'memory file')} never opened in any transcript, though a search may quote them:")
        say(
            ", ".join(row["path"] for row in unread[:_FILES_SHOWN]) + (", …" if len(unread) > _FILES_SHOWN else ""),
            indent=2,
        )
    say("\n--events lists each use, and --rules what people asked the agent to keep.", "dim")
