"""Commands for entities, relations and claims."""

from datetime import datetime
from typing import Annotated

import typer

from ..store.errors import UsageError
from ..store.home import Home
from ..store.serialising import day_of
from . import thinking
from .options import Aliases, Audience, Citations, ForAgent, ForAudience, Json, Limit, has_subcommand, open_memory
from .output import Rows, counted, print_json, print_result, print_rows, print_table, say, table_of, warn
from .writing import (
    Author,
    Item,
    Key,
    Reason,
    Revision,
    WithScope,
    add_item_commands,
    print_evidence,
    print_written,
    terms,
)

app = typer.Typer()
Named = Annotated[str, typer.Argument(help="An entity's id, name or alias.")]
Parent = Annotated[str | None, typer.Option(help="The entity that it is part of.")]
Properties = Annotated[
    list[str] | None, typer.Option("--property", metavar="NAME=VALUE", help="Can be repeated. No value removes it.")
]
ValidFrom = Annotated[str | None, typer.Option(help="The first day on which it holds.")]
ValidUntil = Annotated[str | None, typer.Option(help="The last day.")]


def _properties(given: list[str] | None) -> dict[str, str | None] | None:
    for entry in given or ():
        if "=" not in entry:
            raise UsageError(f"--property takes NAME=VALUE, not {entry!r}.")
    return {name: value or None for name, _, value in (entry.partition("=") for entry in given)} if given else None


