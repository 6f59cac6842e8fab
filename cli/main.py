"""The entry point. Commands import what they need themselves, so that `--help` is instant."""

import gc
import sys
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from ..store.errors import MemlensError, UsageError, storage_fault
from ..store.home import Home
from ..store.installation import HOW_TO_INSTALL, is_whole
from ..store.interrupts import is_interrupt, resend_lost_interrupts
from .commands import COMMANDS, InListedOrder, add_commands
from .output import warn


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"memlens {version('memlens')}")
        raise typer.Exit


def _print_every_command(is_asked: bool) -> None:
    if is_asked:
        build_app(shows_all=True)(["--help"], prog_name="memlens")


def choose_home(
    context: typer.Context,
    home: Annotated[
        Path | None,
        typer.Option(help="Where memlens keeps its data. By default MEMLENS_HOME, else your data folder."),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    help_all: Annotated[
        bool, typer.Option("--help-all", callback=_print_every_command, is_eager=True, help="List every command.")
    ] = False,
) -> None:
    context.obj = home
    if not (root := Home.locate(home).root).exists():
        # So that a mistyped name does not take writes in silence.
        context.call_on_close(lambda: warn(f"Made a new home: {root}") if root.exists() else None)


def build_app(only: str | None = None, shows_all: bool = False) -> typer.Typer:
    """With `only`, no other command is loaded, which would take as long as a small check."""
    app = typer.Typer(
        help="See what an AI agent remembers, what is wrong with it, and serve it back clean.",
        epilog=None if shows_all else "`memlens --help-all` lists the other commands.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        cls=InListedOrder,
    )
    app.callback()(choose_home)
    add_commands(app, [only] if only else list(COMMANDS), shows_all)
    return app


def _command_in(arguments: list[str]) -> str | None:
    """`--home` comes first, if it is given."""
    first = arguments[0] if arguments else ""
    rest = arguments[2:] if first == "--home" else arguments[1:] if first.startswith("--home=") else arguments
    return rest[0] if rest and rest[0] in COMMANDS else None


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
        arguments = _with_home_first(arguments)
        build_app(_command_in(arguments))(arguments, prog_name="memlens")
    except BaseException as error:
        if is_interrupt(error):
            sys.exit(130)
        if isinstance(error, MemlensError):
            warn(f"Error: {error}")
            sys.exit(2 if isinstance(error, UsageError) else 1)
        if isinstance(error, ModuleNotFoundError) and not is_whole():
            warn(f"Error: The light install has only `check`, `rules` and `apply`. {HOW_TO_INSTALL}")
            sys.exit(2)
        if not (fault := storage_fault(str(error))):
            raise
        warn(f"Error: {fault}")
        sys.exit(1)
