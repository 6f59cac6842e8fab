"""What `memlens run --dry-run` says."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ..sources import plugins
from ..sources.finding.preview import preview
from ..sources.writing.rows import Row
from ..store.home import Home
from ..store.settings.declared import Settings
from .output import counted, print_table, say

# A whole first run on real notes, on 2 cores.
_START_UP_SECONDS, _CHUNKS_A_SECOND = 15, 50


def survey(home: Home, settings: Settings, corpora: Sequence[str]) -> dict[str, Any]:
    files = preview(home, settings, corpora)
    read = _grouped((row for row in files if row["status"] == "read"), "corpus", "format")
    explained = _grouped((row for row in files if row["reason"]), "status", "reason")
    chunks = sum(row["estimated_chunks"] for row in files)
    return {
        "estimated_chunks": chunks,
        "estimated_seconds": round(_START_UP_SECONDS + chunks / _CHUNKS_A_SECOND),
        "formats": [
            {"corpus": corpus, "format": name, "files": len(rows)}
            | {count: sum(row[count] for row in rows) for count in ("documents", "messages", "records")}
            for (corpus, name), rows in read
        ],
        "not_read": [
            {"status": status, "reason": reason, "files": len(rows)}
            | {"example": rows[0]["path"], "detail": rows[0]["detail"]}
            for (status, reason), rows in explained
        ],
        "broken_readers": plugins.installed().problems,
        "files": files,
    }


def print_survey(found: dict[str, Any]) -> None:
    say(f"{counted(sum(row['files'] for row in found['formats']), 'file')} would be read. Nothing was written.", "bold")
    minutes = counted(max(1, round(found["estimated_seconds"] / 60)), "minute")
    say(f"That is roughly {counted(found['estimated_chunks'], 'chunk')}, and {minutes} for a first run on 2 cores.")
    say()
    print_table(found["formats"], empty="No file could be read as memory.")
    if found["not_read"]:
        say("\nFiles to look at, or passed over", "bold")
    for row in found["not_read"]:
        more = f" and {row['files'] - 1:,} more" if row["files"] > 1 else ""
        say(f"{row['example']}{more} ({row['status']}, {row['reason']}): {row['detail']}", indent=2)


def _grouped(rows: Iterable[Row], *keys: str) -> list[tuple[tuple[str, ...], list[Row]]]:
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return sorted(groups.items())
