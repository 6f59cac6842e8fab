"""Commands for people and their dossiers."""

import json
import sys
from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..store.errors import UsageError
from ..store.serialising import day_of
from .options import (
    Aliases,
    Audience,
    Citations,
    ForAgent,
    ForAudience,
    Json,
    Limit,
    Offset,
    Scope,
    Yes,
    confirm,
    has_subcommand,
    open_memory,
)
from .output import Rows, counted, print_json, print_result, print_rows, print_table, say, table_of
from .writing import Revision

if TYPE_CHECKING:
    from ..query.people import People
from .writing import after_purge

app = typer.Typer()
Who = Annotated[str, typer.Argument(help="A person's id, or a name that only they have.")]
Reason = Annotated[str, typer.Option(help="Why. It is kept in the history.")]
_DONE = {"done": True}
_TITLES = {"role": "Role and organisation", "background": "Background", "relationship": "Relationship to the agent"}


def _people(context: typer.Context, agent: str | None = None, audience: Audience = Audience.owner) -> "People":
    return open_memory(context, agent, audience).people


@app.callback(invoke_without_command=True)
def people(
    context: typer.Context,
    deleted: Annotated[bool, typer.Option("--deleted", help="List deleted people too.")] = False,
    limit: Limit = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """List the people whom the agent knows, or work on one."""
    if not has_subcommand(context):
        print_rows(_people(context, agent, audience).list(include_deleted=deleted), _show_people, limit, as_json)


def _show_people(people: Rows) -> None:
    rows = [
        {**row, "who": row["blurb"] or row["role"], "dossier": "yes" if row["blurb"] else "", "status": _status(row)}
        for row in people
    ]
    empty = "Nobody is known. People come from the senders in transcripts, or `memlens people add`."
    print_table(rows, ("person_id", "name", "channels", "messages", "status", "dossier", "who"), empty)
    if rows:
        say("\n`memlens people show NAME` gives the evidence.", "dim")


def _status(row: Mapping[str, Any]) -> str:
    flags = [name for name in ("owner", "bot", "deactivated") if row[f"is_{name}"]]
    if row["status"] != "active":
        flags.append(row["status"])
    return ", ".join(flags)


@app.command()
def show(
    context: typer.Context,
    person: Who,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Show all that is held on a person, with evidence and confidence."""
    held = _people(context, agent, audience).about(person)
    if as_json:
        print_json(held)
        return
    say(f"{held['name']}  {held['person_id']}  {_status(held)}", "bold")
    print_table(
        held["identities"], ("identity_id", "name", "channel", "speaker_id", "agent", "corpus", "scope", "messages")
    )
    if dossier := held["dossier"]:
        how = dossier.verification["method"].replace("_", " ")
        say(f"\nDossier (revision {dossier.revision}, {dossier.scope}, checked by {how})", "bold")
        say("\n".join([dossier.blurb, *(f"{c['kind']}, {c['basis']}: {c['text']}" for c in dossier.claims)]), indent=2)
    _show_primer(held)
    say("\nStated preferences, which stay out of the dossier", "bold")
    _show_excerpts(held["preferences"])
    if not held["preferences"]:
        say("None.", indent=2)
    say(
        f"\nText by, to or about them stands in {counted(len(held['documents']), 'document')}. --json lists them.",
        "dim",
    )


@app.command()
def prime(
    context: typer.Context,
    person: Who,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Find the best evidence of who a person is, and draft a blurb. Nothing is saved."""
    (print_json if as_json else _show_primer)(_people(context, agent, audience).prime(person))


def _show_primer(primer: dict[str, Any]) -> None:
    for question, title in _TITLES.items():
        say(f"\n{title}: {primer['coverage'][question].replace('_', ' ')}", "bold")
        _show_excerpts([row for row in primer["evidence"] + primer["doubts"] if row["question"] == question])
    if primer["problem"]:
        say(f"\nNot every candidate was graded: {primer['problem']}", "bold")
    if primer["draft"]:
        say("\nDraft blurb", "bold")
        say(f"{primer['draft']}\nFrom {', '.join(primer['draft_citations'])}", indent=2)


def _show_excerpts(rows: list[dict[str, Any]]) -> None:
    for row in rows:
        say(
            f"{row['score']:.2f}  {row['speaker'] + ': ' if row['speaker'] else ''}{row['excerpt']}",
            "dim" if row["doubt"] else "",
            2,
        )
        conflict = row["superseded_by"] and f"Conflicts with the later {row['superseded_by']}."
        say("  ".join(filter(None, (day_of(row), row["citation"], row["doubt"], conflict))), "dim", 8)


@app.command()
def save_dossier(
    context: typer.Context,
    person: Who,
    blurb: Annotated[str, typer.Argument(help="Up to 70 words.")],
    reason: Reason,
    cite: Citations = None,
    claim: Annotated[
        list[str] | None,
        typer.Option(metavar="JSON", help="A claim with `kind`, `text`, `basis` and `citations`. Can be repeated."),
    ] = None,
    verification: Annotated[
        str | None, typer.Option(help="How you checked it yourself, in place of claim review.")
    ] = None,
    expected_revision: Annotated[
        int, typer.Option(help="The revision that you are changing. 0 makes a new dossier.")
    ] = 0,
    scope: Annotated[Scope | None, typer.Option(help="Who may see it. By default as its evidence.")] = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Save a person's dossier."""
    try:
        claims = [json.loads(one) for one in claim or ()]
    except ValueError as error:
        raise UsageError(f"--claim is not valid JSON: {error}.") from None
    saved = _people(context, agent).save_dossier(
        person,
        blurb,
        reason=reason,
        citations=cite or (),
        claims=claims,
        verification=verification,
        expected_revision=expected_revision,
        scope=scope and scope.value,
    )
    print_result(saved, f"Saved revision {saved.revision}, for the scope {saved.scope}.", as_json)


@app.command()
def delete_dossier(
    context: typer.Context,
    person: Who,
    reason: Reason,
    expected_revision: Revision = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Delete a person's dossier. Its history is kept."""
    _people(context, agent).delete_dossier(person, reason, expected_revision=expected_revision)
    print_result(_DONE, "Deleted.", as_json)


@app.command()
def history(
    context: typer.Context,
    person: Who,
    offset: Offset = 0,
    limit: Limit = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Page through the changes to a dossier, newest first."""
    print_rows(_people(context, agent).history(person, offset, sys.maxsize), _show_changes, limit, as_json)


def _show_changes(changes: Rows) -> None:
    rows = [{**row, **{side: row[side] and row[side]["blurb"] for side in ("before", "after")}} for row in changes]
    print_table(rows, ("revision", "at", "reason", "before", "after"), "No changes.")


@app.command()
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Their full name.")],
    alias: Aliases = None,
    scope: Annotated[Scope, typer.Option(help="Who may know of them.")] = Scope.private,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Add somebody who is only mentioned."""
    person_id = _people(context, agent).add(name, alias or (), scope=scope.value)
    print_result({"person_id": person_id}, f"Added as {person_id}.", as_json)


@app.command()
def rename(
    context: typer.Context,
    person: Who,
    name: Annotated[str, typer.Argument(help="Their full name.")],
    alias: Aliases = None,
    as_json: Json = False,
) -> None:
    """Give a person's full name and nicknames."""
    _people(context).rename(person, name, alias or ())
    print_result(_DONE, "Renamed.", as_json)


@app.command()
def proposals(context: typer.Context, limit: Limit = None, agent: ForAgent = None, as_json: Json = False) -> None:
    """List senders who are likely one person."""
    print_rows(_people(context, agent).proposals(), table_of(empty="There are no proposals."), limit, as_json)


@app.command()
def merge(context: typer.Context, person: Who, other: Who, as_json: Json = False) -> None:
    """Make OTHER a part of PERSON."""
    _people(context).merge(person, other)
    print_result(_DONE, "Merged. `memlens people unmerge` with the other's id undoes it.", as_json)


@app.command()
def reject(context: typer.Context, person: Who, other: Who, as_json: Json = False) -> None:
    """Say that they are two people, so that the proposal does not come back."""
    _people(context).reject(person, other)
    print_result(_DONE, "Rejected.", as_json)


@app.command()
def unmerge(
    context: typer.Context,
    person_id: Annotated[str, typer.Argument(help="The id that was merged away.")],
    as_json: Json = False,
) -> None:
    """Undo a merge."""
    _people(context).unmerge(person_id)
    print_result(_DONE, "Undone.", as_json)


@app.command()
def todos(context: typer.Context, agent: ForAgent = None, as_json: Json = False) -> None:
    """List incomplete identities."""
    found = _people(context, agent).todos()
    if as_json:
        print_json(found)
        return
    print_table(found["open"], ("todo_id", "person_id", "detail"), "There is nothing to do.")
    if found["overflow"]:
        say(f"{found['overflow']:,} more are waiting for room.")


@app.command()
def close_todo(
    context: typer.Context,
    todo_id: Annotated[str, typer.Argument(help="As `memlens people todos` lists it.")],
    as_json: Json = False,
) -> None:
    """Close a to-do. It does not come back."""
    _people(context).close_todo(todo_id)
    print_result(_DONE, "Closed.", as_json)


def _add_status_command(action: str, purpose: str, result: str) -> None:
    @app.command(action, help=purpose)
    def command(context: typer.Context, person: Who, as_json: Json = False) -> None:
        getattr(_people(context), action)(person)
        print_result(_DONE, result, as_json)


_add_status_command("pause", "Stop giving a person's blurb in hints.", "Paused.")
_add_status_command("resume", "Give a person's blurb in hints again.", "Resumed.")
_add_status_command("delete", "Hide a person. Their messages stay, and `restore` undoes it.", "Deleted.")
_add_status_command(
    "restore", "Bring back a deleted person, paused.", "Restored, and paused until `memlens people resume`."
)


@app.command()
def erase(
    context: typer.Context,
    person: Who,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Remove a person's messages and all that was derived from them, from every store, for good."""
    found = _people(context)
    if not yes:
        held = found.about(person)
        confirm(f"Erase {held['name']!r} and {counted(held['messages'], 'message')}?", yes)
    result = found.erase(person)
    after_purge(context)
    if as_json:
        print_json(result)
        return
    say(f"Erased {counted(result.messages, 'message')}. `memlens run` builds the report again.")
    if result.source_files or result.notebooks:
        say("These files are yours, and still hold their messages or name them:\n")
        print_table(result.source_files, empty="")
        say("\n".join(result.notebooks))


class Directory(StrEnum):
    slack = "slack"


@app.command()
def sync(
    context: typer.Context,
    service: Annotated[Directory, typer.Argument(help="Whose directory to read.")],
    token_env: Annotated[str, typer.Option(help="The environment variable that holds the token.")] = "SLACK_BOT_TOKEN",
    url: Annotated[str | None, typer.Option(help="The API's root, where it is not slack.com's.")] = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Read a live directory. Somebody who is deactivated there is paused, and nobody is ever restored."""
    counts = _people(context, agent).sync_slack(token_env, url=url)
    print_result(
        counts,
        "Slack lists {listed:,}. {changed:,} are new or changed, and {deactivated:,} newly deactivated.".format(
            **counts
        ),
        as_json,
    )


@app.command()
def preferences(
    context: typer.Context,
    person: Who,
    delete: Annotated[str | None, typer.Option(metavar="ID", help="Stop serving this one.")] = None,
    correct: Annotated[tuple[str, str] | None, typer.Option(metavar="ID TEXT", help="Replace this one.")] = None,
    limit: Limit = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """List what a person said that they prefer, by category, with evidence and dates."""
    found = open_memory(context, agent, audience).preferences
    if delete:
        found.delete(person, delete)
    if correct:
        found.correct(person, *correct)
    shown = table_of("category", "text", "said_at", "citation", "preference_id", empty="They have stated none.")
    print_rows(found.list(person), shown, limit, as_json)
