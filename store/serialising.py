"""Results as plain values, for the command line, hints and the MCP server."""

import dataclasses
import math
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any


def jsonable(value: Any) -> Any:
    if hasattr(value, "to_dicts"):
        return jsonable(value.to_dicts())
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {field.name: jsonable(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, date):
        return value.isoformat()
    return value if value is None or isinstance(value, str | int | float) else str(value)


def day_of(row: Mapping[str, Any]) -> str:
    """A file's time says when it was last touched, so it is never shown as the date of its text."""
    return "undated" if row["event_time_basis"] == "mtime" else f"{row['event_time']:%Y-%m-%d}"
