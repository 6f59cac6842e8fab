"""Remove the bytes of deleted rows from every file in the home.

DuckDB reuses freed blocks without clearing them, and LanceDB only marks rows as deleted. So both are written afresh.
"""

import shutil
import sqlite3

from ..journal.database import Journal, timestamp
from ..stages import Build
from ..warehouse.judgments import JudgmentCache


def request_purge(connection: sqlite3.Connection) -> None:
    """In the transaction that deletes from the journal. Whichever run publishes next carries it out."""
    connection.execute("insert into purges (at) values (?)", [timestamp()])


def pending_purge(journal: Journal) -> int | None:
    """The number of the latest unfinished one."""
    found = journal.rows("select max(rowid) as number from purges where finished_at is null")
    return found[0]["number"] if found else None


def rewrite_index(build: Build) -> None:
    """Earlier versions stay until `drop_history`, so that the published snapshot goes on serving."""
    from ..warehouse.index import rewrite_tables

    rewrite_tables(build.home)


def drop_history(build: Build) -> None:
    from ..warehouse.index import drop_old_versions

    drop_old_versions(build.home)
    for report in build.home.root.glob("report*.html"):
        report.unlink()
    shutil.rmtree(build.home.root / "warehouse.duckdb.tmp", ignore_errors=True)
    shutil.rmtree(build.home.journal_copies, ignore_errors=True)
    JudgmentCache(build.home).drop_text()


def finish_purge(journal: Journal, number: int) -> None:
    with journal.writing() as connection:
        connection.execute(
            "update purges set finished_at = ? where finished_at is null and rowid <= ?", (timestamp(), number)
        )
    journal.flush()
