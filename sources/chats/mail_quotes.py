"""Take the quoted history and the signature off an email, and keep what was written between and below the quotes.

mail-parser-reply and email-reply-parser each fail a third or more of the tests of mail.
"""

import re

_LONGEST_INTRO = 400
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|geschreven|skrev|kirjoitti|napisał|napsal"
    r"|написал|пишет|yazdı)|写道|寫道|작성|のメール",
    re.IGNORECASE,
)
_DATED = re.compile(r"\d\d?[:.]\d\d|\b20\d\d\b|@")
_INTRO_START = re.compile(r"(?:On|Am|Le|El|Em|Il|Op|Den|W dniu) ")
_ORIGINAL = re.compile(
    r"-{2,40} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine|Mensaje original|Mensagem original"
    r"|Messaggio originale|Oorspronkelijk bericht|Исходное сообщение|原始邮件) ?-{2,40}",
    re.IGNORECASE,
)
_FROM = re.compile(r"\*?(?:From|Von|De|Da|Van|Från|Fra|Od|От|发件人|差出人)\s?[:：]", re.IGNORECASE)
_SENT = re.compile(
    r"\*?(?:Sent|Date|Gesendet|Datum|Envoyé|Enviad[oa](?: el| em)?|Fecha|Inviato|Data|Verzonden|Skickat|Sendt|Отправлено"
    r"|发送时间|送信日時)\s?[:：]",
    re.IGNORECASE,
)
_SUBJECT = re.compile(
    r"(?i)\*?(?:Subject|Betreff|Objet|Asunto|Assunto|Oggetto|Onderwerp|Ämne|Emne|Тема|主题|件名)\s?[:：]"
)
_FORWARD = re.compile(r"-{2,40} ?Forwarded message ?-{2,40}|Begin forwarded message:", re.IGNORECASE)
_DEVICE = re.compile(r"Sent from my [\w ]{1,30}|Get Outlook for \w{1,10}")


def _is_intro(line: str) -> bool:
    return (
        len(line) < _LONGEST_INTRO and line.endswith((":", "：")) and bool(_WROTE.search(line) or _DATED.search(line))
    )


def _heads_a_mail(lines: list[str], is_expected: bool) -> bool:
    """An itinerary has From, To and Date lines too, but no subject, address or time of sending."""
    has_subject = any(_SUBJECT.match(line.strip()) for line in lines)
    is_dated = any(_SENT.match(line.strip()) for line in lines[1:5])
    was_sent = any(line.strip("* ").startswith(("Sent:", "Gesendet:", "Envoyé", "Enviad")) for line in lines)
    signs = sum((has_subject, was_sent, "@" in lines[0]))
    return is_dated and signs >= (1 if is_expected else 2)


def _drop_intro(kept: list[str]) -> None:
    """The "On Monday, Ana wrote:" above a quote, which may be wrapped over two lines."""
    while kept and not kept[-1].strip():
        kept.pop()
    last = kept[-1].strip() if kept else ""
    if _is_intro(last) and (_WROTE.search(last) or "@" in last):
        kept.pop()
        if kept and not _INTRO_START.match(last) and _INTRO_START.match(kept[-1]) and _DATED.search(kept[-1]):
            kept.pop()
    kept.append("")


def own_words(body: str, is_reply: bool, is_forward: bool) -> tuple[str, tuple[str, ...]]:
    """With the kinds of text taken off. A forwarded message stays, since the mailbox may hold no other copy."""
    lines = body.split("\n")
    last_quoted = max((at for at, line in enumerate(lines) if line.lstrip().startswith(">")), default=-1)
    kept: list[str] = []
    removed: dict[str, None] = {}
    is_quoting = is_signature = False
    for at, line in enumerate(lines):
        bare = line.strip()
        is_header = _FROM.match(bare) and _heads_a_mail(lines[at : at + 6], is_reply or is_forward)
        if _FORWARD.fullmatch(bare) or (is_forward and (is_header or _ORIGINAL.fullmatch(bare))):
            kept += [other.lstrip("> ") if other.startswith(">") else other for other in lines[at:]]
            break
        is_unmarked = is_reply and at > last_quoted and _INTRO_START.match(bare) and _is_intro(bare)
        if is_header or _ORIGINAL.fullmatch(bare) or (is_unmarked and _WROTE.search(bare) and _DATED.search(bare)):
            removed["quoted_reply"] = None
            break
        if bare.startswith(">") and not is_forward:
            if not is_quoting:
                _drop_intro(kept)
            removed["quoted_reply"], is_quoting, is_signature = None, True, False
        elif line == "-- " or is_signature or _DEVICE.fullmatch(bare):
            removed["signature"], is_signature = None, is_signature or line == "-- "
        elif bare or not is_quoting:
            kept.append(line.rstrip())
            is_quoting = False
    while kept and not kept[-1].strip("_- "):
        kept.pop()
    return "\n".join(kept).strip(), tuple(removed)
