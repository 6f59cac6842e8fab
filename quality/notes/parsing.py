"""Read a note's text into lines and sections."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from ...analysis.chunking.note_blocks import note_blocks
from ...sources.parsing.markdown import front_matter
from .model import LONGEST_LINE, MARKER, OUTDATED_MARK, Block, Line, Note, Section, Shape

_ITEM = re.compile(r"(\s*)(?:[-*+•◦▪]|\d{1,9}[.)])(?:\s|$)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*?)[\s#]*$")
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}|~{3,})[^`]*$")
_LAYOUT = re.compile(r"[\s|:*_=§>-]*|\s*(?:<!--(?:(?!-->).)*-->|</?[a-zA-Z][^<>]*>)\s*")
_EMPHASIS = re.compile(r"\*{1,3}|(?<!\w)_{1,2}|_{1,2}(?!\w)|<!--.*?-->")
_OPENS_BLOCK = re.compile(r"\s*(?:<!--[^>]*\b(?:start|begin)\b[^>]*-->|<(?P<tag>[a-zA-Z][\w-]*)[^<>/]*>)\s*$", re.I)
_CLOSES_BLOCK = re.compile(r"\s*(?:<!--[^>]*\b(?:end|stop)\b[^>]*-->|</(?P<tag>[a-zA-Z][\w-]*)>)\s*$", re.I)
_NEW_FIELD = re.compile(r"\s*(?:\*\*[^*]{1,40}(?::\*\*|\*\*:)|\w+: |[^\w\s`(\[*_\"'>])")
_WRAPPING_WIDTHS, _ENDS = range(50, 131), (".", ":", "!", "?", "。", "：")


def note_from_text(location: Path, text: str, is_markdown: bool = True) -> Note:
    """Read a note that is in no store. Its path starts at its own folder, and its lines have no dates."""
    note = Note(str(location), "", "main", "private", location.name, location.parent, text)
    now, body_line = datetime.now(UTC), front_matter(text).body_line(text)
    blocks = [
        Block("", block.shape, block.text, block.line, block.line + block.text.count("\n"), now, "mtime")
        for block in note_blocks(text, body_line, None, UTC, is_markdown)
    ]
    read_lines(note, blocks)
    return note


def plain(raw: str) -> str:
    start = MARKER.match(raw)
    words = OUTDATED_MARK.sub("", raw[start.end() if start else 0 : LONGEST_LINE])
    # Most emphasis is stars, and taking those out is many times faster than the pattern.
    return " ".join((_EMPHASIS.sub("", words) if "_" in words or "<" in words else words.replace("*", "")).split())


def read_lines(note: Note, blocks: Iterable[Block]) -> None:
    """Fill in a note's lines and sections. The Markdown parser has already found where its blocks lie."""
    at_line: dict[int, list[Block]] = {}
    for block in blocks:
        for number in range(block.start_line, block.end_line + 1):
            at_line.setdefault(number, []).append(block)
    note.lines, note.sections, fence = [], [Section()], ""
    for number, raw in enumerate(note.text.split("\n"), 1):
        if not raw.strip():
            continue
        own = at_line.get(number, ())
        heading = _HEADING.match(raw[:LONGEST_LINE]) if not own or own[0].shape == "heading" else None
        if heading:
            note.lines.append(_open_section(note, number, raw, len(heading[1]), heading[2], own))
            fence = ""
            continue
        opened = _FENCE.match(raw[:LONGEST_LINE]) if "```" in raw or "~~~" in raw else None
        shape = "code" if fence or opened else _shape(raw, own)
        if opened and (not fence or opened[1].startswith(fence)):
            fence = "" if fence else opened[1]
        line = Line(note, number, raw, shape, raw.strip() if shape == "code" else plain(raw), note.sections[-1], own)
        note.lines.append(line)
        line.section.body.append(line)
    for section in note.sections:
        _join_wrapped(section.body)
        _find_parents(section.body)
    _find_turns(note.lines)
    _find_marked_blocks(note.lines)


def read_records(note: Note, blocks: Iterable[Block]) -> None:
    """The same for rows of a table, entries of a memory store or messages, each of which is one line."""
    note.sections = [section := Section()]
    section.body = [
        Line(note, block.start_line, block.text, "text", plain(block.text), section, (block,)) for block in blocks
    ]
    note.lines = section.body


def _open_section(note: Note, number: int, raw: str, level: int, title: str, blocks: Sequence[Block]) -> Line:
    above = note.sections[-1]
    while above.above and above.level >= level:
        above = above.above
    section = Section(level, above)
    section.heading = Line(note, number, raw, "heading", " ".join(_EMPHASIS.sub("", title).split()), section, blocks)
    above.subsections.append(section)
    note.sections.append(section)
    return section.heading


def _shape(raw: str, blocks: Sequence[Block]) -> Shape:
    outer = blocks[0].shape if blocks else None
    if outer == "front_matter":
        return "front_matter"
    if outer is None or _LAYOUT.fullmatch(raw[:LONGEST_LINE]):
        return "layout"
    if outer == "code":
        return "code"
    if raw.lstrip().startswith("|") or outer == "table":
        return "row"
    return "item" if _ITEM.match(raw) else "text"


def _join_wrapped(body: list[Line]) -> None:
    head: Line | None = None
    for previous, line in pairwise(body):
        head = head if previous.shape == "wrapped" else previous
        if head and head.shape in ("item", "text") and _carries_on(line, previous) and len(head.text) < LONGEST_LINE:
            line.shape = "wrapped"
            head.wrapped = [*head.wrapped, line]
            head.text = plain(head.whole_raw)


def _carries_on(line: Line, previous: Line) -> bool:
    is_next = line.shape == "text" and line.number == previous.number + 1 and len(previous.raw) in _WRAPPING_WIDTHS
    return is_next and not _NEW_FIELD.match(line.raw) and (line.raw[0].isspace() or not previous.text.endswith(_ENDS))


def _find_parents(body: list[Line]) -> None:
    lead_in: Line | None = None
    open_items: list[tuple[int, Line]] = []
    header: Line | None = None
    for line in (line for line in body if line.shape != "wrapped"):
        indent = len(line.raw) - len(line.raw.lstrip())
        header = (header or line) if line.raw.lstrip().startswith("|") else None
        while open_items and open_items[-1][0] >= indent:
            open_items.pop()
        if header and header is not line:
            line.parent = header
        elif open_items:
            line.parent = open_items[-1][1]
        elif line.shape == "text":
            is_bold = line.raw.lstrip().startswith("**") and line.raw.rstrip().endswith("**")
            lead_in = line if line.text.endswith((":", "：")) or is_bold else None
        else:
            line.parent = lead_in
        if line.shape == "item":
            open_items.append((indent, line))


def _find_turns(lines: list[Line]) -> None:
    turn = 0
    for line in lines:
        if line.raw.startswith(("user:", "assistant:")):
            turn = line.number
        line.turn = turn


def _find_marked_blocks(lines: list[Line]) -> None:
    """A tool finds its own block again by a pair of tags or comments, and writes over what is between them."""
    opened: dict[str | None, int] = {}
    for at, line in enumerate(lines):
        if line.shape == "code" or "<" not in line.raw or len(line.raw) > LONGEST_LINE:
            continue
        if (closing := _CLOSES_BLOCK.match(line.raw)) and closing["tag"] in opened:
            start = opened.pop(closing["tag"])
            for inside in lines[start : at + 1]:
                inside.marked_block = lines[start].number
        elif opening := _OPENS_BLOCK.match(line.raw):
            opened.setdefault(opening["tag"], at)
