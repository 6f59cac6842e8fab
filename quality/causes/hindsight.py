"""Search memory as it stood at an earlier moment, and say what part it played in a correction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from math import inf
from typing import Any

from ...analysis.search import candidates
from ...analysis.search.filters import Filters
from ...analysis.view import View
from ...models.judges.statements import fact_terms
from ...models.reranker import Reranker
from ...models.words import DATED
from ...sources.tools.memory_files import fingerprints
from ...store.access import Access, literal, literals
from ...store.hashing import digest
from ...store.journal.database import Journal
from ...store.journal.sightings import sightings
from ...store.settings.declared import Search
from ...store.stages import Build
from ...store.warehouse.packs import ACCEPTED_BLOCKS, TEXT_KEY
from .disputes import Dispute, values_of

_RETRIEVED, _READ = 20, {"note": 6, "conversation": 3}
# The reranker's logits. A passage that holds the very values needs little of its backing.
_RELEVANT_FROM, _ECHOED_FROM = -5.0, -1.0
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
    span: tuple[int, int]
    relevance: float = 0
    """To the correction."""
    likeness: float = 0
    """To the sentence of the answer that was corrected."""

    @property
    def window(self) -> str:
        return self.chunk["text"][slice(*self.span)]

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
    fact: str | None = None


def cause_case(exchange: Mapping[str, Any]) -> str:
    return digest(exchange["exchange_id"], exchange["reaction"])


class Hindsight:
    def __init__(self, build: Build) -> None:
        self.view = View(build.home, build.settings, Access(), build.warehouse)
        # The thresholds belong to this model, whichever one search uses.
        self._settings = build.settings.model_copy(update={"search": Search()})
        self.judge = self._settings.search.reranker
        with build.warehouse.lend(seen=sightings(Journal(build.home))):
            build.warehouse.execute(_HELD.replace("$zone", literal(build.settings.timezone)))
        self._written: dict[tuple[str, str], datetime] = {
            (note_id, line): at for note_id, line, at in build.warehouse.rows(_FIRST_WRITTEN)
        }

    def events_before(self, document_id: str, position: int) -> list[dict[str, Any]]:
        return self.view.rows("from memory_events where document_id = ? and position < ?", [document_id, position])

    def search(self, dispute: Dispute, exchange: dict[str, Any]) -> list[Evidence]:
        """Return notes and what people had said, the most relevant first."""
        view, moment = self.view, exchange["asked_at"]
        vector = view.encoder.embed_queries(
            [f"{dispute.query} {dispute.claim[:300]}"], view.settings.embedding.threads
        )[0]
        notes, chats = (Filters({"agent": [exchange["agent"]], "kind": [kind]}) for kind in ("note", "conversation"))
        ids: set[str] = set()
        for filters in (replace(notes, until=moment), replace(notes, since=moment), replace(chats, until=moment)):
            if passing := view.count(filters.sql):
                # The agent's own messages are most of a chat's chunks, and are dropped below.
                limit = _RETRIEVED * (3 if filters.allowed == chats.allowed else 1)
                rows = candidates.nearest(view.index, vector, filters, limit, view.index_size, passing)
                for words in (dispute.query, f"{dispute.request[:300]} {dispute.claim[:300]}"):
                    rows += candidates.matching(view.index, words, filters, limit)
                ids |= {row["chunk_id"] for row in rows}
        blocks = (block for block in self._held(sorted(ids), moment) if not _is_this_conversation(block, exchange))
        windows = [Evidence(block, dispute.best_window(block["text"])) for block in blocks]
        windows.sort(key=lambda item: -dispute.overlap(item.terms))
        read = [
            item
            for kind, most in _READ.items()
            for item in [one for one in windows if one.chunk["kind"] == kind][:most]
        ]
        if not read:
            return []
        texts = [f"{item.chunk['context']}: {item.window}".removeprefix(": ") for item in read]
        reranker, echoing = (
            Reranker(view.home, self._settings),
            [dispute.is_plain and dispute.is_echoed_in(item.terms) for item in read],
        )
        relevance = reranker.logits(dispute.query, texts).tolist()
        likeness = reranker.logits(dispute.claim[:300], texts).tolist() if any(echoing) else [-inf] * len(read)
        scored = [
            replace(item, relevance=one, likeness=other)
            for item, one, other in zip(read, relevance, likeness, strict=True)
        ]
        return sorted(scored, key=lambda item: -max(item.relevance, item.likeness))

    def _held(self, chunk_ids: Sequence[str], moment: datetime) -> list[dict[str, Any]]:
        """Return the blocks of these chunks, but for those known to have come later."""
        blocks = self.view.rows(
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


def _is_this_conversation(block: Mapping[str, Any], exchange: Mapping[str, Any]) -> bool:
    """The agent still had it before its eyes. An export of it, saved as a note, was not memory at the time."""
    name = exchange["conversation_id"] or ""
    return block["document_id"] == exchange["document_id"] or (len(name) >= 16 and name in block["path"])


def gap_by_rule(dispute: Dispute, found: Sequence[Evidence], exchange: Mapping[str, Any]) -> Gap:
    """Without a reader's fact, only a plain answer is traced. A report of work is corrected for what was done."""
    is_traceable = dispute.is_plain or exchange["fact"]
    relevant = {at: item for at, item in enumerate(found) if is_traceable and item.relevance >= _RELEVANT_FROM}
    agreeing = {at: fact for at, item in relevant.items() if (fact := dispute.asserted_in(item.terms))}
    fact = next(iter(agreeing.values()), None) or max(dispute.said, key=lambda one: (len(values_of(one)), len(one)))
    noted, said = ([found[at] for at in agreeing if found[at].chunk["kind"] == kind] for kind in _READ)
    others = (item for item in found if item.chunk["kind"] == "note" and not dispute.asserted_in(item.terms))
    # The answer's echo of a note is itself a sign that the note was there.
    echoed = [item for item in others if item.likeness >= _ECHOED_FROM and dispute.is_echoed_in(item.terms)]
    echoed.sort(key=lambda item: bool(DATED.search(item.chunk["path"])))
    known = [item for item in noted if item.basis]
    if known and echoed:
        return Gap(
            "stale", "Memory held both versions, and the answer followed the wrong one.", [echoed[0], known[0]], fact
        )
    if known:
        return Gap("unused", "It was in memory and went unused.", known[:2], fact)
    if echoed and (exchange["fact"] or dispute.swaps_a_value):
        return Gap("stale", "Memory held an older or different version.", echoed[:2], fact)
    if noted:
        return Gap("unknown", "A note holds it now, but may have been written after this exchange.", noted[:2], fact)
    if said and (exchange["is_repeated"] or exchange["fact"]):
        return Gap("unsaved", "It was said before, and no note recorded it.", said[:2], fact)
    return Gap("unknown", "No note was found on the same fact.")
