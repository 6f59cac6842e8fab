"""Find the lines of a note that OpenClaw's transport wrote, mostly in the summaries that it saves of each session."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from .envelopes import FENCE, METADATA_HEADER, unwrap_prompt, unwrap_reply
from .machine_text import prompt_reason, reply_reason

PROMOTION_TAG = re.compile(r" ?\[score=[\d.]+ [^\[\]]*\]")
"""What dreaming puts after each line that it promotes to MEMORY.md."""
_SESSION_FIELD = re.compile(r"- \*\*(?:Session Key|Session ID|Source|Reason)\*\*: ")
_TURN = re.compile(r"(user|assistant):(?: |$)")
_NEW_SESSION = re.compile(r"\W*(?:New session started|Session reset)\b[^\n]{0,200}")
_MEDIA_STUB = re.compile(r"<media:\w+>(?: \(\d+ \w+\))?|\[User sent media without caption\]")
_HEADER_LINES = 12


def noise_lines(lines: Sequence[str]) -> set[int]:
    """Return their indexes. A line that holds any of a real message is not among them."""
    header = list(takewhile(lambda line: not _TURN.match(line), lines[:_HEADER_LINES]))
    noise = {number for number, line in enumerate(header) if _SESSION_FIELD.match(line)}
    if not noise or not any(line.startswith("# Session: ") for line in header):
        return {number for block in metadata_blocks(lines) for number in block}
    starts = [number for number, line in enumerate(lines) if _TURN.match(line)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        noise.update(start + offset for offset in _noise_in_turn(lines[start:end]))
    return noise


def _noise_in_turn(lines: Sequence[str]) -> list[int]:
    """Unwrap the turn as in a transcript, and return the lines of which nothing is left."""
    role, _, opening = lines[0].partition(":")
    lines = [opening, *lines[1:]]
    text = "\n".join(lines).strip()
    said = [line.strip() for message in _messages(role, text) for line in message.split("\n") if line.strip()]
    if not said:
        return list(range(len(lines)))
    noise = []
    # From the end, since wrappers come first and may quote the message's own words.
    for number in reversed(range(len(lines))):
        if said and _holds(lines[number].strip(), said[-1]):
            said.pop()
        elif lines[number].strip() or number == 0:
            noise.append(number)
    # If the message cannot be traced to its lines, all of them stay.
    return [] if said else noise


def _messages(role: str, text: str) -> list[str]:
    if role == "assistant":
        reply = unwrap_reply(text).text
        # A real reply can end in a line that only signals to the host, such as HEARTBEAT_OK.
        return [] if _NEW_SESSION.fullmatch(reply) else [line for line in reply.split("\n") if not reply_reason(line)]
    prompts = unwrap_prompt(text)
    typed = [one.text for one in prompts if not prompt_reason(one.text, None, None, has_sender=bool(one.speaker))]
    return [message for message in typed if not _MEDIA_STUB.fullmatch(message)]


def _holds(line: str, said: str) -> bool:
    """Whether the line is those words, but for a stamp, a tag or a sender's name beside them."""
    return (
        line == said
        or (said in line and line.startswith("["))
        or line.endswith(f": {said}")
        or line.startswith(f"{said} [")
    )


def metadata_blocks(lines: Sequence[str]) -> Iterator[range]:
    """Yield the lines of each metadata header with its JSON. One that is quoted inside a code block is an example."""
    fence, start = "", None
    for number, line in enumerate(lines):
        if not (mark := FENCE.match(line)):
            continue
        if not fence:
            fence = mark[1]
            is_metadata = number > 0 and line.strip() == "```json" and METADATA_HEADER.search(lines[number - 1])
            start = number - 1 if is_metadata else None
        elif line.strip().startswith(fence) and line.strip() == mark[1]:
            fence = ""
            if start is not None:
                yield range(start, number + 1)
