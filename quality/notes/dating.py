"""Give each line of a note the period in which it was written."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from ...sources.parsing.times import find_date
from .model import Block, Line, Note, Period
from .parsing import read_lines, read_records

Row = Mapping[str, Any]
_STATED = ("comment", "heading", "file_name", "record", "message", "conversation", "review")
_UNKNOWN = Period()
_OF_THE_FILE = ("front_matter", "last_updated", "metadata")
_OPENS_WITH_A_NUMBER = re.compile(r"\W{0,4}(?:\d|[A-Z][a-z]{2,8}\.? \d)")


def read_dated_lines(note: Note, blocks: Sequence[Block], commits: Sequence[Row]) -> None:
    """Fill in a note's lines, with their dates. `commits` are its rows of `line_dates`."""
    if note.format == "imported":
        # It is data or code. It costs tokens, and makes no statement.
        read_records(note, [])
    else:
        (read_lines if note.text else read_records)(note, blocks)
    _date_lines(note, commits)


def _date_lines(note: Note, commits: Sequence[Row]) -> None:
    from_git: dict[int, Period] = {}
    last_commit = max(filter(None, (run["committed_at"] for run in commits)), default=None)
    for run in commits:
        moment = run["committed_at"]
        period = Period(None if run["is_imported"] else moment, moment) if moment else Period(last_commit, None)
        from_git |= dict.fromkeys(range(run["start_line"], run["end_line"] + 1), period)
    block: Block | None = None
    # Backwards, so that a heading takes the date of what stands under it.
    for line in reversed(note.lines):
        block = line.blocks[0] if line.blocks else block
        basis = block.event_time_basis if block else "mtime"
        stated = _opening_date(line) or (block.event_time if block and basis in _STATED else None)
        committed = from_git.get(line.number, _UNKNOWN)
        line.is_dated_entry = bool(stated) and basis not in ("record", "review", "comment")
        if stated:
            line.written = _from(stated, basis in ("record", "message"), committed.earliest)
        elif block and basis in _OF_THE_FILE and not committed.earliest:
            line.written = Period.day_from(block.event_time)
        else:
            line.written = committed


@lru_cache(maxsize=256)
def _from(stated: datetime, is_exact: bool, committed: datetime | None) -> Period:
    day = Period(stated, stated) if is_exact else Period.day_from(stated)
    # A line under an old date may have been edited since.
    return Period(stated, max(filter(None, (day.latest, committed))))


def _opening_date(line: Line) -> datetime | None:
    found = find_date(line.text[:28]) if line.shape != "code" and _OPENS_WITH_A_NUMBER.match(line.text) else None
    return found[0].replace(tzinfo=UTC) if found and found[1][0] <= 4 else None
