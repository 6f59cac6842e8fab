"""Codex CLI's rollouts: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`, plain or Zstandard."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..conversations import ChatEntry, checksum, conversation, note_bad_lines
from ..parsing.json_lines import Record, as_list, as_object, as_string, as_text, records
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source, ToolCall
from ..tools.calls import CallLog
from ..tools.usage import Meter, count
from .blocks import content_of, peel
from .branches import rewound
from .codex_history import rows_with_history
from .codex_tools import arguments_of, result_of
from .shapes import opening_rows

_TAGS = {
    **dict.fromkeys(("user_instructions", "environment_context", "skill", "user_action"), "runtime_context"),
    **dict.fromkeys(("user_shell_command", "subagent_notification"), "tool_result"),
    **dict.fromkeys(("recommended_plugins", "codex_internal_context", "goal_context"), "runtime_context"),
    **dict.fromkeys(("hook_prompt", "in-app-browser-context"), "runtime_context"),
    "turn_aborted": "interruption",
}
_INSTRUCTIONS, _BEFORE_A_REQUEST = (
    "# AGENTS.md instructions",
    ("# Context from my IDE", "# Files mentioned", "## My request"),
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_SPOKEN_EVENTS = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}


def recognises(source: Source) -> bool:
    return any(
        (row.get("type") in ("session_meta", "response_item") and isinstance(row.get("payload"), dict))
        or row.get("record_type") == "state"
        or (source.name.startswith("rollout-") and row.get("type") == "message" and "role" in row)
        for row in opening_rows(source, 5)
    )


def _opened(line: int, row: Record) -> tuple[object, Record]:
    """The first releases wrote the header and the items bare."""
    if "payload" in row:
        return row.get("type"), as_object(row["payload"])
    if "type" in row:
        return "response_item", row
    return "session_meta" if line == 1 else "event_msg", row


@dataclass
class _Outline:
    header: Record = field(default_factory=dict)
    ancestor: str | None = None
    """A fork copies its parent's rows, header included, so the last header names the first of the family."""
    has_items: bool = False
    rollbacks: dict[int, int] = field(default_factory=dict)
    """From the line of the first prompt that was undone to the line that undid it."""


def _is_ordinary(line: bytes) -> bool:
    return b'"payload"' in line and b'"session_meta"' not in line and b'"thread_rolled_back"' not in line


def _outline(source: Source) -> _Outline:
    outline = _Outline()
    has_rollbacks = False
    for line, row in records(source, Counter(), is_unneeded=_is_ordinary):
        kind, item = _opened(line, row)
        has_rollbacks |= item.get("type") == "thread_rolled_back"
        if kind == "session_meta":
            if not outline.header or item.get("id") != outline.header.get("id"):
                outline.ancestor = as_text(item.get("forked_from_id"), item.get("id"))
            outline.header = outline.header or item
    spoken = records(source, Counter(), is_unneeded=lambda line: b'"role"' not in line)
    outline.has_items = any(
        _opened(*row)[1].get("role") in ("user", "assistant") and not _is_context(*row) for row in spoken
    )
    outline.rollbacks = _rollbacks(source) if has_rollbacks else {}
    return outline


def _is_context(line: int, row: Record) -> bool:
    item = _opened(line, row)[1]
    return item.get("role") == "user" and _prompt(item, Counter())[1] is not None


def _as_item(event: Record) -> Record | None:
    """Return the message that an `event_msg` row announces, shaped as a `response_item`."""
    event = as_object(event.get("item")) if event.get("type") == "item_completed" else event
    if not (role := _SPOKEN_EVENTS.get(as_string(event.get("type")))):
        return None
    texts = [as_string(as_object(part).get("text")) for part in as_list(event.get("content"))]
    return {"type": "message", "role": role, "content": as_text(event.get("message")) or "\n".join(texts)}


def _rollbacks(source: Source) -> dict[int, int]:
    rollbacks: dict[int, int] = {}
    turns: list[int] = []
    rows = records(source, Counter(), is_unneeded=lambda line: b'"user"' not in line and b"rolled_back" not in line)
    for line, row in rows:
        kind, item = _opened(line, row)
        undone = item.get("num_turns") if item.get("type") == "thread_rolled_back" else None
        if kind == "response_item" and item.get("role") == "user":
            turns += [line] if _prompt(item, Counter())[1] in (None, "no_text") else []
        elif turns and isinstance(undone, int) and undone > 0:
            rollbacks[turns[-undone:][0]] = line
            del turns[-undone:]
    return rollbacks


def _prompt(item: Record, left_out: Counter[str]) -> tuple[str, str | None, tuple[str, ...]]:
    content = content_of(item.get("content"), left_out)
    typed: list[str] = []
    kinds: list[str] = []
    for block in content.texts:
        text, elements = peel(block, _TAGS)
        if elements:
            kinds += [_TAGS[tag] for tag, _ in elements]
        if text.startswith(_INSTRUCTIONS):
            kinds.append("runtime_context")
        elif text.startswith(_BEFORE_A_REQUEST) and (request := _REQUEST.search(text)):
            kinds.append("runtime_context")
            typed.append(text[request.end() :].strip())
        elif text and not (content.has_media and text.startswith(("<image", "</image>"))):
            typed.append(text)
    text = "\n\n".join(typed)
    return text, None if text else kinds[0] if kinds else "no_text", tuple(dict.fromkeys(kinds))


