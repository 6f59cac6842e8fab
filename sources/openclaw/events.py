"""Turn a session's events into a conversation. JSONL files and the database hold the same events."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress

from ...store.decoding import tidy
from ..conversations import ChatEntry, forwarded, note_unknown
from ..parsing.json_lines import Record, as_object, as_text, text_in
from ..parsing.times import parse_time
from ..records import Document, Message, Source, ToolCall
from ..tools.calls import CallLog
from ..tools.outcomes import Result
from ..tools.usage import Meter, count
from .envelopes import may_be_wrapped, unwrap_prompt, unwrap_reply
from .machine_text import prompt_reason, reply_reason
from .sessions import Session

_BOOKKEEPING = ("reset", "custom", "model_change", "thinking_level_change", "label", "session_info")
_INJECTED = {"compaction": "summary", "branch_summary": "summary", "custom_message": "content"}
_KNOWN_TYPES = ("message", *_BOOKKEEPING, *_INJECTED)
_INJECTED_TYPES = tuple(_INJECTED)
_ORIGIN_FIELDS = frozenset(("__openclaw", "provenance", "senderId", "senderName", "senderLabel"))
_ROOT = -1
Events = Iterable[tuple[int, Record]]


class _Outline:
    """The first pass: how the events hang together, without their text."""

    def __init__(self, left_out: Counter[str]) -> None:
        self.left_out = left_out
        self.header: Record = {}
        self._lines, self._parents = array("q"), array("q")
        self._tip, self._has_links = _ROOT, False
        self._by_id: dict[str | None, int] = {}

    def scan(self, events: Events) -> Events:
        """Passes on the events that the second pass needs."""
        by_id = self._by_id
        for line, event in events:
            kind = event.get("type")
            if kind == "session":
                self.header = self.header or event
                continue
            # Links only ever point backwards, so there can be no cycle.
            link = "targetId" if kind == "leaf" else "parentId"
            target = as_text(event.get(link))
            parent = by_id.get(target, self._tip) if target else _ROOT if link in event else self._tip
            if kind == "leaf":
                self._tip = by_id[as_text(event.get("id"))] = parent
                continue
            node = by_id[as_text(event.get("id"))] = len(self._lines)
            self._has_links = self._has_links or bool(target)
            self._lines.append(line)
            self._parents.append(parent)
            if kind in _KNOWN_TYPES and event.get("appendMode") != "side":
                self._tip = node
            role = as_object(event.get("message")).get("role") if kind == "message" else None
            is_said = role in ("user", "assistant") or kind in _INJECTED_TYPES
            if not is_said:
                self.left_out[_left_out_reason(kind, role)] += 1
            if is_said or kind == "model_change" or role == "toolResult":
                yield line, event

    def rewound_lines(self) -> set[int]:
        is_rewound = bytearray([self._has_links]) * len(self._lines)
        at = self._tip
        while at != _ROOT:
            is_rewound[at] = False
            at = self._parents[at]
        return set(compress(self._lines, is_rewound))


@dataclass
class _Transcript:
    """The second pass: what each event says."""

    source: Source
    left_out: Counter[str]
    agent_name: str | None
    model: str | None = None
    said_in_group: set[bool] = field(default_factory=set)
    calls: CallLog = field(default_factory=CallLog)
    meter: Meter = field(default_factory=Meter)

    def entries(self, line: int, event: Record) -> Sequence[ChatEntry]:
        kind, event_id = event.get("type"), as_text(event.get("id")) or f"line-{line}"
        if kind == "model_change":
            self.model = as_text(event.get("modelId"))
            return ()
        body, zone = as_object(event.get("message")), self.source.timezone
        if body.get("role") == "toolResult":
            result = Result(text_in(body.get("content")), body.get("isError") is True, as_object(body.get("details")))
            self.calls.end(as_text(body.get("toolCallId")), result)
            return ()
        sent_at = parse_time(body.get("timestamp"), zone) or parse_time(event.get("timestamp"), zone)
        if kind in _INJECTED_TYPES:
            text = self._text(event.get(_INJECTED[kind]))
            return [Message(event_id, "system", text, line, sent_at, machine_reason=kind)]
        if body.get("role") != "user":
            return self._reply(body, event_id, line, sent_at)
        raw = self._text(body.get("content"))
        if _ORIGIN_FIELDS.isdisjoint(body) and not may_be_wrapped(raw) and (text := raw.strip()):
            if not (reason := prompt_reason(text, None, None, has_sender=False)):
                self.said_in_group.add(False)
            return [Message(event_id, "user", text, line, sent_at, machine_reason=reason)]
        return [*self._prompts(raw, body, event_id, line, sent_at)]

    def _prompts(self, raw: str, body: Record, event_id: str, line: int, sent_at: datetime | None) -> Iterable[Message]:
        recorded, provenance = as_object(body.get("__openclaw")), as_object(body.get("provenance"))
        sender_id = as_text(recorded.get("senderId"), body.get("senderId"))
        name = _sender_name(body)
        is_owner = recorded.get("senderIsOwner")
        parts = unwrap_prompt(raw, self.source.timezone)
        if is_owner is False or any("external_content" in part.wrappers for part in parts):
            self.calls.outside.add(
                "a message from someone else" if is_owner is False else "an attachment or a mail", raw
            )
        for number, part in enumerate(parts):
            reason = prompt_reason(
                part.text,
                as_text(provenance.get("kind")),
                as_text(provenance.get("sourceTool")),
                bool(sender_id),
            )
            if not part.text:
                injected = [kind for kind in part.wrappers if kind not in ("metadata", "envelope", "annotation")]
                reason = reason or (injected[0] if injected else "no_text")
            if not reason:
                self.said_in_group.add(part.is_group)
            # The recorded sender is only the last of several queued ones.
            is_own = len(parts) > 1 and part.speaker
            message = Message(
                event_id,
                "user",
                part.text,
                line,
                sent_at or part.sent_at,
                speaker=part.speaker
                if is_own
                else as_text(name, part.speaker, recorded.get("senderUsername"), sender_id),
                speaker_id=part.speaker_id if is_own else sender_id or part.speaker_id,
                is_owner=is_owner if isinstance(is_owner, bool) and not is_own else None,
                channel=part.channel or as_text(as_object(recorded.get("transport")).get("channel")),
                machine_reason=reason,
                wrappers=tuple(part.wrappers),
                part=number,
            )
            yield (
                forwarded(message, part.text, part.forwarded_from, part=0)
                if part.forwarded_from and not reason
                else message
            )

    def _reply(self, body: Record, event_id: str, line: int, sent_at: datetime | None) -> list[ChatEntry]:
        content, stop_reason = body.get("content"), as_text(body.get("stopReason"))
        text, wrappers = self._text(content), ()
        if text:
            unwrapped = unwrap_reply(text)
            text, wrappers = unwrapped.text, tuple(unwrapped.wrappers)
        if usage := as_object(body.get("usage")):
            input_tokens = count(usage.get("input"), usage.get("cacheRead"), usage.get("cacheWrite"))
            self.meter.add(input_tokens, count(usage.get("output")), as_object(usage.get("cost")).get("total"))
        entries: list[ChatEntry] = []
        if text or stop_reason in ("error", "aborted"):
            reply = Message(event_id, "assistant", text, line, sent_at, _sender_name(body) or self.agent_name)
            reply.model, reply.stop_reason = as_text(body.get("model")) or self.model, stop_reason
            reply.machine_reason, reply.wrappers = reply_reason(text) if text else "failed_turn", wrappers
            self.meter.charge(reply)
            entries.append(reply)
        for number, block in enumerate(content if isinstance(content, list) else ()):
            if isinstance(block, dict) and block.get("type") == "toolCall":
                call = ToolCall(event_id, number, as_text(block.get("name")) or "unknown", sent_at, line=line)
                self.calls.begin(as_text(block.get("id")), call, as_object(block.get("arguments")))
                entries.append(call)
        if not entries:
            self.left_out["no_text"] += 1
        return entries

    def _text(self, content: object) -> str:
        if not isinstance(content, list):
            return tidy(content) if isinstance(content, str) else ""
        texts: list[str] = []
        for block in content:
            fields = {"type": "text", "text": block} if isinstance(block, str) else as_object(block)
            if fields.get("type") == "text" and isinstance(fields.get("text"), str):
                texts.append(fields["text"])
            elif fields.get("type") not in ("thinking", "toolCall", "image"):
                self.left_out["unknown_block"] += 1
        return tidy("\n\n".join(texts))


def _sender_name(body: Record) -> str | None:
    if _ORIGIN_FIELDS.isdisjoint(body):
        return None
    return as_text(as_object(body.get("__openclaw")).get("senderName"), body.get("senderName"), body.get("senderLabel"))


def _left_out_reason(kind: object, role: object) -> str:
    if role in ("toolResult", "bashExecution"):
        return "tool_result"
    return "bookkeeping" if kind in _BOOKKEEPING or role in ("custom", "hookMessage") else "unknown_entry"


class SessionReading:
    """One session, read whole or a part at a time."""

    def __init__(self, source: Source, left_out: Counter[str], session: Session, fallback_id: str) -> None:
        self.left_out, self._session, self._fallback_id = left_out, session, fallback_id
        self._outline, self._replies = _Outline(left_out), _MachineReplies(session)
        self._transcript = _Transcript(source, left_out, as_text(source.facts.get("agent_name")))
        self._rewound: Container[int] = set()
        self._first_time: datetime | None = None

    def read(
        self,
        source: Source,
        events: Events,
        active_lines: Sequence[int] | None = None,
        read_again: Callable[[bytearray], Events] | None = None,
    ) -> Document:
        """`active_lines` is the active branch where the database has it ready. Otherwise it is worked out.

        With `read_again`, which gives the flagged lines once more, no text is held and the entries are lazy.
        """
        said, self._rewound = _said(self._outline.scan(events), read_again), self._outline.rewound_lines()
        if active_lines is not None:
            by_line = dict(said)
            said = [*((line, by_line.pop(line)) for line in active_lines if line in by_line), *by_line.items()]
            self._rewound = by_line
        return self._document(source, said)

    def read_more(self, source: Source, events: Events) -> Document | None:
        """Return a document of the new entries alone, or None if they change what was read before."""
        header, said = self._outline.header, list(self._outline.scan(events))
        if self._outline.header != header or self._outline.rewound_lines() != self._rewound:
            return None
        return self._document(source, said)

    def _document(self, source: Source, said: Events) -> Document:
        session, header, calls = self._session, self._outline.header, self._transcript.calls
        calls.folder = as_text(header.get("cwd"))
        document = Document(
            kind="conversation",
            scope="private",
            title=session.title,
            conversation_id=as_text(header.get("id")) or self._fallback_id,
            channel=session.channel,
            account=session.account,
            left_out=self.left_out,
            working_folder=calls.folder,
        )
        _set_chat_type(document, source, session.chat_type)
        settled = calls.settled(self._entries(source, said, document))
        document.entries = list(settled) if isinstance(said, list) else settled
        return document

    def _entries(self, source: Source, said: Events, document: Document) -> Iterator[ChatEntry]:
        """At their end it sets what only they can tell of the document."""
        header, transcript, is_rewound = self._outline.header, self._transcript, self._rewound
        started = parse_time(header.get("timestamp"), source.timezone)
        parent = re.split(r"[/\\]", as_text(header.get("parentSession")) or "")[-1].partition(".jsonl")[0]
        first_time = started or self._first_time
        for line, event in said:
            for entry in transcript.entries(line, event):
                is_message = isinstance(entry, Message)
                if line in is_rewound:
                    entry.is_active = False
                    if is_message:
                        self.left_out["off_branch"] += 1
                elif is_message:
                    self._replies.mark(entry)
                    first_time = first_time or entry.sent_at
                if parent and started and ((entry.sent_at if is_message else entry.called_at) or started) < started:
                    entry.first_said_in = parent
                yield entry
        note_unknown(source, self.left_out)
        document.event_time = self._first_time = first_time
        document.event_time_basis = "conversation" if first_time else "mtime"
        # Without a stored type, a chat is a group only if every person's message says so.
        is_group = transcript.said_in_group == {True}
        _set_chat_type(document, source, self._session.chat_type or ("group" if is_group else None))


def read_session(
    source: Source,
    events: Events,
    left_out: Counter[str],
    session: Session,
    fallback_id: str,
    active_lines: Sequence[int] | None = None,
) -> Document:
    return SessionReading(source, left_out, session, fallback_id).read(source, events, active_lines)


def _said(events: Events, read_again: Callable[[bytearray], Events] | None) -> Events:
    if read_again is None:
        return list(events)
    flags = bytearray()
    for line, _ in events:
        flags += b"\1".rjust(line - len(flags), b"\0")
    return read_again(flags) if flags else []


def _set_chat_type(document: Document, source: Source, chat_type: str | None) -> None:
    document.chat_type = chat_type
    document.scope = (source.corpus.scope or "shared") if chat_type in ("group", "channel") else "private"


class _MachineReplies:
    """Models answer heartbeats in prose too, so a machine prompt marks every reply up to the next prompt."""

    def __init__(self, session: Session) -> None:
        self._always = self._prompt = session.machine_reason
        self._last_reply = ""

    def mark(self, message: Message) -> None:
        if message.role == "user":
            message.machine_reason = message.machine_reason or self._always
            # A picture or an attachment with no words is still a person's turn.
            prompt = None if message.machine_reason in ("no_text", "external_content") else message.machine_reason
            self._prompt, self._last_reply = prompt or self._always, ""
        elif message.role == "assistant":
            is_mirror = message.model == "delivery-mirror" and message.text == self._last_reply
            message.machine_reason = (
                message.machine_reason or self._prompt or ("delivery_mirror" if is_mirror else None)
            )
            self._last_reply = message.text
