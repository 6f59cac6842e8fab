"""Chats that coding tools save as Markdown: SpecStory's history, and aider's `.aider.chat.history.md`."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from ...store.hashing import digest
from ..conversations import ChatEntry, checksum, conversation, distinct
from ..parsing.times import at_clock, find_date, parse_time
from ..records import Document, Message, Reader, Source, ToolCall
from .claude_code_prompts import CONTEXT, prompt_of

_TURN = re.compile(r"^_\*\*(User|Agent|Assistant)((?: \([^\n]*\))?)\*\*_[ \t]*$", re.MULTILINE)
_SESSION = re.compile(r"<!-- [\w ]+ Session (\S+) \(")
_TOOL = re.compile(r'^Tool use: \*\*([\w.-]+)\*\*|<tool-use [^>]*data-tool-name="([^"]+)"', re.MULTILINE)
_NOT_SAID = re.compile(
    r"<(think|tool-use|details)\b.*?(?:</\1>|\Z)|^(?:Tool use: \*\*|\*\*Agent task list:\*\*).*|^---\s*\Z",
    re.DOTALL | re.MULTILINE,
)
_AIDER_START = re.compile(r"# aider chat started at (.*)")


def _specstory_entries(source: Source, text: str, left_out: Counter[str]) -> Iterator[ChatEntry]:
    turns, line, counted, history = list(_TURN.finditer(text)), 1, 0, 0
    for number, (turn, end) in enumerate(zip(turns, [*(one.start() for one in turns[1:]), len(text)], strict=False), 1):
        line, counted = line + text.count("\n", counted, turn.start()), turn.start()
        body, details = text[turn.end() : end].strip(), turn[2]
        history = checksum(body, history)
        key, sent_at = f"{number}-{history:08x}", parse_time(details.strip(" ()"), source.timezone)
        if turn[1] == "User":
            prompt = prompt_of({"isSidechain": "(sidechain)" in details}, body.removesuffix("---").strip(), left_out)
            if prompt:
                role = "system" if prompt.machine_reason in CONTEXT else "user"
                yield Message(key, role, prompt.text, line, sent_at, machine_reason=prompt.machine_reason)
            continue
        if said := _NOT_SAID.sub("", body).strip():
            model = re.match(r" \((?!sidechain|\d{4}-)([^ )]+)", details)
            reason = "subagent" if "(sidechain)" in details else None
            yield Message(key, "assistant", said, line, sent_at, model=model and model[1], machine_reason=reason)
        for part, tool in enumerate(_TOOL.finditer(body), 1):
            yield ToolCall(key, part, tool[1] or tool[2], sent_at, line=line)


def _read_specstory(source: Source) -> Iterator[Document]:
    text, left_out = source.text(), Counter[str]()
    session, title = _SESSION.search(text, 0, 2000), re.search(r"(?m)^# (.{0,300})", text[:2000])
    found = title and find_date(title[1])
    yield conversation(
        source,
        _specstory_entries(source, text, left_out),
        left_out,
        title=title and title[1],
        event_time=at_clock(found[0], title[1], source.timezone) if found and title else None,
        conversation_id=session[1] if session else source.name.removesuffix(".md"),
        chat_type="direct",
        channel="specstory",
    )


def _aider_messages(lines: list[tuple[int, str]], left_out: Counter[str]) -> Iterator[Message]:
    """A person's lines begin with `####`, aider's own output with `>`, and the rest is the model's."""
    marked, is_fenced = [], False
    for number, line in lines:
        if line.startswith("#### ") and line.endswith("  "):  # So an unclosed fence cannot swallow the next prompt.
            is_fenced = False
        is_fenced ^= line.startswith("```")
        kind = (
            "assistant"
            if is_fenced
            else "user"
            if line.startswith("#### ")
            else "tool"
            if re.match(r">(?: |$)", line)
            else "assistant"
        )
        marked.append((kind, number, line[5:].rstrip() if kind == "user" else line))
    for kind, group in groupby(marked, lambda row: row[0]):
        rows = list(group)
        text = "\n".join(line for *_, line in rows).strip()
        if kind == "tool":
            left_out["tool_result"] += 1
        elif text and text != "<blank>":
            first = next(number for _, number, line in rows if line.strip())
            said = re.sub(r"^/(?:ask|code|architect) +", "", text) if kind == "user" else text
            reason = "command" if kind == "user" and re.match(r"/[a-z-]+(?: |$)|!", said) else None
            yield Message(str(first - lines[0][0]), kind, said, first, machine_reason=reason, part=checksum(text))


def _read_aider(source: Source) -> Iterator[Document]:
    sessions: list[tuple[str, list[tuple[int, str]]]] = [("", [])]
    for number, line in enumerate(source.lines(), 1):
        if start := _AIDER_START.fullmatch(line.strip()):
            sessions.append((start[1], []))
        else:
            sessions[-1][1].append((number, line))
    parts = Counter[str]()
    for started, lines in sessions:
        left_out = Counter[str]()
        if messages := list(_aider_messages(lines, left_out)):
            name = distinct(digest(started, messages[0].text)[:12], parts)
            yield conversation(
                source,
                messages,
                left_out,
                part=name,
                event_time=parse_time(started, source.timezone),
                conversation_id=f"aider:{name}",
                chat_type="direct",
                channel="aider",
            )


def _is_specstory(source: Source) -> bool:
    return source.suffix == ".md" and source.head.lstrip().startswith("<!-- Generated by SpecStory")


def _is_aider(source: Source) -> bool:
    return source.suffix == ".md" and bool(_AIDER_START.match(source.head.lstrip()))


SPECSTORY = Reader("specstory", _is_specstory, _read_specstory)
AIDER = Reader("aider", _is_aider, _read_aider)
