from collections.abc import Iterator

from ..notes.host_matter import host_fields
from . import AgentNotes, Edit, Finding, Note, at_lines, rule


@rule("not_loaded", "sure", weight=8, action="repair", fix="review")
def unindexed_note(memory: AgentNotes) -> Iterator[Finding]:
    """A note of Claude Code's own memory is named neither by its `MEMORY.md` nor by a note that can be reached from there.

    Only the index is loaded, so the agent does not know of the note. The fix adds its line.
    """
    for index in (one.note for one in memory.prompts if one.host == "claude_code" and one.note.name == "MEMORY.md"):
        beside = (note for note in memory.notes if note.root and note.location.parent == index.location.parent)
        unknown, level = [note for note in beside if note.role == "curated" and note.format == "markdown"], [index]
        while level:
            text = _folded("\n".join(note.text for note in level))
            level = [note for note in unknown if any(name in text for name in _names(note))]
            unknown = [note for note in unknown if note not in level]
        for note in (note for note in unknown if note.name != "README.md" and index.lines):
            fields = host_fields(note)
            title, about = (" ".join(str(fields.get(key, "")).split()) for key in ("name", "description"))
            entry = f"- [{title or note.name.removesuffix('.md')}]({note.name}){f' — {about}' if about else ''}"
            yield Finding(
                cause=f"Notes that {index.path} never names",
                evidence=f"No line of the index leads to {note.name}.",
                suggested_fix=f"Add to the index: {entry}",
                place=at_lines(note, 1),
                edits=[Edit("append", index.lines[-1:], entry)],
                about=note.name,
            )


def _folded(text: str) -> str:
    return text.casefold().replace("_", "-")


def _names(note: Note) -> list[str]:
    title = host_fields(note).get("name")
    return list(map(_folded, [note.name, f"[[{note.name.removesuffix('.md')}", *([f"[[{title}"] if title else [])]))
