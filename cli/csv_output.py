"""Print rows as CSV in which every text stays text, in a spreadsheet too."""

import csv
import json
import sys
from typing import Any

_STARTS_A_FORMULA = ("=", "+", "-", "@")


def print_csv(value: Any) -> None:
    """`value` is what `--json` would print. Anything but a list of rows is one row."""
    rows = [row if isinstance(row, dict) else {"value": row} for row in (value if isinstance(value, list) else [value])]
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(sys.stdout)
    if names:
        writer.writerow(map(_cell, names))
    writer.writerows([_cell(row.get(name)) for name in names] for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = value.replace("\x1b", "\ufffd")
    return f"'{text}" if text.lstrip().startswith(_STARTS_A_FORMULA) or text.startswith(("\t", "\r")) else text
