"""Commands for findings, review and claims."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..store.errors import MemlensError, UsageError, require_choice
from ..store.home import Home
from .options import Audience, ForAgent, ForAudience, Json, Limit, OfKind, finding_kinds, open_memory
from .output import Rows, counted, print_json, print_result, print_rows, say, warn
from .way_in import say_next

if TYPE_CHECKING:
    import polars as pl

    from ..query import Memory

app = typer.Typer()
WithLeads = Annotated[bool, typer.Option("--leads", help="Also each agent's ten best leads.")]
_JUDGED_KINDS = {"sensitive", "instruction"}


class Action(StrEnum):
    resolve = "resolve"
    edit = "edit"
    defer = "defer"
    dismiss = "dismiss"
    reopen = "reopen"
    confirm = "confirm"
    block = "block"
    release = "release"
    set_date = "set-date"


@app.command()
def findings(
    context: typer.Context,
    group: Annotated[str | None, typer.Argument(help="A group's id, to list its findings.")] = None,
    kind: OfKind = None,
    status: Annotated[str, typer.Option(help="open, resolved, deferred, dismissed or all.")] = "open",
    groups: Annotated[
        bool | None,
        typer.Option("--groups/--each", help="One row per cause, or per finding. JSON is per finding by default."),
    ] = None,
    leads: WithLeads = False,
    new: Annotated[
        bool, typer.Option("--new", help="Only what appeared in the last run, or since --baseline.")
    ] = False,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only what this baseline does not hold.")
    ] = None,
    save_baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save today's findings as a baseline.")
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="What the rules find in the notes as Git had them on that day.")
    ] = None,
    limit: Limit = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND",
            help="Exit with 1 if a sure finding of this kind, or of `any`, is open, or if it could not be judged.",
            autocompletion=finding_kinds,
        ),
    ] = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """List the sure findings, the most harmful first."""
    memory = open_memory(context, agent, audience)
    queue = memory.findings
    if as_of:
        if group or new or baseline or save_baseline or fail_on or status != "open":
            raise UsageError("--as-of goes only with --kind, --leads, --limit and --agent.")
        _show_past(memory.history.findings(as_of), kind, leads, limit, as_json)
        return
    if save_baseline:
        count = queue.save_baseline(save_baseline)
        print_result(
            {"path": save_baseline, "findings": count},
            f"Saved {counted(count, 'finding')} in {save_baseline}.",
            as_json,
        )
        return
    failing = [name.strip() for names in fail_on or () for name in names.split(",")]
    failing_kinds: list[str] = finding_kinds() if "any" in failing else failing
    tier = "all" if leads or group or status != "open" else "sure"
    since: dict[str, Any] = {"new": new, "baseline": baseline, "best_leads": not group}
    still_open = queue.list(failing_kinds, tier="all" if leads else "sure", **since) if failing else []
    is_grouped = not group and (not as_json if groups is None else groups)
    frame = (
        queue.groups(kind, status, tier=tier, **since)
        if is_grouped
        else queue.list(kind, status, group, tier=tier, **since)
    )

    def show(rows: Rows) -> None:
        for row in rows:
            (_show_group if is_grouped else _show_finding)(row)
        if not rows:
            say(f"No {'new ' if new or baseline else ''}{'sure ' if tier == 'sure' else ''}findings.", "dim")
        elif is_grouped:
            say(f"`{Home.locate(context.obj).command} findings GROUP` lists the places of a group.", "dim")

    print_rows(frame, show, limit, as_json)
    if tier == "sure" and (hidden := len(queue.list(kind, status, tier="lead", **since))):
        (warn if as_json else say)(f"{counted(hidden, 'lead')} not shown: less certain, and listed by --leads.")
    if how_much := _how_much_was_read(context):
        (warn if as_json else say)(how_much)
    if len(frame) and not as_json:
        say_next(Home.locate(context.obj), ["explore"], "decide on them in a browser, or with `review` in the terminal")
    gaps = _audit_gaps(context, failing_kinds)
    if len(still_open):
        raise MemlensError(f"{counted(len(still_open), 'open finding')} of kind {', '.join(failing)}.")
    if gaps and failing:
        raise MemlensError(" ".join(gaps))
    for gap in gaps:
        warn(gap)


@app.command()
def todos(
    context: typer.Context,
    limit: Limit = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """List the open to-dos in notes, the oldest first."""

    def show(rows: Rows) -> None:
        for row in rows:
            age = "undated" if row["age_days"] is None else counted(row["age_days"], "day")
            say(f"{age:>10}  {row['text'][:200]}")
            say(f"{row['path']}:{row['line']}  {row['context']}", "dim", 12)
        if not rows:
            say("No open to-dos.")

    print_rows(open_memory(context, agent, audience).findings.todos(), show, limit, as_json)


def _how_much_was_read(context: typer.Context) -> str:
    from ..analysis.reading_progress import PROGRESS_COLUMNS, progress_sentence, reading_progress

    return progress_sentence(reading_progress(open_memory(context).sql(PROGRESS_COLUMNS)))


def _audit_gaps(context: typer.Context, kinds: list[str]) -> list[str]:
    """An audit that did not run, or could not judge, must never read as a clean one."""
    from ..analysis.responses.judging import missing_judgments
    from ..quality.audits.stage import is_audit_behind, unavailable_judgments

    owner = open_memory(context)

    def rows(query: str) -> list[tuple[Any, ...]]:
        return owner.sql(query).rows()

    behind = []
    if is_audit_behind(rows):
        behind.append("The audits have not seen the latest chunks. Run `memlens run`, or let the run finish.")
    if not rows("from documents limit 1"):
        behind.append("Nothing was audited, since no file could be read as memory.")
    behind += missing_judgments(rows) if not kinds or "response" in kinds else []
    is_judged = not kinds or _JUDGED_KINDS.intersection(kinds) or rows("from audit_coverage where cases = 'rules'")
    return behind + (unavailable_judgments(rows) if is_judged else [])


def _show_past(found: "pl.DataFrame", kinds: list[str] | None, leads: bool, limit: int | None, as_json: bool) -> None:
    def show(rows: Rows) -> None:
        for row in rows:
            _show_finding(row)
        say(f"{counted(len(found), 'finding')} in the notes that Git held. Transcripts are left out.", "dim")

    for kind in kinds or ():
        require_choice("kind", kind, finding_kinds())
    found = found.filter(found["kind"].is_in(kinds)) if kinds else found
    found = found if leads else found.filter(tier="sure")
    print_rows(found, show, limit, as_json)


def _show_group(row: Mapping[str, Any]) -> None:
    say(f"{row['group_id']}  {_kind(row)}: {row['cause']}", "bold")
    extent = f"{counted(row['findings'], 'finding')}, such as" if row["findings"] > 1 else "At"
    say(f"{extent} {row['example']} (agent {row['agent']})", "dim", 10)
    say(row["evidence"], indent=10)
    say(f"Fix: {row['suggested_fix']}\n", indent=10)


def _kind(row: Mapping[str, Any]) -> str:
    return row["kind"] + (" (lead)" if row["tier"] == "lead" else "")


def _show_finding(row: Mapping[str, Any]) -> None:
    say(
        f"{row['finding_id']}  {row['kind']} [{row['rule']}] ({row['tier']}, {row['confidence']:.2f}, {row['status']})"
        f"  {row['path']}:{row['start_line']}",
        "bold",
    )
    say(row["evidence"], indent=4)
    if len(places := [citation.partition(":")[2] for citation in row["citations"]]) > 1:
        say("At " + ", ".join(places[:6]) + (f" and {len(places) - 6:,} more" if len(places) > 6 else ""), "dim", 4)
    if row["tier"] == "sure" and row["judge"] != "rule":
        say(f"Confirmed by {row['judge']}.", "dim", 4)
    say(f"Fix: {row['suggested_fix']}" + (f"\nNote: {row['note']}" if row["note"] else "") + "\n", indent=4)


@app.command()
def review(
    context: typer.Context,
    target: Annotated[
        str | None, typer.Argument(help="A finding, a group, a chunk id or a citation. By default the whole queue.")
    ] = None,
    action: Annotated[Action | None, typer.Argument(help="Without one, you are asked.")] = None,
    note: Annotated[str | None, typer.Option(help="Why.")] = None,
    date: Annotated[str | None, typer.Option(help="The date for set-date, or the end of a deferral.")] = None,
    text: Annotated[
        str | None, typer.Option(help="For edit: what the patch puts in place of the finding's lines.")
    ] = None,
    kind: OfKind = None,
    leads: WithLeads = False,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Decide on findings, one by one or a group at a time."""
    memory = open_memory(context, agent)
    if not target or not action:
        if as_json:
            raise UsageError("--json needs a target and an action.")
        _walk_through(memory, target, kind, "all" if leads else "sure")
        return
    count = memory.findings.review(target, action.name, note, date=date, text=text)
    noun = "chunk" if action in (Action.block, Action.release, Action.set_date) else "finding"
    later = " Those in quarantine are served after the next run." if action == Action.release else ""
    print_result({"changed": count}, f"Recorded {action.value} for {counted(count, noun)}.{later}", as_json)


