"""Keep secrets and expunged strings out of attached files. A text file is cleaned, and any other is kept only if clean."""

import codecs
import hashlib
import io
import json
import re
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator

from ..decoding import UnreadableError, decode
from .expunged import MARKER, Cleaner
from .redaction import MARKER as SECRET_MARKER

NOT_KEPT = "Its original is not kept, because it holds a secret or an expunged string that cannot be taken out."
_PRINTABLE = re.compile(rb"[\t\n\r -~]{16,}")
_XML_TAG = re.compile(r"<[^<>]*>")
_MAX_UNPACKED_BYTES = 100_000_000


def cleaned_original(content: bytes, cleaned_text: str, cleaner: Cleaner) -> bytes | None:
    """Return what may be stored of a file, if anything. `cleaned_text` is what a reader took from it, once cleaned."""
    written = _as_text(content)
    if written is None:
        is_clean = not _markers(cleaned_text) and all(cleaner.text(text) == text for text in _texts_inside(content))
        return content if is_clean else None
    cleaned = cleaner.text(written)
    # The reader found more, so something is encoded, as in the body of an email.
    if _markers(cleaned) < _markers(cleaned_text):
        return None
    if cleaned == written:
        return content
    return (cleaned.replace("\n", "\r\n") if b"\r\n" in content else cleaned).encode()


def clean_originals(connection: sqlite3.Connection, cleaner: Cleaner) -> None:
    """Clean every stored original again. The items' own text must have been cleaned first."""
    holding = "json_extract(body, '$.original_id')"
    query = f"select {holding} as id, body, max(seq) from item_changes where id in (select sha256 from originals) group by 1"
    for original_id, body, _ in connection.execute(query).fetchall():
        (content,) = connection.execute("select content from originals where sha256 = ?", [original_id]).fetchone()
        kept = cleaned_original(content, json.loads(body)["text"], cleaner)
        if kept == content:
            continue
        connection.execute("delete from originals where sha256 = ?", [original_id])
        changes = {"original_id": None, "notice": NOT_KEPT}
        if kept is not None:
            changes = {"original_id": store_original(connection, kept), "size_bytes": len(kept)}
        connection.execute(
            f"update item_changes set body = json_patch(body, ?) where {holding} = ?",
            (json.dumps(changes), original_id),
        )


def store_original(connection: sqlite3.Connection, content: bytes) -> str:
    """Store it once, and return its id."""
    original_id = hashlib.sha256(content).hexdigest()
    connection.execute("insert or ignore into originals values (?, ?)", (original_id, content))
    return original_id


def _markers(text: str) -> int:
    return text.count(MARKER) + text.count(SECRET_MARKER.partition("{")[0])


def _as_text(content: bytes) -> str | None:
    # Without a byte-order mark, any binary file could pass for UTF-16.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    if content.startswith(b"%PDF") or (b"\0" in content and not is_wide):
        return None
    try:
        return decode(content).text
    except UnreadableError:
        return None


def _texts_inside(content: bytes) -> Iterator[str]:
    """Yield what no reader takes and anybody can see: readable runs of bytes, and the files in a ZIP or an office document."""
    yield _printable(content)
    room = _MAX_UNPACKED_BYTES
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.infolist():
                with archive.open(member) as file:
                    inner = file.read(room)
                room -= len(inner)
                text = _as_text(inner) or _printable(inner)
                yield _XML_TAG.sub(" ", text) if member.filename.endswith((".xml", ".rels")) else text
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        return  # It is no ZIP, or a locked or damaged one.


def _printable(content: bytes) -> str:
    return b"\n".join(_PRINTABLE.findall(content)).decode()
