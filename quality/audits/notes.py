"""A note as the audits read it: lines that know their headings, their parent and when they were written."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Literal

from ...models.words import is_english
from ...store.decoding import tidy

Role = Literal["prompt", "curated", "history", "other"]
"""A file that a host loads into the prompt; a note that is kept up to date; a dated record; or any other document."""
Shape = Literal["heading", "item", "row", "code", "text", "front_matter", "layout", "wrapped"]
"""A `wrapped` line only carries on the one before it, whose `text` has the words of both."""

MARKER = re.compile(r"\s*(?:>\s*)*(?:(?:[-*+•◦▪]|\d{1,9}[.)])(?:\s+|$))?")
OUTDATED_MARK = re.compile(r" \[outdated: [^\[\]]*\]")
"""What a patch puts at the end of a line."""
_ITEM = re.compile(r"(\s*)(?:[-*+•◦▪]|\d{1,9}[.)])(?:\s|$)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*?)[\s#]*$")
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}|~{3,})[^`]*$")
_LAYOUT = re.compile(r"[\s|:*_=§>-]*|\s*(?:<!--(?:(?!-->).)*-->|</?[a-zA-Z][^<>]*>)\s*")
_EMPHASIS = re.compile(r"\*{1,3}|(?<!\w)_{1,2}|_{1,2}(?!\w)|<!--.*?-->")
_FIELD = re.compile(r"(?P<key>[^:：|.!?]{1,40}?)(?::(?!//)(?:\s+|$)|：\s*)(?P<value>.*)")
_OPENS_BLOCK = re.compile(r"\s*(?:<!--[^>]*\b(?:start|begin)\b[^>]*-->|<(?P<tag>[a-zA-Z][\w-]*)[^<>/]*>)\s*$", re.I)
_CLOSES_BLOCK = re.compile(r"\s*(?:<!--[^>]*\b(?:end|stop)\b[^>]*-->|</(?P<tag>[a-zA-Z][\w-]*)>)\s*$", re.I)
_NEW_FIELD = re.compile(r"\s*(?:\*\*[^*]{1,40}(?::\*\*|\*\*:)|\w+: |[^\w\s`(\[*_\"'>])")
_WRAPPING_WIDTHS, _ENDS = range(50, 131), (".", ":", "!", "?", "。", "：")
# Past this a line is data, and patterns read only its start.
LONGEST_LINE = 2000


@dataclass(frozen=True, slots=True)
class Period:
    """When a line was written. Either end is None where it is not known."""

    earliest: datetime | None = None
    latest: datetime | None = None

    @classmethod
    def day_from(cls, moment: datetime) -> "Period":
        return cls(moment, moment + timedelta(days=1, seconds=-1))

    def is_after(self, other: "Period") -> bool:
        return bool(self.earliest and other.latest and self.earliest > other.latest)

    @property
    def moment(self) -> datetime | None:
        return self.earliest or self.latest

    def __str__(self) -> str:
        if self.earliest:
            return f"{self.earliest:%Y-%m-%d}"
        return f"{self.latest:%Y-%m-%d} or earlier" if self.latest else "undated"


@dataclass(slots=True, eq=False)
class Block:
    """A paragraph, top-level list item, table, code block or record: one row of `candidate_chunks`."""

    block_id: str
    shape: str
    text: str
    start_line: int
    end_line: int
    event_time: datetime
    event_time_basis: str
    status: str | None = None
    speaker: str | None = None
    machine_reason: str | None = None
    reasons: Sequence[str] = ()
    """Why the gate blocked it, if it did."""
    chunk_id: str | None = None
    """The accepted chunk that it is, or is part of."""


@dataclass(slots=True, eq=False)
class Line:
    note: "Note"
    number: int
    raw: str
    shape: Shape
    text: str
    """Without its bullet, hashes, emphasis, comments and a patch's mark."""
    section: "Section"
    blocks: Sequence[Block] = ()
    """A very long line has several, and a heading has none."""
    parent: "Line | None" = None
    """The item that it is nested under, the line that leads in to its list, or its table's header."""
    wrapped: Sequence["Line"] = ()
    """The lines that carry it on."""
    written: Period = Period()
    is_dated_entry: bool = False
    """Under a dated heading, or begun with a date: a record of that day, whatever its file is."""
    turn: int = 0
    """In a saved chat, the line at which its speaker's turn begins."""
    marked_block: int | None = None
    """The line at which another tool's block opens, if this is inside one."""

    @property
    def place(self) -> str:
        return f"{self.note.path}:{self.number}"

    @property
    def is_prose(self) -> bool:
        """Whether it says something in words, and is served."""
        return self.shape in ("item", "row", "text") and not any(block.reasons for block in self.blocks)

    @property
    def last_number(self) -> int:
        return self.wrapped[-1].number if self.wrapped else self.number

    @property
    def whole_raw(self) -> str:
        return " ".join([self.raw, *(line.raw.strip() for line in self.wrapped)])[:LONGEST_LINE]

    @property
    def is_marked_outdated(self) -> bool:
        is_superseded = any(block.status == "superseded" for block in self.blocks)
        return is_superseded or any("[outdated: " in line.raw for line in (self, *self.wrapped))

    @property
    def is_numbered(self) -> bool:
        return self.shape == "item" and self.raw.lstrip()[:1].isdigit()

    @property
    def key_and_value(self) -> tuple[str, str] | None:
        """Of a line such as "Port: 8140"."""
        match = _FIELD.match(self.text) if self.shape in ("item", "text") else None
        return (match["key"].strip(), match["value"].strip()) if match else None

    def context(self) -> list[str]:
        """Its parents and then its headings, the nearest first."""
        found, parent = [], self.parent
        while parent:
            found.append(parent.text)
            parent = parent.parent
        return found + self.section.titles()


