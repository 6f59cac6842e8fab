"""Claude Code's transcripts: `~/.claude/projects/<project>/<session>.jsonl`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..conversations import ChatEntry, checksum, conversation, note_bad_lines
from ..following import FOLLOWER
from ..parsing.json_lines import START, Position, Record, as_list, as_object, as_string, as_text, records, text_in
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source, ToolCall
from ..tools.calls import CallLog
from ..tools.outcomes import Result
from ..tools.usage import Meter, count
from .blocks import content_of
from .branches import rewound
from .claude_code_prompts import CONTEXT, Prompt, prompt_of, said_in_result
from .shapes import opening_rows

_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def recognises(source: Source) -> bool:
    return any(
        (row.get("type") in ("user", "assistant") and "message" in row and ("uuid" in row or "sessionId" in row))
        or (row.get("type") == "summary" and "leafUuid" in row)
        or row.get("type") in ("file-history-snapshot", "queue-operation")
        for row in opening_rows(source)
    )


@dataclass
class _Outline:
    session_id: str | None = None
    folder: str | None = None
    titles: dict[str, str | None] = field(default_factory=dict)
    rewinds: dict[int, int] = field(default_factory=dict)
    """From the line of a prompt that was taken back to the line of the one that replaced it."""
    queued: dict[int, str] = field(default_factory=dict)
    """By line, the prompts that were typed while the agent was busy, and that no later row repeats."""
    prompts: dict[str | None, tuple[int, object]] = field(default_factory=dict)
    """The line and id of the last typed prompt under each parent."""


def _is_reply_or_result(line: bytes) -> bool:
    return (
        b'"type":"progress","data":' in line[:600]
        or b'"tool_use_id"' in line
        or b'"role":"assistant"' in line
        or b'"role": "assistant"' in line
    )


def _content(row: Record) -> tuple[object, object]:
    """Return the row's kind and content. A prompt from the queue can come as an attachment."""
    attachment = as_object(row.get("attachment"))
    if row.get("type") == "attachment" and attachment.get("type") == "queued_command":
        return "user", attachment.get("prompt")
    return row.get("type"), as_object(row.get("message")).get("content")


def _extend_outline(outline: _Outline, source: Source, since: Position) -> None:
    """Parallel tools and hooks make false forks, so only two typed prompts with one parent count as a rewind."""
    prompts = outline.prompts
    for line, row in records(source, Counter(), is_unneeded=_is_reply_or_result, since=since):
        kind, content = _content(row)
        if kind == "user":
            outline.session_id = as_text(row.get("sessionId")) or outline.session_id
            outline.folder = outline.folder or as_text(row.get("cwd"))
            prompt = None if "toolUseResult" in row else prompt_of(row, content, Counter())
            _dequeue(outline.queued, prompt)
            parent = as_text(row.get("parentUuid"))
            if parent and row["type"] == "user" and prompt and prompt.machine_reason in (None, "pasted_plan"):
                earlier, uuid = prompts.get(parent, (0, row.get("uuid")))
                if uuid != row.get("uuid"):
                    outline.rewinds[earlier] = line
                if uuid != row.get("uuid") or not earlier:
                    prompts[parent] = (line, row.get("uuid"))
        elif kind == "queue-operation":
            prompt = prompt_of(row, row.get("content"), Counter())
            if row.get("operation") == "popAll":  # The person took it back into the editor.
                _dequeue(outline.queued, prompt)
            elif row.get("operation") == "enqueue" and prompt and _is_queued_by_a_person(prompt):
                outline.queued[line] = prompt.text
        elif kind != "assistant" and isinstance(kind, str) and kind in _TITLES:
            outline.titles[kind] = as_text(row.get(_TITLES[kind]))


def _is_queued_by_a_person(prompt: Prompt) -> bool:
    """Commands and the runtime's notifications wait in the same queue."""
    return not prompt.machine_reason and not prompt.text.startswith(("/", '{"'))


def _dequeue(queued: dict[int, str], prompt: Prompt | None) -> None:
    """Several queued prompts can arrive in one row, each on lines of its own."""
    for line, text in list(queued.items()) if prompt else ():
        if prompt and f"\n{text}\n" in f"\n{prompt.text}\n":
            del queued[line]


