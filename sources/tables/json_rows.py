"""JSON Lines, and JSON arrays of objects, as tables."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from ...store.decoding import UnreadableError, tidy
from ..parsing.json_files import json_items
from ..parsing.json_lines import Record, parse_record
from ..records import Document, Reader, Source
from .columns import find_columns, has_text_column, plain
from .rows import Row, Table

_ARRAY_OF_OBJECTS = re.compile(r"\[\s*\{")
_PREAMBLE = re.compile(r"(?:\s++|(?://|#|```).*+)*+")
_KEY = re.compile(r'"([^"\\\n]{1,200})"\s*:')
_MAX_KEYS = 10_000
Objects = Callable[[Source, Counter[str]], Iterator[tuple[int, Record]]]


def json_head(source: Source) -> str:
    """Past any comment or code fence, so that such a file is refused as damaged and not passed over as unknown."""
    return _PREAMBLE.sub("", source.head, count=1)


def _is_lines(source: Source) -> bool:
    if source.suffix in (".jsonl", ".ndjson"):
        return not _ARRAY_OF_OBJECTS.match(json_head(source))
    lines = source.head.strip().split("\n", 2)[:2] if source.suffix == ".json" else []
    return len(lines) == 2 and all(map(parse_record, lines)) and _names_text(source)


def _is_array(source: Source) -> bool:
    is_json = source.suffix in (".json", ".jsonl", ".ndjson")
    return is_json and bool(_ARRAY_OF_OBJECTS.match(json_head(source))) and _names_text(source)


def _names_text(source: Source) -> bool:
    """Most `.json` files are not memory, and should not each be reported as a table without text."""
    return has_text_column(_KEY.findall(source.head), source.corpus)


def placed_items(source: Source, path: str = "", beside: Record | None = None) -> Iterator[tuple[int, object]]:
    """Each item after its line or, in a file that is all one line, its number."""
    items = json_items(source, path, beside)
    return items if "\n" in source.head.strip() else enumerate((item for _, item in items), 1)


def _line_objects(source: Source, left_out: Counter[str]) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(source.lines(), 1):
        # Lines that were cut out of an array keep their commas.
        if (item := parse_record(line.rstrip(", \t"))) is not None:
            yield number, item
        elif line.strip():
            left_out["bad_line"] += 1


def _array_objects(source: Source, left_out: Counter[str]) -> Iterator[tuple[int, Record]]:
    for line, item in placed_items(source):
        if isinstance(item, dict):
            yield line, item
        else:
            left_out["not_an_object"] += 1


def _read(objects: Objects, source: Source) -> Iterator[Document]:
    keys: dict[str, object] = {}
    passed_over = Counter[str]()
    for _, item in objects(source, passed_over):
        keys |= dict.fromkeys(item) if item.keys() - keys.keys() else {}
        if len(keys) > _MAX_KEYS:
            raise UnreadableError("too_large", f"Its objects have over {_MAX_KEYS:,} different keys, so are no table.")
    if not keys:
        if passed_over:
            raise UnreadableError("bad_json", "It holds no JSON objects. Write one to a line.")
        return
    # `Text` in one object and `text` in the next are one column.
    spellings: dict[str, str] = {}
    names = {key: spellings.setdefault(plain(key) or key, tidy(key)) for key in keys}
    is_uniform = all(key == name for key, name in names.items())

    def rows(left_out: Counter[str]) -> Iterator[Row]:
        for line, item in objects(source, left_out):
            yield Row(line, line, item if is_uniform else {names.get(key, key): item[key] for key in item})

    yield from Table(source, find_columns(list(spellings.values()), source.corpus), rows).documents()


LINES_READER = Reader("jsonl", _is_lines, partial(_read, _line_objects))
ARRAY_READER = Reader("json", _is_array, partial(_read, _array_objects))
