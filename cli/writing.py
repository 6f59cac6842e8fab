"""The options, output and commands that cards share with entities, claims and relations."""

from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from .options import ForAgent, Json, Limit, Scope, Yes, confirm, open_memory
from .output import print_result, print_rows, say, table_of, warn

if TYPE_CHECKING:
    from ..query.writing import Terms

Item = Annotated[str, typer.Argument(metavar="ID", help="Its id.")]
Reason = Annotated[str | None, typer.Option(help="Why. It is kept in the history.")]
Author = Annotated[str | None, typer.Option(help="Who is writing. By default the agent, else `owner`.")]
Revision = Annotated[int | None, typer.Option(help="Refuse unless this is still the revision.")]
Key = Annotated[str | None, typer.Option(help="A retry with the same key changes nothing.")]
WithScope = Annotated[Scope | None, typer.Option(help="Who may see it.")]


def terms(context: typer.Context) -> "Terms":
    """Those of the command's options that any write can carry."""
    names = ("reason", "author", "idempotency_key", "expected_revision")
    return cast("Terms", {name: context.params.get(name) for name in names})


def print_written(written: Any, as_json: bool) -> None:
    receipt = written.receipt
    what = f"The {written.type} {written.name}" if hasattr(written, "name") else f"The {type(written).__name__.lower()}"
    sentence = f"{what}, {receipt.item_id}, is {written.status} and {written.scope}, at revision {receipt.revision}."
    if receipt.is_replay:
        sentence += " This was done before."
    if dependents := getattr(written, "dependents", ()):
        sentence += f"\nThese claims rest on it: {', '.join(dependents)}."
    print_result(written, sentence, as_json)


def print_evidence(item: Any, indent: int) -> None:
    for cited in item.evidence:
        state = "" if cited.state == "standing" else f" ({cited.state})"
        say(f'"{cited.quote}"  {cited.citation}{state}', "dim", indent)


def after_purge(context: typer.Context) -> None:
    for place in open_memory(context).cards.out_of_reach():
        warn(place)


def add_item_commands(app: typer.Typer, part: str, noun: str) -> None:
    """`part` is the attribute of `Memory` that the commands call."""

    def items(context: typer.Context, agent: str | None = None) -> Any:
        return getattr(open_memory(context, agent), part)

    def change_status(
        context: typer.Context,
        item_id: Item,
        reason: Reason = None,
        author: Author = None,
        idempotency_key: Key = None,
        expected_revision: Revision = None,
        as_json: Json = False,
    ) -> None:
        print_written(getattr(items(context), str(context.info_name))(item_id, **terms(context)), as_json)

    app.command("forget", help=f"Move {noun} to the trash, which hides it at once.")(change_status)
    app.command("restore", help=f"Bring {noun} back from the trash.")(change_status)

    @app.command(help=f"Change who may see {noun}.")
    def share(
        context: typer.Context,
        item_id: Item,
        scope: Annotated[Scope, typer.Argument(help="Who may see it.")] = Scope.shared,
        reason: Reason = None,
        author: Author = None,
        idempotency_key: Key = None,
        expected_revision: Revision = None,
        as_json: Json = False,
    ) -> None:
        print_written(items(context).share(item_id, scope.value, **terms(context)), as_json)

    @app.command(help=f"List the versions of {noun}, newest first.")
    def history(
        context: typer.Context, item_id: Item, limit: Limit = None, agent: ForAgent = None, as_json: Json = False
    ) -> None:
        print_rows(items(context, agent).history(item_id), table_of(), limit, as_json)

    @app.command(help=f"Remove every version of {noun} from every store and snapshot.")
    def purge(
        context: typer.Context,
        item_id: Item,
        yes: Yes = False,
        idempotency_key: Key = None,
        expected_revision: Revision = None,
        as_json: Json = False,
    ) -> None:
        confirm(f"Purge {item_id}?", yes)
        receipt = items(context).purge(item_id, **terms(context))
        after_purge(context)
        print_result(receipt, "Purged. `memlens run` builds the report again.", as_json)
