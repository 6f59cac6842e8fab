"""Commands that look after a home."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..store.home import Home
from .options import Json
from .output import counted, print_json, print_result, say
from .scrubbing import scrub_home

if TYPE_CHECKING:
    from ..operations.health import Check

app = typer.Typer()
_STYLES = {"ok": "", "warning": "yellow", "problem": "bold red"}


@app.command()
def doctor(
    context: typer.Context,
    fetch_models: Annotated[
        bool, typer.Option("--fetch-models", help="First fetch every model, so that no run needs the network.")
    ] = False,
    scrub: Annotated[
        bool,
        typer.Option("--scrub", help="First read the sources, and clear the bytes of all deleted text from the home."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Check settings, models, stores, freshness, disk, keys and hosts, and say how to fix each problem."""
    from ..hosts.checks import check_connections
    from ..models.catalogue import prepare_all
    from ..operations.health import check_home
    from ..store.settings.file import load_settings

    home = Home.locate(context.obj)
    if fetch_models:
        prepare_all(home, load_settings(home))
    if scrub and home.root.is_dir():
        scrub_home(home)
    checks = [*check_home(home), *check_connections(home)]
    (print_json if as_json else print_checks)(checks)
    raise typer.Exit(any(check.status == "problem" for check in checks))


def print_checks(checks: "Sequence[Check]") -> None:
    for check in checks:
        say(f"{check.status:8} {check.name:11} {check.detail}", _STYLES[check.status])
        if check.fix:
            say(f"{'':20} Fix: {check.fix}")


@app.command()
def backup(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="The ZIP to write, outside the home.")],
    journal_only: Annotated[
        bool, typer.Option("--journal-only", help="Leave out the snapshot and the index, which a run can rebuild.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Save the home to one verified file. Runs and readers can go on meanwhile."""
    from ..operations.backups import back_up

    saved = back_up(Home.locate(context.obj), file.expanduser().absolute(), journal_only)
    sentence = f"Saved and verified {counted(saved.files, 'file')} in {saved.path} ({saved.size_bytes / 1e6:,.1f} MB)."
    if not (journal_only or saved.has_snapshot):
        sentence += " It holds no snapshot, so a run must follow its restore."
    print_result(saved, sentence, as_json)


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A file from `memlens backup`.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Restore over a home in use. Its journal is first saved beside FILE.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only verify the file.")] = False,
    as_json: Json = False,
) -> None:
    """Verify a backup and put it in the home."""
    from ..operations import backups

    home, file = Home.locate(context.obj), file.expanduser().absolute()
    found, earlier = (backups.verify(file), None) if dry_run else backups.restore(home, file, replace)
    if as_json:
        print_json({**asdict(found), "earlier_journal": earlier})
        return
    when = f"{found.created_at[:16].replace('T', ' ')} UTC"
    say(f"The backup of {when} is whole." if dry_run else f"Restored the backup of {when} to {home.root}.")
    if earlier:
        say(f"The journal and settings that it replaced are in {earlier}.")
    if not (dry_run or found.has_snapshot):
        say("It holds no snapshot, so run `memlens run` next.")
