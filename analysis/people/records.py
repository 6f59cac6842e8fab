"""Gather what the notes say into one identity for each person, with the lines that describe them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from ...models.words import DATED
from ...store.hashing import digest
from ...store.journal.cases import CaseReading, case_readings, forget_cases
from ...store.journal.database import Journal
from ...store.queries import Queries
from ...store.settings.declared import CURATED
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..borrowed import BORROWED_DOCUMENTS
from .in_notes import Entry, Fact, entries_in
from .statements import tells_of_an_end

Row = dict[str, Any]
NOTE_BLOCKS = f"""select chunk_id, document_id, corpus, agent, scope, path, block, context, text from {ACCEPTED_BLOCKS}
    where kind = 'note' and corpus != '{CURATED}' and path ilike '%.md' and block not in ('code', 'html', 'quote')
        and status is distinct from 'superseded' and document_id not in ({BORROWED_DOCUMENTS})
        and not list_contains(?::varchar[], agent) order by agent, corpus, path, position"""
"""It takes the agents to leave out."""
_RECURS_FROM = 2
_SCORES = {"owner": 0.99, "file": 0.99, "list": 0.98, "read": 0.97, "prose": 0.85, "passing": 0.85}
_last_read: dict[str, tuple[str, list[Entry]]] = {}


def comparable(sender_id: str) -> str:
    """Return a handle or a phone number without its punctuation and its channel's prefix or suffix."""
    bare = re.sub(r"^\w+:|@(?:s\.whatsapp\.net|c\.us)$", "", sender_id.casefold()).removeprefix("@")
    return re.sub(r"\D", "", bare) if re.fullmatch(r"[+\d ().-]+", bare) else bare


def passage_case(block: Mapping[str, Any]) -> str:
    return block["chunk_id"]


def read_passages(database: Queries, journal: Journal) -> list[tuple[Row, CaseReading]]:
    """Return each block that a reader has read, with its reading. The readings of blocks that have gone are deleted."""
    if not (readings := case_readings(journal, "people")):
        return []
    query = f"""select chunk_id, document_id, corpus, agent, scope, path, text, speaker from {ACCEPTED_BLOCKS}
        where chunk_id in (select unnest(?::varchar[])) order by agent, corpus, path, position"""
    blocks = database.frame(query, [list(readings)]).to_dicts()
    forget_cases(journal, "people", readings.keys() - set(map(passage_case, blocks)))
    return [(block, readings[passage_case(block)]) for block in blocks]


def _as_read(block: Row, reading: CaseReading) -> Iterator[Entry]:
    for verdict in reading.verdicts:
        # A stranger in a chat can say that they own the agent.
        entry = Entry(verdict["names"], "owner" if verdict["is_owner"] and not block["speaker"] else "read", block)
        if verdict["statement"]:
            entry.facts.append(
                Fact(
                    verdict["tells"],
                    verdict["quote"],
                    verdict["statement"],
                    block,
                    verdict["has_ended"],
                    reading.reader,
                )
            )
        yield entry


def people_in_notes(
    database: Queries, senders: Sequence[Row], read: Sequence[tuple[Row, CaseReading]], but_for: Collection[str]
) -> tuple[list[Row], list[Row]]:
    """Return rows of `identities` and of `person_records`. Of a block that was read, only what the reader found counts.

    The agents in `but_for` are left out.
    """
    identities, records = [], []
    notes = database.frame(NOTE_BLOCKS, [list(but_for)])
    read = [(block, reading) for block, reading in read if block["agent"] not in but_for]
    read_ids = {block["chunk_id"] for block, _ in read}
    for agent in dict.fromkeys([*notes["agent"].unique(maintain_order=True), *(block["agent"] for block, _ in read)]):
        found = [entry for block, reading in read if block["agent"] == agent for entry in _as_read(block, reading)]
        confirmed = {name.casefold() for entry in found for name in entry.names}
        for entry in _entries(agent, notes.filter(agent=agent)):
            if entry.block["chunk_id"] not in read_ids or entry.names[0].casefold() in confirmed:
                found.append(
                    replace(entry, facts=[fact for fact in entry.facts if fact.block["chunk_id"] not in read_ids])
                )
        known: dict[str, set[str]] = defaultdict(set)
        for sender in (sender for sender in senders if sender["agent"] == agent and sender["name"]):
            for name in (sender["name"], sender["name"].split()[0]):
                known[name.casefold()].add(sender["identity_id"])
        for name, entries in _by_person(found).items():
            # A sender who is only named again is no second person. Whoever has a file may be, so that is left to a proposal.
            stands_alone = any(entry.source in ("owner", "file") or entry.sender_ids for entry in entries)
            if len(known[name]) > 1 and not stands_alone:
                # Nothing shows which of the senders is meant, so a reader's statements go to each until they are merged.
                stated = [entry for entry in entries if entry.source == "read"]
                records += (row for identity in sorted(known[name]) for row in _records(identity, stated))
                continue
            identity = "p" + digest("note", agent, name)[:11]
            if known[name] and not stands_alone:
                identity = min(known[name])
            else:
                identities += _identities(identity, entries)
            records += _records(identity, entries)
    return identities, records


