"""A rule, and what it yields."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ...sources.history.git import Commit
from ..fixes.edits import Edit
from ..notes.model import Line, Note

Row = Mapping[str, Any]
Tier = Literal["sure", "lead"]
Reads = Literal["notes", "verdicts", "transcripts", "warehouse"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    cause: str
    """Findings of one kind with the same cause are decided together."""
    evidence: str
    suggested_fix: str
    lines: Sequence[Line] = ()
    """The lines at fault."""
    others: Sequence[Line] = ()
    """Lines that are concerned and not at fault: the copy to keep, or the later statement."""
    edits: Sequence[Edit] = ()
    chunks: Sequence[Row] = ()
    """Rows of accepted blocks at fault, for a finding that is not about a note's lines."""
    place: Row | None = None
    """Where it is reported. By default at its first line or chunk."""
    turns: Sequence[str] = ()
    """Citations of the turns or calls at fault, for a finding about a transcript."""
    about: object = None
    """What tells it from another finding of its kind on the same text."""
    is_pattern: bool = False
    """Whether `about` alone names it, so that it stays the same finding as its lines come and go."""
    details: Mapping[str, Any] = field(default_factory=dict)
    confidence: float | None = None
    """By default that of its rule's tier."""
    judge: str = "rule"
    is_doubted: bool = False
    """Makes a lead of this one, though its rule is sure."""
    proved_by: Sequence[Commit | None] = ()
    """The commits that made its lines untrue. None stands for a change that is not committed."""
    exposure: float = 1
    """Multiplies its harm."""


@dataclass(frozen=True)
class Rule:
    id: str
    kind: str
    tier: Tier
    weight: float
    """The harm of one finding, from 1 for an untidy note to 100 for a secret."""
    action: str
    fix: Literal["safe", "review"] | None
    """`safe` if the agent is told the same things after its edits. Those of `review` wait for the owner."""
    reads: Reads
    explanation: str
    check: Callable[[Any], Iterable[Finding]]

    @property
    def summary(self) -> str:
        return " ".join(self.explanation.partition("\n\n")[0].split())


def rule(
    kind: str,
    tier: Tier,
    weight: float = 3,
    action: str = "check",
    fix: Literal["safe", "review"] | None = None,
    reads: Reads = "notes",
) -> Callable[[Callable[[Any], Iterable[Finding]]], Rule]:
    """Make a rule of a function. Its name is the rule's id, and its docstring the explanation."""

    def declare(check: Callable[[Any], Iterable[Finding]]) -> Rule:
        if tier not in ("sure", "lead") or fix not in ("safe", "review", None) or (tier, fix) == ("lead", "safe"):
            raise ValueError(f"{check.__name__}: a rule is sure or a lead, and only a sure one can have a safe fix.")
        return Rule(check.__name__, kind, tier, weight, action, fix, reads, inspect.getdoc(check) or "", check)

    return declare


def excerpt(text: str, limit: int = 240) -> str:
    flat = " ".join(text.split())
    return f'"{flat}"' if len(flat) <= limit else f'"{flat[: limit - 1]}…"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def extent(lines: Sequence[Line]) -> str:
    """For example "12 lines in 3 files"."""
    return f"{counted(len(lines), 'line')} in {counted(len({line.note for line in lines}), 'file')}"


def at_lines(document: Row | Note, start: int, end: int | None = None) -> Row:
    fields = vars(document) if isinstance(document, Note) else document
    place = {name: fields[name] for name in ("corpus", "agent", "scope", "document_id", "path")}
    return place | {"start_line": start, "end_line": end or start}


def in_file(note: Note) -> str:
    """Words a cause, so that the owner decides on one prompt file at a time and on other notes together."""
    if note.role == "prompt" or note.is_loaded:
        return note.path
    return {"curated": "curated notes", "history": "daily notes and logs", "other": "other documents"}[note.role]
