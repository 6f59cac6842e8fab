"""The stage that proposes cards. It writes none."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ...models.judges.statements import fact_terms
from ...models.sameness import wording
from ...models.words import sentences
from ...store.access import literal, literals, narrowest
from ...store.hashing import digest
from ...store.journal.database import Journal
from ...store.settings.declared import CURATED
from ...store.stages import Build, Metrics, Stage
from ...store.tables.knowledge import CARD_PROPOSALS
from ...store.warehouse.packs import CHUNKS_AND_BLOCKS
from ..people.directory import Directory
from ..people.senders import message_senders
from ..people.statements import states_something_lasting
from ..search import candidates
from ..search.filters import Filters
from ..search.hits import citation_of
from .standalone import stand_alone

Row = dict[str, Any]
_MAX_FROM_CHATS, _MAX_CHUNKS_READ = 200, 5000
# An attached file's "I" is its author's. A chunk can begin or end in the middle of one.
_ATTACHED = re.compile(r"(?s)<file\b.*?(?:</file>|\Z)|\A.*?</file>|```.*?(?:```|\Z)")
_SAVED_FROM, _SURE_CORRECTION = 0.6, 0.65


def _proposal(origin: str, text: str, confidence: float, chunks: list[Row]) -> Iterator[Row]:
    """Yield it, unless it cannot be worded to stand alone."""
    first, is_preference = chunks[0], bool(fact_terms(text) & fact_terms("prefer like hate love favourite favorite"))
    said = stand_alone(text, first["speaker"] or "The user") if first["role"] == "user" else text
    if not said:
        return
    yield {
        "proposal_id": "n" + digest(first["agent"], wording(said).words)[:11],
        "origin": origin,
        "text": said,
        "category": "preference" if is_preference else "fact",
        "confidence": round(confidence, 3),
        "agent": first["agent"],
        "scope": narrowest(chunk["scope"] for chunk in chunks),
        "chunk_ids": [chunk["chunk_id"] for chunk in chunks],
        "citations": list(map(citation_of, chunks)),
        "place": (first["document_id"], first["message_position"]) if said != text else None,
    }


def _from_merges(build: Build) -> Iterator[Row]:
    query = """select details, chunk_ids, confidence from findings
        where kind = 'duplicate' and status = 'resolved' and json_exists(details, 'merged_text')"""
    for details, chunk_ids, confidence in build.warehouse.rows(query):
        chunks = build.warehouse.frame(
            f"from {CHUNKS_AND_BLOCKS} where chunk_id in {literals(chunk_ids[:10])} order by path, position"
        ).to_dicts()
        if chunks and all(chunk["corpus"] != CURATED for chunk in chunks):
            yield from _proposal("merge", json.loads(details)["merged_text"], confidence, chunks)


def _from_gaps(build: Build) -> Iterator[Row]:
    rows = build.warehouse.frame(
        f"""select c.*, g.fact, feedback_confidence from memory_gaps g join response_audits a using (exchange_id)
        join chunks c on c.document_id = g.document_id and c.message_ids[1] = a.feedback_message_id
        where g.kind in ('unsaved', 'stale') and g.fact is not null and feedback_confidence >= {_SURE_CORRECTION}
        qualify 1 = row_number() over (partition by exchange_id order by c.position) order by event_time desc"""
    )
    for row in rows.iter_rows(named=True):
        yield from _proposal("memory_gap", row["fact"], row["feedback_confidence"], [row])


def _from_chats(build: Build) -> Iterator[Row]:
    rows = build.warehouse.frame(
        f"""select c.*, useful from chunks c join chunk_judgments using (chunk_id)
        anti join (select document_id, message_position from chunks where piece_count > 1 and contains(text, '<file'))
            using (document_id, message_position)
        where role = 'user' and lifetime = 'lasting' and useful >= 0.7 order by event_time desc, chunk_id limit {_MAX_CHUNKS_READ}"""
    )
    for row in rows.iter_rows(named=True):
        own_words = _ATTACHED.sub("\n", row["text"])
        for sentence in filter(states_something_lasting, sentences(own_words)):
            yield from _proposal("chat", sentence, row["useful"], [row])


def _is_saved(index: Any, proposal: Row) -> bool:
    terms = fact_terms(proposal["text"])
    notes = candidates.matching(index, proposal["text"], Filters({"agent": [proposal["agent"]], "kind": ["note"]}), 5)
    return any(len(terms & fact_terms(note["text"])) >= _SAVED_FROM * len(terms) for note in notes)


def _update(build: Build) -> Metrics:
    from ...store.warehouse.index import open_version

    warehouse, journal = build.warehouse, Journal(build.home)
    index = open_version(build.home, *warehouse.rows("select table_name, version from search_index")[0])
    seen, kept = {row["proposal_id"] for row in journal.rows("select proposal_id from proposal_decisions")}, []
    offered: set[str] = set()
    for source, limit in ((_from_merges, None), (_from_gaps, _MAX_FROM_CHATS), (_from_chats, _MAX_FROM_CHATS)):
        # One message can both state a fact and be a correction, and is offered once.
        start, covered = len(kept), set(offered)
        for proposal in source(build):
            if len(kept) - start == limit:
                break
            if (
                proposal["proposal_id"] not in seen
                and proposal["chunk_ids"][0] not in covered
                and (proposal["origin"] == "merge" or not _is_saved(index, proposal))
            ):
                kept.append(proposal)
            seen.add(proposal["proposal_id"])
            offered.add(proposal["chunk_ids"][0])
    documents = ", ".join(literal(row["place"][0]) for row in kept if row["place"]) or "null"
    senders = {
        (document, at): who for document, at, who in message_senders(warehouse, f"document_id in ({documents})").rows()
    }
    directory = Directory(warehouse, journal)
    for row in kept:
        row["owner"] = (sender := senders.get(row.pop("place"))) and directory.root(sender)
    warehouse.replace(CARD_PROPOSALS, kept)
    return dict(warehouse.rows("select origin, count(*) from card_proposals group by 1"))


_READS = (
    "documents",
    "messages",
    "chunks",
    "packed_blocks",
    "search_index",
    "chunk_judgments",
    "response_audits",
    "memory_gaps",
    "identities",
    "findings",
)
PROPOSE_CARDS = Stage(
    "propose_cards",
    (CARD_PROPOSALS,),
    _update,
    group="6_cluster",
    reads=_READS,
    version=2,
    watch=lambda build: Journal(build.home).mark("proposal_decisions"),
)
