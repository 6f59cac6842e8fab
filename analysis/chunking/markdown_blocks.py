"""Find where the top-level blocks and list items of a Markdown text lie."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

# Text that was pasted from a web page or a word processor has a no-break space after a bullet or a hash.
_SPACED_MARK = re.compile(r"^( *+(?:[-*+]|\d{1,9}[.)]|#{1,6}))\xa0", re.MULTILINE)
_SHAPES = {
    "Paragraph": "paragraph",
    "Item": "item",
    "CodeBlock": "code",
    "Table": "table",
    "BlockQuote": "quote",
    "HtmlBlock": "html",
    "Heading": "heading",
}


class Extent(NamedTuple):
    shape: str
    start: int
    """The index of its first line."""
    end: int
    """The index after its last line."""
    level: int
    """Of a heading. 0 for all else."""


def extents(text: str) -> Iterator[Extent]:
    # With no brackets there are no link definitions, which the parser would swallow. They are text like any other.
    masked = (_SPACED_MARK.sub(r"\1 ", text) if "\xa0" in text else text).replace("]:", "];")
    source, line, counted, reach = masked.encode(), 0, 0, 0
    events: Iterator[Any] = pyromark.events_with_range(masked, options=pyromark.Options.ENABLE_TABLES, merge_text=True)
    for event, span in events:
        if span["start"] < reach or not (isinstance(event, dict) and (tag := event.get("Start"))):
            continue
        name = tag if isinstance(tag, str) else next(iter(tag))
        if name not in _SHAPES:
            continue
        # A block's range may take in the line break before it, and the indentation of the next.
        body = source[span["start"] : span["end"]]
        start = span["start"] + len(body) - len(body.lstrip())
        reach = span["start"] + len(body.rstrip())
        line, counted = line + source.count(b"\n", counted, start), start
        level = int(tag["Heading"]["level"][1]) if isinstance(tag, dict) and name == "Heading" else 0
        yield Extent(_SHAPES[name], line, line + source.count(b"\n", start, reach) + 1, level)
