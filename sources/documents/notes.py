"""What every note takes from its source: its kind, scope and date."""

import posixpath
import re
from datetime import datetime
from typing import Any

from ..parsing.times import at_clock, find_date, impossible_date
from ..records import Document, Source

# A name cannot hold a colon everywhere: 2026-03-02-0930, 2026-03-02T09-30-00Z, 2026-03-02 09.30+0200.
_CLOCK_IN_A_NAME = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T_ ]|-(?=\d{4}(?:-\d+)?$))(?P<hour>[01]\d|2[0-3])(?P<mark>[-.:]?)(?P<minute>[0-5]\d)"
    r"(?:(?P=mark)(?P<second>[0-5]\d))?(?:\.\d+)?(?P<zone>Z|\+\d\d:?\d\d|(?<=\d\d[-.:]\d\d)-\d{4}| ?[A-Z]{3,4}\b)?(?!\d)"
)


def note(source: Source, **fields: Any) -> Document:
    """Whatever lies in a skill's folder is part of the skill."""
    return Document("skill" if source.is_skill else "note", source.corpus.scope or "private", **fields)


def dated(document: Document, source: Source, stated: datetime | None = None) -> Document:
    """A date in the file's name or folders outranks the one that the file states."""
    path = posixpath.splitext(source.path)[0]
    name = path.rpartition("/")[2]
    headings = re.findall(r"(?m)^#{1,6} .{0,200}", document.text or "")
    if written := impossible_date(" ".join([name, *headings])):
        source.notice = source.notice or ("impossible_date", f"{written} is no date, and was not used.")
    if found := find_date(name) or find_date(path):
        match = _CLOCK_IN_A_NAME.search(name)
        clock = f"T{match['hour']}:{match['minute']}:{match['second'] or '00'}{match['zone'] or ''}" if match else ""
        document.event_time = at_clock(found[0], clock, source.timezone)
        document.event_time_basis = "file_name"
    elif stated:
        document.event_time, document.event_time_basis = stated, "metadata"
    return document
