"""Commands for cards."""

from typing import Annotated

import typer

from .options import Audience, Citations, ForAgent, ForAudience, Json, Limit, Yes, confirm, has_subcommand, open_memory
from .output import Rows, counted, print_json, print_result, print_rows, print_table, say
from .writing import (
    Author,
    Item,
    Key,
    Reason,
    Revision,
    WithScope,
    add_item_commands,
    after_purge,
    print_evidence,
    print_written,
    terms,
)

app = typer.Typer()
Text = Annotated[str, typer.Argument(help="One fact, in words that stand alone.")]
Proposal = Annotated[str, typer.Argument(help="As `memlens cards proposals` lists it.")]
_CATEGORY = "fact, preference, decision, procedure, event or task."


@app.callback(invoke_without_command=True)
def cards(
    context: typer.Context,
    trash: Annotated[bool, typer.Option("--trash", help="List the trash.")] = False,
    category: Annotated[str | None, typer.Option(help=_CATEGORY)] = None,
    owner: Annotated[str | None, typer.Option(help="Only this person's.")] = None,
    limit: Limit = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """List what people and agents chose to remember, the strongest first, or work on one card."""
    if has_subcommand(context):
        return
    empty = "The trash has no cards." if trash else 'There are no cards. `memlens cards remember "..."` writes one.'

    def show_cards(rows: Rows) -> None:
        short = [{**row, "text": row["text"][:300]} for row in rows]
        print_table(short, ("card_id", "category", "scope", "strength", "text"), empty)

    status = "trashed" if trash else "active"
    found = open_memory(context, agent, audience).cards.list(status, category=category, owner=owner)
    print_rows(found, show_cards, limit, as_json)


@app.command()
def remember(
    context: typer.Context,
    text: Text,
    category: Annotated[str, typer.Option(help=_CATEGORY)] = "fact",
    importance: Annotated[float, typer.Option(help="From 0 to 1.")] = 0.5,
    scope: WithScope = None,
    owner: Annotated[str | None, typer.Option(help="The person whose card it is.")] = None,
    cite: Citations = None,
    reason: Reason = None,
    author: Author = None,
    idempotency_key: Key = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Write a card. It is private unless you say otherwise, and searchable at once."""
    described = {"category": category, "importance": importance, "scope": scope and scope.value, "owner": owner}
    card = open_memory(context, agent).cards.remember(text, citations=cite or (), **described, **terms(context))
    print_written(card, as_json)


@app.command()
def correct(
    context: typer.Context,
    card_id: Item,
    text: Text,
    category: Annotated[str | None, typer.Option(help=_CATEGORY)] = None,
    importance: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    cite: Citations = None,
    reason: Reason = None,
    author: Author = None,
    idempotency_key: Key = None,
    expected_revision: Revision = None,
    as_json: Json = False,
) -> None:
    """Replace a card's text. The old version stays in its history."""
    changes = {"category": category, "importance": importance, "citations": cite}
    print_written(open_memory(context).cards.correct(card_id, text, **changes, **terms(context)), as_json)


@app.command()
def show(
    context: typer.Context,
    card_id: Item,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Show a card with its evidence."""
    card = open_memory(context, agent, audience).cards.get(card_id)
    if as_json:
        print_json(card)
        return
    say(
        f"{card.card_id}  {card.category}, {card.scope}, {card.status}, revision {card.revision}, strength {card.strength:.2f}",
        "bold",
    )
    say(card.text, indent=2)
    print_evidence(card, 4)


add_item_commands(app, "cards", "a card")


@app.command()
def empty_trash(context: typer.Context, yes: Yes = False, as_json: Json = False) -> None:
    """Purge the cards, entities, claims and relations that have been in the trash for 30 days."""
    confirm("Purge all that has been in the trash for 30 days?", yes)
    receipts = open_memory(context).cards.empty_trash()
    if receipts:
        after_purge(context)
    print_result(receipts, f"Purged {counted(len(receipts), 'item')}.", as_json)


@app.command()
def expunge(
    context: typer.Context,
    text: Annotated[
        str, typer.Argument(help="The string. `-` reads it from stdin, which keeps it out of your shell's history.")
    ],
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Replace a string in every store, and in all that is read or written later."""
    if text == "-":
        text = typer.get_text_stream("stdin").readline()
    confirm("Expunge that string?", yes)
    changed = open_memory(context).cards.expunge(text)
    after_purge(context)
    print_result({"changed": changed}, "Expunged. Your source files are not touched.", as_json)


@app.command()
def forget_chunk(
    context: typer.Context,
    citation: Annotated[str, typer.Argument(help="A hit's citation or chunk id.")],
    reason: Reason = None,
    as_json: Json = False,
) -> None:
    """Stop serving ingested text, wherever it is copied or moved to."""
    count = open_memory(context).cards.forget_chunk(citation, reason)
    sentence = f"Forgot {counted(count, 'chunk')}. `memlens review CITATION release` undoes it."
    print_result({"changed": count}, sentence, as_json)


@app.command()
def proposals(context: typer.Context, limit: Limit = None, agent: ForAgent = None, as_json: Json = False) -> None:
    """List cards that could be worth writing."""
    print_rows(open_memory(context, agent).cards.proposals(), _show_proposals, limit, as_json)


def _show_proposals(rows: Rows) -> None:
    for row in rows:
        say(f"{row['proposal_id']}  {row['text'][:300]}")
        say(f"{row['origin'].replace('_', ' ')}, {row['confidence']:.2f}, {row['citations'][0]}", "dim", 14)
    say("\n`memlens cards accept ID` or `reject ID` decides on one." if rows else "There are no proposals.", "dim")


@app.command()
def accept(
    context: typer.Context,
    proposal_id: Proposal,
    text: Annotated[str | None, typer.Option(help="Your own words for it.")] = None,
    author: Author = None,
    idempotency_key: Key = None,
    as_json: Json = False,
) -> None:
    """Write a proposed card."""
    print_written(open_memory(context).cards.accept(proposal_id, text, **terms(context)), as_json)


@app.command()
def reject(context: typer.Context, proposal_id: Proposal, as_json: Json = False) -> None:
    """Turn a proposal down. It does not come back."""
    open_memory(context).cards.reject(proposal_id)
    print_result({"done": True}, "Rejected.", as_json)
