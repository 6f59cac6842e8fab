import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...store.cleaning.redaction import redacted
from ...store.decoding import UnreadableError, decode
from . import AgentNotes, Finding, Note, at_lines, counted, rule

# What editors, merge tools, sync clients and agents add to a name when they set a copy aside.
_MARK = (
    r"(?:[ ._-]\(?(?:bak|backup|old|orig|copy|prev|save|tmp|conflicted copy|sync-conflict)[\w .-]*\)?"
    r"|[ ._-][\d._-]{6,}| \(?\d\)?|~)"
)
_SHARED_FROM, _FEWEST_SHARED, _MOST_BYTES = 0.3, 2, 1_000_000


@rule("stale", "sure", weight=6)
def stale_copy(memory: AgentNotes) -> Iterator[Finding]:
    """A backup of a prompt file, such as `MEMORY.md.bak`, lies beside it or in `memory/`, and no longer matches it.

    The agent's searches find the old lines there, and take them for current.
    """
    by_location = {note.location: note for note in memory.notes if note.root and note.text}
    for note in (note for note in memory.notes if note.role == "prompt"):
        stem, own = re.escape(note.location.stem), _lines(note.text)
        pattern = re.compile(rf"(?i){stem}(?:\.md{_MARK}|{_MARK}\.md)")
        for copy in _files_near(note):
            is_named = pattern.fullmatch(copy.name) or (copy.name == note.name and copy != note.location)
            other = by_location.get(copy)
            if (
                not is_named
                or (other and other.role == "prompt")
                or copy.name + "`" in note.text.replace(note.name + "`", "")
            ):
                continue
            if other and _last_change(other) > _last_change(note):
                continue
            theirs = _lines(other.text if other else _text(copy))
            if len(own & theirs) >= max(_FEWEST_SHARED, _SHARED_FROM * len(theirs)) and own != theirs:
                name = copy.relative_to(note.location.parent).as_posix()
                yield Finding(
                    cause=f"Old copies of {note.path}",
                    evidence=f"{name} shares {counted(len(own & theirs), 'line')} with {note.name}, "
                    f"and has {len(theirs - own):,} that it does not have.",
                    suggested_fix=f"Take what still matters from {name}, and move it out of the workspace.",
                    place=at_lines(other or note, 1),
                    about=("copy", note.path, name),
                )


def _last_change(note: Note) -> float:
    return max((line.written.latest.timestamp() for line in note.lines if line.written.latest), default=0)


def _files_near(note: Note) -> Iterator[Path]:
    for folder in (note.location.parent, note.location.parent / "memory"):
        with suppress(OSError):
            entries = [entry for entry in os.scandir(folder) if entry.is_file(follow_symlinks=False)]
            yield from sorted(
                Path(entry) for entry in entries if entry.name.lower().startswith(note.location.stem.lower())
            )


def _text(path: Path) -> str:
    with suppress(OSError, UnreadableError):
        return redacted(decode(path.read_bytes()).text) if path.stat().st_size <= _MOST_BYTES else ""
    return ""


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n") if any(map(str.isalnum, line))}
