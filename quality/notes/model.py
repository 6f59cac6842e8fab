"""A note as the rules read it: lines that know their headings, their parent and when they were written."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Literal

from ...store.decoding import tidy

Role = Literal["prompt", "curated", "history", "other"]
"""A file that a host loads into the prompt; a note that is kept up to date; a dated record; or any other document."""
Shape = Literal["heading", "item", "row", "code", "text", "front_matter", "layout", "wrapped"]
"""A `wrapped` line only carries on the one before it, whose `text` has the words of both."""

MARKER = re.compile(r"\s*(?:>\s*)*(?:(?:[-*+•◦▪]|\d{1,9}[.)])(?:\s+|$))?")
OUTDATED_MARK = re.compile(r" \[outdated: [^\[\]]*\]")
"""What the patches of format version 2 put at the end of a line."""
_FIELD = re.compile(r"(?P<key>[^:：|.!?]{1,40}?)(?::(?!//)(?:\s+|$)|：\s*)(?P<value>.*)")
_UNSPACED = re.compile("[^\x00-\u2e7f]")
_REASONS = attrgetter("reasons")
_READ_AS_ORDERS = ("TOOLS.md", "HEARTBEAT.md", "BOOT.md")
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
    """Without its bullet, hashes, emphasis and comments."""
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
        return self.shape in ("item", "row", "text") and not any(map(_REASONS, self.blocks))

    @property
    def last_number(self) -> int:
        return self.wrapped[-1].number if self.wrapped else self.number

    @property
    def whole_raw(self) -> str:
        whole = " ".join([self.raw, *(line.raw.strip() for line in self.wrapped)]) if self.wrapped else self.raw
        return whole[:LONGEST_LINE]

    @property
    def is_marked_outdated(self) -> bool:
        """Whether its writer has struck it through, or given it the status of an old line."""
        is_superseded = any(block.status == "superseded" for block in self.blocks)
        return is_superseded or "~~" in self.text or "[outdated: " in self.whole_raw

    @property
    def word_count(self) -> int:
        """Chinese and Japanese have no spaces, and about two characters to a word."""
        if self.text.isascii():
            return len(self.text.split())
        words = self.text.split()
        return (
            sum(max(1, len(_UNSPACED.findall(word)) // 2) for word in words)
            if _UNSPACED.search(self.text)
            else len(words)
        )

    @property
    def is_logged(self) -> bool:
        """Whether it records its day, and does not say how things are now."""
        return self.note.role == "history" or (self.note.is_standing and self.is_dated_entry)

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
    is_loaded: bool = False
    """Whether any host loads it, if only on demand."""
    parse: Callable[["Note"], None] | None = None
    """Sets its lines and sections when they are first asked for. No rule reads those of most of a project's documents."""

    @cached_property
    def lines(self) -> list[Line]:
        """All but the blank ones."""
        self._parse()
        return self.lines

    @cached_property
    def sections(self) -> list[Section]:
        """In order. The first has no heading, and the others lie under it."""
        self._parse()
        return self.sections

    def _parse(self) -> None:
        parse, self.parse, self.lines, self.sections = self.parse, None, [], []
        if parse:
            parse(self)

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

    @property
    def gives_orders(self) -> bool:
        """Whether the agent acts on it as it stands. Other curated notes also tell of work that is over."""
        return self.role == "prompt" or self.is_loaded or (self.role == "curated" and self.name in _READ_AS_ORDERS)

    @property
    def is_skill(self) -> bool:
        return self.name == "SKILL.md"

    @property
    def is_archived(self) -> bool:
        return "archive" in self.path.rpartition("/")[0].lower()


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
