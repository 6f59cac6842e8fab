"""How much of the prompt a reader has seen. Every summary says so, since rules alone miss most outdated lines."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import polars as pl

from ..store.tables.audits import STANDING_LINES

PROGRESS_COLUMNS = "select role, read_at from standing_lines"


def reading_progress(lines: pl.DataFrame | Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Takes rows of `standing_lines`."""
    frame = lines if isinstance(lines, pl.DataFrame) else pl.DataFrame(list(lines), STANDING_LINES.polars_schema)
    prompt, notes = frame.filter(role="prompt")["read_at"], frame.filter(role="curated")["read_at"]
    return {
        "prompt_lines": len(prompt),
        "prompt_lines_read": prompt.count(),
        "note_lines": len(notes),
        "note_lines_read": notes.count(),
        "last_read_at": frame["read_at"].max(),
    }


def progress_sentence(progress: Mapping[str, Any]) -> str:
    """Empty where there is nothing to read."""
    parts = [
        f"{progress[f'{name}_read']:,} of {progress[name]:,} lines of {what}"
        for name, what in (("prompt_lines", "the prompt"), ("note_lines", "curated notes"))
        if progress[name]
    ]
    if not parts:
        return ""
    last: datetime | None = progress["last_read_at"]
    said = f"A model has read {' and '.join(parts)}{f', last on {last:%Y-%m-%d}' if last else ''}."
    is_whole = all(progress[name] == progress[f"{name}_read"] for name in ("prompt_lines", "note_lines"))
    return said if is_whole else f"{said} Rules miss most outdated lines, so run memlens verify for the rest."
