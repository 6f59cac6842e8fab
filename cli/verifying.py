"""`memlens verify`."""

import json
import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..store.errors import UsageError
from ..store.home import Home
from . import reading
from .options import Json
from .output import counted, print_json, say
from .reading import Answers, DryRun, MaxTokens, Model, Packets, PacketTokens, Paths, With
from .way_in import reader_options, reading_step, say_next

if TYPE_CHECKING:
    from ..quality.reading.taking import Outcome

app = typer.Typer()
_FINDINGS_SHOWN = 40
_READ_FINDINGS = """select finding_id, group_id, kind, tier, corpus, path, start_line, end_line, cause, evidence, suggested_fix,
        judge, details from findings where status = 'open' and (starts_with(rule, 'read_') or rule = 'caused_correction')
    order by tier desc, max(harm) over (partition by group_id) desc, group_id, path, start_line"""


@app.command()
def verify(
    context: typer.Context,
    paths: Paths = None,
    packets: Packets = None,
    answers: Answers = None,
    reader: With = None,
    prompt_only: Annotated[bool, typer.Option("--prompt-only", help="Read only the prompt files.")] = False,
    model: Model = None,
    packet_tokens: PacketTokens = None,
    max_tokens: MaxTokens = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Have your own model find the lines that are no longer true, and check what it says."""
    from ..operations import packet_files, readers, tasks, verifying

    if [packets, answers, reader].count(None) != 2:
        example = shlex.join(reading_step("verify", reader_options(), paths or ()))
        raise UsageError(
            "Give one of --packets DIR, --answers DIR and --with READER, "
            f"as in `{Home.locate(context.obj).command} {example}`."
        )
    if not reader and (model or dry_run):
        raise UsageError("--model and --dry-run go with --with.")
    job = reading.prepare(Home.locate(context.obj), paths or (), packets, reader, model, packet_tokens, max_tokens)
    home = job.home
    if answers:
        _finish(home, packet_files.take_folder(home, answers, tasks.VERIFY), as_json, [])
        return
    roles = ("prompt",) if prompt_only else verifying.ROLES
    due = verifying.find_due(home, job.paths, job.packet_tokens, job.max_tokens, roles)
    if packets:
        reading.hand_out_packets(home, due, packets, "verify", as_json)
    elif job.reader and dry_run:
        reading.report_due(due, f"for {readers.title(job.reader)}", as_json)
    elif job.reader and job.max_tokens:
        from ..pipelines.reading import read_all

        reading.announce(due, f"for {readers.title(job.reader)}")
        _finish(
            home,
            read_all(home, job.reader, due, job.paths, job.packet_tokens, job.max_tokens),
            as_json,
            reader_options(reader, model),
        )


def _finish(home: Home, outcomes: Sequence["Outcome"], as_json: bool, reader: Sequence[str]) -> None:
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
        "accepted": sum(len(outcome.verdicts) + outcome.case_verdicts for outcome in outcomes),
        "cases_read": sum(outcome.cases_read for outcome in outcomes),
        "rejected": [rejection for outcome in outcomes for rejection in outcome.rejections],
        "unanswered": [{"packet": one.packet, "reason": one.problem} for one in outcomes if one.problem],
        "findings": findings,
        **reading_progress(memory.sql(PROGRESS_COLUMNS)),
    }
    if as_json:
        print_json(result)
    else:
        _print_result(result, home.command)
        say_next(home, reading_step("tidy", reader), "have the prompt corrected and shortened")
    if outcomes and not any(
        outcome.verdicts or outcome.secrets or outcome.read or outcome.cases_read for outcome in outcomes
    ):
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
        say(
            f"Rejected in {row['packet']}, verdict {row['verdict']} on {row['path']!r}, line {row['line']}. {row['reason']}"
        )
    for row in result["unanswered"]:
        say(f"{row['packet']} stays unread. {row['reason']}")
    leads = len(result["findings"]) - len(sure)
    say(f"{counted(result['accepted'], 'verdict')} passed the checks, and {len(result['rejected']):,} did not.", "bold")
    say(f"Open from reading: {counted(len(sure), 'sure finding')} and {counted(leads, 'lead')}.")
    say(progress_sentence(result))
    if result["cases_read"]:
        say(
            f"Cases read, about conversations, people and topics: {result['cases_read']:,}. "
            f"`{command} responses --gaps`, `people` and `topics` show what came of it."
        )
    if result["findings"]:
        say(f"No file has changed. To decide on these one by one: {command} explore")
