"""The lines that a reader is asked about, and the key under which each is known from one day to the next."""

from collections import Counter
from collections.abc import Callable, Iterable

from ...store.hashing import digest
from ..notes.model import Line, Note


def is_withheld(line: Line) -> bool:
    """Whether the gate or a reviewer has blocked it. No reader sees it."""
    return any(block.reasons for block in line.blocks)


def says_something(line: Line) -> bool:
    return line.shape not in ("layout", "wrapped") and any(map(str.isalnum, line.text)) and not is_withheld(line)


def whole_text(line: Line) -> str:
    return "\n".join(one.raw for one in (line, *line.wrapped))


def statements(notes: Iterable[Note], clean: Callable[[str], str] = str) -> dict[Line, str]:
    """Return the statements of the prompt files and curated notes, each with its key.

    A key stays when its line moves, and changes with its words or with what it stands under. With `clean`, the keys are
    those that the lines will have once it has redacted them.
    """
    keys, nth = {}, Counter[tuple[str, ...]]()
    for note in (note for note in notes if note.is_standing and note.text and note.root):
        for line in filter(says_something, note.lines):
            above = line.parent or (line.section.heading if line.shape != "heading" else None)
            words = (" ".join(clean(whole_text(one)).split()) if one else "" for one in (line, above))
            parts = (note.agent, note.corpus, note.path, *words)
            nth[parts] += 1
            keys[line] = digest(parts, nth[parts])[:20]
    return keys
