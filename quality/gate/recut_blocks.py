"""Keep the overrides of a version 1 home on the few blocks that are now cut differently.

Those are the entries of a Hermes memory file, and paragraphs in which a message touched transport noise.
"""

from contextlib import closing

import duckdb
import polars as pl

from ...store.journal.database import Journal
from ...store.journal.decisions import OVERRIDE_TARGETS, TEXT_OVERRIDE, inherit_overrides
from ...store.stages import Build
from ...store.warehouse import snapshots

_SUCCESSORS = """
    select distinct old.target, new.chunk_id
    from (from old anti join candidate_chunks using (chunk_id)) old
    join (select *, count(*) over (partition by document_id, text) as copies from candidate_chunks) new using (document_id)
    where (contains(old.text, new.text) or contains(new.text, old.text))
        and (new.start_line <= old.end_line and new.end_line >= old.start_line or copies = 1 and contains(old.text, new.text))"""


def follow_recut_blocks(build: Build) -> None:
    """Does nothing once a snapshot with packs has been published."""
    journal = Journal(build.home)
    targets = [row["chunk_id"] for row in journal.rows(OVERRIDE_TARGETS)]
    try:
        old = _overridden_in_version_1(build, targets) if targets else None
    except duckdb.Error:  # A missing or damaged snapshot must not stop the run that replaces it.
        return
    if old is None:
        return
    with build.warehouse.lend(old=old):
        successors = build.warehouse.rows(_SUCCESSORS)
    with journal.writing() as connection:
        for target, chunk_id in successors:
            inherit_overrides(connection, target, chunk_id)


def _overridden_in_version_1(build: Build, targets: list[str]) -> pl.DataFrame | None:
    latest = next(iter(snapshots.published(build.home)), None)
    if not latest:
        return None
    with closing(snapshots.connect(build.home, latest)) as snapshot:
        in_the_file = "duckdb_tables() join duckdb_databases() using (database_name) where path is not null"
        if snapshot.value(f"select count(*) from {in_the_file} and table_name = 'packed_blocks'"):
            return None
        return snapshot.frame(
            f"""from (select chunk_id, document_id, start_line, end_line, text, unnest([chunk_id, {TEXT_OVERRIDE}]) as target
                from candidate_chunks where message_position is null)
            where target in (select unnest(?::varchar[]))""",
            [targets],
        )
