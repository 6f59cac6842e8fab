"""Read one file without a warehouse, and build the binary formats."""

import io

from hypothesis import strategies as st

from memlens.sources.readers import reader_for
from memlens.sources.records import Source
from memlens.store.decoding import UnreadableError
from memlens.store.settings.corpus import Corpus


class Reading:
    def __init__(self, folder, name, content, **settings):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        source = Source(folder / name, name, Corpus(path=str(folder), **settings), "main")
        self.documents, self.entries, refusal = [], [], None
        try:
            reader = reader_for(source)
            self.format = reader and reader.format
            for document in reader.read(source) if reader else ():
                document.entries = list(document.entries)
                self.documents.append(document)
                self.entries += document.entries
        except UnreadableError as error:
            self.documents, self.entries, refusal = [], [], (error.reason, str(error))
        self.reason, self.detail = refusal or source.skipped or source.notice or (None, None)


def damaged(sample):
    """Any bytes, and the sample with some of its own replaced or cut out."""
    sample = sample.encode() if isinstance(sample, str) else sample
    pieces = st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b",", b"[", b"{", b"<", b"9" * 30, b"null"])
    edits = st.lists(st.tuples(st.integers(0, len(sample)), st.integers(0, 6), pieces), min_size=1, max_size=3)

    def apply(changes):
        result = sample
        for at, length, new in changes:
            result = result[:at] + new + result[at + length :]
        return result

    return st.one_of(edits.map(apply), edits.map(apply), st.binary(max_size=200))


def workbook(**sheets):
    import openpyxl

    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def parquet(**columns):
    import pyarrow as pa
    from pyarrow.parquet import write_table

    stream = io.BytesIO()
    write_table(pa.table(columns), stream)
    return stream.getvalue()


def pdf(*pages):
    """A page is its lines, where "" leaves a gap, or None for one that is only a picture."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        "<< /Title (Kiln manual) /CreationDate (D:20260302100000+01'00') >>",
    ]
    for lines in pages:
        if lines is None:
            content = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
        else:
            content = "BT /F 12 Tf 14 TL 72 720 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    text, places = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    ending = f"xref\n0 {size}\n0000000000 65535 f \n{places}trailer\n<< /Size {size} /Root 1 0 R /Info 4 0 R >>\n"
    return f"{text}{ending}startxref\n{len(text)}\n%%EOF\n".encode("cp1252")
