"""WhatsApp's "Export chat", from iOS or Android."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from ...store.decoding import tidy, without_colours
from ...store.hashing import digest
from ..conversations import conversation, distinct, note_passed_over
from ..records import Document, Message, Reader, Source
from .whatsapp_stamps import INVISIBLE, Stamp, stamp_of, times_of

_MARK = "\u200e"
_VISIBLE = str.maketrans("\u00a0\u202f\u2011", "  -", INVISIBLE)
# A notice can quote a group's name, colon and all.
_SENDER = re.compile(r'((?:[^:"“„«\n]|"[^:"\n]{1,30}"|“[^:”\n]{1,30}”){1,80}):(?:\s|$)')
_CHAT_NAME = re.compile(
    r"(?:[\w -]{0,24}WhatsApp(?:[ -]\w+)?)[ _](?:-|with|mit|con|avec|com|met|med|dengan|z|s|с|з)[ _](.+?)"
    r"(?: ?\(\d+\)| - Copy| copy)*(?:\.txt|\.zip)?",
    re.IGNORECASE,
)
_LOG_LEVELS = {"TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "WARNING", "ERROR", "CRITICAL", "FATAL"}
_PLACEHOLDER = re.compile(
    r"<(?:[^<>=/\n]{1,40} [^<>=/\n]{1,40}|[^<>\x00-\x7f]{2,30}|\w{2,20}: [^<>\n]{1,300})>|null"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card) omitted"
    r"|(?:[A-Z]{3}-\d{8}-WA\d+\.\w{1,5} \([^()\n]{1,40}\)|[^\n]{1,255}\.\w{1,5} \(file attached\))"
)
_TRAILER = re.compile(
    rf"{_MARK}(?:<[^<>\n]{{1,300}}>|[\w ]{{1,20}} (?:omitted|weggelassen|omitid[oa]|absente?|omess[oa]|ocultad[oa]))$"
    r"|<(?:This message was edited|Diese Nachricht wurde bearbeitet|Se editó este mensaje|Ce message a été modifié"
    r"|Mensagem editada|Questo messaggio è stato modificato|Dit bericht is bewerkt)\.?>$"
)
_NOTICE = re.compile(
    r"(?i)end-to-end|Ende-zu-Ende|extremo a extremo|bout en bout|ponta a ponta|security code|disappearing messages"
    r"|^\W*(?:missed |silenced )?(?:voice|video|group) call\b|^\W*(?:location|poll): ?|waiting for this message|is a contact| omitted$"
    r"|^\W*you (?:added|removed|left|joined|created|changed|blocked|unblocked|pinned|deleted|turned)\b|added you|(?:sprach|video)anruf"
)
_DELETED = {
    *("This message was deleted", "You deleted this message"),
    *("Diese Nachricht wurde gelöscht", "Du hast diese Nachricht gelöscht"),
    *("Se eliminó este mensaje", "Eliminaste este mensaje", "Mensagem apagada", "Esta mensagem foi apagada"),
    *("Ce message a été supprimé", "Vous avez supprimé ce message"),
    *("Questo messaggio è stato eliminato", "Hai eliminato questo messaggio"),
    *("Dit bericht is verwijderd", "Данное сообщение удалено", "Вы удалили данное сообщение"),
}


class _Written(NamedTuple):
    line: int
    stamp: Stamp
    is_marked: bool
    lines: list[str]


def _split(text: str, left_out: Counter[str]) -> list[_Written]:
    found: list[_Written] = []
    for number, line in enumerate(without_colours(text).split("\n"), 1):
        stamp = stamp_of(line)
        # Messages that were copied and pasted have iOS's brackets, on Android too.
        if stamp and (not found or stamp.is_ios == found[0].stamp.is_ios):
            found.append(_Written(number, stamp, line.startswith(_MARK), [line[stamp.end :]]))
        elif found:
            found[-1].lines.append(line)
        elif line.strip():
            left_out["preamble"] += 1
    return found


def recognises(source: Source) -> bool:
    if source.suffix != ".txt":
        return False
    left_out = Counter[str]()
    first = _split(source.head[:16_000], left_out)
    if not first or left_out["preamble"] > 3:
        return False
    if "whatsapp" in source.path.lower() or source.name.lower().startswith("_chat"):
        return True
    # Logs and diaries begin their lines with a time too.
    senders = [sender[1] for written in first if (sender := _SENDER.match(written.lines[0]))]
    return 2 * len(senders) >= len(first) and not any(_LOG_LEVELS.intersection(name.split()) for name in senders)


def _groups_own_name(found: list[_Written]) -> str | None:
    """iOS writes a group's notices under its name, and the export opens with one."""
    said = [
        (sender[1], written.lines[0][sender.end() :])
        for written in found
        if (sender := _SENDER.match(written.lines[0]))
    ]
    return said[0][0] if said and all(body.startswith(_MARK) for name, body in said if name == said[0][0]) else None


