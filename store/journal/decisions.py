"""What reviewers decided, read from the journal and applied to rows.

The pipeline applies decisions as it builds. Readers lay the same SQL over a snapshot, so that a decision shows in
the very next read.
"""

import sqlite3
from collections.abc import Sequence
from datetime import datetime

import polars as pl

from ..access import literals
from ..warehouse.database import Database
from ..warehouse.packs import accepted_blocks
from .database import Journal, timestamp
from .decided import latest_decisions

BLOCKED_BY_REVIEW = "blocked_by_review"
_WITHHELD = "withheld_as_sensitive"
BY_TEXT = "text:"
TEXT_OVERRIDE = f"'{BY_TEXT}' || left(md5(agent || chr(10) || text), 20)"
"""Stands in for a chunk's id, where an override is to follow its text through renames and copies."""
_CONFIRMED = 0.9
_ALL_OVERRIDES = """(select id, chunk_id, field, value from overrides union all
    select id, i.chunk_id, field, value from inherited_overrides i join overrides on id = override_id)"""
OVERRIDE_TARGETS = f"select distinct chunk_id from {_ALL_OVERRIDES}"
_QUOTING_A_BLOCK = ("person_evidence", "person_doubts", "todos")
_QUOTING = (*_QUOTING_A_BLOCK, "chunk_topics", "entity_mentions", "standing_instructions")
_QUOTING_SEVERAL = ("findings", "memory_gaps", "card_proposals")


def decisions_mark(journal: Journal, *other_tables: str) -> object:
    """Changes with each decision, and each day, since a deferral can end."""
    return journal.mark(
        "decisions", "confirmations", "overrides", "topic_names", "person_events", "purges", *other_tables
    ), timestamp()[:10]


def standing_decisions(journal: Journal) -> pl.DataFrame:
    names = ("content_key", "kind", "decided", "decision_note", "chunk_id", "covers")
    return pl.DataFrame(latest_decisions(journal), dict.fromkeys(names, pl.String))


def keep_reviews(database: Database, journal: Journal) -> bool:
    """Make the tables that `reviewed` joins, and tell whether they hold anything."""
    decisions = standing_decisions(journal).select("content_key", "decided", "decision_note", "covers")
    rows = journal.rows("select content_key, judge as confirmed_by, max(rowid) from confirmations group by content_key")
    database.keep("decisions", decisions)
    database.keep("confirmations", pl.DataFrame(rows, dict.fromkeys(("content_key", "confirmed_by"), pl.String)))
    return bool(len(decisions) or rows)


def reviewed(table: str) -> str:
    """SQL for a table of findings with the journal's decisions. A lead that was confirmed is sure, in a group of its own.

    An accepted finding is open again when it has edits that were not there to be seen.
    """
    has_unseen_edits = """decided = 'resolved' and not list_has_all(from_json(covers, '["varchar"]'), edit_ids)"""
    return f"""select f.* replace (
            if({has_unseen_edits}, 'open', coalesce(decided, status)) as status, decision_note as note,
            if(confirmed_by is null, tier, 'sure') as tier, coalesce(confirmed_by, judge) as judge,
            if(confirmed_by is null, confidence, greatest(confidence, {_CONFIRMED})) as confidence,
            if(confirmed_by is not null and tier = 'lead', 'c' || group_id[2:], group_id) as group_id
        ) from {table} f left join decisions using (content_key) left join confirmations using (content_key)"""


def standing_overrides(journal: Journal, database: Database, table: str) -> pl.DataFrame:
    """For each chunk ever overridden: `serving` is block, release or null, and `set_time` a time or null.

    An override on a text holds for every chunk of `table` that has it.
    """
    rows, holders = journal.rows(f"select * from {_ALL_OVERRIDES} order by id"), {}
    if texts := {row["chunk_id"] for row in rows if row["chunk_id"].startswith(BY_TEXT)}:
        query = f"select {TEXT_OVERRIDE} as target, list(chunk_id) from {table} where target in {literals(texts)} group by 1"
        holders = dict.fromkeys(texts, ()) | dict(database.rows(query))
    chunks: dict[str, dict[str, object]] = {}
    for row in rows:
        value = datetime.fromisoformat(row["value"]) if row["field"] == "set_time" and row["value"] else row["value"]
        for chunk_id in holders.get(row["chunk_id"], [row["chunk_id"]]):
            chunks.setdefault(chunk_id, {"chunk_id": chunk_id})[row["field"]] = value
    return pl.DataFrame(
        list(chunks.values()), {"chunk_id": pl.String, "serving": pl.String, "set_time": pl.Datetime("us", "UTC")}
    )


def inherit_overrides(connection: sqlite3.Connection, old_id: str, new_id: str) -> None:
    """Make the overrides so far on one block hold for another too. Each keeps its place in the order of decisions."""
    connection.execute(
        f"insert or ignore into inherited_overrides select ?, id from {_ALL_OVERRIDES} where chunk_id = ?",
        [new_id, old_id],
    )