@dataclass(slots=True, eq=False)
class Section:
    level: int = 0
    above: "Section | None" = None
    heading: Line | None = None
    body: list[Line] = field(default_factory=list)
    """Its own lines, without those of its subsections."""
    subsections: list["Section"] = field(default_factory=list)

    def titles(self) -> list[str]:
        own = [self.heading.text] if self.heading else []
        return own + (self.above.titles() if self.above else [])

    def lines(self) -> Iterator[Line]:
        """With its heading and its subsections."""
        yield from [self.heading] if self.heading else ()
        yield from self.body
        for subsection in self.subsections:
            yield from subsection.lines()


@dataclass(eq=False)
class Note:
    document_id: str
    corpus: str
    agent: str
    scope: str
    path: str
    root: Path | None
    """The corpus's folder. None for a card or a claim."""
    text: str
    format: str = "markdown"
    is_workspace_file: bool = False
    role: Role = "other"
    hosts: set[str] = field(default_factory=set)
    """Those that load it into the prompt."""
    is_protected: bool = False
    lines: list[Line] = field(default_factory=list)
    """All but the blank ones."""
    sections: list[Section] = field(default_factory=list)
    """In order. The first has no heading, and the others lie under it."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @cached_property
    def location(self) -> Path:
        """Its path is stored with composed accents and valid characters, which its name on disk may not have."""
        found = self.root or Path()
        for name in self.path.split("/"):
            is_odd = not name.isascii() and found.is_dir() and not (found / name).exists()
            twins = (entry for entry in found.iterdir() if tidy(entry.name) == name) if is_odd else iter(())
            found = next(twins, found / name)
        return found

    @property
    def is_standing(self) -> bool:
        """Whether the agent takes it for how things are now."""
        return self.role in ("prompt", "curated")

    @cached_property
    def is_english(self) -> bool:
        return is_english(" ".join(line.text for line in self.lines[:400] if line.shape != "code"))


def plain(raw: str) -> str:
    start = MARKER.match(raw)
    words = OUTDATED_MARK.sub("", raw[start.end() if start else 0 : LONGEST_LINE])
    return " ".join(_EMPHASIS.sub("", words).split())


def read_lines(note: Note, blocks: Iterable[Block]) -> None:
    """Fill in a note's lines and sections. The Markdown parser has already found where its blocks lie."""
    at_line: dict[int, list[Block]] = {}
    for block in blocks:
        for number in range(block.start_line, block.end_line + 1):
            at_line.setdefault(number, []).append(block)
    note.sections, fence = [Section()], ""
    for number, raw in enumerate(note.text.split("\n"), 1):
        if not raw.strip():
            continue
        own = at_line.get(number, ())
        heading = _HEADING.match(raw[:LONGEST_LINE]) if not own or own[0].shape == "heading" else None
        if heading:
            note.lines.append(_open_section(note, number, raw, len(heading[1]), heading[2], own))
            fence = ""
            continue
        opened = _FENCE.match(raw[:LONGEST_LINE])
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


def spans(lines: Iterable[Line]) -> list[tuple[Note, int, int]]:
    """The lines as ranges. Lines with only blank ones between them are in one range."""
    by_note: dict[Note, set[Line]] = {}
    for line in lines:
        by_note.setdefault(line.note, set()).update((line, *line.wrapped))
    found: list[tuple[Note, int, int]] = []
    for note, own in by_note.items():
        source = note.text.split("\n") if len(own) > 1 else []
        numbers = sorted({line.number for line in own})
        start = numbers[0]
        for previous, number in zip(numbers, [*numbers[1:], None], strict=True):
            is_joined = number and (
                number == previous + 1 or (note.text and not "".join(source[previous : number - 1]).strip())
            )
            if not is_joined:
                found.append((note, start, previous))
                start = number or 0
    return found
