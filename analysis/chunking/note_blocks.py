"""Read a note as a list of blocks, each with its lines, headings and dates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from functools import lru_cache
from itertools import groupby

from ...sources.documents.symbols import spans
from ...sources.openclaw.note_noise import noise_lines
from ...sources.parsing.times import CLOCK, at_clock, find_date, is_plausible, parse_time
from .markdown_blocks import extents

COMMENT = re.compile(r"<!--((?:(?!<!--).){0,2000}?)-->", re.DOTALL)
_FIELD = re.compile(r"\s*(observed|status|importance|trigger|project|also|openclaw[\w:-]*)\s*:\s*(.*?)\s*$", re.DOTALL)
_MACHINE_SPANS = (
    (
        "dreaming_output",
        r"<!--\s*openclaw:dreaming:\w+:start\s*-->",
        r"<!--\s*openclaw:dreaming:\w+:end\s*-->",
    ),
    (
        "recalled_memory",
        "^<(?:relevant-memories|active_memory_plugin|memlens-hints|memlens-advice)>",
        "</(?:relevant-memories|active_memory_plugin|memlens-hints|memlens-advice)>",
    ),
)
_MARKER = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])(?:[ \t\xa0]+|$)")
_CLOSING_HASHES = re.compile(r"[ \t]#+$")
_WEEKDAY = re.compile(r"\b(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b")
_LEAD_IN_CHARACTERS, _LONGEST_HEADING = 80, 160
_BULLET = re.compile(r" {0,3}(?:[-*+•◦▪]|\d{1,3}[.)])[ \t\xa0]+(?=\S)")
_HASHES = re.compile(r"(#{1,6}) +(?=\S)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")


@dataclass
class Block:
    shape: str
    text: str
    line: int
    headings: tuple[str, ...] = ()
    event_time: datetime | None = None
    event_time_basis: str | None = None
    machine_reason: str | None = None
    fields: dict[str, str] = field(default_factory=dict)


@dataclass
class _Section:
    level: int
    title: str
    day: datetime | None
    moment: datetime | None


@lru_cache(maxsize=4096)
def undated(heading: str) -> str:
    """A heading without its date and time, which would make the notes of one day look alike."""
    if found := find_date(heading):
        start, end = found[1]
        heading = _WEEKDAY.sub("", heading[:start] + heading[end:])
    heading = re.sub(r"\(\W*\)|\[\W*\]", "", CLOCK.sub("", heading))
    return " ".join(heading.split()).strip(" -–—:,|·")


def note_blocks(
    text: str, body_line: int, file_day: datetime | None, zone: tzinfo, is_markdown: bool = True
) -> Iterator[Block]:
    """`file_day` is the date that the file's name or front matter gives, if any."""
    sections: list[_Section] = []
    carried: dict[str, str] = {}
    lead_in: tuple[str, ...] = ()
    blocks = list(_raw_blocks(text, body_line) if is_markdown else _plain_blocks(text))
    blocks = [
        (replace(block, shape="paragraph"), 0) if _is_too_long_to_head(block) else (block, level)
        for block, level in blocks
    ]
    for number, (block, level) in enumerate(blocks):
        block.text, block.fields = _take_fields(block.text) if block.shape != "code" else (block.text, {})
        if block.fields and not block.text:
            carried |= block.fields
            continue
        block.fields, carried = carried | block.fields, {}
        following = blocks[number + 1] if number + 1 < len(blocks) else None
        if level:
            sections = [section for section in sections if section.level < level]
        block.headings = (
            *(section.title for section in sections),
            *(lead_in if block.shape == "item" else ()),
        )
        if level:
            sections.append(_section(level, block.text, sections, file_day, zone))
            # A heading with nothing under it is the only record of what it says.
            is_bare = following is None or 0 < following[1] <= level
            if not is_bare or not re.search(r"[^\W\d_]", undated(block.text)):
                lead_in = ()
                continue
        if block.shape != "item":
            is_lead_in = block.text.rstrip("*_").endswith(":") and len(block.text) <= _LEAD_IN_CHARACTERS
            lead_in = (block.text.strip("*_: "),) if is_lead_in and "\n" not in block.text else ()
        if (observed := parse_time(block.fields.get("observed"), zone)) and is_plausible(observed):
            block.event_time, block.event_time_basis = observed, "comment"
        elif sections and sections[-1].moment:
            block.event_time, block.event_time_basis = sections[-1].moment, "heading"
        yield block


def _is_too_long_to_head(block: Block) -> bool:
    """Markdown makes a heading of any lines directly above `---`, where their writer meant a rule."""
    return block.shape == "heading" and ("\n" in block.text or len(block.text) > _LONGEST_HEADING)


def code_blocks(text: str, suffix: str) -> Iterator[Block]:
    """One for each symbol, and for the code between symbols."""
    lines = text.split("\n")
    for first, end, names in spans(text, suffix):
        body = "\n".join(lines[first:end])
        # A bracket that closes a class says nothing.
        if re.search(r"\w", body):
            yield Block("code", body, first + 1, names)


def _section(level: int, title: str, above: list[_Section], file_day: datetime | None, zone: tzinfo) -> _Section:
    day, moment = (above[-1].day, above[-1].moment) if above else (None, None)
    found = find_date(title)
    # "Plan for 2026-08-01" in a dated note says when the plan is for, not when it was written.
    if found and not (file_day and re.search(r"\b(?:for|by|until|due|from|before) *$", title[: found[1][0]], re.I)):
        day = found[0]
        moment = at_clock(day, title, zone)
    elif CLOCK.search(title) and (base := day or (file_day and file_day.astimezone(zone))):
        moment = at_clock(base, title, zone)
    return _Section(level, title, day, moment)


