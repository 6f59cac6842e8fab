from collections.abc import Iterator

from . import AgentNotes, Finding, excerpt, in_file, rule


@rule("broken_link", "lead", weight=1.5, action="repair")
def loose_link(memory: AgentNotes) -> Iterator[Finding]:
    """A wikilink, or a link into a folder that is not here leads to nothing.

    A wikilink also marks a note that is still to be written, and the folder may be one that Git leaves out.
    """
    explained = {line for line, _ in memory.references.removed()}
    for link in memory.links.broken:
        # A path in a dated record was right on its day.
        is_of_use = link.line.note.is_standing or (link.written.startswith("[[") and "/" not in link.target)
        if is_of_use and not link.is_proved and link.line not in explained and not link.line.turn:
            yield Finding(
                cause=f"Links in {in_file(link.line.note)} to notes that do not exist",
                evidence=f"Nothing in the corpus is named {excerpt(link.target)}.",
                suggested_fix="Correct the link, or write the note.",
                lines=[link.line],
                about=link.written,
                details={"target": link.target},
            )