def _message(item: Record, line: int, left_out: Counter[str]) -> Message | None:
    role = item.get("role")
    if role == "user":
        text, reason, wrappers = _prompt(item, left_out)
        if reason == "tool_result":
            left_out[reason] += 1
            return None
        role = "user" if reason in (None, "no_text") else "system"
        return Message("", role, text, line, machine_reason=reason, wrappers=wrappers)
    text = "\n\n".join(content_of(item.get("content"), left_out).texts).strip()
    if not text:
        left_out["no_text"] += 1
        return None
    if role == "assistant":
        return Message("", "assistant", text, line)
    return Message("", "system", text, line, machine_reason="system_prompt")


def _entries(source: Source, outline: _Outline, calls: CallLog, left_out: Counter[str]) -> Iterator[ChatEntry]:
    """`event_msg` rows repeat the conversation, so they are read only where there are no `response_item` rows."""
    origin = outline.header.get("source")
    is_subagent = "subagent" in as_object(origin) or bool(outline.header.get("parent_thread_id"))
    model, resumes_at, number, history = None, 0, 0, 0
    meter, last_entry = Meter(), None
    before_undone = None
    for line, row, part in rows_with_history(source, outline.header, left_out):
        kind, item = _opened(line, row)
        if kind == "event_msg" and not outline.has_items and (announced := _as_item(item)):
            kind, item = "response_item", announced
        if part == "undone":
            before_undone = before_undone or (number, history)
        elif before_undone:
            (number, history), before_undone = before_undone, None
        shape = as_string(item.get("type")) if kind == "response_item" else ""
        if part == "own" and line in outline.rollbacks:
            resumes_at = max(resumes_at, outline.rollbacks[line])
        entry: ChatEntry | None = None
        if shape == "message":
            entry = _message(item, line, left_out)
        elif shape.endswith("_call"):
            entry = ToolCall("", 0, as_text(item.get("name")) or shape.removesuffix("_call"), None, line=line)
            calls.begin(as_text(item.get("call_id")), entry, arguments_of(item))
        elif kind == "compacted":
            entry = Message("", "system", as_string(item.get("message")), line, machine_reason="compaction")
        elif shape.endswith("_output") or shape == "reasoning":
            left_out["thinking" if shape == "reasoning" else "tool_result"] += 1
            calls.end(as_text(item.get("call_id")), result_of(item))
        elif item.get("type") == "token_count":
            left_out["bookkeeping"] += 1
            _record_usage(as_object(item.get("info")), meter, last_entry)
        else:
            model = as_text(item.get("model"), model) if kind == "turn_context" else model
            left_out["unknown_entry" if "role" in item else "bookkeeping"] += 1
        if entry is None:
            continue
        moment = parse_time(row.get("timestamp"), source.timezone)
        if isinstance(entry, Message):
            entry.sent_at, entry.model = moment, model if entry.role == "assistant" else None
            entry.machine_reason = entry.machine_reason or ("subagent" if is_subagent else None)
            history = checksum(entry.text, history)
        else:
            entry.called_at, history = moment, checksum(entry.name, history)
        number, last_entry = number + 1, entry
        # Rows have no ids. These are equal in a fork and its parent for just as long as their histories are.
        entry.message_id, entry.first_said_in = f"{number}-{history:08x}", outline.ancestor
        if part == "undone" or (part == "own" and line < resumes_at):
            yield from rewound([entry], left_out)
        elif part == "own":
            yield entry
    note_bad_lines(source, left_out, not number)


def _record_usage(info: Record, meter: Meter, last_entry: ChatEntry | None) -> None:
    """It follows the call that it counts, and can be sent twice. The running total tells one call from the next."""
    usage, total = as_object(info.get("last_token_usage")), as_object(info.get("total_token_usage"))
    call_id = as_text(total.get("total_tokens"))
    meter.add(count(usage.get("input_tokens")), count(usage.get("output_tokens")), call_id=call_id)
    if isinstance(last_entry, Message) and last_entry.role == "assistant":
        meter.charge(last_entry)


def read(source: Source) -> Iterator[Document]:
    outline, left_out, calls = _outline(source), Counter[str](), CallLog()
    calls.folder = as_text(outline.header.get("cwd"))
    document = conversation(
        source,
        calls.settled(_entries(source, outline, calls, left_out)),
        left_out,
        event_time=parse_time(outline.header.get("timestamp"), source.timezone),
        conversation_id=as_text(outline.header.get("id")) or source.name.partition(".")[0],
        chat_type="direct",
        channel="codex",
        working_folder=calls.folder,
    )
    if outline.ancestor and outline.ancestor != document.conversation_id:
        # A fork stamps its parent's messages with its own time, so the parent's copies must win although it ends earlier.
        document.copy_rank = 0
    yield document


READER = Reader("codex", recognises, read)
