import re
from collections.abc import Iterator

from ..notes.templates import line_hash, template_lines
from . import AgentNotes, Finding, Line, Note, counted, excerpt, removable, removals, rule

_FORMS = ("USER.md", "IDENTITY.md", "TOOLS.md")
_ASIDE_IN_ITALICS = re.compile(r"[_*]\([^()]*\)[_*]\s*$")
_FEWEST_LINES = 2


@rule("junk", "sure", weight=4, action="remove", fix="review")
def unfilled_template(memory: AgentNotes) -> Iterator[Finding]:
    """`USER.md`, `IDENTITY.md` or `TOOLS.md` still holds the host's own guidance and examples, or fields with no value.

    The agent can take the examples for facts. The host's lines are known by their hashes.
    """
    for note in (note for note in memory.notes if note.is_standing and note.name in _FORMS):
        lines = _unfilled(note)
        if len(said := [line for line in lines if line.shape not in ("layout", "heading", "wrapped")]) < _FEWEST_LINES:
            continue
        fields = [field[0] for line in said if (field := line.key_and_value) and _is_bold_item(line)]
        empty = f" Empty fields: {', '.join(fields[:6])}." if fields else ""
        yield Finding(
            cause=f"A template in {note.path} that was never filled in",
            evidence=f"{counted(len(said), 'line')} of placeholder or guidance, such as {excerpt(said[0].text, 120)}.{empty}",
            suggested_fix="The host wrote it when the workspace was set up. Fill it in, or take it out.",
            lines=lines,
            edits=removals(lines),
            about=("template", note.name),
            is_pattern=True,
            details={"lines": len(lines)},
            exposure=min(len(said), 16) ** 0.25 / 1.5,
        )


def _unfilled(note: Note) -> list[Line]:
    parents = {line.parent for line in note.lines if line.parent and not _is_placeholder(line)}
    wanted = {line for line in note.lines if line not in parents and _is_placeholder(line)}
    # What is too short to know goes with the rest of its section: a fence, a lead-in, an example of two words.
    for section in note.sections:
        known = [line for line in section.body if line_hash(line.text)]
        has_value = any(line.key_and_value and line.key_and_value[1] for line in section.body if line not in wanted)
        if known and wanted.issuperset(known) and not has_value:
            wanted.update(section.body)
    return removable(wanted)


def _is_bold_item(line: Line) -> bool:
    return line.shape == "item" and "**" in line.raw


def _is_placeholder(line: Line) -> bool:
    if line.shape in ("heading", "layout", "front_matter"):
        return False
    if line_hash(line.text) in template_lines():
        return True
    field = line.key_and_value
    if not field or not _is_bold_item(line):
        return False
    return not field[1] or (field[1].startswith("(") and bool(_ASIDE_IN_ITALICS.search(line.raw)))
