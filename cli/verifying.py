"""`memlens verify`."""

import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..store.errors import UsageError
from ..store.home import Home
from .options import Json
from .output import counted, print_json, say, warn

if TYPE_CHECKING:
    from ..operations.verifying import Due
    from ..quality.reading.taking import Outcome

app = typer.Typer()
_FILES_SHOWN, _FINDINGS_SHOWN = 12, 40
_READ_FINDINGS = """select finding_id, group_id, kind, tier, corpus, path, start_line, end_line, cause, evidence, suggested_fix,
        judge, details from findings where status = 'open' and starts_with(rule, 'read_')
    order by tier desc, max(harm) over (partition by group_id) desc, group_id, path, start_line"""


@app.command()
def verify(
    context: typer.Context,
    paths: Annotated[list[str] | None, typer.Argument(help="An agent's folders. By default every corpus.")] = None,
    packets: Annotated[Path | None, typer.Option(metavar="DIR", help="Write what is due to be read there.")] = None,
    answers: Annotated[Path | None, typer.Option(metavar="DIR", help="Check and keep the answers there.")] = None,
    reader: Annotated[
        str | None,
        typer.Option("--with", metavar="READER", help="Do both with claude, codex, openclaw, judge or a server's URL."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="The reader's name for the model.")] = None,
    packet_tokens: Annotated[int | None, typer.Option(min=8000, help="The context that a packet must fit in.")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=8000, help="The most to read now. The rest waits.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be sent, and send nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Have your own model find the lines that are no longer true, and check what it says."""
    from ..operations import packet_files, readers, verifying
    from ..store.settings.file import check_source_path, load_settings, plan_corpora, remember_corpora

    if [packets, answers, reader].count(None) != 2:
        raise UsageError("Give one of --packets DIR, --answers DIR and --with READER.")
    if not reader and (model or dry_run):
        raise UsageError("--model and --dry-run go with --with.")
    home, sources = Home.locate(context.obj), [check_source_path(path) for path in paths or ()]
    if sources and (home.root / "demo").exists():
        raise UsageError(f"{home.root} is the demo's home. Use another home for real data.")
    roots = [verifying.root_of(home, corpus) for corpus in load_settings(home).corpora.values()]
    new = [path for path in sources if not any(map(path.is_relative_to, roots))]
    settings, _ = plan_corpora(home, new)
    model_to_ask = readers.reader_named(reader, model, settings) if reader else None
    if packets:
        packet_files.require_outside_corpora(home, settings, packets)
    if new:
        with home.writer_lock(settings.run.lock_wait_seconds):
            remember_corpora(home, new)
    if answers:
        _finish(home, packet_files.take_folder(home, answers), as_json)
        return
    most = max_tokens or (settings.reading.max_tokens if reader else None)
    size = packet_tokens or settings.reading.packet_tokens
    due = verifying.find_due(home, sources, min(size, most or size), most)
    if packets:
        verifying.hand_out(home, due.packets)
        packet_files.write_packets(packets, due.packets)
        _report_due(due, f"in {packets}", as_json)
        if due.packets and not as_json:
            say(f"Have a model read each NAME.md and write NAME.json. Then: {home.command} verify --answers {packets}")
    elif model_to_ask and dry_run:
        _report_due(due, f"for {readers.title(model_to_ask)}", as_json)
    elif model_to_ask and most:
        for line in _due_lines(due, f"for {readers.title(model_to_ask)}"):
            warn(line)
        _finish(home, readers.read_with(home, model_to_ask, due, most), as_json)


def _report_due(due: "Due", destination: str, as_json: bool) -> None:
    if as_json:
        rows = [
            {"name": name, "agent": one.agent, "lines": len(one.lines), "tokens": one.tokens, "files": one.files}
            for name, one in due.packets.items()
        ]
        print_json({"packets": rows, "waiting_lines": due.waiting_lines, "unapproved_corpora": due.unapproved})
    else:
        say("\n".join(_due_lines(due, destination)))


def _due_lines(due: "Due", destination: str) -> list[str]:
    packets = due.packets.values()
    # Each packet lists the files to check before those of its evidence.
    files = list(dict.fromkeys(filter(None, chain(*zip_longest(*(packet.files for packet in packets))))))
    size = f"{counted(sum(len(one.lines) for one in packets), 'line')} to check, about {sum(one.tokens for one in packets):,} tokens"
    more = f" and {len(files) - _FILES_SHOWN:,} more, which --json lists with --packets or --dry-run" * (
        len(files) > _FILES_SHOWN
    )
    said = [
        f"{counted(len(packets), 'packet')} {destination}: {size}.",
        f"They quote {', '.join(files[:_FILES_SHOWN])}{more}.",
    ]
    said = said if packets else ["Nothing is due to be read."]
    if due.waiting_lines:
        said.append(f"{counted(due.waiting_lines, 'more line')} wait for the next reading.")
    if due.unapproved:
        said.append(
            f"Left out, as no agent's own: {', '.join(due.unapproved)}. Name it, or add it to `remote.reading`."
        )
    return said


def _finish(home: Home, outcomes: Sequence["Outcome"], as_json: bool) -> None:
    from ..analysis.reading_progress import PROGRESS_COLUMNS, reading_progress
    from ..pipelines.reading import publish_verdicts
    from ..query import Memory

    with redirect_stdout(sys.stderr):
        publish_verdicts(home)
    memory = Memory(home.root)
    findings = memory.sql(_READ_FINDINGS).to_dicts()
    for row in findings:
        row["rewrite"] = json.loads(row.pop("details")).get("rewrite")
    result = {
        "accepted": sum(len(outcome.verdicts) for outcome in outcomes),
        "rejected": [rejection for outcome in outcomes for rejection in outcome.rejections],
        "unanswered": [{"packet": one.packet, "reason": one.problem} for one in outcomes if one.problem],
        "findings": findings,
        **reading_progress(memory.sql(PROGRESS_COLUMNS)),
    }
    if as_json:
        print_json(result)
    else:
        _print_result(result, home.command)
    if outcomes and all(outcome.problem for outcome in outcomes):
        raise typer.Exit(1)


def _print_result(result: dict[str, Any], command: str) -> None:
    from ..analysis.reading_progress import progress_sentence

    group = None
    sure = [row for row in result["findings"] if row["tier"] == "sure"]
    for row in sure[:_FINDINGS_SHOWN]:
        if row["group_id"] != group:
            group = row["group_id"]
            say(f"{row['cause']} [{group}]", "bold")
        say(row["evidence"] if row["kind"] != "secret" else f"{row['path']}:{row['start_line']}", indent=2)
        say(row["suggested_fix"], "green", indent=2)
        say(f"finding {row['finding_id']}\n", "dim", indent=2)
    for row in result["rejected"]:
        say(f"Rejected in {row['packet']}, verdict {row['verdict']} on {row['path']}:{row['line']}. {row['reason']}")
    for row in result["unanswered"]:
        say(f"{row['packet']} stays unread. {row['reason']}")
    leads = len(result["findings"]) - len(sure)
    say(f"{counted(result['accepted'], 'verdict')} passed the checks, and {len(result['rejected']):,} did not.", "bold")
    say(f"Open from reading: {counted(len(sure), 'sure finding')} and {counted(leads, 'lead')}.")
    say(progress_sentence(result))
    if result["findings"]:
        say(
            f"No file has changed. `{command} review ID resolve` accepts a rewrite, and `{command} patch FILE` writes the patch."
        )
