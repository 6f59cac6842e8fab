"""Read a note that is in no store, such as one that is about to be written."""

from datetime import UTC, datetime
from pathlib import Path

from ...analysis.chunking.note_blocks import note_blocks
from ...sources.parsing.markdown import front_matter
from .notes import Block, Note, read_lines


def note_from_text(location: Path, text: str) -> Note:
    """Its path starts at its own folder, and its lines have no dates."""
    note = Note(str(location), "", "main", "private", location.name, location.parent, text)
    now, body_line = datetime.now(UTC), front_matter(text).body_line(text)
    blocks = [
        Block("", block.shape, block.text, block.line, block.line + block.text.count("\n"), now, "mtime")
        for block in note_blocks(text, body_line, None, UTC)
    ]
    read_lines(note, blocks)
    return note
