"""Word documents. Mammoth makes HTML of one, which is then read as a saved page is."""

import zipfile
from collections import Counter
from collections.abc import Iterator

from ...store.decoding import UnreadableError
from ..records import Document, Reader, Source
from .notes import dated, note
from .web_pages import outline

_MAX_XML_BYTES = 50 << 20


def read(source: Source) -> Iterator[Document]:
    import mammoth
    from selectolax.lexbor import LexborHTMLParser

    if source.name.startswith("~$"):
        source.skipped = ("lock_file", "Word keeps it beside a document that is open.")
        return
    left_out = Counter[str]()

    def no_picture(_: object) -> list[object]:
        left_out["image"] += 1
        return []

    with source.open() as stream:
        try:
            parts = zipfile.ZipFile(stream).infolist()
        except zipfile.BadZipFile:
            raise UnreadableError("not_docx", "It is damaged, or has a password. Save it again without one.") from None
        if sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels"))) > _MAX_XML_BYTES:
            raise UnreadableError("too_large", f"A document may unpack to {_MAX_XML_BYTES >> 20} MB of text. Split it.")
        page = LexborHTMLParser(mammoth.convert_to_html(stream, convert_image=no_picture).value)
    if text := outline(page, left_out, keeps_rows=True):
        yield dated(note(source, text=text, syntax="text", left_out=left_out), source)


READER = Reader("docx", lambda source: source.suffix == ".docx", read)
