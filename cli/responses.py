"""The command for response audits."""

from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..store.errors import UsageError
from .options import ForAgent, Json, Limit, Since, Until, open_memory
from .output import Rows, counted, print_json, print_result, print_rows, print_table, say, table_of

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()


class By(StrEnum):
    day = "day"
    week = "week"
    person = "person"
    model = "model"
    task = "task"
    topic = "topic"


class Measure(StrEnum):
    corrections = "corrections"
    dissatisfaction = "dissatisfaction"
    shortfalls = "shortfalls"
    repeats = "repeats"
    annoyance = "annoyance"


@app.command()
def responses(
    context: typer.Context,
    exchange_id: Annotated[str | None, typer.Argument(help="An exchange, to read it whole.")] = None,
    by: Annotated[By, typer.Option(help="How to group the rates.")] = By.week,
    measure: Annotated[Measure, typer.Option(help="What to count.")] = Measure.corrections,
    listing: Annotated[bool, typer.Option("--list", help="List exchanges, newest first.")] = False,
    outcome: Annotated[str | None, typer.Option(help="List only success, shortfall or unknown.")] = None,
    person: Annotated[str | None, typer.Option(help="List only this sender's.")] = None,
    gaps: Annotated[bool, typer.Option("--gaps", help="List corrections with what memory held at the time.")] = False,
    trend: Annotated[bool, typer.Option("--trend", help="Compare the last 28 days with those before.")] = False,
    annotate: Annotated[
        tuple[str, str] | None, typer.Option(metavar="DATE TEXT", help="Mark a day on the charts.")
    ] = None,
    reset_failures: Annotated[
        bool, typer.Option("--reset-failures", help="Let the next run retry judgments that it gave up on.")
    ] = False,
    since: Since = None,
    until: Until = None,
    limit: Limit = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Show how the agent's answers went, and whether its memory was the cause."""
    listing = listing or bool(outcome or person)
    if sum(map(bool, (exchange_id, listing, gaps, trend, annotate, reset_failures))) > 1:
        raise UsageError("Choose one of an exchange's id, --list, --gaps, --trend, --annotate and --reset-failures.")
    found, period = open_memory(context, agent).responses, {"since": since, "until": until}
    if exchange_id:
        (print_json if as_json else _show_exchange)(found.get(exchange_id))
    elif annotate:
        found.annotate(*annotate)
        print_rows(found.annotations().reverse(), table_of(empty="No annotations."), limit, as_json)
    elif reset_failures:
        count = found.reset_failures()
        print_result({"changed": count}, f"The next run will try {counted(count, 'exchange')} again.", as_json)
    elif trend:
        result = found.trend(measure.value, until=until)
        print_result(result, result["summary"], as_json)
    elif listing or gaps:
        frame = found.gaps(**period) if gaps else found.list(outcome, person=person, **period)
        print_rows(frame, _show_list, limit, as_json)
    else:
        frame = found.rates(by.value, measure.value, **period)
        count = limit or (len(frame) if as_json else 20)
        frame = frame.tail(count) if by in (By.day, By.week) else frame.head(count)
        if as_json:
            print_json(frame)
        else:
            _show_rates(frame, measure.value, found.coverage(**period), found.annotations())
            if (unread := found.unread())[0]:
                say(
                    f"{unread[0]:,} of {unread[1]:,} reactions are unread, "
                    f"and the local judge misses about half of the corrections. `memlens verify` reads them.",
                    "dim",
                )
            say(
                found.trend(measure.value, until=until)["summary"] + "\n--gaps shows whether memory was the cause.",
                "dim",
            )


def _show_rates(rates: "pl.DataFrame", measure: str, coverage: "pl.DataFrame", annotations: "pl.DataFrame") -> None:
    by = rates.columns[0]
    for (outcome,), rows in coverage.partition_by("outcome", as_dict=True).items():
        reasons = ", ".join(f"{count:,} {reason}" for _, reason, count in rows.rows())
        say(f"{rows['exchanges'].sum():>6,} {outcome}: {reasons}".replace("_", " "))
    span = {"day": 1, "week": 7}.get(by)
    shown = [
        {
            by: row[by],
            measure: row["count"],
            "of": row["known"],
            "rate": "" if row["rate"] is None else f"{row['rate']:.0%}",
            "95% interval": "" if row["rate"] is None else f"{row['low']:.0%} to {row['high']:.0%}",
            "unknown": row["unknown"],
            "not graded": row["not_graded"],
            "": "; ".join(text for day, text in annotations.rows() if span and 0 <= (day - row[by]).days < span),
        }
        for row in rates.iter_rows(named=True)
    ]
    say()
    print_table(shown, empty="There are no exchanges. They come from transcripts, in a run of the whole pipeline.")
    say()


def _show_list(rows: Rows) -> None:
    for row in rows:
        _show_listed(row)
    say("`memlens responses ID` shows one whole." if rows else "There are none.", "dim")


def _show_listed(row: Mapping[str, Any]) -> None:
    verdict = row.get("kind") or (f"{row['outcome']} ({row['basis']})" if row["outcome"] else row["status"])
    at = row.get("as_of") or row["asked_at"]
    say(f"{row['exchange_id']}  {at:%Y-%m-%d}  {row['speaker'] or 'user'}  {verdict.replace('_', ' ')}", "bold")
    for part in ("request", "answer", "reaction"):
        if text := " ".join((row[part] or "").split()):
            say(f"{part.capitalize()}: {text[:200]}{'…' if len(text) > 200 else ''}", indent=4)
    if "kind" in row:
        _show_gap(row)
    say()


def _show_gap(gap: Mapping[str, Any]) -> None:
    caveat = (
        " This rests on a file's date, not on a snapshot from that time." if gap["as_of_basis"] == "file_date" else ""
    )
    say(gap["explanation"] + caveat, indent=4)
    for citation, text in zip(gap["citations"], (gap["evidence"] or "").split("\n"), strict=False):
        say(f"{citation}  {text}", "dim", indent=6)
    if gap["old_text"]:
        say(f"In Git it read: {gap['old_text']}", "dim", indent=6)
    if gap["suggestion"]:
        say(f"Fix: {gap['suggestion']}", indent=4)


def _show_exchange(row: dict[str, Any]) -> None:
    say(
        f"{row['corpus']}:{row['path']}:{row['start_line']}  {row['asked_at']:%Y-%m-%d %H:%M}  {row['model'] or ''}",
        "bold",
    )
    for message in row["messages"]:
        style = "dim" if message["part"] in ("history", "later") else ""
        say(f"\n{message['part']} · {message['speaker'] or message['role']}", style or "bold")
        say(message["text"][: 300 if style else None], style, indent=4)
    if not row["outcome"]:
        say(f"\nNot graded: {'not covered' if row['status'] == 'ready' else row['status']}.", "bold")
        return
    say(f"\nOutcome: {row['outcome']}, by {row['basis'].replace('_', ' ')}", "bold")
    flags = [name[3:].replace("_", " ") for name, value in row.items() if name.startswith("is_") and value]
    judged = [
        f"{name} {row[name]}"
        for name in ("delivery", "feedback", "task", "sentiment", "intensity")
        if row[name] is not None
    ]
    say(
        "\n".join(
            filter(None, (", ".join(judged + flags), row["detail"], row["problem"], f"Judged by {row['judge']}"))
        ),
        indent=4,
    )
    if row["gap"]:
        say(f"Memory: {row['gap']['kind'].replace('_', ' ')}", "bold")
        _show_gap(row["gap"])
