"""Chats as model APIs take them: messages of `role` and `content`, in JSON or JSON Lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from ...store.decoding import UnreadableError, tidy
from ...store.hashing import digest
from ..conversations import ChatEntry, checksum, conversation, distinct, note_bad_lines, note_passed_over
from ..parsing.json_files import json_items
from ..parsing.json_lines import Record, as_list, as_object, as_string, as_text
from ..parsing.times import parse_time, settle_date_order
from ..records import Document, Message, Reader, Source, ToolCall
from .blocks import content_of
from .shapes import is_array, is_json, is_json_lines, top_values

Numbered = tuple[int, Any]
_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "agent"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_SIGNS = (re.compile(r'"role"\s*:', re.IGNORECASE), re.compile(r'"(?:content|text)"\s*:', re.IGNORECASE))
_LISTS = re.compile(r'"(conversations|chats|sessions|threads)"\s*:\s*\[')
_CONVERSATION = ("conversation_id", "conversationid", "session_id", "sessionid", "chat_id", "conversation", "session")
_TIME = ("timestamp", "created_at", "createdat", "sent_at", "time", "date", "create_time", "ts")


def _fields(value: object) -> Record:
    record = as_object(value)
    return record if "".join(record).islower() else {key.lower(): field for key, field in record.items()}


def _role(record: Record) -> str | None:
    return _ROLES.get(as_string(record.get("role")).strip().lower())


def _written_time(record: Record) -> object:
    return next((record[key] for key in _TIME if record.get(key)), None)


def _values(source: Source, beside: Record, left_out: Counter[str]) -> Iterator[Numbered]:
    """Messages, or whole chats."""
    if is_json_lines(source) or is_array(source):
        return top_values(source, left_out)
    messages = re.search(r'"(messages)"\s*:\s*\[', source.head, re.IGNORECASE)
    key = _LISTS.search(source.head, 0, messages.start() if messages else 0) or messages
    return json_items(source, key[1], beside) if key else iter(())


def recognises(source: Source) -> bool:
    corpus = source.corpus
    if not is_json(source) or corpus.text_column or corpus.speaker_column or corpus.conversation_column:
        return False
    # A long first message can push either key out of sight, and a compressed file shows neither.
    if source.head and not any(sign.search(source.head) for sign in _SIGNS):
        return False
    try:
        for _, value in islice(_values(source, {}, Counter()), 5):
            record = _fields(value)
            messages = as_list(value) or as_list(record.get("messages")) or [record]
            if any(_role(message) and message.keys() & {"content", "text"} for message in map(_fields, messages[:5])):
                return True
    except UnreadableError:
        return all(sign.search(source.head) for sign in _SIGNS)
    return False


def _entries(source: Source, messages: Iterable[Numbered], chat: Record, left_out: Counter[str]) -> Iterator[ChatEntry]:
    rest = ((line, _fields(message)) for line, message in messages)
    first = list(islice(rest, 5000))
    order = settle_date_order((_written_time(message) for _, message in first), source.corpus.date_order)
    history = 0
    for number, (line, message) in enumerate(chain(first, rest), 1):
        role = _role(message)
        if role in (None, "tool"):
            left_out["tool_result" if role else "unknown_entry"] += 1
            continue
        content = content_of(message.get("content") or message.get("text"), left_out)
        text = tidy("\n\n".join(content.texts)).strip()
        # Unrelated files may well number their chats and messages alike.
        history = checksum(f"{role} {text}", history)
        key = as_text(message.get("id"), message.get("message_id")) or str(number)
        sent_at = parse_time(_written_time(message), source.timezone, order)
        calls = [
            as_object(call) for call in [*as_list(message.get("tool_calls")), message.get("function_call")] if call
        ]
        names = [as_text(as_object(call.get("function")).get("name"), call.get("name")) or "unknown" for call in calls]
        for part, name in enumerate([*content.tools, *names], 1):
            yield ToolCall(key, history + part, name, sent_at)
        if text or (content.has_media and role == "user"):
            yield Message(
                key,
                role,
                text,
                line,
                sent_at,
                speaker=as_text(message.get("name"), message.get("speaker"), message.get("author")),
                speaker_id=as_text(message.get("speaker_id"), message.get("user_id")) if role == "user" else None,
                thread_id=as_text(message.get("thread_id")),
                model=as_text(message.get("model"), chat.get("model")) if role == "assistant" else None,
                machine_reason="system_prompt" if role == "system" else None if text else "no_text",
                part=history,
            )
        elif not content.tools and not names:
            left_out["no_text"] += 1


def _opening(entries: Iterable[object]) -> str:
    """Names a chat that has no id by its first exchange, which a later export repeats."""
    said: list[Message] = []
    for entry in entries:
        if isinstance(entry, Message):
            said.append(entry)
            if len(said) > 10 or (entry.role == "assistant" and any(earlier.role == "user" for earlier in said)):
                break
    return digest([(message.text, message.sent_at) for message in said])


def _document(source: Source, messages: Iterable[Numbered], chat: Record, parts: Counter[str] | None) -> Document:
    left_out = Counter[str]()
    document = conversation(source, _entries(source, messages, chat, left_out), left_out)
    rest = iter(document.entries)
    first = list(islice(rest, 200))
    if not isinstance(document.entries, list):
        document.entries = chain(first, rest)
    # Fields that follow the messages are known only now.
    chat = _fields(chat)
    document.conversation_id = as_text(*map(chat.get, _CONVERSATION), chat.get("id")) or _opening(first)
    if parts is not None:
        document.conversation_id = document.part = distinct(document.conversation_id, parts)
    document.title = as_text(chat.get("title"), chat.get("name"))
    if started := parse_time(_written_time(chat), source.timezone, source.corpus.date_order):
        document.event_time, document.event_time_basis = started, "conversation"
    return document


def read(source: Source) -> Iterator[Document]:
    beside: Record = {}
    parts, passed, has_lines = Counter[str](), Counter[str](), is_json_lines(source)
    by_chat: dict[str | None, list[Numbered]] = defaultdict(list)
    values = _values(source, beside, passed)
    for line, value in values:
        record = _fields(value)
        if isinstance(messages := value if isinstance(value, list) else record.get("messages"), list):
            numbered = [(line if has_lines else number, message) for number, message in enumerate(messages, 1)]
            yield _document(source, numbered, record, parts)
        elif not _role(record):
            passed["unknown_entry"] += 1
        elif (name := as_text(*map(record.get, _CONVERSATION))) or by_chat or parts:
            by_chat[name].append((line, record))
        else:
            yield _document(source, chain([(line, record)], values), beside, None)
    for name, numbered in by_chat.items():
        yield _document(source, numbered, {"id": name}, parts)
    note_passed_over(source, "bad_entries", passed["unknown_entry"], "item(s) that are not messages")
    note_bad_lines(source, passed)


READER = Reader("chat_json", recognises, read)
