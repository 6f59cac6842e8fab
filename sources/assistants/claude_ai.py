"""Claude.ai's data export: `conversations.json`."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from ...store.hashing import digest
from ..conversations import ChatEntry, conversation, distinct, note_passed_over
from ..parsing.json_lines import Record, as_list, as_object, as_string, as_text
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source, ToolCall
from .blocks import content_of
from .branches import active_branch, along_branch
from .shapes import is_json, top_values

_MESSAGES = re.compile(r'"chat_messages"\s*:\s*\[')
_THINKING = re.compile(r"(?is)<antThinking>.*?(?:</antThinking>\s*|\Z)")
_FILLER = re.compile(r"(?:```\n)?This block is not supported on your current device yet\.(?:\n```)?")


def recognises(source: Source) -> bool:
    return is_json(source) and bool(_MESSAGES.search(source.head)) and '"uuid"' in source.head


def _entries(source: Source, key: str, message: Record, number: int, left_out: Counter[str]) -> list[ChatEntry]:
    role = {"human": "user", "assistant": "assistant"}.get(as_string(message.get("sender")))
    if not role:
        left_out["unknown_entry"] += 1
        return []
    # The flat text mixes in thinking, so it serves only where there are no blocks.
    content = content_of(message.get("content") or _FILLER.sub("", as_string(message.get("text"))), left_out)
    texts = [(_THINKING.sub("", text) if role == "assistant" else text).strip() for text in content.texts]
    for attachment in map(as_object, as_list(message.get("attachments"))):
        # A long paste is stored as an attachment, though it is the message itself.
        if attachment.get("file_name") in (None, "", "paste.txt"):
            texts.append(as_string(attachment.get("extracted_content")).strip())
        else:
            left_out["attachment"] += 1
    text, sent_at = "\n\n".join(filter(None, texts)), parse_time(message.get("created_at"), source.timezone)
    calls: list[ChatEntry] = [ToolCall(key, part, name, sent_at) for part, name in enumerate(content.tools)]
    if not text and role == "assistant":
        left_out["no_text"] += 1
        return calls
    return [*calls, Message(key, role, text, number, sent_at, machine_reason=None if text else "no_text")]


def _document(source: Source, chat: Record, parts: Counter[str]) -> Document:
    left_out = Counter[str]()
    messages: dict[str, Record] = {}
    parents: dict[str, str | None] = {}
    previous = None
    for number, message in enumerate(map(as_object, chat["chat_messages"]), 1):
        key = as_text(message.get("uuid")) or str(number)
        messages[key] = message
        parents[key], previous = as_text(message.get("parent_message_uuid"), previous), key
    tip = as_text(chat.get("current_leaf_message_uuid"))
    branch = active_branch(parents, tip, lambda key: parse_time(messages[key].get("created_at")))
    identifier = as_text(chat.get("uuid")) or digest(chat.get("created_at"), chat["chat_messages"][:2])
    return conversation(
        source,
        along_branch(messages, branch, partial(_entries, source), left_out),
        left_out,
        part=distinct(identifier, parts),
        title=as_text(chat.get("name")),
        event_time=parse_time(chat.get("created_at"), source.timezone),
        conversation_id=identifier,
        chat_type="direct",
        channel="claude.ai",
    )


def read(source: Source) -> Iterator[Document]:
    parts, passed = Counter[str](), Counter[str]()
    for _, chat in top_values(source, passed):
        if isinstance(as_object(chat).get("chat_messages"), list):
            yield _document(source, chat, parts)
        else:
            passed["bad_line"] += 1
    note_passed_over(source, "bad_entries", passed["bad_line"], "item(s) that are not conversations", not parts)


READER = Reader("claude_ai", recognises, read)
