"""Commands for attachments and fetched pages."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..store.errors import UsageError
from .options import Audience, ForAgent, ForAudience, Json, Limit, Yes, confirm, has_subcommand, open_memory
from .output import print_result, print_rows, say, table_of, warn
from .writing import Item, Reason, after_purge, terms

app = typer.Typer()
File = Annotated[Path, typer.Argument(help="The file. It may be 25 MB.")]
Revision = Annotated[int | None, typer.Option(help="An earlier revision.")]
Start = Annotated[int, typer.Option(min=0, help="Characters to pass over.")]


def print_kept(kept: Any, as_json: bool) -> None:
    text = (
        f"{kept.characters:,} characters are searchable." if kept.characters else f"It has no text. {kept.notice or ''}"
    )
    state = text if kept.status == "active" else "It is in the trash."
    print_result(kept, f"{kept.name} is {kept.file_id}, at revision {kept.revision}. {state}".strip(), as_json)


def print_page(passage: Any, as_json: bool) -> None:
    print_result(passage, passage.text, as_json)
    if passage.next_offset and not as_json:
        warn(f"There is more: add --offset {passage.next_offset}.")


def print_files(found: Any, columns: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    print_rows(
        found if as_json else [vars(one) for one in found], table_of(*columns, empty="There are none."), limit, as_json
    )


@app.callback(invoke_without_command=True)
def attachments(
    context: typer.Context,
    holder: Annotated[str | None, typer.Option(help="Only those of this card, claim or entity.")] = None,
    trash: Annotated[bool, typer.Option("--trash", help="List the trash.")] = False,
    limit: Limit = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """List the attached files and fetched pages, or work on one."""
    if not has_subcommand(context):
        found = open_memory(context, agent, audience).attachments.list(holder, "trashed" if trash else "active")
        print_files(found, ("file_id", "name", "holder_id", "url", "written_at", "size_bytes"), limit, as_json)


@app.command()
def attach(
    context: typer.Context,
    holder: Annotated[str, typer.Argument(help="The id of a card or a claim, or an entity's id or name.")],
    file: File,
    name: Annotated[str | None, typer.Option(help="By default the file's own.")] = None,
    reason: Reason = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Keep a file with a card, a claim or an entity. Its text and its original are redacted."""
    print_kept(open_memory(context, agent).attachments.attach(holder, file, name, **terms(context)), as_json)


@app.command()
def read(
    context: typer.Context,
    file_id: Item,
    offset: Start = 0,
    revision: Revision = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Print a page of its redacted text."""
    print_page(
        open_memory(context, agent, audience).attachments.read(file_id, offset=offset, revision=revision), as_json
    )


@app.command()
def save(
    context: typer.Context,
    file_id: Item,
    to: Annotated[Path, typer.Argument(help="A new file.")],
    revision: Revision = None,
) -> None:
    """Write out the original, with its secrets redacted."""
    content = open_memory(context).attachments.original(file_id, revision=revision)
    try:
        with to.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise UsageError(f"Cannot write {to}: {error.strerror}.") from None
    say(str(to))


@app.command()
def history(context: typer.Context, file_id: Item, limit: Limit = None, as_json: Json = False) -> None:
    """List its revisions, the newest first."""
    print_rows(open_memory(context).attachments.history(file_id), table_of(), limit, as_json)


@app.command()
def rename(
    context: typer.Context,
    file_id: Item,
    name: Annotated[str, typer.Argument(help="The new name.")],
    as_json: Json = False,
) -> None:
    """Give it another name."""
    print_kept(open_memory(context).attachments.rename(file_id, name), as_json)


@app.command()
def replace(context: typer.Context, file_id: Item, file: File, reason: Reason = None, as_json: Json = False) -> None:
    """Put another file in its place. The earlier one stays in its history."""
    print_kept(open_memory(context).attachments.replace(file_id, file, **terms(context)), as_json)


@app.command()
def remove(context: typer.Context, file_id: Item, reason: Reason = None, as_json: Json = False) -> None:
    """Move an attachment, a page or a report to the trash."""
    print_kept(open_memory(context).attachments.remove(file_id, **terms(context)), as_json)


@app.command()
def restore(context: typer.Context, file_id: Item, as_json: Json = False) -> None:
    """Bring it back from the trash."""
    print_kept(open_memory(context).attachments.restore(file_id), as_json)


@app.command()
def purge(context: typer.Context, file_id: Item, yes: Yes = False, as_json: Json = False) -> None:
    """Remove every revision's text and original from every store."""
    confirm(f"Purge {file_id}?", yes)
    receipt = open_memory(context).attachments.purge(file_id)
    after_purge(context)
    print_result(receipt, "Purged.", as_json)
