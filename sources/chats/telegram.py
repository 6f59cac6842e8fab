"""Telegram Desktop's `result.json`: one chat, or a whole account."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ..conversations import conversation, distinct, forwarded
from ..parsing.json_files import json_groups
from ..parsing.json_lines import Record, as_object, as_string, as_text
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source

_CHAT_TYPES = {
    **dict.fromkeys(("personal_chat", "bot_chat", "saved_messages"), "direct"),
    **dict.fromkeys(("private_group", "private_supergroup", "public_supergroup"), "group"),
    **dict.fromkeys(("private_channel", "public_channel"), "channel"),
}
_SIGNS = re.compile(
    rf'"type"\s*:\s*"(?:{"|".join(_CHAT_TYPES)}|verification_codes)"|"(?:date_unixtime|text_entities)"\s*:'
    r'|"from_id"\s*:\s*"(?:user|channel)\d|"personal_information"\s*:\s*\{|"about"\s*:\s*"[^"]{0,300}Telegram'
)
_SERVICE_ACCOUNT = "777000"
_RICH_PARTS = ("title", "text", "blocks", "items", "rows", "cells", "caption", "source")


def recognises(source: Source) -> bool:
    return source.suffix == ".json" and not source.head.lstrip().startswith("[") and bool(_SIGNS.search(source.head))


def _text(value: object, joint: str = "", depth: int = 0) -> str:
    """Spans of `text` run together. The blocks of a rich message each take a line."""
    if isinstance(value, str) or depth > 50:
        return as_string(value)
    if isinstance(value, list):
        return joint.join(filter(None, (_text(part, "", depth + 1) for part in value)))
    node = as_object(value)
    if node.get("type") == "thinking":
        return ""
    parts = (_text(node[key], "" if key == "text" else "\n", depth + 1) for key in _RICH_PARTS if key in node)
    text, link = "\n".join(filter(None, parts)), as_string(node.get("href"))
    return f"{text} ({link})" if link and link != text else text


def _messages(
    source: Source, chat: Record, items: Iterable[tuple[int, Any]], owner: str | None, left_out: Counter[str]
) -> Iterator[Message]:
    kind, peer = chat.get("type"), f"user{as_text(chat.get('id'))}"
    for line, item in items:
        fields = as_object(item)
        identifier = as_text(fields.get("id"))
        if not identifier or fields.get("type", "message") != "message":
            left_out["service_notice" if fields.get("type") == "service" else "unknown_entry"] += 1
            continue
        text = _text(fields.get("text") or fields.get("text_entities") or fields.get("rich_message"))
        if not text and (poll := as_object(fields.get("poll"))):
            text = _text([poll.get("question"), {"items": poll.get("answers")}], "\n")
        sender = as_text(fields.get("from_id"))
        sender = f"user{sender}" if sender and sender.isdigit() else sender
        is_agent = kind == "bot_chat" and sender == peer
        is_owner = sender == f"user{owner}" if owner else None
        if not owner and sender and kind in ("personal_chat", "bot_chat", "saved_messages"):
            is_owner = kind == "saved_messages" or sender != peer
        seconds = as_text(fields.get("date_unixtime"))
        sent_at = parse_time(int(seconds)) if seconds and seconds.isdecimal() and len(seconds) < 12 else None
        text = text.strip()
        message = Message(
            identifier,
            "assistant" if is_agent else "user",
            text,
            line,
            sent_at or parse_time(fields.get("date"), source.timezone, source.corpus.date_order),
            speaker=as_text(fields.get("from"), fields.get("author")),
            # The bare number is what other sources know a Telegram user by.
            speaker_id=sender and sender.removeprefix("user"),
            is_owner=None if is_agent else is_owner,
            machine_reason=None if text else "no_text",
            # Outside supergroups and channels, each account numbers the messages its own way.
            part=int(seconds) if sent_at and seconds else 0,
        )
        if "forwarded_from" in fields and text:
            author = as_text(fields.get("forwarded_from_id"))
            message = forwarded(
                message, text, as_text(fields["forwarded_from"]), author and author.removeprefix("user"), part=0
            )
        yield message


def read(source: Source) -> Iterator[Document]:
    top: Record = {}
    parts = Counter[str]()
    for chat, items in json_groups(source, "messages", ("chats.list", "left_chats.list"), top):
        if "type" not in chat or "id" not in chat:
            items = list(items)  # The rest of the chat's fields may follow its messages.
        identifier = as_text(chat.get("id"), chat.get("name")) or source.path
        if chat.get("type") == "verification_codes" or identifier == _SERVICE_ACCOUNT:
            source.notice = ("login_codes", "The chats that hold Telegram's login codes were passed over.")
            continue
        left_out, chat_type = Counter[str](), _CHAT_TYPES.get(as_string(chat.get("type")))
        owner = as_text(as_object(top.get("personal_information")).get("user_id"))
        yield conversation(
            source,
            _messages(source, chat, items, owner, left_out),
            left_out,
            (source.corpus.scope or "shared") if chat_type in ("group", "channel") else "private",
            part="" if chat is top else distinct(identifier, parts),
            title=as_text(chat.get("name")),
            conversation_id=f"telegram:{identifier}",
            chat_type=chat_type,
            channel="telegram",
        )


READER = Reader("telegram", recognises, read)
