"""The entry point. Commands import what they need themselves, so that `--help` is instant."""

import gc
import sys
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from ..store.errors import MemlensError, UsageError, storage_fault
from ..store.home import Home
from ..store.interrupts import is_interrupt, resend_lost_interrupts
from . import (
    alerting,
    analysing,
    attachments,
    cards,
    checking,
    corpora,
    exploring,
    fetching,
    hosting,
    knowledge,
    meetings,
    operating,
    patching,
    people,
    reports,
    responses,
    reviewing,
    running,
    searching,
    serving,
    summaries,
    tidying,
    usage,
    verifying,
)
from .output import warn

app = typer.Typer(
    help="See what an AI agent remembers, what is wrong with it, and serve it back clean.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
_PANELS = {
    "Run": (checking, verifying, tidying, running, corpora),
    "Search": (searching,),
    "Audit": (reviewing, patching, usage, responses, alerting, summaries),
    "Explore": (exploring, analysing),
    "Curate": (people, meetings, cards, knowledge, attachments, fetching, reports),
    "Serve": (hosting, serving),
    "Look after the home": (operating,),
}
for panel, modules in _PANELS.items():
    for module in modules:
        if group := module.app.registered_callback:
            app.add_typer(module.app, name=group.callback.__name__, rich_help_panel=panel)
        else:
            for command in module.app.registered_commands:
                command.rich_help_panel = panel
            app.add_typer(module.app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"memlens {version('memlens')}")
        raise typer.Exit


@app.callback()
def choose_home(
    context: typer.Context,
    home: Annotated[
        Path | None,
        typer.Option(help="Where memlens keeps its data. By default MEMLENS_HOME, else your data folder."),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    context.obj = home
    if not (root := Home.locate(home).root).exists():
        # So that a mistyped name does not take writes in silence.
        context.call_on_close(lambda: warn(f"Made a new home: {root}") if root.exists() else None)


def _with_home_first(arguments: list[str]) -> list[str]:
    """`--home` belongs before the command, but people put it anywhere."""
    for at, argument in enumerate(takewhile("--".__ne__, arguments)):
        if argument.partition("=")[0] == "--home":
            end = at + (1 if "=" in argument else 2)
            return [*arguments[at:end], *arguments[:at], *arguments[end:]] if end <= len(arguments) else arguments
    return arguments


def main() -> None:
    # Importing Dagster makes a million long-lived objects, and collecting among them costs a third of the time.
    gc.set_threshold(200_000, 20, 20)
    resend_lost_interrupts()
    try:
        run_command(sys.argv[1:])
    finally:
        gc.freeze()


def run_command(arguments: list[str]) -> None:
    """Always raises SystemExit."""
    try:
        app(_with_home_first(arguments), prog_name="memlens")
    except BaseException as error:
        if is_interrupt(error):
            sys.exit(130)
        if isinstance(error, MemlensError):
            warn(f"Error: {error}")
            sys.exit(2 if isinstance(error, UsageError) else 1)
        if not (fault := storage_fault(str(error))):
            raise
        warn(f"Error: {fault}")
        sys.exit(1)
