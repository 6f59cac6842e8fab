"""Markdown notes, Obsidian's among them, and skill files."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from ...store.decoding import UnreadableError
from ..documents.notes import dated, note
from ..finding.host_folders import RULE_FILES
from ..finding.limits import MAX_FRONT_MATTER_CHARACTERS
from ..records import Document, Reader, Source
from .times import at_clock, find_date, parse_time, settle_date_order

_FRONT_MATTER = re.compile(r"\n*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
DATE_KEYS = ("date", "created", "created_at", "date created", "updated", "modified", "date modified")
# A patch moves the detail of a file that is too long to one with `-details` after its name.
_ALWAYS_PRIVATE = re.compile(r"(?:memory|user)(?:-details(?:-\d+)?)?\.md")
_LAST_UPDATED = re.compile(
    r"(?:^[\W_]{0,8}|[.(|—] ?[*_]{0,2})(?:(?:last[ _-])?(?:updated?|modified|reviewed|revised|refreshed|edited)(?: on| at)?"
    r"|(?:最終|最后|最後)?更新(?:日|时间|時間|日期)?|[úu]ltima (?:atualiza[cç][aã]o|actualizaci[oó]n)|zuletzt aktualisiert"
    r"|derni[èe]re mise à jour)[*_:： ]{1,6}(?P<date>[^\n]{6,32})",
    re.IGNORECASE | re.MULTILINE,
)
# It dates the whole note only at its top or its bottom. Elsewhere it is about one section.
_LINES_AT_AN_END = 8


class FrontMatter(NamedTuple):
    fields: dict[str, Any]
    """By key, in lower case."""
    end: int
    notice: tuple[str, str] | None

    def body_line(self, text: str) -> int:
        """Return the number of the first line after it."""
        return len(text[: self.end].removesuffix("\n").split("\n")) + 1 if self.end else 1


def _is_markdown(source: Source) -> bool:
    return source.suffix in (".md", ".markdown", ".mdc") or source.name in RULE_FILES


def _vault_marks(source: Source) -> list[str]:
    depths = range(source.path.count("/") + 1) if _is_markdown(source) else ()
    return ["../" * depth + ".obsidian/app.json" for depth in depths]


def read(source: Source) -> Iterator[Document]:
    text = source.text()
    if not text.strip():
        return
    matter = front_matter(text)
    source.notice = matter.notice or source.notice
    fields = {key: value for key, value in matter.fields.items() if isinstance(value, str)}
    if "excalidraw-plugin" in fields:
        source.skipped = ("drawing", "An Excalidraw drawing, which is stored as encoded data.")
        return
    # In a vault the file's name is the note's title, and is seldom repeated inside it.
    name = source.name.rpartition(".")[0] if any(map(source.nearby, _vault_marks(source))) else None
    document = note(
        source,
        title=fields.get("title") or fields.get("name") or name,
        description=fields.get("description"),
        text=text,
        body_line=matter.body_line(text),
    )
    if _ALWAYS_PRIVATE.fullmatch(source.name.lower()):
        document.scope = "private"
    dated(document, source)
    if not document.event_time and (moment := _stated_time(fields, source)):
        document.event_time, document.event_time_basis = moment, "front_matter"
    if not document.event_time and (moment := _last_updated(text[matter.end :], source)):
        document.event_time, document.event_time_basis = moment, "last_updated"
    yield document


def _last_updated(body: str, source: Source) -> datetime | None:
    lines = body.strip().split("\n")
    for match in _LAST_UPDATED.finditer("\n".join(lines[:_LINES_AT_AN_END] + lines[-_LINES_AT_AN_END:])):
        if found := find_date(match["date"]):
            return at_clock(found[0], match["date"], source.timezone)
        if moment := parse_time(match["date"], source.timezone, source.corpus.date_order):
            return moment
    return None


def front_matter(text: str) -> FrontMatter:
    """Stacked blocks are merged and reported."""
    fields: dict[str, Any] = {}
    end, notice = 0, None
    while match := _FRONT_MATTER.match(text, end, MAX_FRONT_MATTER_CHARACTERS):
        block = _mapping(match[1] or "")
        if block is None:
            if not end and re.match(r"[\w-]+:", match[1] or ""):
                notice = ("bad_front_matter", "The front matter is not valid YAML, and was read as text.")
            break
        if end:
            notice = ("double_front_matter", "Two front-matter blocks are stacked. Merge them into one.")
        fields = {key.lower(): value for key, value in block.items() if value} | fields
        end = match.end()
    return FrontMatter(fields, end, notice)


@lru_cache(maxsize=1024)  # The chunker asks again for what the reader has parsed.
def _mapping(block: str) -> dict[str, Any] | None:
    try:
        # BaseLoader builds only strings, lists and dicts, and never expands an alias.
        value = yaml.load(block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return None
    return {} if not block.strip() else value if isinstance(value, dict) else None


def _stated_time(fields: dict[str, str], source: Source) -> datetime | None:
    written = [fields[key] for key in DATE_KEYS if key in fields]
    try:
        order = settle_date_order(written, source.corpus.date_order)
    except UnreadableError as error:
        # The note is worth having without its date.
        order, source.notice = None, source.notice or (error.reason, str(error))
    return next(filter(None, (parse_time(value, source.timezone, order) for value in written)), None)


READER = Reader("markdown", _is_markdown, read, depends_on=_vault_marks)
