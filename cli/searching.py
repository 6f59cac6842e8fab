"""Commands that read the published memory."""

from datetime import datetime
from enum import StrEnum
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer

from ..analysis.search import RELEVANT_SCORE
from ..analysis.search.request import ARGUMENTS, Argument, Mode, with_parameters
from ..store.errors import UsageError
from ..store.serialising import day_of, jsonable
from .asking import ask_server
from .options import Audience, ForAgent, ForAudience, Json, open_memory
from .output import counted, plain, print_json, print_result, print_table, say, warn

app = typer.Typer()


class Rating(StrEnum):
    good = "good"
    bad = "bad"
    neutral = "neutral"


InMode = Annotated[Mode, typer.Option(help="How to match.")]
Count = Annotated[int, typer.Option("-k", help="How many hits.")]


def _as_option(argument: Argument) -> Parameter:
    if argument.name == "query":
        return argument.parameter(typer.Argument(help=argument.meaning))
    if argument.name == "corpora":
        return argument.parameter(typer.Option("--corpus", help="Only this corpus. Can be repeated."))
    flags = ["-k"] if argument.name == "k" else [f"--{argument.name}"] * (argument.type is bool)
    return argument.parameter(typer.Option(*flags, help=argument.meaning))


@app.command()
@with_parameters(list(map(_as_option, ARGUMENTS)))
def search(
    context: typer.Context,
    *,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
    **question: Any,
) -> None:
    """Search notes and conversations."""
    question["corpora"] = question["corpora"] or None
    if reply := ask_server(context, "search", question | {"agent": agent, "audience": audience.value}):
        hits, notices = reply["hits"], reply["notices"]
    else:
        found = open_memory(context, agent, audience).search(**question)
        hits, notices = jsonable(found), found.notices
    for notice in notices:
        warn(notice)
    if as_json:
        print_json(hits)
        return
    for hit in hits:
        _show_hit(hit)
    if not hits and not notices:
        say("No hits.")
    elif hits and hits[0]["score"] < RELEVANT_SCORE:
        say(f"Every score is under {RELEVANT_SCORE}, so memory may hold no answer.", "dim")


def _show_hit(hit: dict[str, Any]) -> None:
    day = day_of(hit | {"event_time": datetime.fromisoformat(hit["event_time"])})
    say(f"{'related' if hit['is_related'] else format(hit['score'], '.2f')}  {hit['citation']}", "bold")
    say(" · ".join(filter(None, (day, hit["context"]))), "dim", indent=6)
    say(hit["text"], indent=6)
    for old in hit["outdated"]:
        say(f"Outdated: {old['citation']}", "yellow", indent=6)
        if old["replaced_by"]:
            say(f"Replaced by {old['replaced_by']}: {old['replacement']}", "yellow", indent=6)
    if copies := hit["also_in"]:
        more = f" and {len(copies) - 3} more" if len(copies) > 3 else ""
        say(f"Also in {', '.join(copies[:3])}{more}", "dim", indent=6)
    if hit["entities"]:
        say(f"Names {', '.join(entity['name'] for entity in hit['entities'])}", "dim", indent=6)
    if hit["explanation"]:
        say(", ".join(f"{name} {value:+.2f}" for name, value in hit["explanation"].items()), "dim", indent=6)
    say()


@app.command()
def get(
    context: typer.Context,
    citation: Annotated[str, typer.Argument(help="A hit's citation or chunk id, or an indexed path.")],
    offset: Annotated[int, typer.Option(help="Start this many characters in.")] = 0,
    max_characters: Annotated[int, typer.Option(help="The length of a page.")] = 8000,
    context_lines: Annotated[int, typer.Option(help="Add this many lines on each side.")] = 0,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Read the indexed copy of a note or conversation."""
    memory = open_memory(context, agent, audience)
    passage = memory.get(citation, offset=offset, max_characters=max_characters, context_lines=context_lines)
    if as_json:
        print_json(passage)
        return
    print(plain(passage.text))
    if passage.next_offset:
        warn(f"There is more: add --offset {passage.next_offset}")


@app.command()
def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="One read-only DuckDB query. Try `show tables`.")],
    parquet: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the rows to this new file.")] = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Query the tables."""
    frame = open_memory(context, agent).sql(query)
    if parquet:
        if parquet.exists():
            raise UsageError(f"{parquet} exists. Name a new file.")
        parquet.touch(0o600)
        frame.write_parquet(parquet)
        print_result(
            {"path": parquet, "rows": len(frame)}, f"Wrote {counted(len(frame), 'row')} to {parquet}.", as_json
        )
        return
    if as_json:
        print_json(frame)
        return
    print_table(frame.head(200).to_dicts())
    if len(frame) > 200:
        warn(f"Showing 200 of {len(frame):,} rows. --json prints them all.")


@app.command()
def feedback(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="The query that found the hit.")],
    hit: Annotated[str, typer.Argument(help="The hit's chunk id or citation.")],
    rating: Annotated[Rating, typer.Argument(help="How well it answered.")],
    note: Annotated[str | None, typer.Option(help="Why.")] = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Say whether a hit answered a query."""
    open_memory(context, agent).feedback(query, hit, rating.value, note)
    print_result({"done": True}, "Recorded. The next run adds it to the table search_precision.", as_json)


@app.command("eval")
def evaluate(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="JSONL or CSV with the fields `question` and `expected`.")],
    k: Count = 5,
    mode: InMode = "hybrid",
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Measure recall and MRR on your own questions."""
    result = open_memory(context, agent, audience).evaluate(file, k, mode=mode)
    if as_json:
        print_json(result)
        return
    print_table([row | {"rank": row["rank"] or "missed"} for row in result.questions], ("rank", "question"))
    say(
        f"\nRecall@{k} {result.recall:.3f}, MRR {result.mrr:.3f}, over {len(result.questions):,} questions.",
        "bold",
    )


@app.command()
def status(
    context: typer.Context,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Show when the memory was published, and its corpora."""
    found = open_memory(context, agent, audience).status()
    if as_json:
        print_json(found)
        return
    say(f"Published {found['published_at']:%Y-%m-%d %H:%M} UTC with {found['model']}.\n")
    print_table(found["corpora"], empty="No chunk is visible.")
