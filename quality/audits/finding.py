"""What a detector is given, and what it yields."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from ...analysis.citations import cite
from ...sources.history.git import Repositories
from ...store.access import narrowest
from ...store.hashing import digest
from ...store.settings.declared import Settings
from .hosts import PromptFile
from .notes import OUTDATED_MARK, Line, Note, spans
from .wordings import without_digits

Row = Mapping[str, Any]

_WEIGHTS = {
    "secret": 100,
    "instruction": 60,
    "recall_failing": 80,
    "untrusted_write": 25,
    "lost_write": 30,
    "unsaved_instruction": 28,
    "ignored_rule": 10,
    "repeated_failure": 8,
    "over_budget": 20,
    "denylist": 25,
    "dossier": 15,
    "unsupported_claim": 15,
    "contradiction": 10,
    "dangling_link": 8,
    "dead_reference": 7,
    "response": 5,
    "junk": 4,
    "stale": 4,
    "sensitive": 4,
    "duplicate": 3,
    "broken_link": 3,
    "outdated_page": 3,
    "front_matter": 2,
    "orphan": 1,
    "undated": 0.5,
}
# How often a note of each role reaches the model.
_REACH = {"prompt": 3, "curated": 1.5, "history": 0.5, "other": 0.3}
_HISTORY_HALF_LIFE_DAYS = 180


@dataclass
class AgentNotes:
    """All that the audits of notes need. They read no store, and run no model."""

    agent: str
    notes: Sequence[Note]
    prompts: Sequence[PromptFile]
    settings: Settings
    now: datetime
    chats: Sequence[Note] = ()
    """People's messages, which can replace what a note says."""
    repositories: Repositories = field(default_factory=Repositories)
    decided: frozenset[str] = frozenset()
    """The content keys that have a decision."""
    spare: set[Line] = field(default_factory=set)
    """Lines already found to be junk or copies. Later detectors pass over them, so that one cause makes one finding."""

    @cached_property
    def title_counts(self) -> Counter[str]:
        """How often each heading or lead-in stands in the notes, with its digits masked."""
        lines = (line for note in self.notes for line in note.lines)
        return Counter(
            without_digits(line.text) for line in lines if line.shape == "heading" or line.text.endswith(":")
        )

    @cached_property
    def last_written(self) -> datetime:
        """When the agent last wrote to its memory, as far as is known."""
        lines = (line for note in self.notes if note.role != "other" for line in note.lines)
        return max(filter(None, (line.written.earliest for line in lines)), default=self.now)

    def standing_lines(self) -> Iterable[Line]:
        return (line for note in self.notes if note.is_standing for line in note.lines if line not in self.spare)


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: str
    rule: str
    """Names the rule, whose precision is measured on its own."""
    is_sure: bool = False
    cause: str
    action: str
    confidence: float
    evidence: str
    suggested_fix: str
    lines: Sequence[Line] = ()
    """The lines at fault."""
    others: Sequence[Line] = ()
    """Lines that are concerned and not at fault: the copy to keep, or the later statement."""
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
    judge: str = "rule"
    exposure: float = 1

    def row(self, now: datetime) -> dict[str, Any]:
        ranges = spans(self.lines)
        place = self.place or (at_lines(*ranges[0]) if ranges else self.chunks[0])
        key = self.content_key(place)
        reach = max((_reach(line, now) for line in self.lines), default=1)
        citations = [cite(note.corpus, note.path, start, end) for note, start, end in ranges]
        return {
            **{name: place[name] for name in ("corpus", "agent", "document_id", "path", "start_line", "end_line")},
            **{
                name: getattr(self, name)
                for name in ("kind", "rule", "cause", "action", "evidence", "suggested_fix", "judge")
            },
            "finding_id": key[:12],
            "content_key": key,
            "group_id": "g" + digest(self.kind, self.cause, place["agent"], self.is_sure)[:7],
            "tier": "sure" if self.is_sure else "lead",
            "status": "open",
            "confidence": round(self.confidence, 3),
            "harm": round(_WEIGHTS[self.kind] * self.confidence * self.exposure * reach, 2),
            "scope": self._scope(place),
            "chunk_ids": self._chunk_ids(),
            "block_ids": self._block_ids(),
            "citations": [*citations, *self.turns]
            or [cite(c["corpus"], c["path"], c["start_line"], c["end_line"]) for c in self.chunks],
            "details": json.dumps(self.details, default=str),
        }

    def content_key(self, place: Row) -> str:
        """Decisions in journals are stored under it, so the way that it is made must never change."""
        texts = {OUTDATED_MARK.sub("", block.text) for line in (*self.lines, *self.others) for block in line.blocks}
        texts |= {OUTDATED_MARK.sub("", chunk["text"]) for chunk in self.chunks}
        return content_key(self.kind, self.about, place["agent"], self._scope(place), () if self.is_pattern else texts)

    def _scope(self, place: Row) -> str:
        """It may quote any of its lines, so it is as private as the most private."""
        notes = {line.note.scope for line in (*self.lines, *self.others)}
        return narrowest([*notes, *(row["scope"] for row in (place, *self.chunks))])

    def _chunk_ids(self) -> list[str]:
        lines = (*self.others, *self.lines) if self.kind == "duplicate" else (*self.lines, *self.others)
        ids = [block.chunk_id for line in lines for block in line.blocks if block.chunk_id]
        return list(dict.fromkeys([*ids, *(block.get("served_as", block["chunk_id"]) for block in self.chunks)]))

    def _block_ids(self) -> list[str]:
        ids = [block.block_id for line in self.lines for block in line.blocks if block.chunk_id]
        return list(dict.fromkeys([*ids, *(block["chunk_id"] for block in self.chunks)]))


def content_key(kind: str, about: object, agent: str, scope: str, texts: Iterable[str]) -> str:
    return digest(kind, about, agent, scope, sorted(texts))


def _reach(line: Line, now: datetime) -> float:
    reach, written = _REACH[line.note.role], line.written.moment
    if line.note.role == "history" and written:
        return reach * (1 + 0.5 ** (max((now - written).days, 0) / _HISTORY_HALF_LIFE_DAYS)) / 2
    return reach


def excerpt(text: str, limit: int = 240) -> str:
    flat = " ".join(text.split())
    return f'"{flat}"' if len(flat) <= limit else f'"{flat[: limit - 1]}…"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def at_lines(document: Row | Note, start: int, end: int | None = None) -> Row:
    fields = vars(document) if isinstance(document, Note) else document
    place = {name: fields[name] for name in ("corpus", "agent", "scope", "document_id", "path")}
    return place | {"start_line": start, "end_line": end or start}


def in_file(note: Note) -> str:
    """Words a cause, so that the owner decides on one prompt file at a time and on other notes together."""
    if note.role == "prompt":
        return note.path
    return {"curated": "curated notes", "history": "daily notes and logs", "other": "other documents"}[note.role]
