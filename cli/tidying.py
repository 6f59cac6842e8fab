"""`memlens tidy`."""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..store.errors import UsageError
from ..store.home import Home
from . import reading
from .options import Json
from .output import counted, print_json, print_table, say, warn
from .patching import require_patch_or_nothing, save_patch
from .reading import Answers, DryRun, MaxTokens, Model, Packets, PacketTokens, Paths, With
from .way_in import reader_options, reading_step, say_next

if TYPE_CHECKING:
    from ..quality.tidying.result import Tidied
    from ..quality.tidying.taking import Answered

app = typer.Typer()
_LINES_SHOWN, _WIDTH_OF_A_LINE = 60, 200


@app.command()
def tidy(
    context: typer.Context,
    paths: Paths = None,
    packets: Packets = None,
    answers: Answers = None,
    reader: With = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the patch there, and not the diff.")
    ] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="PATH:LINE", help="Leave this line as it is.")] = None,
    accept: Annotated[list[str] | None, typer.Option(metavar="ID", help="Make this change that waits for you.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Forget what you chose with --keep and --accept.")] = False,
    model: Model = None,
    packet_tokens: PacketTokens = None,
    max_tokens: MaxTokens = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Have your own model shorten the prompt files, with every old line accounted for.

    With no reader, it drafts the patch again from the last answers and the checked verdicts. No source is touched.
    """
    from ..operations import packet_files, tasks, tidying

    if [packets, answers, reader].count(None) < 2:
        raise UsageError("Give only one of --packets DIR, --answers DIR and --with READER.")
    if not reader and (model or dry_run):
        raise UsageError("--model and --dry-run go with --with.")
    if output:
        require_patch_or_nothing(output)
    job = reading.prepare(Home.locate(context.obj), paths or (), packets, reader, model, packet_tokens, max_tokens)
    if packets:
        due = tidying.find_untidy(job.home, job.paths, job.packet_tokens, job.max_tokens)
        reading.hand_out_packets(job.home, due, packets, "tidy", as_json)
        return
    if dry_run:
        _report_both(job, as_json)
        return
    outcomes = packet_files.take_folder(job.home, answers, tasks.TIDY) if answers else _verify_and_ask(job)
    result = tidying.draft(job.home, job.paths, keep or (), accept or (), reset, preferred_root=Path.cwd())
    if output and result.diff:
        save_patch(output, result.diff)
    if as_json:
        _print_json(result, outcomes, output)
    else:
        _print(result, outcomes, output, job.home)
    if outcomes and all(outcome.problem for outcome in outcomes):
        raise typer.Exit(1)


def _report_both(job: reading.Reading, as_json: bool) -> None:
    from ..operations import readers, tidying, verifying

    limits = job.home, job.paths, job.packet_tokens, job.max_tokens
    packets = verifying.find_due(*limits, roles=("prompt",)).packets | tidying.find_untidy(*limits).packets
    reading.report_due(verifying.Due(packets), f"for {job.reader and readers.title(job.reader)}", as_json)


def _verify_and_ask(job: reading.Reading) -> "list[Answered]":
    """The prompt's lines are verified first, since only a verdict lets one be dropped."""
    if not (job.reader and job.max_tokens):
        return []
    from ..operations import readers, tasks, tidying, verifying
    from ..pipelines.reading import publish_verdicts

    home, title = job.home, readers.title(job.reader)
    due = verifying.find_due(home, job.paths, job.packet_tokens, job.max_tokens, roles=("prompt",))
    left = job.max_tokens
    if due.packets:
        reading.announce(due, f"for {title} to verify")
        verified, spent = readers.read_with(home, job.reader, due, left, tasks.VERIFY)
        left -= spent
        for outcome in (outcome for outcome in verified if outcome.problem):
            warn(f"{outcome.packet} stays unread. {outcome.problem}")
        with redirect_stdout(sys.stderr):
            publish_verdicts(home)
    due = tidying.find_untidy(home, job.paths, job.packet_tokens, left)
    reading.announce(due, f"for {title} to tidy")
    return readers.read_with(home, job.reader, due, left, tasks.TIDY)[0]


def _print_json(result: "Tidied", outcomes: Sequence["Answered"], output: Path | None) -> None:
    print_json(
        {
            "path": output if result.diff else None,
            **{name: getattr(result, name) for name in ("files", "account", "held", "left_alone")},
            "rejected": [rejection for outcome in outcomes for rejection in outcome.rejections],
            "unanswered": [{"packet": one.packet, "reason": one.problem} for one in outcomes if one.problem],
        }
    )


def _print(result: "Tidied", outcomes: Sequence["Answered"], output: Path | None, home: Home) -> None:
    for outcome in outcomes:
        for fault in outcome.faults:
            say(f"Not made, of {outcome.packet}. {fault}")
    for sentence in result.left_alone:
        warn(f"Left alone: {sentence}")
    if not result.files:
        say("No prompt file can be tidied. They are such as MEMORY.md, AGENTS.md and CLAUDE.md.")
        return
    _print_sizes(result)
    _print_dropped(result)
    if result.held:
        say(f"\nThese wait for you. `{home.command} tidy --accept ID` makes one.", "bold")
    for row in result.held:
        say(f"{row['id']}  {row['lines']}\n{row['proposal']}\n{row['why']}", indent=2)
    if not result.diff:
        say("\nThere is nothing to change.")
        if not outcomes:
            say_next(home, reading_step("tidy", reader_options()), "have a model tidy")
    elif output:
        say_next(home, ["apply", str(output)], "read the patch, since no file has changed yet, and apply it")
    else:
        say("\n" + result.diff.decode(errors="replace").partition("\n")[2].replace("\r\n", "\n"))
        say_next(home, ["tidy", "--output", "tidy.patch"], "write this as a patch, since no file has changed yet")


def _print_sizes(result: "Tidied") -> None:
    rows = [
        {"file": row["path"], "tokens now": row["tokens_before"], "after": row["tokens_after"]}
        | {"": "" if row["is_within_limit"] else "still over its limit"}
        for row in result.files
    ]
    print_table(rows)
    before, after = (sum(row[name] for row in result.files) for name in ("tokens_before", "tokens_after"))
    fates = Counter(row["fate"] for row in result.account)
    listed = ", ".join(f"{fates[name]:,} {name}" for name in ("kept", "merged", "moved", "corrected", "dropped"))
    say(f"\n{before:,} tokens become {after:,}. Of {counted(len(result.account), 'statement')}: {listed}.", "bold")
    for path, count in Counter(row["now"] for row in result.account if row["fate"] == "moved").items():
        say(f"{count:,} move to {path}", indent=2)


def _print_dropped(result: "Tidied") -> None:
    rows = [row for row in result.account if row["fate"] in ("dropped", "corrected")]
    if rows:
        say("\nDropped or corrected. `--keep PATH:LINE` leaves one as it is.", "bold")
    for row, following in zip(rows[:_LINES_SHOWN], [*rows[1:], None], strict=False):
        say(f"{row['path']}:{row['line']}  {' '.join(row['text'].split())[:_WIDTH_OF_A_LINE]}", "red", indent=2)
        if not following or (following["why"], following["now"]) != (row["why"], row["now"]):
            say(row["why"] or "", "dim", indent=4)
            if row["now"]:
                say(row["now"], "green", indent=4)
    if len(rows) > _LINES_SHOWN:
        say(f"{len(rows) - _LINES_SHOWN:,} more, which --json lists.", "dim", indent=2)
