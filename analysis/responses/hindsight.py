"""Search memory as it stood at an earlier moment, and say what part it played in a correction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from ...models.judges.statements import fact_terms
from ...models.reranker import Reranker
from ...sources.tools.memory_files import fingerprints
from ...store.access import Access, literal, literals
from ...store.journal.database import Journal
from ...store.journal.sightings import TEXT_KEY, sightings
from ...store.settings.declared import Search
from ...store.stages import Build
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..search import candidates
from ..search.filters import Filters
from ..view import View
from .disputes import Dispute

_RETRIEVED, _READ = 20, 4
_AGREES_FROM, _AGREES_AFTER_A_REPORT_FROM = 0.6, 0.85
# The reranker's logits. A passage that holds the very words needs less of its backing than one that does not.
_RELEVANT_IF_AGREEING, _RELEVANT_IF_ECHOED, _RELEVANT_ALONE = -5.0, 1.0, 2.5
# A note dated by its day alone may have been written at that day's end, perhaps because of the correction.
_HELD = f"""create or replace temp table held as select chunk_id, agent, text_hash, event_time,
    coalesce(absent_at, '-infinity') as absent_at, coalesce(seen_at, 'infinity') as seen_at,
    case when kind = 'conversation' or event_time_basis = 'mtime' or timezone($zone, event_time)::time != '00:00'
        then event_time else event_time + interval 1 day end as written_by
    from {ACCEPTED_BLOCKS} left join seen on kind = 'note' and text_key = {TEXT_KEY}
    where (kind = 'note' or role = 'user') and status is distinct from 'superseded'"""
_FIRST_WRITTEN = """select note_id, line, min(happened_at)
    from (select note_id, unnest(lines_written) as line, happened_at from memory_events where outcome = 'ok') group by all"""


@dataclass(frozen=True)
class Evidence:
    chunk: dict[str, Any]
    window: str
    relevance: float = 0

    @cached_property
    def terms(self) -> frozenset[str]:
        return fact_terms(f"{self.chunk['context']} {self.window}")

    @property
    def basis(self) -> str | None:
        """How it is known to have existed at the moment. None if it may not have."""
        return self.chunk["basis"]


@dataclass(frozen=True)
class Gap:
    kind: str
    explanation: str
    evidence: Sequence[Evidence] = ()


class Hindsight:
    def __init__(self, build: Build) -> None:
        self._view = View(build.home, build.settings, Access(), build.warehouse)
        # The thresholds belong to this model, whichever one search uses.
        self._settings = build.settings.model_copy(update={"search": Search()})
        self.judge = self._settings.search.reranker
        with build.warehouse.lend(seen=sightings(Journal(build.home))):
            build.warehouse.execute(_HELD.replace("$zone", literal(build.settings.timezone)))
        self._written: dict[tuple[str, str], datetime] = {
            (note_id, line): at for note_id, line, at in build.warehouse.rows(_FIRST_WRITTEN)
        }

    def gap(self, dispute: Dispute, exchange: dict[str, Any]) -> Gap | None:
        """None when nothing in memory bears on it."""
        # An export of this very conversation, saved as a note, was not memory at the time.
        found = [
            item
            for item in self._search(dispute, exchange)
            if item.chunk["kind"] != "note" or not _is_named_after(exchange["conversation_id"], item.chunk["path"])
        ]
        agreeing = [item for item in found if _agrees(dispute, item)]
        others = [
            item
            for item in found
            if item.chunk["kind"] == "note" and item not in agreeing
            if dispute.is_answer_plain and dispute.is_the_subject_of(item.terms)
        ]
        # The answer's echo of a note is itself a sign that the note was there.
        echoed = [item for item in others if _is_echoed(dispute, item)]
        differing = [
            item for item in others if item.basis and item.relevance >= _RELEVANT_ALONE and dispute.shared(item.terms)
        ]
        noted = [item for item in agreeing if item.chunk["kind"] == "note"]
        known = [item for item in noted if item.basis]
        if known and echoed:
            return Gap(
                "stale",
                "Memory held conflicting versions, and the answer followed the wrong one.",
                [echoed[0], known[0]],
            )
        if known:
            return Gap("unused", "It was in memory and went unused.", known[:2])
        if stale := echoed or differing:
            return Gap("stale", "Memory held an older or different version.", stale[:2])
        if noted:
            return Gap("unknown", "A note holds it now, but may have been written after this exchange.", noted[:2])
        # Within one conversation the agent still had it before its eyes.
        if said := [item for item in agreeing if item.chunk["document_id"] != exchange["document_id"]]:
            return (
                Gap("unsaved", "It was said before, and no note recorded it.", said[:2])
                if exchange["is_repeated"]
                else None
            )
        return None

    def events_before(self, document_id: str, position: int) -> list[dict[str, Any]]:
        return self._view.rows("from memory_events where document_id = ? and position < ?", [document_id, position])

    def _search(self, dispute: Dispute, exchange: dict[str, Any]) -> list[Evidence]:
        """Notes, then what people had said. The most relevant first."""
        view, moment = self._view, exchange["asked_at"]
        vector = view.encoder.embed_queries([dispute.query], view.settings.embedding.threads)[0]
        notes, chats = (Filters({"agent": [exchange["agent"]], "kind": [kind]}) for kind in ("note", "conversation"))
        ids: set[str] = set()
        for filters in (replace(notes, until=moment), replace(notes, since=moment), replace(chats, until=moment)):
            if passing := view.count(filters.sql):
                # The agent's own messages are most of a chat's chunks, and are dropped below.
                limit = _RETRIEVED * (3 if filters.allowed == chats.allowed else 1)
                rows = candidates.nearest(view.index, vector, filters, limit, view.index_size, passing)
                rows += candidates.matching(view.index, f"{dispute.query} {dispute.echo}", filters, limit)
                ids |= {row["chunk_id"] for row in rows}
        windows = [Evidence(chunk, dispute.best_window(chunk["text"])) for chunk in self._held(sorted(ids), moment)]
        windows.sort(key=lambda item: -dispute.overlap(item.terms))
        read = [
            item
            for kind in ("note", "conversation")
            for item in [w for w in windows if w.chunk["kind"] == kind][:_READ]
        ]
        if not read:
            return []
        texts = [f"{item.chunk['context']}: {item.window}".removeprefix(": ") for item in read]
        logits = Reranker(view.home, self._settings).logits(dispute.query, texts).tolist()
        scored = [replace(item, relevance=logit) for item, logit in zip(read, logits, strict=True)]
        return sorted(scored, key=lambda item: -item.relevance)

    def _held(self, chunk_ids: Sequence[str], moment: datetime) -> list[dict[str, Any]]:
        """Return the blocks of these chunks, but for those known to have come later."""
        blocks = self._view.rows(
            f"""select chunk_id, served_as, document_id, corpus, path, start_line, end_line, kind, context, text, c.event_time,
                case when kind = 'conversation' then 'message' when seen_at <= $1 then 'snapshot'
                    when written_by <= $1 then if(event_time_basis = 'git', 'git', 'file_date') end as basis,
                event_time_basis = 'mtime' as is_undated
            from {ACCEPTED_BLOCKS} c join held using (chunk_id) where served_as in {literals(chunk_ids)} and absent_at < $1
            order by chunk_id""",
            [moment],
        )
        held = []
        for block in blocks:
            # The call that wrote a line knows its time better than any date of its file.
            times = [self._written.get((block["document_id"], one)) for one in fingerprints(block["text"].split("\n"))]
            if times and all(times) and block["basis"] != "snapshot":
                block |= {"basis": "memory_event" if max(filter(None, times)) <= moment else None, "is_undated": False}
            if block["basis"] or block["is_undated"]:
                held.append(block)
        return held


def _is_named_after(conversation_id: str | None, path: str) -> bool:
    return conversation_id is not None and len(conversation_id) >= 16 and conversation_id in path


def _agrees(dispute: Dispute, item: Evidence) -> bool:
    is_relevant = item.relevance >= _RELEVANT_IF_AGREEING
    least = _AGREES_FROM if dispute.is_answer_plain else _AGREES_AFTER_A_REPORT_FROM
    return is_relevant and dispute.agreement(item.terms) >= least


def _is_echoed(dispute: Dispute, item: Evidence) -> bool:
    """It holds what the answer said, about the matter that was corrected."""
    echoes = len(dispute.suspect & item.terms)
    is_on_the_matter = item.relevance >= _RELEVANT_IF_AGREEING and (dispute.shared(item.terms) >= 1 or echoes >= 3)
    return echoes >= 1 and (is_on_the_matter or item.relevance >= _RELEVANT_IF_ECHOED)
