"""How much of the prompt a reader has seen. Every summary says so, since rules alone miss most outdated lines."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    import polars as pl


PROGRESS_COLUMNS = "select role, read_at from standing_lines"


class ReadingProgress(TypedDict):
    prompt_lines: int
    prompt_lines_read: int
    note_lines: int
    note_lines_read: int
    last_read_at: datetime | None


def reading_progress(lines: "pl.DataFrame | list[dict[str, Any]]") -> ReadingProgress:
    """Takes rows of `standing_lines`."""
    rows = (
        [(row["role"], row["read_at"]) for row in lines]
        if isinstance(lines, list)
        else lines.select("role", "read_at").rows()
    )
    prompt, notes = ([at for own, at in rows if own == role] for role in ("prompt", "curated"))
    return {
        "prompt_lines": len(prompt),
        "prompt_lines_read": sum(map(bool, prompt)),
        "note_lines": len(notes),
        "note_lines_read": sum(map(bool, notes)),
        "last_read_at": max(filter(None, (*prompt, *notes)), default=None),
    }


def is_all_read(progress: Mapping[str, Any]) -> bool:
    return all(progress[name] == progress[f"{name}_read"] for name in ("prompt_lines", "note_lines"))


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
    return (
        said if is_all_read(progress) else f"{said} Rules miss most outdated lines, so run memlens verify for the rest."
    )
