"""Print results. Stored text reaches the terminal as text: never as markup or an escape sequence."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from ..store.serialising import jsonable
from .csv_output import print_csv

if TYPE_CHECKING:
    from rich.console import Console

Rows = Sequence[Mapping[str, Any]]
_ROWS_SHOWN, _WIDTH_OF_A_PIPE = 20, 120
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else _WIDTH_OF_A_PIPE
    )


def plain(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def say(text: str = "", style: str = "", indent: int = 0) -> None:
    lines = plain(text).split("\n")
    if indent:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_OF_A_PIPE
        lines = [part for line in lines for part in textwrap.wrap(line, max(20, width - indent)) or [""]]
    whole = textwrap.indent("\n".join(lines), " " * indent)
    # Rich takes as long to load as a small check takes to run.
    if style and sys.stdout.isatty():
        console().print(whole, style=style, soft_wrap=True)
    else:
        print(whole, flush=True)


def warn(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    """`--json` and `--csv` are one option with two names, and only the command line tells which was given."""
    if "--csv" in takewhile("--".__ne__, sys.argv):
        print_csv(jsonable(value))
    else:
        print(json.dumps(jsonable(value), indent=2))


def print_result(value: Any, sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        say(sentence)


def print_rows(rows: Any, show: Callable[[Rows], object], limit: int | None, as_json: bool) -> None:
    """The first rows of a frame or a list. Only the terminal has a limit by default, and it says what is left out."""
    first = rows[: limit or (len(rows) if as_json else _ROWS_SHOWN)]
    if as_json:
        print_json(first)
        return
    show(first.to_dicts() if hasattr(first, "to_dicts") else first)
    if len(rows) > len(first):
        say(f"{len(rows) - len(first):,} more. --limit shows them.", "dim")


def table_of(*columns: str, empty: str = "No rows.") -> Callable[[Rows], None]:
    return lambda rows: print_table(rows, columns, empty)


def print_table(rows: Rows, columns: Iterable[str] | None = None, empty: str = "No rows.") -> None:
    if not rows:
        say(empty)
        return
    from rich import box
    from rich.table import Table
    from rich.text import Text

    names = list(columns or rows[0])
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in names:
        is_number = all(isinstance(row[name], int | float | Decimal | None) for row in rows)
        table.add_column(Text(plain(name)), justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(_cell(row[name]))) for name in names))
    console().print(table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}".rstrip("0").rstrip(".")
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
