"""ChatGPT's data export: `conversations.json`, or its numbered shards."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from ...store.hashing import digest
from ..conversations import ChatEntry, conversation, distinct, note_passed_over
from ..parsing.json_lines import Record, as_list, as_object, as_string, as_text
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source, ToolCall
from .branches import active_branch, along_branch
from .shapes import is_json, top_values

_MAPPING = re.compile(r'"mapping"\s*:\s*\{')
_NODE = re.compile(r'"current_node"\s*:|"author"\s*:\s*\{')
_MARKUP = re.compile("( ?)\ue200([^\ue200\ue201]*)\ue201|[\ue203-\ue206]| ?【\\d+(?::\\d+)?†[^【】]*】")
_ENTITY_NAME = re.compile(r'entity\ue202\["[^"]*", ?"([^"]*)"')
_THINKING = ("thoughts", "reasoning_recap")
_CONTEXT_FIELDS = ("user_profile", "user_instructions", "model_set_context")


def recognises(source: Source) -> bool:
    return is_json(source) and bool(_MAPPING.search(source.head) and _NODE.search(source.head))


def _in_place_of(markup: re.Match[str]) -> str:
    """Citations go. An entity's name is part of the sentence."""
    entity = _ENTITY_NAME.match(markup[2] or "")
    return markup[1] + entity[1] if entity else ""


def _text(content: Record, left_out: Counter[str]) -> tuple[str, tuple[str, ...]]:
    texts: list[str] = []
    for part in as_list(content.get("parts")) or [content.get("text") or ""]:
        words = part if isinstance(part, str) else as_object(part).get("text")
        if isinstance(words, str):
            texts.append(words)
        else:
            left_out["attachment"] += 1
    text = "\n\n".join(texts).strip()
    if "\ue200" in text or "\ue203" in text or "【" in text:
        text, count = _MARKUP.subn(_in_place_of, text)
        return text.strip(), ("citation",) if count else ()
    return text, ()


def _entries(source: Source, key: str, message: Record, number: int, left_out: Counter[str]) -> list[ChatEntry]:
    if not message:
        return []
    role, content = as_object(message.get("author")).get("role"), as_object(message.get("content"))
    kind, metadata = as_string(content.get("content_type")), as_object(message.get("metadata"))
    if role == "tool" or kind in _THINKING:
        left_out["tool_result" if role == "tool" else "thinking"] += 1
        return []
    sent_at, recipient = parse_time(message.get("create_time"), source.timezone), message.get("recipient")
    if role == "assistant" and recipient and recipient != "all":
        return [ToolCall(key, 0, as_text(recipient) or "unknown", sent_at)]
    text, wrappers = _text(content, left_out)
    reason = None
    if kind.endswith("_editable_context"):
        text = "\n\n".join(filter(None, (as_string(content.get(name)) for name in _CONTEXT_FIELDS)))
        role, reason = "system", "runtime_context"
    elif role not in ("user", "assistant") or metadata.get("is_visually_hidden_from_conversation"):
        role, reason = "system", "system_prompt" if role == "system" else "runtime_context"
    if not text and role != "user":
        left_out["no_text"] += 1
        return []
    entry = Message(key, role, text, number, sent_at, machine_reason=reason if text else "no_text", wrappers=wrappers)
    if role == "assistant":
        entry.model = as_text(metadata.get("model_slug"))
        entry.stop_reason = as_text(as_object(metadata.get("finish_details")).get("type"))
    return [entry]


def _document(source: Source, chat: Record, parts: Counter[str]) -> Document:
    left_out = Counter[str]()
    messages: dict[str, Record] = {}
    parents: dict[str, str | None] = {}
    for key, node in chat["mapping"].items():
        node = as_object(node)
        messages[key], parents[key] = as_object(node.get("message")), as_text(node.get("parent"))
    tip = as_text(chat.get("current_node"))
    branch = active_branch(parents, tip, lambda key: parse_time(messages[key].get("create_time")))
    identifier = as_text(chat.get("conversation_id"), chat.get("id"))
    identifier = identifier or digest(chat.get("create_time"), [messages[key] for key in branch[:3]])
    return conversation(
        source,
        along_branch(messages, branch, partial(_entries, source), left_out),
        left_out,
        part=distinct(identifier, parts),
        title=as_text(chat.get("title")),
        event_time=parse_time(chat.get("create_time"), source.timezone),
        conversation_id=identifier,
        chat_type="direct",
        channel="chatgpt",
    )


def read(source: Source) -> Iterator[Document]:
    parts, passed = Counter[str](), Counter[str]()
    for _, chat in top_values(source, passed):
        if not isinstance(as_object(chat).get("mapping"), dict):
            passed["bad_line"] += 1
        elif chat.get("is_do_not_remember") is True and not source.corpus.include_deleted:
            passed["unwanted"] += 1
        else:
            yield _document(source, chat, parts)
    if count := passed["unwanted"]:
        source.notice = (
            "do_not_remember",
            f"{count:,} conversation(s) are marked as not to be remembered. Set the corpus's `include_deleted` to read them.",
        )
    note_passed_over(source, "bad_entries", passed["bad_line"], "item(s) that are not conversations", not parts)


READER = Reader("chatgpt", recognises, read)
