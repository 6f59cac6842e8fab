"""Tell JSON from JSON Lines by shape, and look at how a file begins."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..parsing.json_files import json_items, load_json
from ..parsing.json_lines import Record, first_records, parse_record, records
from ..records import Source

_LINE_NAMES = re.compile(r"\.(?:jsonl|ndjson)(?:\.zst)?$", re.IGNORECASE)


def is_json(source: Source) -> bool:
    return source.suffix == ".json" or bool(_LINE_NAMES.search(source.name))


def is_array(source: Source) -> bool:
    return source.head.lstrip().startswith("[")


def is_json_lines(source: Source) -> bool:
    if not is_json(source) or is_array(source):
        return False
    first, _, rest = source.head.strip().partition("\n")
    if _LINE_NAMES.search(source.name):
        return first.strip() != "{"
    return bool(rest) and parse_record(first) is not None


def opening_rows(source: Source, count: int = 30) -> list[Record]:
    return first_records(source, count) if is_json_lines(source) else []


def top_values(source: Source, left_out: Counter[str]) -> Iterator[tuple[int, Any]]:
    """The items of an array, the lines of JSON Lines, or a lone object, each after its line number."""
    if is_json_lines(source):
        return records(source, left_out)
    return json_items(source) if is_array(source) else iter([(1, load_json(source))])