def _walk_through(memory: "Memory", target: str | None, kinds: list[str] | None, tier: str) -> None:
    keys = {"r": "resolve", "d": "dismiss", "f": "defer", "b": "block"}
    queue = (
        memory.findings.list(kinds, group=target)
        if target
        else memory.findings.groups(kinds, tier=tier, best_leads=True)
    )
    for row in queue.iter_rows(named=True):
        (_show_finding if target else _show_group)(row)
        identifier = row["finding_id" if target else "group_id"]
        prompt = "[r]esolve, [d]ismiss, de[f]er, [b]lock, " + ("" if target else "[o]ne by one, ") + "[s]kip, [q]uit"
        choices = (*keys, "s", "q") if target else (*keys, "o", "s", "q")
        while (key := typer.prompt(prompt, default="s").lower()[:1]) not in choices:
            say("Type one of the letters in brackets.")
        if key == "q":
            raise typer.Exit
        if key == "o":
            _walk_through(memory, identifier, kinds, tier)
        elif key in keys:
            note = typer.prompt("Note", default="", show_default=False)
            memory.findings.review(identifier, keys[key], note)
        say()
    say("That was the last one.")


@app.command()
def review_claim(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="One claim.")],
    cite: Annotated[list[str], typer.Option(help="A citation or chunk id. Up to three.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what a remote judge would be sent, and send nothing.")
    ] = False,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Check a claim against the text that it cites."""
    result = open_memory(context, agent, audience).review_claim(text, cite, dry_run=dry_run)
    if as_json:
        print_json(result)
    elif result.confidence is not None:
        say(
            f"{result.verdict.replace('_', ' ')} ({result.confidence:.2f})" + ", needs review" * result.needs_review,
            "bold",
        )
        say("\n".join(result.evidence), indent=2)
        if dry_run:
            say(f"Would send: {result.would_send}" if result.would_send else "Nothing would be sent.")
    if result.confidence is None:
        raise MemlensError(f"The judge was unavailable. {result.problem}")


@app.command()
def outbox(context: typer.Context, as_json: Json = False) -> None:
    """Show what the next run would send to the remote judge, and send nothing."""
    from ..analysis.people.stage import unsent_excerpts
    from ..analysis.responses.judging import unsent_exchanges
    from ..analysis.topics.remote_labels import unsent_labels
    from ..quality.audits.stage import preview_remote
    from ..store.stages import open_build
    from ..store.warehouse import snapshots

    home = Home.locate(context.obj)
    snapshots.current(home)
    with open_build(home) as build:
        calls = preview_remote(build) + unsent_labels(build) + unsent_exchanges(build) + unsent_excerpts(build)
    if as_json:
        print_json(calls)
        return
    for call in calls:
        say(f"{', '.join(call['corpora'])}: {', '.join(call['questions'])}", "bold")
        say("\n".join(f"{name}: {text}" for name, text in call["case"].items()), indent=2)
    say(f"The next run would make {counted(len(calls), 'call')} to the remote judge.")
