"""Saved web pages, as the text that a reader of the page would see."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...store.decoding import UnreadableError, tidy
from ..finding.limits import MAX_HTML_DEPTH
from ..parsing.times import parse_time
from ..records import Document, Reader, Source
from .notes import dated, note

_CHARSET = re.compile(rb"""<(?:meta|\?xml)[^<>]{0,200}?(?:charset|encoding)\s*=\s*["']?([\w-]{1,30})""", re.IGNORECASE)
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)[^<>]*>")
_NEED_NO_END = frozenset("p li td th tr option br hr img input link meta wbr area col source".split())  # noqa: SIM905
_NOT_TEXT = frozenset("script style noscript template svg canvas iframe object select button textarea".split())  # noqa: SIM905
_FURNITURE_ROLES = ("navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog")
_FURNITURE_NAMES = frozenset("nav navbar navigation menu sidebar breadcrumb breadcrumbs cookie-banner footer".split())  # noqa: SIM905
_BLOCKS = frozenset(
    """address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer form h1 h2 h3 h4
    h5 h6 header hr li main ol p pre section summary table ul""".split()  # noqa: SIM905
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_DATES = (
    ('meta[property="article:published_time"], meta[itemprop="datePublished"]', "content"),
    ('meta[name="date" i], meta[name="dc.date" i], meta[name="dcterms.created" i]', "content"),
    ("article time[datetime]", "datetime"),
)


def read(source: Source) -> Iterator[Document]:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(_markup(source))
    left_out = Counter[str]()
    text = outline(page, left_out)
    if not text:
        if page.css_first("script"):
            source.skipped = ("needs_scripts", "It shows no text without its scripts. Print it to PDF instead.")
        return
    title = " ".join(node.text().split()) if (node := page.css_first("head > title")) else None
    stated = (node.attributes.get(name) for selector, name in _DATES for node in page.css(selector)[:1])
    moment = next(filter(None, (parse_time(value, source.timezone) for value in stated)), None)
    yield dated(note(source, title=title or None, text=text, syntax="text", left_out=left_out), source, moment)


def outline(page: Any, left_out: Counter[str], keeps_rows: bool = False) -> str:
    """A web page may be laid out as one table, so `keeps_rows` is not for those."""
    return tidy(_Outline(left_out, keeps_rows).of(page.body)) if page.body else ""


def _markup(source: Source) -> str:
    with source.open() as stream:
        declared = _CHARSET.search(stream.read(4096))
    # A page that is saved again keeps its old declaration, so that counts only where the bytes are not Unicode.
    if declared and not source.corpus.encoding:
        encoding = _legacy_encoding(declared[1].decode())
        source.corpus = source.corpus.model_copy(update={"encoding": encoding})
    markup = source.text()
    # HTML's parsing rules take time quadratic in the depth.
    depth, unclosed = 0, Counter[str]()
    for tag in _TAG.finditer(markup):
        name = tag[2].lower()
        if tag[1] and name == "dl":
            depth -= unclosed.pop("dd", 0) + unclosed.pop("dt", 0)
        if name not in _NEED_NO_END and not (tag[0].endswith("/>") and (unclosed["svg"] or unclosed["math"])):
            step = -min(unclosed[name], 1) if tag[1] else 1
            unclosed[name] += step
            depth += step
        if depth > MAX_HTML_DEPTH:
            raise UnreadableError("too_deep", f"Its elements are nested more than {MAX_HTML_DEPTH:,} deep.")
    return markup


def _legacy_encoding(name: str) -> str | None:
    """None for those that are recognised without being named."""
    if re.fullmatch(r"(?i)utf.*|(?:us-)?ascii|latin-?1|iso-8859-1|(?:windows-|cp)1252", name):
        return None
    try:
        b"\xff".decode(name, "replace")
    except (LookupError, UnicodeError):
        return None
    return name


class _Outline:
    """Paragraphs with an empty line between them, `#` before headings and `-` before list items."""

    def __init__(self, left_out: Counter[str], keeps_rows: bool) -> None:
        self._left_out, self._keeps_rows = left_out, keeps_rows
        self._blocks: list[str] = []
        self._words: list[str] = []
        self._marker = ""
        self._open = Counter[str]()

    def of(self, body: Any) -> str:
        stack: list[Any] = [body]
        while stack:
            node = stack.pop()
            if isinstance(node, str):
                self._leave(node)
            elif node.is_text_node:
                text = node.text_content or ""
                self._words.append(text if self._open["pre"] else re.sub(r"\s+", " ", text))
            elif node.is_element_node and node is not body and (reason := self._reason_to_drop(node)):
                self._left_out[reason] += 1
            elif node.is_element_node:
                self._enter(node)
                stack += [node.tag, *reversed(list(node.iter(include_text=True)))]
        self._end_block()
        return "\n\n".join(self._blocks)

    def _reason_to_drop(self, node: Any) -> str | None:
        tag, attributes = node.tag, node.attributes
        if tag in _NOT_TEXT:
            return "script_or_control"
        is_hidden = "hidden" in attributes and attributes["hidden"] != "until-found"
        if is_hidden or attributes.get("aria-hidden") == "true" or _HIDDEN.search(attributes.get("style") or ""):
            return "hidden"
        if tag == "nav" or attributes.get("role") in _FURNITURE_ROLES:
            return "navigation"
        if self._open["main"] or self._open["article"] or self._open["section"]:
            return None
        names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}".lower().split()
        is_furniture = tag in ("header", "footer", "aside") or (tag in ("div", "ul") and _FURNITURE_NAMES & set(names))
        return "navigation" if is_furniture and not node.css_first("main, article, h1") else None

    def _enter(self, node: Any) -> None:
        tag = node.tag
        if self._is_block(tag):
            self._end_block()
        elif tag == "p":
            self._words.append("" if self._words[-1:] == [" | "] else " ")
        if tag == "li":
            self._marker = "- "
        elif len(tag) == 2 and tag[0] == "h" and tag[1] in "123456":
            self._marker = "#" * int(tag[1]) + " "
        elif tag in ("br", "tr"):
            self._words.append(" " if self._marker.startswith("#") else "\n")
        elif tag in ("td", "th"):
            self._words.append(" | ")
        self._open[tag] += 1

    def _is_block(self, tag: str) -> bool:
        """Word puts every cell's text in a paragraph, which must not break its row apart."""
        is_in_a_cell = self._keeps_rows and (self._open["td"] or self._open["th"])
        return tag in _BLOCKS and not (tag == "p" and is_in_a_cell)

    def _leave(self, tag: str) -> None:
        if self._is_block(tag):
            self._end_block()
            self._marker = ""
        self._open[tag] -= 1

    def _end_block(self) -> None:
        lines = "".join(self._words).split("\n")
        if not self._open["pre"]:
            lines = [" ".join(line.split()).strip("| ") for line in lines]
        if text := "\n".join(line.rstrip() for line in lines if line.strip()):
            self._blocks.append(self._marker + text)
            self._marker = ""
        self._words = []


READER = Reader("html", lambda source: source.suffix in (".html", ".htm", ".xhtml"), read)
