"""Who wrote a note's line: the conversation and the person behind it, and the commit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from ...sources.history.blaming import commit_of_each_line
from ...sources.history.git import Repositories
from ...sources.tools.memory_files import fingerprint
from ...store.errors import UsageError
from ..citations import cite, served_lines
from ..view import View

Row = dict[str, Any]
MAX_LINES = 500
_PROMPT_CHARACTERS = 300
_TIME = pl.Datetime("us", "UTC")
_SCHEMA = {
    **dict.fromkeys(
        ("citation", "text", "conversation_id", "transcript", "message_id", "speaker", "prompted_by"), pl.String
    ),
    **dict.fromkeys(("written_at", "last_read_at", "committed_at"), _TIME),
    "commit_id": pl.String,
    "is_in_every_prompt": pl.Boolean,
}
# A message that was blocked is not quoted.
_WRITES = """select e.*, m.speaker, m.machine_reason, c.text as said from memory_events e
    asof left join (from messages where role = 'user') m on m.document_id = e.document_id and e.position > m.position
    left join (select document_id, message_position, arg_min(text, position) as text from chunks where role = 'user' group by all) c
        on c.document_id = m.document_id and c.message_position = m.position
    where outcome = 'ok' and list_has_any(lines_written, ?::varchar[]) order by happened_at, e.position"""


def blame(view: View, citation: str) -> pl.DataFrame:
    note, lines = served_lines(view, citation)
    if note["text"] is None:
        raise UsageError(f"{note['path']} is not a note. Only the lines of notes have a blame.")
    lines = {number: text for number, text in lines.items() if text.strip()}
    if len(lines) > MAX_LINES:
        raise UsageError(f"That is {len(lines):,} lines, and blame takes {MAX_LINES}. Add a range, such as :1-50.")
    writes = view.rows(_WRITES, [list(filter(None, map(fingerprint, lines.values())))])
    query = "select max(happened_at) from memory_events where note_id = ? and action = 'read' and outcome = 'ok'"
    last_read, commits = view.frame(query, [note["document_id"]]).item(), dict(_commits(view, note))
    is_loaded = bool(
        view.rows("from prompt_files where loaded != 'description' and document_id = ?", [note["document_id"]])
    )
    rows = []
    for number, text in lines.items():
        written = _writer([write for write in writes if fingerprint(text) in write["lines_written"]], note)
        is_read_since = last_read and last_read >= written.get("written_at", last_read)
        row = {
            "citation": cite(note["corpus"], note["path"], number, number),
            "text": text,
            "is_in_every_prompt": is_loaded,
        }
        rows.append(row | written | commits.get(number, {}) | {"last_read_at": last_read if is_read_since else None})
    return pl.DataFrame(rows, _SCHEMA)


def _writer(writes: list[Row], note: Row) -> Row:
    """Return the first write of the line to this note. Failing that, it may have been written under an earlier name."""
    write = next((one for one in writes if one["note_id"] == note["document_id"]), None)
    write = write or next((one for one in writes if one["note_id"] is None), None)
    if not write:
        return {}
    machine = write["machine_reason"] and f"({write['machine_reason'].replace('_', ' ')})"
    return {
        **{name: write[name] for name in ("conversation_id", "message_id", "speaker")},
        "written_at": write["happened_at"],
        "transcript": write["citation"],
        "prompted_by": write["said"][:_PROMPT_CHARACTERS] if write["said"] else machine,
    }


def _commits(view: View, note: Row) -> Iterator[tuple[int, Row]]:
    stored = view.rows("from line_dates where document_id = ?", [note["document_id"]])
    for run in stored:
        for number in range(run["start_line"], run["end_line"] + 1):
            yield number, {"commit_id": run["commit_id"], "committed_at": run["committed_at"]}
    # A note with a date in its name is not blamed in a run, so Git is asked now.
    corpus = view.settings.corpora.get(note["corpus"])
    if stored or not (corpus and corpus.git) or view.access.audience != "owner":
        return
    for row in view.rows("select root from corpora where corpus = ?", [note["corpus"]]):
        location = Path(row["root"], note["path"])
        if repository := Repositories().holding(location.parent):
            blamed = repository.blame(location.relative_to(repository.folder).as_posix())
            for number, commit in enumerate(commit_of_each_line(note["text"], blamed, corpus.encoding), 1):
                yield number, {"commit_id": commit and commit.id, "committed_at": commit and commit.time}
