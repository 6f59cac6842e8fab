"""Options that several commands share. Each is named after the argument of `Memory` that it sets."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ..store.errors import UsageError

if TYPE_CHECKING:
    from ..query import Memory


class Audience(StrEnum):
    owner = "owner"
    shared = "shared"
    public = "public"


class Scope(StrEnum):
    private = "private"
    shared = "shared"
    public = "public"


def finding_kinds() -> list[str]:
    from ..quality.linter.registry import registry

    return list(registry().kinds)


OfKind = Annotated[
    list[str] | None, typer.Option("--kind", help="Only this kind. Can be repeated.", autocompletion=finding_kinds)
]
Json = Annotated[bool, typer.Option("--json", "--csv", help="Print JSON or CSV, and nothing else, to stdout.")]
ForAgent = Annotated[str | None, typer.Option("--agent", help="Only this agent's memory.")]
ForAudience = Annotated[Audience, typer.Option("--audience", help="Only what this audience may see.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Rows to show. By default 20, or all with --json.")]
Offset = Annotated[int, typer.Option(min=0, help="Rows to pass over.")]
Since = Annotated[str | None, typer.Option(help="From this date.")]
Until = Annotated[str | None, typer.Option(help="Up to and including this date.")]
Aliases = Annotated[list[str] | None, typer.Option("--alias", help="Another name. Can be repeated.")]
Citations = Annotated[list[str] | None, typer.Option("--cite", help="A hit's citation or chunk id. Can be repeated.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


def open_memory(context: typer.Context, agent: str | None = None, audience: Audience = Audience.owner) -> "Memory":
    from ..query import Memory

    return Memory(context.obj, agent, audience.value)


def has_subcommand(context: typer.Context) -> bool:
    """For a group that lists rows when it is given none. Its own options would then be lost, so they are refused."""
    if context.invoked_subcommand and any(value not in (None, False, "owner") for value in context.params.values()):
        raise UsageError(f"Put the options after `{context.invoked_subcommand}`.")
    return bool(context.invoked_subcommand)


def confirm(question: str, yes: bool) -> None:
    if not yes:
        typer.confirm(f"{question} It cannot be undone.", abort=True, err=True)
