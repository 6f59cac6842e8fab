"""The one place where bytes become text, so that every file reads the same however it was saved."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from typing import IO, NamedTuple

# A few accents cannot tell the Latin code pages apart, so only the commonest is guessed.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"),
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_SURROGATES = re.compile("[\ud800-\udfff]")


class UnreadableError(Exception):
    """A file that is set aside whole. `reason` is a short code; the message never quotes content."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class Decoded(NamedTuple):
    text: str
    is_damaged: bool


def _detect(raw: bytes) -> str | None:
    import chardet

    return chardet.detect(raw, include_encodings=_ENCODINGS, compat_names=False)["encoding"]


def wide_encoding(head: bytes) -> str | None:
    """Return the encoding of a file that is UTF-16 or UTF-32, or has a byte-order mark."""
    # Guessing takes longer than reading a note, and a wide encoding writes each space and line end with a zero byte.
    if b"\0" not in head and not head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    encoding = _detect(head[: len(head) // 4 * 4] or head) or ""
    return encoding if encoding.startswith(("utf-16", "utf-32", "utf-8-sig")) else None


def decode(raw: bytes, fallback: str | None = None) -> Decoded:
    """Decode a text file, with Unix line ends and composed accents.

    `fallback` is the encoding to use when the bytes are not Unicode, in place of a guess. Raises UnreadableError.
    """
    encoding = wide_encoding(raw[:4096])
    if encoding is None:
        # A crash can leave a half-written file padded with zero bytes.
        written = raw.rstrip(b"\0")
        _refuse_binary(written[:8192])
        raw, encoding = written, _narrow_encoding(written, fallback)
    try:
        text, is_damaged = raw.decode(encoding), False
    except UnicodeDecodeError:
        text, is_damaged = raw.decode(encoding, "replace"), True
    return Decoded(tidy(text.lstrip("\ufeff")), is_damaged)


def decode_blocks(stream: IO[bytes], fallback: str | None = None, size: int = 1 << 20) -> Iterator[Decoded]:
    """As `decode`, a block at a time. Accents are left as written, since a block may end inside one."""
    raw = stream.read(size)
    encoding = wide_encoding(raw[:4096])
    if encoding is None:
        _refuse_binary(raw.rstrip(b"\0")[:8192])
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    is_first = True
    while raw:
        following = stream.read(size)
        is_last = not following
        raw = raw.rstrip(b"\0") if is_last and encoding is None else raw
        state = decoder.getstate()
        try:
            text = decoder.decode(raw, is_last)
        except UnicodeError:
            decoder.setstate(state)
            if encoding is None:
                raw = state[0] + raw
                encoding = _narrow_encoding(raw, fallback)
                decoder = codecs.getincrementaldecoder(encoding)()
            decoder.errors = "replace"
            text = decoder.decode(raw, is_last)
        is_damaged = decoder.errors == "replace" and "\ufffd" in text
        yield Decoded(line_ends.decode(text.lstrip("\ufeff") if is_first else text, is_last), is_damaged)
        raw, is_first = following, False


def _refuse_binary(head: bytes) -> None:
    if len(_CONTROL_BYTES.findall(head)) > max(2, len(head) // 50) or b"\0" in head[:64]:
        raise UnreadableError("binary", "The file holds binary data, not text.")


def without_colours(text: str) -> str:
    """Text that was saved from a terminal has its colour codes."""
    return re.sub(r"\x1b\[[\d;]{0,30}m", "", text)


def tidy(text: str) -> str:
    """Unix line ends, composed accents, and nothing that UTF-8 cannot store."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    try:
        # Much faster than searching for them.
        text.encode()
    except UnicodeEncodeError:
        text = _SURROGATES.sub("\ufffd", text)
    return unicodedata.normalize("NFC", text)


def _narrow_encoding(raw: bytes, declared: str | None) -> str:
    """UTF-8 with a few damaged bytes is still UTF-8, and chardet would take it for a legacy encoding."""
    lenient = codecs.getincrementaldecoder("utf-8")("replace").decode(raw)
    broken = lenient.count("\ufffd") - raw.count("\ufffd".encode())
    intact = len(lenient) - len(lenient.encode("ascii", "ignore")) - broken
    if intact >= 2 * broken and (intact or raw[-1:].isascii() or len(raw) - len(lenient) > 1):
        return "utf-8"
    return declared or _detect(raw[-200_000:] if raw[:200_000].isascii() else raw) or "cp1252"
