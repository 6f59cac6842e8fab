"""Keep one copy of each message, however many files, databases and corpora hold it."""

from ...store.schema import Table
from ...store.tables.sources import (
    MESSAGES,
    RECORDS,
    SET_ASIDE_MESSAGES,
    SET_ASIDE_RECORDS,
    SET_ASIDE_TOOL_CALLS,
    TOOL_CALLS,
)
from ...store.warehouse.database import Warehouse

FORKED_RANK = 10
"""Added to the rank of a message that a fork copied from its parent."""


def settle_copies(warehouse: Warehouse) -> None:
    """Leave one copy of each message, call and record in its table, and set the others aside.

    The best source (the lowest rank, then the fuller export) decides whether there is one at all: a message that the
    database has rewound does not come back from an old file. The copy that is kept has the narrowest scope.
    """
    _settle(warehouse, MESSAGES, SET_ASIDE_MESSAGES)
    _settle(warehouse, TOOL_CALLS, SET_ASIDE_TOOL_CALLS)
    _settle(warehouse, RECORDS, SET_ASIDE_RECORDS)


def _settle(warehouse: Warehouse, kept: Table, aside: Table) -> None:
    (key,) = kept.key
    columns = f"{key}, document_id, position, copy_rank, is_active, corpus, scope"
    best_source = "copy_rank, length desc, document_id, not is_active, position"
    warehouse.execute(
        f"""create or replace temp table moving as
        with copies as not materialized (
            select {columns}, false as is_kept from {aside.name} union all select {columns}, true from {kept.name}),
        lengths as (select document_id, max(position) as length from copies group by 1),
        contested as (select {key} from copies group by 1 having count(*) > 1 or bool_or(is_active and not is_kept)),
        judged as (
            select *, first_value(is_active) over (partition by {key} order by {best_source}) as is_current,
                -- A fork, or an old file that no longer knows its chat's type, says nothing about who heard it.
                copy_rank > min(copy_rank) over (partition by {key}, corpus)
                    and kind = 'conversation' and (chat_type is null or copy_rank >= {FORKED_RANK}) as is_hearsay
            from copies semi join contested using ({key}) join lengths using (document_id)
                join (select document_id, kind, chat_type from documents) using (document_id))
        select document_id, position, is_kept from judged
        qualify is_kept != (is_current and 1 = row_number() over (
            partition by {key}
            order by not is_active, is_hearsay, scope != 'private', scope != 'shared', {best_source}))"""
    )
    for origin, target, is_kept in ((kept, aside, "true"), (aside, kept, "false")):
        if warehouse.value(f"select count(*) from moving where is_kept = {is_kept}"):
            # A text that an earlier run stored may be too long for the limit that this one has set.
            warehouse.execute("reset memory_limit")
            chosen = f"(document_id, position) in (select document_id, position from moving where is_kept = {is_kept})"
            warehouse.execute(f"insert into {target.name} select * from {origin.name} where {chosen}")
            warehouse.execute(f"delete from {origin.name} where {chosen}")
    warehouse.execute("drop table moving")