@app.callback(invoke_without_command=True)
def knowledge(
    context: typer.Context,
    type: Annotated[str | None, typer.Option(help="Only entities of this type.")] = None,
    trash: Annotated[bool, typer.Option("--trash", help="List the trash.")] = False,
    limit: Limit = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """List the entities, or work on entities, relations and claims."""
    if has_subcommand(context):
        return
    known = open_memory(context, agent, audience).knowledge
    if trash:
        print_rows(list(map(vars, known.trash())), _show_trash, limit, as_json)
    else:
        empty = "There are no entities. `memlens knowledge add-entity NAME TYPE` adds one."
        columns = ("entity_id", "type", "name", "aliases", "scope", "claims")
        print_rows(known.entities(type), table_of(*columns, empty=empty), limit, as_json)


def _show_trash(rows: Rows) -> None:
    shown = [
        {
            "id": row.get("entity_id") or row.get("claim_id") or row["relation_id"],
            "what": (row.get("name") or row.get("text") or f"{row['source_id']} {row['relation']} {row['target_id']}")[
                :300
            ],
        }
        for row in rows
    ]
    print_table(shown, empty="The trash is empty.")


@app.command()
def add_entity(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Its name.")],
    type: Annotated[
        str, typer.Argument(help="person, organisation, project, concept, document, or one from ontology.toml.")
    ],
    alias: Aliases = None,
    parent: Parent = None,
    property: Properties = None,
    scope: WithScope = None,
    reason: Reason = None,
    author: Author = None,
    idempotency_key: Key = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Add an entity."""
    described = {"aliases": alias or (), "parent": parent, "properties": _properties(property)}
    known = open_memory(context, agent).knowledge
    print_written(known.add_entity(name, type, scope=scope and scope.value, **described, **terms(context)), as_json)


@app.command()
def update_entity(
    context: typer.Context,
    entity: Named,
    name: Annotated[str | None, typer.Option(help="Its new name.")] = None,
    alias: Aliases = None,
    parent: Parent = None,
    property: Properties = None,
    reason: Reason = None,
    author: Author = None,
    idempotency_key: Key = None,
    expected_revision: Revision = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Change an entity. What is not given stays."""
    changes = {"name": name, "aliases": alias, "parent": parent, "properties": _properties(property)}
    print_written(open_memory(context, agent).knowledge.update_entity(entity, **changes, **terms(context)), as_json)


@app.command()
def relate(
    context: typer.Context,
    source: Named,
    relation: Annotated[str, typer.Argument(help="Such as works_at, works_on, owns or depends_on.")],
    target: Named,
    scope: WithScope = None,
    reason: Reason = None,
    author: Author = None,
    idempotency_key: Key = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Link one entity to another."""
    known = open_memory(context, agent).knowledge
    print_written(known.relate(source, relation, target, scope=scope and scope.value, **terms(context)), as_json)


@app.command()
def add_claim(
    context: typer.Context,
    subject: Named,
    text: Annotated[str, typer.Argument(help="One statement about it.")],
    cite: Citations = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    depends_on: Annotated[list[str] | None, typer.Option(help="A claim that it rests on. Can be repeated.")] = None,
    scope: WithScope = None,
    reason: Reason = None,
    author: Author = None,
    idempotency_key: Key = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Claim something of an entity, with evidence."""
    write = open_memory(context, agent).knowledge.add_claim
    written = write(
        subject,
        text,
        cite or (),
        valid_from=valid_from,
        valid_until=valid_until,
        depends_on=depends_on or (),
        scope=scope and scope.value,
        **terms(context),
    )
    print_written(written, as_json)


@app.command()
def correct(
    context: typer.Context,
    claim_id: Item,
    text: Annotated[str | None, typer.Argument(help="Its new text.")] = None,
    cite: Citations = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    reason: Reason = None,
    author: Author = None,
    idempotency_key: Key = None,
    expected_revision: Revision = None,
    as_json: Json = False,
) -> None:
    """Correct one claim, and see what rests on it."""
    period = {"valid_from": valid_from, "valid_until": valid_until}
    print_written(open_memory(context).knowledge.correct(claim_id, text, cite, **period, **terms(context)), as_json)


@app.command()
def withdraw(
    context: typer.Context,
    claim_id: Item,
    reason: Reason = None,
    author: Author = None,
    idempotency_key: Key = None,
    expected_revision: Revision = None,
    as_json: Json = False,
) -> None:
    """Say that one claim was wrong, and see what rests on it."""
    print_written(open_memory(context).knowledge.withdraw(claim_id, **terms(context)), as_json)


add_item_commands(app, "knowledge", "an entity, claim or relation")


@app.command()
def show(
    context: typer.Context,
    entity: Named,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Look an entity up by its exact name, and show its current claims, relations, timeline and mentions."""
    found = open_memory(context, agent, audience).knowledge.page(entity)
    if as_json:
        print_json(found)
        return
    one = found["entity"]
    say(f"{one.name}  {one.entity_id}  {one.type}, {one.scope}, revision {one.revision}", "bold")
    facts = {
        "also called": ", ".join(one.aliases),
        "part of": (found["parent"] or {}).get("name"),
        "parts": ", ".join(part["name"] for part in found["parts"]),
    }
    lines = [f"{name}: {value}" for name, value in (facts | one.properties).items() if value not in (None, "")]
    for row in found["relations"]:
        start, end = (one.name, row["name"]) if row["direction"] == "to" else (row["name"], one.name)
        lines.append(f"{start} {row['relation'].replace('_', ' ')} {end}  {row['relation_id']}")
    for line in lines:
        say(line, indent=2)
    say(f"\n{counted(len(found['claims']), 'current claim')}", "bold")
    for current in found["claims"]:
        say(f"{current.claim_id}  {current.text}", indent=2)
        print_evidence(current, 6)
    timeline = [f"{row['day']}  {row['event']}: {row['text']}" for row in found["timeline"]]
    mentions = [
        f"{day_of(row)}  {' '.join(row['text'].split())[:160]}  {row['citation']}" for row in found["mentions"][:5]
    ]
    for title, entries in (("Timeline", timeline), ("Latest mentions", mentions)):
        if entries:
            say(f"\n{title}", "bold")
            say("\n".join(entries), indent=2)


app.add_typer(thinking.app)


@app.command()
def maintain(context: typer.Context, as_json: Json = False) -> None:
    """Run the maintenance job now: relink claims, raise findings, and leave a dated summary."""
    from ..pipelines.runner import run_job

    run_job(Home.locate(context.obj), "maintenance")
    (latest,) = open_memory(context).sql("from maintenance_runs order by ran_at desc limit 1").to_dicts()
    print_result(latest, latest["summary"], as_json)


@app.command()
def vault(context: typer.Context, as_json: Json = False) -> None:
    """Bring the Obsidian vault up to date now. Every full run does this too."""
    from ..query.vault.publishing import publish_vault

    home = Home.locate(context.obj)
    result = publish_vault(home)
    if not result.path:
        raise UsageError(f'There is no vault. Put `path = "..."` under `[vault]` in {home.settings}.')
    committed = f" Committed as {result.commit}." if result.commit else ""
    sentence = f"Wrote {counted(result.written, 'note')} and removed {result.removed:,} in {result.path}.{committed}"
    print_result(result, sentence, as_json)
    for problem in result.problems:
        warn(problem)
    raise typer.Exit(bool(result.problems))


@app.command()
def log(context: typer.Context, limit: Limit = None, as_json: Json = False) -> None:
    """List the MCP calls that wrote or tried to, newest first."""
    from ..store.journal.database import Journal

    calls = Journal(Home.locate(context.obj)).rows("select * from tool_log order by rowid desc")
    dated = [call | {"at": datetime.fromisoformat(call["at"])} for call in calls]
    print_rows(dated, table_of(empty="Nothing has been written over MCP."), limit, as_json)