class _Transcript:
    def __init__(self, source: Source) -> None:
        self._source, self._outline, self._left_out = source, _Outline(), Counter[str]()
        self._calls, self._meter = CallLog(), Meter()
        self._is_driven_by_a_program, self._is_empty = False, True

    def go_on(self, source: Source, since: Position, earlier: list[ChatEntry]) -> Document | None:
        self._source, outline = source, self._outline
        rewinds, queued = dict(outline.rewinds), set(outline.queued)
        _extend_outline(outline, source, since)
        entries = self._calls.settled(self._unsettled(since))
        if since != START:
            if outline.rewinds != rewinds or not queued <= outline.queued.keys():
                return None
            entries = [*earlier, *entries]
        return conversation(
            source,
            entries,
            self._left_out,
            title=as_text(*map(outline.titles.get, _TITLES)),
            conversation_id=outline.session_id or source.name.partition(".")[0],
            chat_type="direct",
            channel="claude-code",
            working_folder=outline.folder,
        )

    def _unsettled(self, since: Position) -> Iterator[ChatEntry]:
        resumes_at = 0
        for line, row in records(self._source, self._left_out, is_unneeded=self._is_progress, since=since):
            if line in self._outline.rewinds:
                resumes_at = max(resumes_at, self._outline.rewinds[line])
            if entries := self._row_entries(line, row):
                self._is_empty = False
                _name_across_sessions(entries, row)
                yield from rewound(entries, self._left_out) if line < resumes_at else entries
        note_bad_lines(self._source, self._left_out, self._is_empty)

    def _is_progress(self, line: bytes) -> bool:
        """These repeat a subagent's rows and a command's output so far, and can be most of a file."""
        is_progress = b'"type":"progress","data":' in line[:600] and line.endswith(b"}\n")
        self._left_out["bookkeeping"] += is_progress
        return is_progress

    def _row_entries(self, line: int, row: Record) -> list[ChatEntry]:
        kind, content = _content(row)
        if kind == "assistant":
            return self._reply(line, row, content)
        if line in self._outline.queued:
            prompts = [Prompt(self._outline.queued[line], None, ("queue",))]
            row = row | {"uuid": f"queued-{row.get('timestamp') or line}"}
        elif kind == "user":
            row = as_object(row.get("attachment")) | row if "attachment" in row else row
            prompts = [*self._results(row, content), prompt_of(row, content, self._left_out)]
        else:
            self._left_out["unknown_entry" if as_object(row.get("message")) else "bookkeeping"] += 1
            return []
        return [self._message(line, row, prompt, part) for part, prompt in enumerate(filter(None, prompts))]

    def _message(self, line: int, row: Record, prompt: Prompt, part: int) -> Message:
        role = "system" if prompt.machine_reason in CONTEXT else "user"
        if role == "user":
            self._is_driven_by_a_program = prompt.machine_reason == "program"
        sent_at = parse_time(row.get("timestamp"), self._source.timezone)
        message = Message(as_text(row.get("uuid")) or f"line-{line}", role, prompt.text, line, sent_at, part=part)
        message.machine_reason, message.wrappers = prompt.machine_reason, prompt.wrappers
        return message

    def _results(self, row: Record, content: object) -> Iterator[Prompt | None]:
        for block in as_list(content):
            if isinstance(block, dict) and block.get("type") == "tool_result":
                call_id, text, is_error = (
                    as_text(block.get("tool_use_id")),
                    text_in(block.get("content")),
                    block.get("is_error") is True,
                )
                if not row.get("isSidechain"):
                    yield said_in_result(row, self._calls.name_of(call_id), text, is_error)
                self._calls.end(call_id, Result(text, is_error, as_object(row.get("toolUseResult"))))

    def _reply(self, line: int, row: Record, value: object) -> list[ChatEntry]:
        body, content = as_object(row.get("message")), content_of(value, self._left_out)
        uuid, usage = as_text(row.get("uuid")) or f"line-{line}", as_object(body.get("usage"))
        sent_at = parse_time(row.get("timestamp"), self._source.timezone)
        tokens = count(*map(usage.get, _INPUT_TOKENS)), count(usage.get("output_tokens"))
        self._meter.add(*tokens, row.get("costUSD"), as_text(body.get("id")))
        entries: list[ChatEntry] = []
        if text := "\n\n".join(content.texts).strip():
            reply = Message(uuid, "assistant", text, line, sent_at, model=as_text(body.get("model")))
            reply.stop_reason = as_text(body.get("stop_reason"))
            if row.get("isSidechain") or self._is_driven_by_a_program:
                reply.machine_reason = "subagent" if row.get("isSidechain") else "program"
            elif row.get("isApiErrorMessage") or reply.model == "<synthetic>":
                reply.machine_reason = "failed_turn" if row.get("isApiErrorMessage") else "empty_reply"
                reply.model = None
            self._meter.charge(reply)
            entries.append(reply)
        for number, (name, block) in enumerate(zip(content.tools, content.calls, strict=True), 1):
            call = ToolCall(uuid, number, name, sent_at, line=line)
            self._calls.folder = as_text(row.get("cwd"))
            self._calls.begin(as_text(block.get("id")), call, as_object(block.get("input")))
            entries.append(call)
        return entries


def _name_across_sessions(entries: list[ChatEntry], row: Record) -> None:
    """A resumed session replays rows under its own id, so a row is known by what it holds, not by its session."""
    text = entries[0].text if isinstance(entries[0], Message) else ""
    held = checksum(text, checksum(as_string(row.get("timestamp"))))
    for entry in entries:
        entry.first_said_in, entry.part = "claude-code", entry.part + held


def read(source: Source) -> Iterator[Document]:
    return FOLLOWER.read(source, lambda: _Transcript(source))


READER = Reader("claude_code", recognises, read)
