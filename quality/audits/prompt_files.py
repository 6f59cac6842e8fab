"""How full each prompt file is, which of its lines the host leaves out, and what to move to make room."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from .finding import AgentNotes, Finding, at_lines, counted, excerpt
from .hosts import HOST_NAMES, Limit, PromptFile, Unit, utf16_length
from .notes import Line, spans
from .trimming import lines_to_move

WARN_FROM = 0.9
TRIM_TO = 0.8
# What Claude Code's docs advise for a CLAUDE.md. The host loads a longer one whole.
_ADVISED_LINES = 200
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
    wide = sum(character > "\u2e7f" for character in text) if not text.isascii() else 0
    return wide + round((len(text) - wide) / 4)


def usage(prompt: PromptFile) -> Usage | None:
    found = [_usage(_loaded_lines(prompt), limit) for limit in prompt.limits]
    cut = [one for one in found if one.lost]
    return min(cut, key=lambda one: one.lost.start) if cut else max(found, key=lambda one: one.share, default=None)


def _loaded_lines(prompt: PromptFile) -> dict[int, str]:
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


def prompt_file_rows(memory: AgentNotes) -> Iterator[dict[str, Any]]:
    for prompt in memory.prompts:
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


def find_over_budget(memory: AgentNotes) -> Iterator[Finding]:
    for prompt in memory.prompts:
        used = usage(prompt)
        if used and used.share >= WARN_FROM:
            yield _over_budget(prompt, used, memory.spare)
        elif prompt.note.name == "CLAUDE.md" and (count := len(_loaded_lines(prompt))) > _ADVISED_LINES:
            yield _long_for_its_host(prompt, count)


def _over_budget(prompt: PromptFile, used: Usage, spare: set[Line]) -> Finding:
    note, limit, host = prompt.note, used.limit, HOST_NAMES[prompt.host]
    lost = [line for line in note.lines if line.number in used.lost]
    room = "that are left of the total for all prompt files" if limit.is_shared else f"that {host} allows"
    evidence = f"It has {used.size:,} of the {limit.most:,} {limit.unit} {room}. {_consequence(prompt, used, lost)}"
    moved = _trimming(prompt, spare)
    state = "is cut short" if used.lost else "is full" if used.share > 1 else "is nearly full"
    how = f"`memlens patch` moves {counted(len(moved), 'line')} of detail to" if moved else "Move detail to"
    return Finding(
        kind="over_budget",
        rule="cut_short" if used.lost else "nearly_full",
        is_sure=True,
        cause=f"{note.path} {state} in {host}",
        action="shorten",
        confidence=0.99,
        evidence=evidence,
        suggested_fix=f"{how} a note that the agent can look up, and {'leaves' if moved else 'leave'} a pointer to it.",
        lines=lost,
        place=at_lines(note, *((used.lost[0], used.lost[-1]) if used.lost else (1, note.lines[-1].number))),
        about=None if used.lost else (note.path, prompt.host),
        details={
            "characters": utf16_length(note.text.rstrip()),
            "size": used.size,
            "limit": limit.most,
            "unit": limit.unit,
            "host": prompt.host,
            "move": [[start, end] for _, start, end in spans(moved)],
        },
        exposure=1 if lost else 2,
    )


def _consequence(prompt: PromptFile, used: Usage, lost: Sequence[Line]) -> str:
    if used.limit.refuses_writes:
        return "At the limit, the agent can save nothing more."
    if not used.lost:
        return f"Past that, its {'middle' if used.limit.tail else 'end'} is left out of the prompt."
    is_digested = prompt.host == "openclaw" and prompt.note.name == "AGENTS.md"
    fate = "reach the model only as a short digest" if is_digested else "never reach the model"
    said = next((line.text for line in lost if line.is_prose), None)
    return f"Lines {used.lost[0]} to {used.lost[-1]} {fate}." + (f" They begin: {excerpt(said, 120)}" if said else "")


def _trimming(prompt: PromptFile, spare: set[Line]) -> list[Line]:
    """Enough to come well under each limit. Hermes's tool counts entries and owns its file, so nothing moves there."""
    moved: list[Line] = []
    for limit in prompt.limits if prompt.host != "hermes" else ():
        sizes = {number: size_of(line, limit.unit) for number, line in _loaded_lines(prompt).items()}
        excess = sum(sizes.values()) - TRIM_TO * limit.most - sum(sizes.get(line.number, 0) for line in moved)
        moved += lines_to_move(prompt.note, sizes, excess, spare | set(moved))
    return moved


def _long_for_its_host(prompt: PromptFile, count: int) -> Finding:
    return Finding(
        kind="over_budget",
        rule="longer_than_advised",
        cause="CLAUDE.md files that are longer than advised",
        action="shorten",
        confidence=0.5,
        evidence=f"It has {count:,} lines. Claude Code loads them all, and advises under {_ADVISED_LINES}.",
        suggested_fix="Move what is needed only sometimes to a rule with `paths`, or to a skill.",
        place=at_lines(prompt.note, 1, prompt.note.lines[-1].number),
        about=(prompt.note.path, "advised"),
        exposure=0.3,
    )
