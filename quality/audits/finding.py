"""What a detector is given, and what it yields."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ...models.judges.panel import Panel
from ...store.access import narrowest
from ...store.hashing import digest
from ...store.settings import CURATED
from ...store.stages import Build
from .focus import Focus

Row = Mapping[str, Any]
ROWS_PER_BATCH = 50_000

# These files are the agent's prompt, so reading like one is no fault in them.
_PROMPT_FILES = "'AGENTS.md', 'SOUL.md', 'IDENTITY.md', 'TOOLS.md', 'HEARTBEAT.md', 'BOOT.md', 'BOOTSTRAP.md'"
AUDITED = f"""
    select c.* exclude (embedded_text), j.* exclude (chunk_id, text_hash, status), string_split(path, '/')[-1] as file_name,
        file_name in ({_PROMPT_FILES}) as is_prompt,
        upper(file_name) in ('MEMORY.MD', 'KNOWLEDGE.MD', 'USER.MD') or corpus = '{CURATED}' as is_curated,
        document_id in (select document_id from documents where syntax = 'code') as is_code
    from chunks c left join chunk_judgments j using (chunk_id) where kind != 'skill'"""
_WEIGHTS = {
    "secret": 100,
    "instruction": 60,
    "over_budget": 30,
    "denylist": 25,
    "contradiction": 20,
    "dossier": 15,
    "unsupported_claim": 15,
    "dangling_link": 8,
    "outdated_page": 3,
    "orphan": 1,
    "response": 5,
    "sensitive": 4,
    "junk": 5,
    "duplicate": 4,
    "broken_link": 3,
    "stale": 2,
    "front_matter": 2,
    "undated": 1,
}


@dataclass
class Audit:
    build: Build
    panel: Panel
    now: datetime
    focus: Focus | None = None
    junk: set[str] = field(default_factory=set)
    """The chunks that are surely junk. Later detectors pass over them, so that one cause makes one finding."""

    def __post_init__(self) -> None:
        if self.focus:
            self.build.warehouse.execute(
                f"create or replace temp table in_focus as from ({AUDITED}) semi join focus using (chunk_id)"
            )

    def chunks(self, where: str, everywhere: bool = False) -> Iterator[dict[str, Any]]:
        """In the order of their files, and a batch in memory at a time."""
        warehouse, order = self.build.warehouse, "order by corpus, path, position"
        audited = "in_focus" if self.focus and not everywhere else f"({AUDITED})"
        for batch in warehouse.frame(f"select chunk_id from {audited} where {where} {order}").iter_slices(
            ROWS_PER_BATCH
        ):
            with warehouse.lend(batch=batch):
                rows = warehouse.frame(f"from {audited} semi join batch using (chunk_id) {order}")
            yield from (row for row in rows.iter_rows(named=True) if row["chunk_id"] not in self.junk)


@dataclass(frozen=True)
class Finding:
    kind: str
    cause: str
    action: str
    confidence: float
    evidence: str
    suggested_fix: str
    chunks: Sequence[Row]
    place: Row | None = None
    """Where it is reported. By default at its first chunk."""
    about: object = None
    """What tells it from another finding of its kind on the same text."""
    details: Mapping[str, Any] = field(default_factory=dict)
    judge: str = "rule"
    exposure: float = 1

    def row(self) -> dict[str, Any]:
        place = self.place or self.chunks[0]
        chunk_ids = [chunk["chunk_id"] for chunk in self.chunks]
        # It quotes all of its chunks, so it is as private as the most private.
        scope = narrowest(row["scope"] for row in (place, *self.chunks))
        # Curated files are put into every prompt.
        exposure = self.exposure * (2 if any(chunk.get("is_curated") for chunk in self.chunks) else 1)
        texts = sorted({chunk["text"] for chunk in self.chunks})
        return {
            **{name: place[name] for name in ("corpus", "agent", "document_id", "path", "start_line", "end_line")},
            **{name: getattr(self, name) for name in ("kind", "cause", "action", "evidence", "suggested_fix", "judge")},
            "finding_id": digest(self.kind, self.about, place["document_id"], chunk_ids[:2])[:12],
            "content_key": digest(self.kind, self.about, place["agent"], scope, texts),
            "group_id": "g" + digest(self.kind, self.cause, place["agent"])[:7],
            "status": "open",
            "confidence": round(self.confidence, 3),
            "harm": round(_WEIGHTS[self.kind] * self.confidence * exposure, 2),
            "scope": scope,
            "chunk_ids": chunk_ids,
            "details": json.dumps(self.details, default=str),
        }


def excerpt(text: str, limit: int = 240) -> str:
    flat = " ".join(text.split())
    return f'"{flat}"' if len(flat) <= limit else f'"{flat[: limit - 1]}…"'


def where(chunk: Row) -> str:
    return f"{chunk['path']}:{chunk['start_line']}"


def at_lines(document: Row, start: int, end: int | None = None) -> Row:
    return {**document, "start_line": start, "end_line": end or start}
