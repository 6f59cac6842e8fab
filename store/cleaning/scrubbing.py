"""Remove the bytes of deleted rows from every file in the home.

DuckDB reuses freed blocks without clearing them, and LanceDB only marks rows as deleted. So both are written afresh.
"""

import shutil
from contextlib import suppress

from ..errors import MemlensError
from ..home import Home
from ..journal.database import Journal, timestamp
from ..journal.purges import pending_purge
from ..stages import Build
from ..warehouse import snapshots
from ..warehouse.judgments import JudgmentCache
from .deletions import is_scrub_due


def has_work(home: Home) -> bool:
    """Return whether a purge is waiting, or the scrub of deleted text is due."""
    return is_scrub_due(home) or bool(pending_purge(Journal(home)))


def rewrite_index(build: Build) -> None:
    """Earlier versions stay until `drop_history`, so that the published snapshot goes on serving."""
    from ..warehouse.index import rewrite_tables

    rewrite_tables(build.home)


def drop_spare_copies(home: Home) -> None:
    """Delete the reports and the earlier snapshots. It needs no lock and no room, and makes some on a full disk."""
    spare = list(home.root.glob("report*.html"))
    with suppress(MemlensError):  # A damaged list of snapshots must not keep a string from being expunged.
        spare += [home.snapshots / snapshot.file for snapshot in snapshots.published(home)[1:]]
    for file in spare:
        file.unlink(missing_ok=True)


def drop_history(build: Build) -> None:
    from ..warehouse.index import drop_old_versions

    drop_old_versions(build.home)
    drop_spare_copies(build.home)
    shutil.rmtree(build.home.root / "warehouse.duckdb.tmp", ignore_errors=True)
    shutil.rmtree(build.home.outputs, ignore_errors=True)
    JudgmentCache(build.home).drop_text()


def scrub_copied_snapshot(copy: Home) -> None:
    """Reduce a copy of one snapshot and its index to their live rows. The home that it came from is not touched."""
    for snapshot in snapshots.published(copy):
        from ..warehouse.index import keep_only_version

        version = keep_only_version(copy, snapshot)
        snapshots.point_to(copy, [snapshots.rewrite(copy, snapshot, version)])


def finish_purge(journal: Journal, number: int) -> None:
    with journal.writing() as connection:
        connection.execute(
            "update purges set finished_at = ? where finished_at is null and rowid <= ?", (timestamp(), number)
        )
    journal.flush()
