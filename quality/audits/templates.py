"""Templates that were never filled in, known by their shape or by the hashes of a host's own lines."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from ...store.hashing import digest
from .finding import AgentNotes, Finding, counted, excerpt
from .moving import movable
from .notes import Line, Note

_PLACEHOLDER = re.compile(
    r"[(\[<{]+ ?(?:tbd|todo|optional|none yet|not set|unknown"
    r"|(?:your|insert|add|fill|describe|document|enter|pick|set|list|what|who|how|to be)\b[^()\[\]<>]*)[)\]>}]+\.?"
    r"|tbd|\{\{[^{}]+\}\}|\w* ?(?:\.\.\.|…)|_{3,}|\(待\w{0,4}\)|（待\w{0,4}）",
    re.IGNORECASE,
)
_ASIDE_IN_ITALICS = re.compile(r"[_*]\([^()]*\)[_*]\s*$")
_FORMS = ("USER.md", "IDENTITY.md", "TOOLS.md", "MEMORY.md")
_WORDS_TO_KNOW_A_LINE = 3


def line_hash(text: str) -> str | None:
    """Of its words alone, since the punctuation of a template changes between releases."""
    words = re.findall(r"\w+", text.lower())
    return digest(words)[:10] if len(words) >= _WORDS_TO_KNOW_A_LINE else None


@cache
def _known_lines() -> frozenset[str]:
    """The guidance and examples in OpenClaw's USER.md, IDENTITY.md and TOOLS.md. `training/templates.py` writes them."""
    return frozenset((files("memlens.quality.audits") / "template_lines.txt").read_text(encoding="ascii").split())


def find_templates(memory: AgentNotes) -> Iterator[Finding]:
    for note in memory.notes:
        is_form = note.name in _FORMS or "cline" in note.hosts
        if note.is_standing and is_form and (lines := _unfilled(note, memory.spare)):
            memory.spare.update(lines)
            yield _finding(note, lines)


def _unfilled(note: Note, spare: set[Line]) -> list[Line]:
    parents = {line.parent for line in note.lines if line.parent and not _is_placeholder(line)}
    wanted = {line for line in note.lines if line not in spare and line not in parents and _is_placeholder(line)}
    # What is too short to know goes with the rest of its section: a fence, a lead-in, an example of two words.
    for section in note.sections:
        known = [line for line in section.body if line_hash(line.text)]
        if (
            known
            and wanted.issuperset(known)
            and not any(line.key_and_value and line.key_and_value[1] for line in section.body if line not in wanted)
        ):
            wanted.update(section.body)
    return movable(note, wanted)


def _is_placeholder(line: Line) -> bool:
    if line.shape in ("heading", "layout", "front_matter"):
        return False
    if line.note.name in _FORMS and line_hash(line.text) in _known_lines():
        return True
    if line.shape not in ("item", "text"):
        return False
    field = line.key_and_value
    if field and not field[1]:
        return line.shape == "item" and "**" in line.raw
    value = field[1] if field else line.text
    is_aside = value.startswith("(") and bool(_ASIDE_IN_ITALICS.search(line.raw)) and line.note.name != "MEMORY.md"
    return is_aside or bool(_PLACEHOLDER.fullmatch(value))


def _finding(note: Note, lines: list[Line]) -> Finding:
    said = [line for line in lines if line.is_prose] or lines
    fields = [field[0] for line in said if (field := line.key_and_value) and line.shape == "item" and "**" in line.raw]
    empty = f" Empty fields: {', '.join(fields[:6])}." if fields else ""
    return Finding(
        kind="junk",
        rule="template",
        is_sure=len(said) > 1,
        cause=f"A template in {note.path} that was never filled in",
        action="remove",
        confidence=0.95 if len(said) > 1 else 0.5,
        evidence=f"{counted(len(said), 'line')} of placeholder or guidance, such as {excerpt(said[0].text, 120)}.{empty}",
        suggested_fix="The host wrote it when the workspace was set up. Fill it in, or let `memlens patch` move it to the archive.",
        lines=lines,
        about=("template", note.name),
        is_pattern=True,
        details={"lines": len(lines)},
        exposure=min(len(said), 16) ** 0.25 / 1.5,
    )
