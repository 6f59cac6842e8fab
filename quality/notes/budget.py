"""How full each prompt file is, and which of its lines the host leaves out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from ...sources.finding.agent_files import HOST_NAMES
from .host_matter import host_fields
from .prompt_files import Limit, PromptFile, Unit, utf16_length

_WIDE = re.compile(r"[^\x00-\u2e7f]")
WARN_FROM = 0.9
_LEFT_OUT = re.compile(r"\A---[ \t]*\n.*?\n---[ \t]*\n|^<!--(?:(?!-->).)*-->[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Usage:
    """Of the limit that a file comes closest to."""

    limit: Limit
    size: int
    lost: range
    """The numbers of the lines that the host leaves out."""

    @property
    def share(self) -> float:
        return self.size / max(self.limit.most, 1)


def size_of(text: str, unit: Unit) -> int:
    """Of one line with its line end."""
    return {"lines": 1, "bytes": len(text.encode(errors="replace")) + 1, "characters": utf16_length(text) + 1}[unit]


def estimate_tokens(text: str) -> int:
    """Models differ. About four bytes of English make a token, and so does each character of Chinese or Japanese."""
    wide = 0 if text.isascii() else len(_WIDE.findall(text))
    return wide + round((len(text) - wide) / 4)


def usage(prompt: PromptFile) -> Usage | None:
    found = [_usage(_loaded_lines(prompt), limit) for limit in prompt.limits]
    cut = [one for one in found if one.lost]
    return min(cut, key=lambda one: one.lost.start) if cut else max(found, key=lambda one: one.share, default=None)


def _loaded_lines(prompt: PromptFile) -> dict[int, str]:
    if prompt.loaded == "description":
        first_words = next((line.text for line in prompt.note.lines if line.shape != "front_matter"), "")
        return {1: str(host_fields(prompt.note).get("description", first_words))}
    text, skipped = prompt.note.text.rstrip(), set[int]()
    for match in _LEFT_OUT.finditer(text) if prompt.skips_comments else ():
        first = text.count("\n", 0, match.start()) + 1
        skipped.update(range(first, first + match[0].rstrip("\n").count("\n") + 1))
    return {number: line for number, line in enumerate(text.split("\n"), 1) if number not in skipped}


def _usage(lines: dict[int, str], limit: Limit) -> Usage:
    ends = list(accumulate(size_of(line, limit.unit) for line in lines.values()))
    # The last line has no line end.
    size = ends[-1] - (limit.unit != "lines") if ends else 0
    if size <= limit.most or limit.refuses_writes:
        return Usage(limit, size, range(0))
    head, tail = limit.most * limit.head, size - limit.most * limit.tail
    lost = [number for number, start, end in zip(lines, [0, *ends], ends, strict=False) if end > head and start < tail]
    return Usage(limit, size, range(lost[0], lost[-1] + 1))


def prompt_file_rows(prompts: Sequence[PromptFile]) -> Iterator[dict[str, Any]]:
    for prompt in (prompt for prompt in prompts if prompt.loaded != "on_demand"):
        used, note = usage(prompt), prompt.note
        lost = used.lost if used else range(0)
        kept = "\n".join(line for number, line in _loaded_lines(prompt).items() if number not in lost)
        yield {
            **{name: getattr(note, name) for name in ("document_id", "corpus", "agent", "scope", "path")},
            "host": prompt.host,
            "loaded": prompt.loaded,
            "tokens": estimate_tokens(kept),
            "size": used.size if used else utf16_length(kept),
            "unit": used.limit.unit if used else "characters",
            "size_limit": used and used.limit.most,
            "room": used and used.limit.most - used.size,
            "lines_lost": len(lost),
            "first_line_lost": lost[0] if lost else None,
            "last_line_lost": lost[-1] if lost else None,
        }


def fullness(prompt: PromptFile, used: Usage) -> str:
    """Say how large the file is beside its limit, and whether that limit was assumed."""
    limit, host = used.limit, HOST_NAMES[prompt.host]
    room = "that are left of the total for all prompt files" if limit.is_shared else f"that {host} allows"
    assumed = (
        f" That limit is assumed: it is {host}'s default, and no setting of it was found." if limit.is_assumed else ""
    )
    return f"It has {used.size:,} of the {limit.most:,} {limit.unit} {room}.{assumed}"


def size_details(prompt: PromptFile, used: Usage) -> dict[str, object]:
    return {
        "characters": utf16_length(prompt.note.text.rstrip()),
        "size": used.size,
        "limit": used.limit.most,
        "unit": used.limit.unit,
        "host": prompt.host,
        "is_assumed": used.limit.is_assumed,
    }
