"""Email: an mbox, streamed and grouped into threads, or a single `.eml`."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from email.parser import BytesParser
from email.utils import parseaddr, parsedate_to_datetime
from typing import NamedTuple

from ...store.decoding import UnreadableError, wide_encoding
from ...store.hashing import digest
from ..conversations import conversation, note_passed_over
from ..finding import limits
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source
from .mail_parts import body_of, headers_of, spelled
from .mail_quotes import own_words

_SEPARATOR = re.compile(r"From \S{1,300} {1,8}\w{3},? [^\n]{0,20}\d\d?:\d\d|From (?:\S*@\S*|MAILER-DAEMON|-) *$")
_HEADER = re.compile(r"[!-9;-~]{1,80}:")
_ESCAPED = re.compile(r">+From ")
_IDENTIFIER = re.compile(r"<([^<>\s]+)>")
_REPLY = re.compile(r"(?:re|aw|sv|antw|rif|res|odp|回复|答复)\s?[:：]", re.IGNORECASE)
_FORWARD = re.compile(r"(?:fwd?|wg|tr|rv|enc|doorst|转发)\s?[:：]", re.IGNORECASE)
_HELD_CHARACTERS, _MAIL_OVERHEAD = 200 << 20, 1500


class _Mail(NamedTuple):
    message: Message
    subject: str
    ancestors: list[str]
    is_on_list: bool
    left_out: Counter[str]


def _is_mbox(source: Source) -> bool:
    first, _, rest = source.head.lstrip("\n").partition("\n")
    if source.suffix == ".mbox":
        return not _HEADER.match(first)
    return bool(_SEPARATOR.match(first) and _HEADER.match(rest))


def recognises(source: Source) -> bool:
    return source.suffix in (".eml", ".mbox") or (source.suffix in ("", ".txt", ".mbx") and _is_mbox(source))


def _raw_mails(source: Source) -> Iterator[tuple[int, bytes]]:
    """Each part names its own character set, so the bytes are kept, unless an editor saved the file as Unicode."""
    is_mbox = _is_mbox(source)
    with source.open() as stream:
        wide = wide_encoding(stream.read(4096))
    encoding = "utf-8" if wide else "latin-1"
    lines: list[str] = []
    start = number = size = 0
    with io.TextIOWrapper(source.open(), wide or "latin-1", "replace") as text:
        while line := text.readline(limits.MAX_LINE_BYTES):
            number += 1
            if is_mbox and line.startswith("From ") and (not start or _SEPARATOR.match(line, 0, 400)):
                if lines:
                    yield start, "".join(lines).encode(encoding)
                lines, start, size = [], number, 0
            elif lines or line.strip():
                start = start if lines else number
                lines.append(line[1:] if is_mbox and line[0] == ">" and _ESCAPED.match(line) else line)
                size += len(line)
                if size >= limits.MAX_LINE_BYTES:
                    raise UnreadableError(
                        "too_large", f"The email at line {start:,} is over {limits.MAX_LINE_BYTES >> 20} MB. Remove it."
                    )
    if lines:
        yield start, "".join(lines).encode(encoding)


def _sent_at(source: Source, written: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(written)
    except (ValueError, OverflowError, IndexError):
        return parse_time(written, source.timezone, source.corpus.date_order)
    # `-0000` is UTC with the sender's zone withheld.
    return parse_time(moment) if "-0000" in written else parse_time(moment, source.timezone)


def _parse(source: Source, line: int, raw: bytes, passed: Counter[str]) -> _Mail | None:
    left_out = Counter[str]()
    try:
        mail = BytesParser().parsebytes(raw)
        headers = headers_of(mail, source.corpus.encoding)
        name, address = parseaddr(headers.get("from", "")[:1000])
        body = body_of(mail, source.corpus.encoding, left_out)
    except (RecursionError, ValueError, LookupError, TypeError):
        passed["damaged"] += 1
        return None
    if headers.keys().isdisjoint(("from", "subject", "date", "message-id")):
        passed["damaged"] += 1
        return None
    labels = {label.strip() for label in headers.get("x-gmail-labels", "").split(",")}
    if labels & {"Spam", "Trash"} and not source.corpus.include_deleted:
        passed["discarded"] += 1
        return None
    subject = spelled(headers.get("subject", ""))
    ancestors = _IDENTIFIER.findall(f"{headers.get('references', '')} {headers.get('in-reply-to', '')}")
    is_forward = bool(_FORWARD.match(subject))
    is_reply = not is_forward and bool(ancestors or _REPLY.match(subject))
    text, wrappers = own_words(body, is_reply, is_forward)
    text = text if is_reply else "\n\n".join(filter(None, (subject, text)))
    sent_at, address = _sent_at(source, headers.get("date", "")), address.lower()
    message = Message(
        headers.get("message-id", "").strip("<> ") or digest(address, sent_at, subject, text),
        "user",
        text,
        line,
        sent_at,
        speaker=spelled(name) or address or spelled(headers.get("from", "")) or None,
        speaker_id=address if "@" in address else None,
        is_owner=True if "Sent" in labels else None,
        is_bot=headers.get("auto-submitted", "no").lower() != "no",
        machine_reason=None if text else "no_text",
        wrappers=wrappers,
        end_line=line + raw.rstrip().count(b"\n"),
        # A Message-ID is unique everywhere, while the first known mail of a thread differs between exports.
        first_said_in="email",
    )
    return _Mail(message, subject, ancestors[:1] + ancestors[1:][-3:], "list-id" in headers, left_out)


def _threads(mails: list[_Mail]) -> dict[str, list[_Mail]]:
    """By the id of the earliest ancestor that any of them names."""
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while key in parents:
            parents[key] = key_above = parents.get(parents[key], parents[key])
            key = key_above
        return key

    for mail in mails:
        for key in (*mail.ancestors[1:], mail.message.message_id) if mail.ancestors else ():
            if (own := root(key)) != (first := root(mail.ancestors[0])):
                parents[own] = first
    threads: dict[str, list[_Mail]] = {}
    for mail in mails:
        threads.setdefault(root(mail.message.message_id), []).append(mail)
    return threads


def _documents(source: Source, mails: list[_Mail], has_parts: bool) -> Iterator[Document]:
    for first_id, thread in _threads(mails).items():
        if all(mail.message.sent_at for mail in thread):
            thread.sort(key=lambda mail: mail.message.sent_at or datetime.min)
        is_on_list = all(mail.is_on_list for mail in thread)
        yield conversation(
            source,
            [mail.message for mail in thread],
            sum((mail.left_out for mail in thread), Counter[str]()),
            (source.corpus.scope or "private") if is_on_list else "private",
            part=digest(thread[0].message.message_id)[:12] if has_parts else "",
            title=thread[0].subject or None,
            conversation_id=first_id,
            chat_type="channel" if is_on_list else None,
            channel="email",
        )


def read(source: Source) -> Iterator[Document]:
    """Only the words are held, and past a bound even those are let go, at the cost of cutting some threads in two."""
    passed, has_parts = Counter[str](), _is_mbox(source)
    held: list[_Mail] = []
    seen: set[str] = set()
    size = 0
    for line, raw in _raw_mails(source):
        if not (mail := _parse(source, line, raw, passed)):
            continue
        if mail.message.message_id in seen and held:
            held[-1].left_out["copy"] += 1
            continue
        if size > _HELD_CHARACTERS:
            yield from _documents(source, held, has_parts)
            held, size = [], 0
        held.append(mail)
        seen.add(mail.message.message_id)
        size += len(mail.message.text) + _MAIL_OVERHEAD
    yield from _documents(source, held, has_parts)
    if count := passed["discarded"]:
        source.notice = (
            "spam_or_trash",
            f"{count:,} are in Spam or Trash. Set the corpus's `include_deleted` to read them.",
        )
    note_passed_over(source, "bad_entries", passed["damaged"], "damaged email(s)", not seen)


MBOX_READER = Reader("mbox", lambda source: recognises(source) and _is_mbox(source), read)
EML_READER = Reader("eml", recognises, read)
