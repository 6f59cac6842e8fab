"""What every note takes from its source: its kind, scope and date."""

import posixpath
import re
from datetime import datetime
from typing import Any

from ..parsing.times import at_clock, find_date
from ..records import Document, Source


def note(source: Source, **fields: Any) -> Document:
    """Whatever lies in a skill's folder is part of the skill."""
    return Document("skill" if source.is_skill else "note", source.corpus.scope or "private", **fields)


def dated(document: Document, source: Source, stated: datetime | None = None) -> Document:
    """A date in the file's name or folders outranks the one that the file states."""
    path = posixpath.splitext(source.path)[0]
    name = path.rpartition("/")[2]
    if found := find_date(name) or find_date(path):
        clock = re.search(r"\d\d-\d\d-([01]\d|2[0-3])([0-5]\d)(?:-\d+)?$", name)
        document.event_time = at_clock(found[0], ":".join(clock.groups()) if clock else "", source.timezone)
        document.event_time_basis = "file_name"
    elif stated:
        document.event_time, document.event_time_basis = stated, "metadata"
    return document