def with_set_times(table: str) -> str:
    """SQL for a table of chunks joined to a table named `overrides`."""
    return f"""select c.* replace (
            coalesce(set_time, event_time) as event_time, if(set_time is null, event_time_basis, 'review') as event_time_basis
        ), serving from {table} c left join overrides using (chunk_id)"""


def _loosen_packs(database: Database, is_hidden: str) -> bool:
    """List in `loosened` every block of a pack that an override has changed since the run. Returns whether any is.

    Until the next run those blocks are served one by one, so that the override reaches only its own lines.
    """
    database.connection.execute(
        f"""insert into loosened select chunk_id, served_as from packed_blocks where served_as in (
            select served_as from packed_blocks left join overrides using (chunk_id)
            where serving = 'block' or {is_hidden}
                or (set_time is not null and (set_time != event_time or event_time_basis != 'review')))"""
    )
    return database.value("select count(*) > 0 from loosened")


def _sensitive(database: Database, journal: Journal) -> pl.DataFrame:
    dismissed = standing_decisions(journal).filter(decided="dismissed")["content_key"]
    return database.frame(
        f"""select unnest(block_ids) as chunk_id, 'block' as serving from snapshot.findings
        where kind = 'sensitive' and content_key not in {literals([*dismissed, ""])}"""
    )


def overlays(
    database: Database, journal: Journal, hidden_chunks: Sequence[str], is_fresh: bool, withholds_sensitive: bool
) -> dict[str, str]:
    """For each table that the journal changes, the query that stands in for the snapshot's own.

    `is_fresh` says that the tables `outdated`, `fresh_documents` and `fresh_chunks` hold later cards and claims.
    With `withholds_sensitive`, what an audit found to be sensitive is blocked as a reviewer would block it.
    Also makes the table `loosened`.
    """
    queries: dict[str, str] = {}

    def current(table: str) -> str:
        return f"({queries[table]})" if table in queries else f"snapshot.{table}"

    withdrawn = ["select null::varchar as chunk_id where false"]
    if is_fresh:
        withdrawn.append("select chunk_id from snapshot.chunks semi join outdated using (document_id)")
        fresh = {"documents": "fresh_documents", "candidate_chunks": "fresh_chunks", "chunks": "fresh_chunks"}
        for name in (*fresh, "quarantine"):
            queries[name] = f"from snapshot.{name} anti join outdated using (document_id)"
            queries[name] += f" union all from {fresh[name]}" if name in fresh else ""
    overrides = standing_overrides(journal, database, accepted_blocks(current("chunks")))
    reviewed_out = overrides.filter(serving="block")["chunk_id"]
    if withholds_sensitive:
        overrides = pl.concat([overrides, _sensitive(database, journal)], how="diagonal").unique(
            "chunk_id", keep="last"
        )
    overrides = overrides.with_columns(is_reviewed=pl.col("chunk_id").is_in(reviewed_out.implode()))
    database.connection.execute("create temp table loosened (chunk_id varchar, served_as varchar)")
    if len(overrides) or hidden_chunks:
        database.keep("overrides", overrides)
        is_hidden = f"chunk_id in {literals(hidden_chunks)}" if hidden_chunks else "false"
        if _loosen_packs(database, is_hidden):
            queries["chunks"] = f"""from {current("chunks")} where chunk_id not in (select served_as from loosened)
                union all select * exclude (served_as) from snapshot.packed_blocks semi join loosened using (chunk_id)"""
            queries["packed_blocks"] = "from snapshot.packed_blocks anti join loosened using (chunk_id)"
            for name in _QUOTING_A_BLOCK:
                queries[name] = f"""select e.* replace (coalesce(l.chunk_id, e.chunk_id) as chunk_id)
                    from snapshot.{name} e left join loosened l on l.chunk_id = e.block_id"""
            withdrawn.append("select served_as from loosened")
        chunks = with_set_times(current("chunks"))
        queries["chunks"] = (
            f"select * exclude (serving) from ({chunks}) where serving is distinct from 'block' and not {is_hidden}"
        )
        reason = (
            f"if(chunk_id in (select chunk_id from overrides where is_reviewed), '{BLOCKED_BY_REVIEW}', '{_WITHHELD}')"
        )
        queries["quarantine"] = f"""from {current("quarantine")} union all
            select * exclude (serving), [{reason}] from ({chunks}) where serving = 'block'"""
        withdrawn.append("select chunk_id from overrides where serving = 'block'")
    if len(withdrawn) > 1:
        database.keep("withdrawn", database.frame(" union ".join(withdrawn)))
        queries |= {name: f"from {current(name)} anti join withdrawn using (chunk_id)" for name in _QUOTING}
    if is_fresh:
        # A finding on a blocked chunk stays in the queue, but not one on a card that has since been changed.
        for name in _QUOTING_SEVERAL:
            queries[name] = (
                f"""from snapshot.{name} where not list_has_any(chunk_ids, (select coalesce(list(chunk_id), []) from ({withdrawn[1]})))"""
            )
        queries["findings"] += " and path not in (select path from outdated)"
    if keep_reviews(database, journal):
        queries["findings"] = reviewed(current("findings"))
    return queries
