"""Excel workbooks. Each sheet with a text column is a table."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import IO, Any

from ...store.decoding import UnreadableError
from ..finding import limits
from ..records import Document, Reader, Source
from .grids import Line, grid_table, width
from .libraries import refusing_damage

_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_LAST_ROW = 1 << 20


def read(source: Source) -> Iterator[Document]:
    if source.name.startswith("~$"):
        source.skipped = ("bookkeeping", "Excel's lock file for a workbook that is open.")
        return
    with source.open() as stream, closing(_open(stream)) as workbook:
        tables, refusals = [], []
        for sheet in workbook.worksheets:
            if sheet.sheet_state != "visible":
                refusals.append((sheet.title, UnreadableError("hidden", "It is hidden. Unhide it to have it read.")))
                continue
            part = sheet.title if len(workbook.worksheets) > 1 else ""
            try:
                tables += filter(None, [grid_table(source, partial(_lines, sheet), part)])
            except UnreadableError as error:
                refusals.append((sheet.title, error))
        # A cover sheet with no text column matters less than a table that is in doubt.
        refusals.sort(key=lambda refusal: refusal[1].reason in ("no_text_column", "hidden"))
        if refusals and not tables:
            raise refusals[0][1]
        if refusals:
            name, error = refusals[0]
            source.notice = ("unread_sheets", f"{len(refusals)} sheet(s) were not read. Of {name!r}: {error}")
        for table in tables:
            yield from table.documents()


@contextmanager
def _library() -> Iterator[None]:
    with refusing_damage("an Excel workbook"), warnings.catch_warnings():
        # About styles and extensions that would be lost on saving. Some quote a cell.
        warnings.filterwarnings("ignore", module="openpyxl")
        yield


def _open(stream: IO[bytes]) -> Any:
    import openpyxl

    if stream.read(4) == _OLE_MAGIC:
        raise UnreadableError("encrypted", "It needs a password, or is in Excel's old format. Save it as plain xlsx.")
    with _library():
        with zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
            unpacked = sum(member.file_size for member in members)
            limits.check_expansion(unpacked, sum(member.compress_size for member in members))
            if unpacked > limits.MAX_SHEET_BYTES:
                raise UnreadableError(
                    "too_large", f"A workbook may unpack to {limits.MAX_SHEET_BYTES >> 20:,} MB. Save it as CSV."
                )
        return openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)


def _lines(sheet: Any) -> Iterator[Line]:
    from openpyxl.utils.escape import unescape

    # Some programs write a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    rows = sheet.iter_rows(values_only=True)
    for number in range(1, _LAST_ROW + 2):
        with _library():
            cells = next(rows, None)
        if cells is None:
            return
        if width(cells):
            yield Line(number, number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells])
    raise UnreadableError("too_large", f"A sheet may have {_LAST_ROW:,} rows, as in Excel. Save it as CSV.")


READER = Reader("xlsx", lambda source: source.suffix in (".xlsx", ".xlsm"), read)
