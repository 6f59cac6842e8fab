from collections.abc import Iterator

from . import AgentNotes, Finding, excerpt, in_file, rule


@rule("broken_link", "sure", action="repair")
def broken_link(memory: AgentNotes) -> Iterator[Finding]:
    """A Markdown link in a prompt file or curated note leads to a file that is not in its folder.

    Where Git shows what became of the file, `renamed_path` or `deleted_path` says so instead.
    """
    explained = {line for line, _ in memory.references.removed()}
    for link in memory.links.broken:
        if link.is_proved and link.line not in explained:
            yield Finding(
                cause=f"Links in {in_file(link.line.note)} to notes that do not exist",
                evidence=f"Nothing in the corpus is named {excerpt(link.target)}.",
                suggested_fix="Correct the link, or write the note.",
                lines=[link.line],
                about=link.written,
                details={"target": link.target},
            )
