"""Progress on stderr: a bar on a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_LINES = 10
listeners: list[Callable[[str], None]] = []
"""Each is told what a run is doing. The server shows it."""


def announce(step: str) -> None:
    for listener in listeners:
        listener(step)


def tell(news: str) -> None:
    """For the person who is waiting. It may quote a file's name, so only what can be printed is."""
    print("".join(letter if letter.isprintable() or letter == "\n" else "\ufffd" for letter in news), file=sys.stderr)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the number of items just finished."""
    if total and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(description, total=total)
            yield lambda count: bar.advance(task, count)
        return

    done, last_line = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, last_line
        done += count
        announce(f"{description}: {done:,} of {total:,}")
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            print(f"{description}: {done:,} of {total:,}", file=sys.stderr)
            last_line = time.monotonic()

    yield advance
