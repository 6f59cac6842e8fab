from collections import defaultdict
from collections.abc import Iterator

from ..notes.wordings import exact
from . import AgentNotes, Finding, Line, excerpt, rule


@rule("duplicate", "sure", action="merge")
def repeated_heading(memory: AgentNotes) -> Iterator[Finding]:
    """One heading stands twice in a prompt file, under the same parent and over different text.

    The agent appended a new section where it meant to update the old one, so it is told two versions.
    Where several headings recur side by side they are the fields of records, and are passed over.
    """
    for note in (note for note in memory.notes if note.role == "prompt"):
        for parent in note.sections:
            by_title: dict[str, list[Line]] = defaultdict(list)
            for section in parent.subsections:
                if section.heading and section.heading.text and not section.heading.marked_block:
                    by_title[section.heading.text.casefold()].append(section.heading)
            repeated = [headings for headings in by_title.values() if len(headings) > 1]
            for first, *again in repeated:
                is_field = len(again) > 1 and len(repeated) > 1
                bodies = {
                    tuple(exact(line) for line in one.section.lines() if line.is_prose) for one in (first, *again)
                }
                if len(bodies) > 1 and not is_field:
                    yield Finding(
                        cause=f"Headings that stand twice in {note.path}",
                        evidence=f"{excerpt(first.text, 100)} opens a section at {first.place}, "
                        f"and another at {', '.join(line.place for line in again[:5])}.",
                        suggested_fix="Join them into one section, and keep what is current where they differ.",
                        lines=again,
                        others=[first],
                        about=("heading", note.path, first.section.titles()),
                        is_pattern=True,
                    )
