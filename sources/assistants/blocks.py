"""Message content as model APIs write it: a string, or a list of typed blocks."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..parsing.json_lines import Record, as_text

_TEXT = {"text", "input_text", "output_text", "voice_note", None}
_CALLS = {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call"}
_MEDIA = {"image", "image_url", "input_image", "input_audio", "document", "file", "input_file"}
_LEFT_OUT = {
    **dict.fromkeys(("thinking", "redacted_thinking", "reasoning"), "thinking"),
    **dict.fromkeys(("tool_result", "tool-result", "web_search_tool_result", "mcp_tool_result"), "tool_result"),
    **dict.fromkeys(("token_budget", "injected_prompt_block"), "bookkeeping"),
}
_OPENING_TAG = re.compile(r"\s*<([\w-]{1,40})(?: [^<>\n]{0,500})?>")


class Content(NamedTuple):
    texts: list[str]
    tools: list[str]
    has_media: bool = False
    calls: Sequence[Record] = ()
    """The block of each of `tools`."""


def content_of(value: object, left_out: Counter[str]) -> Content:
    if isinstance(value, str):
        return Content([value], [])
    texts: list[str] = []
    tools: list[str] = []
    calls: list[Record] = []
    has_media = False
    for block in value if isinstance(value, list) else [value] if value else []:
        if not isinstance(block, dict):
            block = {"text": as_text(block) or ""}
        kind = block.get("type")
        kind = kind if isinstance(kind, str) else None
        if kind in _TEXT and isinstance(block.get("text"), str):
            texts.append(block["text"])
        elif kind in _CALLS:
            tools.append(as_text(block.get("name"), block.get("toolName")) or "unknown")
            calls.append(block)
        elif kind in _MEDIA:
            has_media = True
            left_out["attachment"] += 1
        else:
            left_out[_LEFT_OUT.get(kind or "", "unknown_block")] += 1
    return Content(texts, tools, has_media, calls)


def peel(text: str, tags: Mapping[str, object]) -> tuple[str, list[tuple[str, str]]]:
    """The text without the elements that a runtime put around it, and their tags and contents.

    A tag in the middle, or one left open, was typed by a person and stays.
    """
    if "<" not in text:
        return text.strip(), []
    found: list[tuple[str, str]] = []
    start, end = 0, len(text.rstrip())
    while (opening := _OPENING_TAG.match(text, start)) and opening[1] in tags:
        close = text.find(f"</{opening[1]}>", opening.end())
        if close < 0:
            break
        found.append((opening[1], text[opening.end() : close].strip()))
        start = close + len(opening[1]) + 3
    while tag := next((tag for tag in tags if text.endswith(f"</{tag}>", start, end)), None):
        at = text.rfind(f"\n<{tag}>", start, end)
        if at < 0:
            break
        found.append((tag, text[at + len(tag) + 3 : end - len(tag) - 3].strip()))
        end = at
        while end > start and text[end - 1].isspace():
            end -= 1
    return text[start:end].strip(), found
