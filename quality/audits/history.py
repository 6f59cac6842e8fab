"""What the journal keeps of each audit: its counts, and when each finding was first seen."""

from datetime import datetime

import polars as pl

from ...store.journal.database import Journal, insert, timestamp
from ...store.stages import Build
from ...store.tables.audits import FINDING_COUNTS
from ..linter.registry import registry


def with_first_seen(findings: pl.DataFrame, journal: Journal, now: datetime) -> pl.DataFrame:
    """A finding that went away is forgotten, so that it is new if it comes back."""
    keys = set(findings["content_key"])
    seen = {row["content_key"]: row["at"] for row in journal.rows("select * from findings_seen")}
    if keys != seen.keys():
        with journal.writing() as connection:
            gone = [[key] for key in seen.keys() - keys]
            connection.executemany(
                f"""insert into findings_gone select '{timestamp(now)}', kind, agent from findings_seen
                where content_key = ? and kind is not null""",
                gone,
            )
            connection.executemany("delete from findings_seen where content_key = ?", gone)
            # The kind is kept for sure findings alone, since only their going is news.
            sure = {
                row[0]: row[1:] for row in findings.filter(tier="sure").select("content_key", "kind", "agent").rows()
            }
            new = [[key, timestamp(now), *sure.get(key, (None, None))] for key in keys - seen.keys()]
            connection.executemany("insert into findings_seen values (?, ?, ?, ?)", new)
    times = [datetime.fromisoformat(seen[key]) if key in seen else now for key in findings["content_key"]]
    return findings.with_columns(first_seen_at=pl.Series(times, dtype=pl.Datetime("us", "UTC")))


def record_finished_run(journal: Journal) -> None:
    """Only the last two are kept: what is new appeared between them."""
    with journal.writing() as connection:
        insert(connection, "finished_runs", {"at": timestamp()})
        connection.execute("delete from finished_runs where rowid < (select max(rowid) - 1 from finished_runs)")


def end_of_the_run_before(journal: Journal) -> datetime | None:
    rows = journal.rows("select at from finished_runs order by rowid desc limit 1 offset 1")
    return datetime.fromisoformat(rows[0]["at"]) if rows else None


def record_counts(build: Build, journal: Journal, now: datetime) -> None:
    """Zeros are kept too, so that a trend can reach the floor."""
    counts = build.warehouse.frame(
        """select kind, agent, scope, count(*) filter (status = 'open') as open,
            count(*) filter (status = 'open' and tier = 'sure') as sure, count(*) filter (status != 'open') as closed, chunk_count
        from (select agent, scope, count(*) as chunk_count from chunks group by all)
        cross join (select unnest(?::varchar[]) as kind) left join findings using (kind, agent, scope) group by all""",
        [list(registry().kinds)],
    )
    with journal.writing() as connection:
        for row in counts.iter_rows(named=True):
            insert(connection, "finding_counts", {"audited_at": timestamp(now), **row})
    copied = build.warehouse.frame("select max(audited_at) from finding_counts").item()
    history = journal.rows("select * from finding_counts where audited_at > ?", timestamp(copied) if copied else "")
    build.warehouse.insert(
        FINDING_COUNTS, [row | {"audited_at": datetime.fromisoformat(row["audited_at"])} for row in history]
    )