def _take_fields(text: str) -> tuple[str, dict[str, str]]:
    """Read the comments that carry data, and drop those at the very end. The rest stays as in the file."""
    if "<!--" not in text:
        return text, {}
    fields: dict[str, str] = {}
    for comment in reversed(list(COMMENT.finditer(text))):
        found = [match for part in comment[1].split("|") if (match := _FIELD.match(part))]
        fields |= {match[1]: match[2] for match in found}
        if found and not text[comment.end() :].strip():
            text = text[: comment.start()].rstrip()
    return text, fields


def _raw_blocks(text: str, body_line: int) -> Iterator[tuple[Block, int]]:
    """Top-level blocks and list items, with a heading's level. Machine spans are parsed on their own."""
    lines = text.split("\n")
    noise, separators = noise_lines(lines), _separators(lines) if "§" in text else set[int]()
    for span_first, span_last, span_reason in _spans(lines, body_line - 1):
        for first, last, is_noise in _runs(lines, span_first, span_last, noise, separators):
            blocks = list(_parsed(lines, first, last, span_reason or ("transport" if is_noise else None)))
            yield from _as_entry(blocks, lines) if separators else blocks


def _separators(lines: list[str]) -> set[int]:
    """Return the indexes of the lines with which Hermes parts the entries of a memory file."""
    found, is_fenced = set(), False
    for number, line in enumerate(lines):
        is_fenced ^= line.lstrip().startswith("```")
        if line.strip() == "§" and not is_fenced:
            found.add(number)
    return found


def _runs(
    lines: list[str], first: int, last: int, noise: set[int], separators: set[int]
) -> Iterator[tuple[int, int, bool]]:
    """Cut a range of lines at each separator, and wherever noise begins or ends. Yields whether each run is noise."""
    if not (noise or separators):
        yield first, last, False
        return
    start, is_noise = first, False
    for number in range(first, last):
        if number in separators:
            yield start, number, is_noise
            start = number + 1
        elif lines[number].strip() and (number in noise) != is_noise:
            yield start, number, is_noise
            start, is_noise = number, not is_noise
    yield start, last, is_noise


def _as_entry(blocks: list[tuple[Block, int]], lines: list[str]) -> Iterator[tuple[Block, int]]:
    """Join what lies between two separators into one block. Only a heading still divides it."""
    for is_heading, group in groupby(blocks, lambda pair: pair[1] > 0):
        pairs = list(group)
        if is_heading:
            yield from pairs
            continue
        first, last = pairs[0][0], pairs[-1][0]
        whole = "\n".join(lines[first.line - 1 : last.line + last.text.count("\n")]).strip()
        yield replace(first, shape="entry", text=first.text if first is last else whole), 0


def _parsed(lines: list[str], first: int, last: int, reason: str | None) -> Iterator[tuple[Block, int]]:
    for shape, start, end, level in extents("\n".join(lines[first:last])):
        start, end = first + start, first + end
        body = "\n".join(lines[start:end])
        if level and end > start + 1:
            body = "\n".join(lines[start : end - 1])
        elif level:
            body = _CLOSING_HASHES.sub("", body.strip().lstrip("#"))
        elif shape == "item":
            body = body[marker.end() :] if (marker := _MARKER.match(body)) else body
        skipped = body[: len(body) - len(body.lstrip())].count("\n") if body.strip() else 0
        yield Block(shape, body.strip(), start + 1 + skipped, machine_reason=reason), level


def _plain_blocks(text: str) -> Iterator[tuple[Block, int]]:
    """Paragraphs, bullets and headings. Indentation, tags and backticks are only text."""
    lines, start = text.split("\n"), None
    for number, line in enumerate([*lines, ""]):
        is_rule = bool(_UNDERLINE.fullmatch(line.strip()))
        level = _plain_level(line)
        if start is not None and is_rule and start == number - 1 and not _BULLET.match(lines[start]):
            yield Block("heading", lines[start].strip(), number), 1 if "=" in line else 2
            start = None
        if start is not None and (is_rule or level or not line.strip() or _BULLET.match(line)):
            body = "\n".join(lines[start:number])
            bullet = _BULLET.match(body)
            yield Block("item" if bullet else "paragraph", body[bullet.end() if bullet else 0 :].strip(), start + 1), 0
            start = None
        if level:
            yield Block("heading", line.lstrip("#").strip(), number + 1), level
        elif start is None and line.strip() and not is_rule:
            start = number


def _plain_level(line: str) -> int:
    if hashes := _HASHES.match(line):
        return len(hashes[1])
    # In a diary, a line with nothing but a date heads that day's entry.
    return 6 if len(line) < 40 and not _BULLET.match(line) and find_date(line) and not undated(line) else 0


def _spans(lines: list[str], first: int) -> Iterator[tuple[int, int, str | None]]:
    """Runs of lines, with a reason where a machine wrote them. An unclosed span runs to the end."""
    reason, closer, fenced = None, "", False
    for number in range(first, len(lines)):
        line = lines[number]
        fenced ^= reason is None and line.lstrip().startswith("```")
        if "<" not in line or fenced:
            continue
        if reason is None and (span := next((s for s in _MACHINE_SPANS if re.match(s[1], line.lstrip())), None)):
            yield first, number, None
            first, (reason, _, closer) = number, span
        if reason and re.search(closer, line):
            yield first, number + 1, reason
            first, reason = number + 1, None
    yield first, len(lines), reason
