from collections.abc import Iterator

from ...sources.parsing.markdown import front_matter
from ...store.hashing import digest
from . import AgentNotes, Finding, at_lines, rule


@rule("front_matter", "sure", weight=2, action="repair")
def stacked_front_matter(memory: AgentNotes) -> Iterator[Finding]:
    """A note opens with two blocks of front matter. Most tools read only the first."""
    for note in (note for note in memory.notes if note.format == "markdown" and note.text.startswith("---")):
        matter = front_matter(note.text)
        if matter.notice and matter.notice[0] == "double_front_matter":
            end = matter.body_line(note.text) - 1
            yield Finding(
                cause="Damaged front matter",
                evidence=matter.notice[1],
                suggested_fix="Leave one valid YAML block at the top.",
                place=at_lines(note, 1, end),
                about=(note.path, digest(note.text.split("\n")[:end])),
            )