def _message(written: _Written, sent_at: datetime | None, group: str | None) -> Message:
    body = "\n".join(map(str.rstrip, written.lines)).rstrip()
    sender = _SENDER.match(body)
    name = sender[1].translate(_VISIBLE).strip().removeprefix("~").strip() if sender else None
    body = body[sender.end() :] if sender else body
    message = Message("", "user", body, written.line, sent_at, speaker=name)
    message.end_line = written.line + body.count("\n")
    # iOS marks its own text in any language. A marked line is an attachment, a marked body alone a notice.
    is_own = written.stamp.is_ios and body.startswith(_MARK) and not body.startswith(f"{_MARK}@")
    # A person's own message can begin with the mark too, when it was pasted or typed on a right-to-left keyboard.
    if is_own and not written.is_marked and sender and sender[1] != group:
        is_own = bool(_NOTICE.search(body[:300])) or body.translate(_VISIBLE).lstrip("~ ").startswith(f"{name} ")
    first, _, caption = body.partition("\n")
    if not name or (is_own and not written.is_marked) or body.strip(_MARK + ".") in _DELETED:
        message.role, message.speaker, message.machine_reason = "system", None, "service_notice"
    elif is_own or _PLACEHOLDER.fullmatch(first.strip(_MARK)):
        body, message.wrappers = caption, ("attachment",)
    elif trailer := _TRAILER.search(body, max(0, len(body) - 400)):
        body, message.wrappers = body[: trailer.start()], ("annotation",)
    message.text = body.replace(_MARK, "").replace("\u2068", "").replace("\u2069", "").strip()
    message.machine_reason = message.machine_reason or (None if message.text else "no_text")
    return message


def _chat_name(source: Source) -> str | None:
    """iOS names the archive, Android the file too."""
    for name in (source.name, tidy(source.location.parent.name)):
        if match := _CHAT_NAME.fullmatch(name.translate(_VISIBLE)):
            return match[1]
    return None


def read(source: Source) -> Iterator[Document]:
    left_out, repeats = Counter[str](), Counter[str]()
    found = _split(source.text(), left_out)
    note_passed_over(source, "bad_lines", left_out["preamble"], "line(s) above the first message")
    stamps = [written.stamp for written in found]
    times = times_of(stamps, source.corpus.date_order, source.timezone)
    if count := sum(stamp.clock is None or moment is None for stamp, moment in zip(stamps, times, strict=True)):
        source.notice = ("unknown_time", f"The date or time of day of {count:,} message(s) was not understood.")
    group = _groups_own_name(found)
    messages = [_message(written, moment, group) for written, moment in zip(found, times, strict=True)]
    name = _chat_name(source)
    for message in messages:
        # To the minute, as Android writes it, and in local time, so that ids outlast a change of `timezone`.
        minute = message.sent_at and f"{message.sent_at.astimezone(source.timezone):%Y-%m-%d %H:%M}"
        message.message_id = distinct(digest(minute, message.speaker, message.text), repeats)
        # With no name, exports that begin on different days have nothing in common but their messages.
        message.first_said_in = None if name else "whatsapp"
    opening = next((message.message_id for message in messages if message.speaker), "")
    is_group = len({message.speaker for message in messages} - {None, "Meta AI"}) > 2
    yield conversation(
        source,
        messages,
        left_out,
        # The export does not say that it is a group, so only the setting shares it.
        (source.corpus.scope or "private") if is_group else "private",
        title=name,
        conversation_id=f"whatsapp:{name or opening}",
        chat_type="group" if is_group else None,
        channel="whatsapp",
    )


READER = Reader("whatsapp", recognises, read)
