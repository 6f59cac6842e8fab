"""The headers and the body of one email as text, whatever character sets it claims."""

import re
from collections import Counter
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message as Mail
from html.parser import HTMLParser

from ...store.decoding import UnreadableError, decode, tidy

_ENCODED_WORDS = re.compile(
    r"=\?[^?\s]{1,40}\?[bq]\?[^?]{0,2000}\?=(?:\s+=\?[^?\s]{1,40}\?[bq]\?[^?]{0,2000}\?=)*", re.I
)
_WESTERN = ("iso-8859-1", "latin1", "windows-1252")
_DEFAULTS = (None, "us-ascii", "ascii", "utf-8", "utf8")
_BLOCKS = {"p", "div", "li", "tr", "table", "ul", "ol", "pre", "blockquote", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = ("style", "script", "title")
_LONGEST_HEADER = 20_000


def _text(raw: bytes, charset: str | None, fallback: str | None = "cp1252") -> str:
    """Default and Western labels are so often wrong that the bytes decide."""
    if charset not in (*_DEFAULTS, *_WESTERN):
        with suppress(LookupError, ValueError):
            return tidy(raw.decode("gb18030" if charset == "gb2312" else charset or "", "replace"))
    try:
        return decode(raw, "cp1252" if charset in _WESTERN else fallback).text
    except UnreadableError:
        return ""


def headers_of(mail: Mail, encoding: str | None) -> dict[str, str]:
    """Unfolded, by their names in lower case. Encoded words are left for `spelled`."""
    headers: dict[str, str] = {}
    for name, value in mail.raw_items():
        value = " ".join(value[:_LONGEST_HEADER].split())
        if not value.isascii():
            value = _text(value.encode("ascii", "surrogateescape"), None, encoding or "cp1252")
        headers.setdefault(name.lower(), value)
    return headers


def spelled(header: str) -> str:
    def words(match: re.Match[str]) -> str:
        try:
            pieces = decode_header(match[0])
        except (HeaderParseError, ValueError):
            return match[0]
        return "".join(piece if isinstance(piece, str) else _text(piece, charset) for piece, charset in pieces)

    return _ENCODED_WORDS.sub(words, header)


def body_of(part: Mail, encoding: str | None, left_out: Counter[str]) -> str:
    """`encoding` serves for a part that names none. Raises UnreadableError if one is needed."""
    kind = part.get_content_type()
    if part.is_multipart():
        children = [child for child in part.get_payload() if isinstance(child, Mail)]
        if kind == "multipart/alternative":
            children.sort(key=lambda child: child.get_content_type() != "text/plain")
            return next(filter(str.strip, (body_of(child, encoding, left_out) for child in children)), "")
        if kind.startswith("multipart/"):
            return "\n\n".join(filter(None, (body_of(child, encoding, left_out) for child in children)))
    # A multipart whose boundary is missing is plain text for want of better.
    is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    raw = part.get_payload(decode=True) if is_text and part.get_content_disposition() != "attachment" else None
    if not isinstance(raw, bytes):
        left_out["attachment"] += 1
        return ""
    text = _text(raw, part.get_content_charset(), encoding)
    if kind == "text/html":
        return _HtmlText.of(text)
    if str(part.get_param("format", "")).lower() == "flowed":
        return _unflowed(text, str(part.get_param("delsp", "")).lower() == "yes")
    return text


def _unflowed(text: str, drops_space: bool) -> str:
    """RFC 3676: a line that ends in a space goes on in the next."""
    pieces: list[str] = []
    for line in text.split("\n"):
        is_soft = line.endswith(" ") and line != "-- " and not line.startswith(">")
        line = line.removeprefix(" ")
        pieces.append((line[:-1] if drops_space else line) if is_soft else line + "\n")
    return "".join(pieces)


class _HtmlText(HTMLParser):
    """Writes quotations with `>`, as the plain part would, so that one set of rules finds them."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.words: list[str] = []
        self.quotes, self.is_unseen = 0, False

    @classmethod
    def of(cls, markup: str) -> str:
        parser = cls()
        with suppress(AssertionError, ValueError):  # How it refuses a broken declaration.
            # Tags that never close would each be scanned to the end of the text.
            parser.feed(re.sub(r"<(?![^<>]*>|!--)", "&lt;", markup))
            parser.feed("<br>")
        parser.end_line()
        return "\n".join(parser.lines)

    def end_line(self, even_if_empty: bool = False) -> None:
        line, self.words = " ".join("".join(self.words).split()), []
        if line or even_if_empty:
            self.lines.append(f"> {line}" if self.quotes else "-- " if line == "--" else line)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BLOCKS or tag == "br":
            self.end_line(tag == "br")
        self.words += [" "] if tag in ("td", "th") else []
        self.quotes += tag == "blockquote"
        self.is_unseen = tag in _UNSEEN

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.end_line()
        self.quotes -= tag == "blockquote" and self.quotes > 0
        self.is_unseen = False

    def handle_data(self, data: str) -> None:
        if not self.is_unseen:
            self.words.append(data)
