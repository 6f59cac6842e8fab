"""The three tools for thinking, under `memlens knowledge`."""

from typing import Annotated

import typer

from ..store.serialising import day_of
from .options import Audience, ForAgent, ForAudience, Json, Limit, open_memory
from .output import print_json, print_rows, say, table_of, warn

app = typer.Typer()
_MAX_CONCEPTS = 1000


@app.command()
def challenge(
    context: typer.Context,
    statement: Annotated[str, typer.Argument(help="Something that you believe.")],
    k: Annotated[int, typer.Option("-k", help="How many hits.")] = 5,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Find the strongest evidence against a statement."""
    hits = open_memory(context, agent, audience).knowledge.challenge(statement, k)
    for notice in hits.notices:
        warn(notice)
    if as_json:
        print_json(hits)
        return
    for hit in hits:
        say(f"{hit.score:.2f}  {day_of(vars(hit))}  {hit.citation}", "bold")
        say(hit.text, indent=6)


@app.command()
def connect(
    context: typer.Context,
    first: Annotated[str, typer.Argument(help="An entity, or any subject.")],
    second: Annotated[str, typer.Argument(help="Another.")],
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Find what bridges two subjects."""
    found = open_memory(context, agent, audience).knowledge.connect(first, second)
    if as_json:
        print_json(found)
        return
    parts = {
        "Relations": [
            f"{step['source']} {step['relation'].replace('_', ' ')} {step['target']}" for step in found["path"]
        ],
        "Passages about both": [f"{' '.join(hit.text.split())[:300]}  {hit.citation}" for hit in found["passages"]],
        **{
            f"Shared {name}": [
                f"{row['name']} ({row['with_first']} and {row['with_second']} chunks)" for row in found[name]
            ]
            for name in ("entities", "topics")
        },
    }
    for title, lines in parts.items():
        say(title, "bold")
        say("\n".join(lines) or "None.", indent=2)


@app.command()
def emerge(
    context: typer.Context,
    limit: Limit = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Propose concepts from the topics that no entity covers."""
    concepts = open_memory(context, agent, audience).knowledge.emerge(limit or _MAX_CONCEPTS)
    show = table_of("name", "keywords", "chunks", "days", "example", empty="Every topic is covered.")
    print_rows(concepts, show, limit, as_json)
