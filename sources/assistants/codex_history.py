"""Follow `history_base`: after a revert or a fork, Codex starts a new file that points into the old one."""

import glob
import os
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from ..finding.archives import ArchivePath
from ..parsing.json_lines import Record, as_object, as_text, first_records, records
from ..records import Source

Part = Literal["inherited", "undone", "own"]
_MAX_DEPTH = 50


def rows_with_history(source: Source, header: Record, left_out: Counter[str]) -> Iterator[tuple[int, Record, Part]]:
    """Yield the earlier file's rows up to the cut, then those past it if this is a revert, then this file's own."""
    yield from _earlier(source, header, 0)
    for line, row in records(source, left_out):
        yield line, row, "own"


def _earlier(source: Source, header: Record, depth: int) -> Iterator[tuple[int, Record, Part]]:
    base = as_object(header.get("history_base"))
    cut, parent = base.get("end_ordinal_exclusive"), _find(source, as_text(base.get("thread_id")))
    if not parent or not isinstance(cut, int) or depth > _MAX_DEPTH:
        return
    parent_header = as_object(next(iter(first_records(parent, 1)), {}).get("payload"))
    is_revert = parent_header.get("id") == header.get("id")
    yield from (row for row in _earlier(parent, parent_header, depth + 1) if is_revert or row[2] == "inherited")
    for line, row in records(parent, Counter()):
        ordinal = row.get("ordinal")
        if (ordinal if isinstance(ordinal, int) else line - 1) < cut:
            yield 1, row, "inherited"
        elif is_revert:
            yield 1, row, "undone"


def _find(source: Source, rollout_id: str | None) -> Source | None:
    """Its name ends in that id, and it lies in this folder or in another day's."""
    if not rollout_id or "/" in rollout_id or isinstance(source.location, ArchivePath):
        return None
    folder, name = source.location.parent, f"rollout-*{glob.escape(rollout_id)}.jsonl*"
    for pattern in (name, f"../../../*/*/*/{name}") if folder.name.isdigit() else (name,):
        for path in sorted(folder.glob(pattern)):
            if path.name != source.location.name and (found := source.nearby(os.path.relpath(path, folder))):
                return found
    return None
