"""The stage that finds people: the senders in transcripts and directories, and those whom the notes describe."""

from collections import defaultdict
from typing import Any

import polars as pl

from ...store.journal.cases import cases_mark
from ...store.journal.database import Journal
from ...store.journal.senders import SENDER_COLUMNS, erased_identities, identity_id
from ...store.queries import Queries
from ...store.stages import Build, Metrics, Stage
from ...store.tables.people import AGENTS_SEARCHED, IDENTITIES, PEOPLE, PERSON_RECORDS, READ_PASSAGES
from ...store.warehouse.agent_states import agent_states, keep_only, remember_states, unchanged_agents
from .directory import Directory
from .records import people_in_notes, read_passages

_MAX_ALIASES = 12
_READ_OF_AN_AGENT = {
    "sources": "source_id",
    "documents": "revision",
    "messages": "document_id, message_key",
    "chunks": "row_hash",
    "packed_blocks": "row_hash",
}
SENT = """select m.*, account from messages m join (select document_id, account from documents) using (document_id)
    where role = 'user' and (not is_machine or is_bot or machine_reason in ('no_text', 'external_content'))"""


def message_senders(database: Queries, where: str = "true") -> pl.DataFrame:
    """The `identity_id` of each message that has a sender, by `document_id` and `position`."""
    sent = database.frame(f"select document_id, position, {', '.join(SENDER_COLUMNS)} from ({SENT}) where {where}")
    senders = sent.select(SENDER_COLUMNS).unique()
    senders = senders.with_columns(
        identity_id=pl.Series(map(identity_id, senders.iter_rows(named=True)), dtype=pl.String)
    )
    return sent.join(senders, on=SENDER_COLUMNS, nulls_equal=True).select("document_id", "position", "identity_id")


def _identities(database: Queries) -> list[dict[str, Any]]:
    seen = database.frame(
        f"""select {", ".join(SENDER_COLUMNS)}, agent, scope, count(*) as messages, max(sent_at) as last_seen_at,
            coalesce(bool_or(is_owner), false) as is_owner, bool_or(is_bot) as is_bot
        from ({SENT}) group by all order by last_seen_at desc nulls last, speaker"""
    )
    groups: dict[tuple[Any, ...], list[dict[str, Any]]] = defaultdict(list)
    for row in seen.iter_rows(named=True):
        groups[identity_id(row), row["agent"], row["corpus"], row["scope"]].append(row)
    listed = database.frame(
        "select p.*, null as speaker, scope from profiles p join documents using (document_id) order by event_time"
    )
    profiles = {(identity_id(row), row["agent"]): row for row in listed.iter_rows(named=True)}
    senders = {key[:2] for key in groups}
    for key, row in profiles.items():
        if key not in senders:
            groups[*key, row["corpus"], row["scope"]].append(
                row | {"messages": 0, "last_seen_at": None, "is_owner": False}
            )
    found = []
    for (identity, agent, *_), rows in groups.items():
        profile = profiles.get((identity, agent), {})
        # The latest name holds, unless it is a rare variant.
        most = max(row["messages"] for row in rows)
        usual = sorted(rows, key=lambda row: 3 * row["messages"] < most)
        names = [profile.get("name"), *(row["speaker"] for row in usual), *profile.get("handles", ())]
        names = [name for name in dict.fromkeys(names) if name and name != rows[0]["speaker_id"]]
        found.append(
            rows[0]
            | {
                "identity_id": identity,
                "name": next(iter(names), None),
                "aliases": names[1 : 1 + _MAX_ALIASES],
                "messages": sum(row["messages"] for row in rows),
                "is_owner": any(row["is_owner"] for row in rows),
                "is_bot": any(row.get("is_bot") for row in (profile, *rows)),
                "is_deactivated": profile.get("is_deactivated", False),
            }
        )
    return [row for row in found if row["identity_id"]]


def _update(build: Build) -> Metrics:
    """An agent keeps its people if its notes and its senders are as they were."""
    warehouse, journal = build.warehouse, Journal(build.home)
    read, erased = read_passages(warehouse, journal), erased_identities(journal)
    states = agent_states(warehouse, _READ_OF_AN_AGENT, _journal_state(build))
    unchanged = unchanged_agents(warehouse, AGENTS_SEARCHED, states)
    senders = [row for row in _identities(warehouse) if row["agent"] not in unchanged]
    described, records = people_in_notes(warehouse, senders, read, unchanged)
    warehouse.replace(READ_PASSAGES, [{"block_id": block["chunk_id"]} for block, _ in read])
    keep_only(warehouse, (IDENTITIES, PERSON_RECORDS), unchanged)
    warehouse.insert(IDENTITIES, [row for row in senders + described if row["identity_id"] not in erased])
    warehouse.insert(PERSON_RECORDS, [row for row in records if row["identity_id"] not in erased])
    warehouse.replace(PEOPLE, Directory(warehouse, journal).frame())
    remember_states(warehouse, AGENTS_SEARCHED, states)
    return {}


def _journal_state(build: Build) -> object:
    journal = Journal(build.home)
    return journal.mark("person_events", "erased_senders", "purges"), cases_mark(journal, "people")


FIND_PEOPLE = Stage(
    "people",
    (PEOPLE, IDENTITIES, PERSON_RECORDS, READ_PASSAGES, AGENTS_SEARCHED),
    _update,
    group="5_audit",
    reads=("sources", "documents", "messages", "profiles", "chunks", "packed_blocks"),
    version=3,
    watch=_journal_state,
    # It needs no model, and a person must not outlive their messages.
    before_pruning=lambda build: build.warehouse.count(PEOPLE) and _update(build),
)
