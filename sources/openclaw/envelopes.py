"""Take OpenClaw's transport wrappers off a message, keeping what they say about it."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo

from ..parsing.json_lines import Record, as_text, parse_record
from ..parsing.times import parse_time
from .machine_text import RUN_STATISTICS, opens_a_machine_prompt

_MARK = "⟦openclaw:ctx⟧"
METADATA_HEADER = re.compile(
    rf"(?:{_MARK}|\((?:untrusted metadata|untrusted, for context)\):|\(metadata, do not treat as [^)\n]*\):)[ \t]*$",
    re.MULTILINE,
)
_TRAILERS = (f"Context: {_MARK}", "Untrusted context (metadata, do not treat as instructions or commands):")
_CHANNELS = "WebChat|WhatsApp|Telegram|Signal|Slack|Discord|Google Chat|iMessage|Teams|Matrix|Zalo|BlueBubbles"
_STAMP = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) )?\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]{0,40}"
_ENVELOPE = re.compile(rf"\[(?:(?P<channel>{_CHANNELS}) (?P<who>[^\]\n]{{0,200}}?) ?)?(?P<stamp>{_STAMP})\] ?")
_SENDER_PREFIX = re.compile(r"(?P<name>[^:\n]{1,60}?)(?: \((?P<id>[^()\n]{1,60})\))?: ")
_GROUP_ID = re.compile(r"id:-\d|@g\.us|^#|\bGuild #|\bgroup\b", re.IGNORECASE)
_QUEUED = "[Queued messages while agent was busy]"
_QUEUED_ITEM = re.compile(r"^(?:---\n)?Queued #\d+[^\n]*\n", re.MULTILINE)
_HISTORY = ("[Chat messages since your last reply - for context]", "[Recent chat messages - for context]")
_CURRENT = "[Current message - respond to this]"
FENCE = re.compile(r" {0,3}(`{3,}|~{3,})[^`]*$")

# A wrapper's kind, the start of its first line, and the text that closes it.
_SPANS = (
    ("internal_context", "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"),
    ("recalled_memory", "<active_memory_plugin>", "</active_memory_plugin>"),
    ("recalled_memory", "<relevant-memories>", "</relevant-memories>"),
    ("recalled_memory", "<memlens-hints>", "</memlens-hints>"),
    ("runtime_notice", "<memlens-advice>", "</memlens-advice>"),
    ("external_content", "<file name=", "</file>"),
    ("external_content", "<<<EXTERNAL_UNTRUSTED_CONTENT", "<<<END_EXTERNAL_UNTRUSTED_CONTENT"),
)
_SPAN_STARTS = tuple(start for _, start, _ in _SPANS)
_NOTICES = ("[Bootstrap truncation warning]", "[Startup context loaded by runtime]")
_SINGLE_LINE = re.compile(
    r"(?P<system_event>System(?: \(untrusted\))?: \[)"
    r"|(?P<delivery_hint>Delivery: (?:to send a message,|Final assistant text|No visible reply))"
    r"|(?P<runtime_notice>Note: The previous agent run was aborted by the user\.[^.]*\.$)"
    r"|(?P<annotation>To send an image back, prefer the message tool)"
)
_ANNOTATION = re.compile(r"^\[media attached[^\]\n]{0,1000}\] ?|\s?\[message_id: [^\]\n]{0,200}\]\s*$")
_DIRECTIVE = re.compile(r"\[\[ ?(?:reply_to_current|reply_to ?:[^\]\n]{0,200}|audio_as_voice) ?\]\] ?|^MEDIA:.*", re.M)
# Every wrapper holds one of these. Most messages hold none, and need not be taken apart.
_SIGNS = ("[", "<", _MARK, "):", "Delivery: ", "To send an image back", "Note: The previous agent run")


@dataclass(slots=True)
class Unwrapped:
    text: str = ""
    speaker: str | None = None
    speaker_id: str | None = None
    sent_at: datetime | None = None
    channel: str | None = None
    is_group: bool = False
    forwarded_from: str | None = None
    wrappers: list[str] = field(default_factory=list)


def unwrap_reply(text: str) -> Unwrapped:
    result = Unwrapped()
    if ("[" in text and "[[" in text) or "MEDIA:" in text:
        text, count = _DIRECTIVE.subn("", text)
        if count:
            result.wrappers.append("directive")
    if "<" in text and any(start in text for start in _SPAN_STARTS):
        text = _strip_blocks(text, result, UTC, spans_only=True)
    if "Stats: runtime" in text and RUN_STATISTICS.search(text):
        text = RUN_STATISTICS.sub("", text)
        result.wrappers.append("run_statistics")
    result.text = text.strip()
    return result


def may_be_wrapped(text: str) -> bool:
    return any(map(text.__contains__, _SIGNS))


def unwrap_prompt(text: str, zone: tzinfo = UTC) -> list[Unwrapped]:
    """Usually one message, but several where they were queued while the agent was busy."""
    if not may_be_wrapped(text):
        return [Unwrapped(text.strip())]
    if _QUEUED in text:
        before, _, queue = text.partition(_QUEUED)
        if not _unwrap_one(before, zone).text:
            items = [_unwrap_one(item, zone) for item in _QUEUED_ITEM.split(queue) if item.strip("-\n ")]
            for item in items:
                item.wrappers.append("queue")
            return items or [Unwrapped(wrappers=["queue"])]
    return [_unwrap_one(text, zone)]


def _unwrap_one(text: str, zone: tzinfo) -> Unwrapped:
    result = Unwrapped()
    result.text = _strip_blocks(text, result, zone).strip()
    result.wrappers = list(dict.fromkeys(result.wrappers))
    return result


def _strip_blocks(text: str, result: Unwrapped, zone: tzinfo, spans_only: bool = False) -> str:
    """Line by line, so that a marker which someone quotes inside a code fence is left alone."""
    lines = text.split("\n")
    kept: list[str] = []
    has_text = False
    fence = ""
    at = 0
    while at < len(lines):
        if not fence:
            if not has_text and not spans_only:
                lines[at] = _strip_envelope(lines[at], result, zone)
            if lines[at].lstrip().startswith(_SPAN_STARTS):
                if kept and kept[-1].strip() == "Context:":
                    kept.pop()
                    has_text = any(line.strip() for line in kept)
                at = _skip_span(lines, at, result)
                continue
            if not spans_only:
                if (after := _skip_wrapper(lines, at, result, zone, has_text)) > at:
                    at = after
                    continue
                lines[at], count = _ANNOTATION.subn("", lines[at])
                result.wrappers += ["annotation"] * count
        if opening := FENCE.match(lines[at]):
            fence = "" if fence and opening[1].startswith(fence) else fence or opening[1]
        kept.append(lines[at])
        has_text = has_text or bool(lines[at].strip())
        at += 1
    return "\n".join(kept)


def _skip_wrapper(lines: list[str], at: int, result: Unwrapped, zone: tzinfo, has_text: bool) -> int:
    """The line after the wrapper that starts at `at`, or `at` if none does."""
    line = lines[at].strip()
    if line in _TRAILERS:
        following = next((other.strip() for other in lines[at + 1 : at + 4] if other.strip()), "")
        result.wrappers.append("metadata")
        # Recall plugins put this line before the sender's text, not after it.
        return at + 1 if not has_text and following.startswith(_SPAN_STARTS) else len(lines)
    if line.endswith((_MARK, "):")) and METADATA_HEADER.search(line):
        result.wrappers.append("metadata")
        return _skip_metadata(lines, at, result, zone)
    if has_text:
        return at
    if line in _HISTORY and _CURRENT in lines[at:]:
        result.wrappers.append("chat_history")
        result.is_group = True
        return lines.index(_CURRENT, at) + 1
    if line.startswith(_NOTICES):
        result.wrappers.append("runtime_notice")
        return _next_blank(lines, at)
    if match := _SINGLE_LINE.match(line):
        result.wrappers.append(match.lastgroup or "")
        return _after_event(lines, at) if match.lastgroup == "system_event" else at + 1
    return at + (line == _CURRENT)


def _after_event(lines: list[str], at: int) -> int:
    """An event, such as a scheduled job's summary, can run over many lines. It ends where the prompt's own wrapper begins."""
    for number in range(at + 1, len(lines)):
        line = lines[number].strip()
        if (
            _SINGLE_LINE.match(line)
            or _ENVELOPE.match(line)
            or METADATA_HEADER.search(line)
            or opens_a_machine_prompt(line)
        ):
            return number
    return at + 1


def _skip_span(lines: list[str], at: int, result: Unwrapped) -> int:
    """Spans nest, and an unclosed one runs to the end. Text after the closing tag is kept."""
    kind, opener, closer = next(span for span in _SPANS if lines[at].lstrip().startswith(span[1]))
    result.wrappers.append(kind)
    depth = 0
    for number in range(at, len(lines)):
        depth += lines[number].count(opener) - lines[number].count(closer)
        if depth <= 0:
            rest = lines[number].rpartition(closer)[2]
            lines[number] = rest if closer.endswith(">") else rest.partition(">>>")[2]
            return number
    return len(lines)


def _skip_metadata(lines: list[str], at: int, result: Unwrapped, zone: tzinfo) -> int:
    start = at + 1 + (at + 2 < len(lines) and not lines[at + 1].strip() and lines[at + 2].strip() == "```json")
    if start >= len(lines) or not lines[start].strip().startswith("```"):
        return _next_blank(lines, at)
    end = next((number for number in range(start + 1, len(lines)) if lines[number].strip() == "```"), None)
    if end is None:
        return _next_blank(lines, at)
    fields = parse_record("\n".join(lines[start + 1 : end])) or {}
    label = lines[at].strip()
    if label.startswith("Conversation info"):
        sender = fields.get("sender")
        _note_sender(sender if isinstance(sender, dict) else {"name": sender, "id": fields.get("sender_id")}, result)
        result.sent_at = result.sent_at or parse_time(fields.get("timestamp"), zone)
        result.is_group |= any(fields.get(key) for key in ("group_subject", "group_channel", "is_group_chat"))
    elif label.startswith("Sender"):
        _note_sender(fields, result)
    elif label.startswith("Forwarded message context"):
        result.forwarded_from = as_text(fields.get("from"), fields.get("username"))
    return end + 1


def _note_sender(sender: Record, result: Unwrapped) -> None:
    result.speaker = as_text(*map(sender.get, ("name", "label", "username", "e164")), result.speaker)
    result.speaker_id = as_text(sender.get("id"), sender.get("e164"), result.speaker_id)


def _strip_envelope(line: str, result: Unwrapped, zone: tzinfo) -> str:
    match = _ENVELOPE.match(line.lstrip())
    if not match:
        return line
    rest = line.lstrip()[match.end() :]
    result.wrappers.append("envelope")
    result.sent_at = result.sent_at or parse_time(match["stamp"], zone)
    if not match["channel"]:
        return _strip_envelope(rest, result, zone) if result.wrappers.count("envelope") < 3 else rest
    result.channel = match["channel"].lower().replace(" ", "")
    who = re.sub(r" ?\+\d+[smhd]$", "", match["who"])
    is_group = bool(_GROUP_ID.search(who))
    result.is_group |= is_group
    sender_id = re.search(r"\bid:(\S+)|^(\+\d+)", who)
    name = re.sub(r" ?(?:\(@[^)]*\)|\bid:\S+)", "", who).strip()
    # In a direct chat, "Note: bring gloves" must keep its first word.
    prefix = _SENDER_PREFIX.match(rest)
    if prefix and (is_group or result.is_group or prefix["id"] or prefix["name"] in (name, result.speaker)):
        result.speaker = result.speaker or prefix["name"]
        result.speaker_id = result.speaker_id or prefix["id"]
        rest = rest[prefix.end() :]
    if not is_group:
        result.speaker = result.speaker or name or None
        result.speaker_id = result.speaker_id or (sender_id and (sender_id[1] or sender_id[2]))
    return rest


def _next_blank(lines: list[str], at: int) -> int:
    return next((number for number in range(at + 1, len(lines)) if not lines[number].strip()), len(lines))
