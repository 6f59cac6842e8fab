"""PDFs with a text layer. Each page is a document, cited as `report.pdf#page=3`."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, tzinfo
from typing import Any

from ...store.decoding import UnreadableError, tidy
from ..finding.limits import MAX_NOTE_BYTES, MAX_PDF_BYTES, MAX_PDF_PAGES
from ..parsing.times import parse_time
from ..records import Document, Reader, Source
from .notes import dated, note

_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6})?(Z|[+-]\d\d'?\d\d)?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# PDFium puts one of these where a word was hyphenated at the end of a line.
_HYPHENATION = re.compile("[\x02\ufffe\xad]")
_PLACEHOLDER_TITLE = re.compile(r"(?i)^(?:untitled|microsoft \w+ - |about:|\(?anonymous)|\.(?:docx?|pdf|dvi|indd)$")
_PARAGRAPH_GAP = 0.6
_STAMP_CHARACTERS = 40
_OCR = "Add a text layer with an OCR tool, such as `ocrmypdf`."


def read(source: Source) -> Iterator[Document]:
    import pypdfium2

    if source.size > MAX_PDF_BYTES:
        raise UnreadableError("too_large", f"A PDF may be up to {MAX_PDF_BYTES >> 20} MB. Split it.")
    try:
        with source.open() as stream, closing(pypdfium2.PdfDocument(stream.read())) as pdf:
            yield from _pages(pdf, source)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise UnreadableError("encrypted", "It needs a password. Save a copy without one.") from None
        raise UnreadableError("malformed", "It is damaged, or is not a PDF. Save or download it again.") from None


def _pages(pdf: Any, source: Source) -> Iterator[Document]:
    if len(pdf) > MAX_PDF_PAGES:
        raise UnreadableError("too_large", f"A PDF may have up to {MAX_PDF_PAGES:,} pages. Split it.")
    title, created = _metadata(pdf, "Title"), _created(_metadata(pdf, "CreationDate"), source.timezone)
    if not title or _PLACEHOLDER_TITLE.search(title):
        title = source.name.rpartition(".")[0]
    scanned: list[int] = []
    characters = 0
    for number in range(1, len(pdf) + 1):
        with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as layer:
            text = _text(layer)
            # A scanner often stamps its name or a page number on the picture.
            if len(text) < _STAMP_CHARACTERS and _is_picture(page, has_text=bool(text)):
                scanned.append(number)
                continue
        characters += len(text)
        if characters > MAX_NOTE_BYTES:
            raise UnreadableError("too_large", f"A PDF may hold up to {MAX_NOTE_BYTES >> 20} MB of text. Split it.")
        if text:
            yield dated(note(source, part=f"page={number}", title=title, text=text, syntax="text"), source, created)
    if scanned and not characters:
        raise UnreadableError("scanned", f"Its pages are pictures with no text, as in a scan. {_OCR}")
    if scanned:
        listed = ", ".join(map(str, scanned[:10])) + (", ..." if len(scanned) > 10 else "")
        source.notice = ("scanned_pages", f"{len(scanned):,} page(s) are pictures and were not read: {listed}. {_OCR}")


def _is_picture(page: Any, has_text: bool) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE, FPDF_PAGEOBJ_PATH

    if not has_text:
        return any(True for _ in page.get_objects([FPDF_PAGEOBJ_IMAGE, FPDF_PAGEOBJ_PATH]))
    boxes = (image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return covered > page.get_width() * page.get_height() / 2


def _text(layer: Any) -> str:
    """A PDF marks no paragraphs, so an empty line is put wherever the lines stand apart."""
    from pypdfium2.raw import FPDFText_GetCharIndexFromTextIndex

    lines: list[str] = []
    offset, above = 0, None
    for line in layer.get_text_range(errors="replace").split("\r\n"):
        ends = (offset, offset + max(len(line.rstrip().encode("utf-16-le")) // 2 - 1, 0))
        offset += len(line.encode("utf-16-le")) // 2 + 2
        first, last = (FPDFText_GetCharIndexFromTextIndex(layer, end) for end in ends)
        if line.strip() and min(first, last) >= 0:
            _, bottom, _, top = layer.get_charbox(first, loose=True)
            if above is not None and above - top > _PARAGRAPH_GAP * (top - bottom):
                lines.append("")
            # A hyphenated line runs on into the next, so it can end lower than it began.
            above = layer.get_charbox(last, loose=True)[1]
        lines.append(line.rstrip())
    text = _HYPHENATION.sub("", "\n".join(lines))
    return tidy(_LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)).strip()


def _metadata(pdf: Any, key: str) -> str:
    try:
        return pdf.get_metadata_value(key).strip()
    except UnicodeDecodeError:
        return ""


def _created(written: str, zone: tzinfo) -> datetime | None:
    match = _DATE.match(written)
    return match and parse_time(f"{match[1]}T{match[2] or '000000'}{match[3] or ''}".replace("'", ""), zone)


READER = Reader("pdf", lambda source: source.suffix == ".pdf", read)
