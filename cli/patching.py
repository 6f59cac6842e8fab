"""Commands that write the fixes as a patch, apply it and take it back."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..store.errors import UsageError
from ..store.home import Home, write_atomically
from .options import ForAgent, Json, OfKind, Yes, open_memory
from .output import counted, print_json, print_result, say, warn
from .way_in import say_next

if TYPE_CHECKING:
    from ..query import Patch, WhatIf

app = typer.Typer()
_FILES_NAMED = 10


@app.command()
def patch(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="Where to write the patch.")],
    group: Annotated[str | None, typer.Option(help="Only this group or finding.")] = None,
    kind: OfKind = None,
    min_confidence: Annotated[float, typer.Option(help="Leave out open findings below this.")] = 0.8,
    accepted: Annotated[bool, typer.Option("--accepted", help="Only the fixes that you accepted.")] = False,
    questions: Annotated[
        Path | None, typer.Option(help="Your questions, as for `eval`, to see the change in recall.")
    ] = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Write the safe fixes and those that you accepted as a patch, and show what it would change.

    No source is touched. With nothing to patch, no file is written.
    """
    memory = open_memory(context, agent)
    require_patch_or_nothing(file)
    proposed = memory.findings.patch(kind, group, min_confidence, accepted=accepted)
    effect = memory.findings.what_if(proposed, questions)
    if proposed.diff:
        save_patch(file, proposed.diff)
    for line in proposed.skipped:
        warn(f"Left alone: {line}")
    if as_json:
        counts = {name: getattr(proposed, name) for name in ("lines_archived", "lines_rewritten", "lines_added")}
        print_json({"path": file if proposed.diff else None, "root": proposed.root, **vars(effect), **counts})
    elif proposed.diff:
        _describe(proposed, effect)
    else:
        say("There is nothing to patch." + (f" {file} is left as it was." if file.exists() else ""))
    waiting = (
        0 if accepted or as_json else len(memory.findings.list(kind, group=group, tier="sure").filter(fix="review"))
    )
    if waiting:
        say(
            f"The fixes of {counted(waiting, 'more finding')} wait for you in `memlens review` or `memlens explore`.",
            "dim",
        )
    if proposed.diff and not as_json:
        say_next(Home.locate(context.obj), ["apply", str(file)], "read the patch, and apply it")


def require_patch_or_nothing(file: Path) -> None:
    from ..quality.fixes.diffs import OPENING

    try:
        is_other = file.is_dir() or (
            file.exists() and not (file.read_bytes() or OPENING).startswith((OPENING, b"--- "))
        )
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None
    if is_other:
        raise UsageError(f"{file} exists and is not a patch. Choose another name.")


def save_patch(file: Path, diff: bytes) -> None:
    try:
        write_atomically(file, diff, 0o600)
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None


def _describe(patch: "Patch", effect: "WhatIf") -> None:
    saving = f"about {effect.tokens_saved:,} tokens, {effect.share_of_tokens:.1%} of the memory"
    for count, sentence in (
        (patch.lines_archived, f"It moves {{}} to .memlens-archive, which nothing loads: {saving}."),
        (patch.lines_rewritten, "It rewrites {}, and keeps the old text in .memlens-archive."),
        (patch.lines_added, "It adds {}."),
    ):
        if count:
            say(sentence.format(counted(count, "line")))
    if effect.recall_before is not None:
        say(f"Recall@5 on your questions: {effect.recall_before:.3f} now, {effect.recall_after:.3f} after.")
    for question in effect.lost_questions:
        say(f"No longer answered: {question}", indent=2)


@app.command()
def apply(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="A patch that memlens wrote.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last patch that was applied.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Apply a patch to your notes: all of it, and only if no file that it rests on has changed."""
    from ..quality.fixes.applying import apply_patch, check_patch, undo_last

    home = Home.locate(context.obj)
    if undo == bool(file):
        raise UsageError("Give either a patch or --undo.")
    if not file:
        undone = undo_last(home)
        print_result(undone, f"Restored {counted(len(undone.changed), 'file')} in {undone.root}.", as_json)
        return
    try:
        diff = file.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from None
    if not diff:
        raise UsageError(f"{file} is empty, so there is nothing to apply.")
    planned = check_patch(diff)
    if not yes:
        more = f" and {len(planned.changed) - _FILES_NAMED:,} more" if len(planned.changed) > _FILES_NAMED else ""
        warn(f"In {planned.root} it changes {', '.join(planned.changed[:_FILES_NAMED])}{more}.")
        if not sys.stdin or not typer.confirm("Apply it?", err=True):
            raise typer.Abort
    applied = apply_patch(home, diff)
    sentence = f"Changed {counted(len(applied.changed), 'file')}. `{home.command} apply --undo` takes it back."
    print_result(applied, sentence, as_json)
    if not as_json:
        say_next(home, ["check", str(applied.root)], "see what is left")
