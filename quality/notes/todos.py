"""Open to-dos."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from ...models.sameness import wording
from .model import Line, Note

OPEN_BOX = re.compile(r"\[ \]|[☐⬜🔲]")
TICKED_BOX = re.compile(r"\[[xX✓]\]|[☑✅✔✓]|~~")
_LABEL = re.compile(r"\W{0,3}(?:TODO|To[ -]?do|FIXME|Follow[ -]up|Action item|待办|待辦)\s*[:：(-]\s*(?=\S)")
_LIST_OF_TODOS = re.compile(
    r"\W*(?:open |pending |outstanding )?(?:to[ -]?dos?(?: list)?|action items|follow[ -]ups?|待办(?:事项)?|待辦|pend[êe]ncias)"
    r"(?:\W*|\s*[(—–-].*)|\W*(?:open|pending|outstanding) (?:items|tasks|loops)\W*",
    re.IGNORECASE,
)
# Its boxes are ticked in the head, each time that it is gone through.
_PROCEDURE = re.compile(
    r"check[ _-]?list|heartbeat|template|definition of done|\b(?:before|after|every|each)\b|チェックリスト|清单",
    re.IGNORECASE,
)


def is_open_todo(line: Line) -> bool:
    if line.shape not in ("item", "text") or TICKED_BOX.match(line.text):
        return False
    if OPEN_BOX.match(line.text) or _LABEL.match(line.text):
        return True
    above = line.context()[:1]
    is_listed = line.shape == "item" and any(map(_LIST_OF_TODOS.fullmatch, above))
    return is_listed and "✅" not in line.text and not re.match(r"(?i)\W*(?:none|nothing|n/a)\b", line.text)


def is_task(line: Line) -> bool:
    """An open to-do that is to be done once, and is not a step of a checklist."""
    return is_open_todo(line) and not any(map(_PROCEDURE.search, (line.note.name, *line.context()[:2])))


def todo_rows(notes: Sequence[Note], now: datetime) -> Iterator[dict[str, Any]]:
    """A to-do that daily notes carry from day to day is one row, as old as its first copy. Ticking it later closes it."""
    copies: dict[object, list[Line]] = {}
    ticked: dict[object, Line] = {}
    lines = (line for note in notes if note.role != "other" for line in note.lines if line.is_prose)
    for line in sorted(lines, key=lambda line: line.written.moment or now):
        if TICKED_BOX.match(line.text):
            ticked[_task(line)] = line
        elif is_task(line):
            copies.setdefault(_task(line), []).append(line)
    for task, written in copies.items():
        if task in ticked:
            written = [line for line in written if not ticked[task].written.is_after(line.written)]
        if written:
            yield _row(written[0], written[-1], len(written))


def _task(line: Line) -> object:
    """The same words under another project's heading, or in another project's file, are another task."""
    note = line.note
    headings = re.sub(r"[\d\W]+", " ", " ".join(line.context()[:-1] if note.role == "history" else line.context()))
    words = wording(TICKED_BOX.sub("", OPEN_BOX.sub("", line.text))).words
    return note.scope, None if note.role == "history" else (note.path, line.number), headings.strip().lower(), words


def _row(first: Line, last: Line, copies: int) -> dict[str, Any]:
    note = last.note
    return {
        **{name: getattr(note, name) for name in ("document_id", "corpus", "agent", "scope", "path")},
        "line": last.number,
        "chunk_id": last.blocks[0].chunk_id,
        "block_id": last.blocks[0].block_id,
        "context": " > ".join(reversed(last.context())),
        "text": OPEN_BOX.sub("", last.text, count=1).strip(),
        "opened_at": first.written.moment,
        "copies": copies,
    }