def _entries(agent: str, blocks: pl.DataFrame) -> list[Entry]:
    """A server comes here for every new turn, when the notes have seldom changed."""
    state = digest(blocks.hash_rows().to_list())
    if agent not in _last_read or _last_read[agent][0] != state:
        _last_read[agent] = state, list(entries_in(blocks))
    return _last_read[agent][1]


def _by_person(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """A first name or a nickname joins the one fuller name that it fits."""
    fuller: dict[str, set[str]] = defaultdict(set)
    for entry in (entry for entry in entries if " " in entry.names[0]):
        for short in (entry.names[0].split()[0], *entry.names[1:]):
            fuller[short.casefold()].add(entry.names[0].casefold())
    found: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        name = entry.names[0].casefold()
        if " " not in name and entry.source != "owner" and len(fuller[name]) > 1:
            continue
        is_short = " " not in name and entry.source != "file" and len(fuller[name]) == 1
        found[min(fuller[name]) if is_short else name].append(entry)
    return {
        name: own
        for name, own in found.items()
        if any(entry.source != "passing" for entry in own)
        or len({entry.block["document_id"] for entry in own}) >= _RECURS_FROM
    }


def _identities(identity: str, entries: Sequence[Entry]) -> Iterator[Row]:
    """One for each corpus and scope, so that no audience learns a name from a note that it may not see."""
    places: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        places[entry.block["agent"], entry.block["corpus"], entry.block["scope"]].append(entry)
    for (agent, corpus, scope), own in places.items():
        fullest = sorted(own, key=lambda entry: " " not in entry.names[0])
        name, *aliases = dict.fromkeys(name for entry in fullest for name in entry.names)
        yield {
            "identity_id": identity,
            "agent": agent,
            "corpus": corpus,
            "scope": scope,
            "name": name,
            "aliases": aliases,
            "messages": 0,
            "is_owner": any(entry.source == "owner" for entry in own),
            "is_bot": False,
            "is_deactivated": False,
            "is_from_notes": True,
            "sender_ids": sorted({comparable(one) for entry in own for one in entry.sender_ids}),
        }


def _records(identity: str, entries: Sequence[Entry]) -> Iterator[Row]:
    for entry in entries:
        for fact in entry.facts:
            yield {
                "identity_id": identity,
                **{name: fact.block[name] for name in ("agent", "scope", "corpus")},
                "block_id": fact.block["chunk_id"],
                "question": fact.question,
                "excerpt": fact.excerpt,
                "statement": fact.description if fact.reader else _statement(entry.names[0], fact),
                "has_ended": fact.has_ended
                or (not fact.reader and fact.question == "role" and tells_of_an_end(fact.description)),
                "is_own": fact.block.get("speaker") in entry.names,
                "reader": fact.reader,
                "score": _SCORES[entry.source] - 0.1 * bool(DATED.search(fact.block["path"])),
            }


def _statement(name: str, fact: Fact) -> str:
    """Its first clauses, up to any contact detail."""
    said = re.split(r"(?i)[,;(—–|]? *(?:\b(?:e-?mail|phone|mobile)\b|\S*@\w|https?:|\+\d)", fact.description)[0]
    said = re.sub(r" ?\([^)]*$", "", said[:200]).strip(" .,;:—–-")
    return f"{said}." if said.startswith(name.split()[0] + " ") else f"{name}: {said}."
