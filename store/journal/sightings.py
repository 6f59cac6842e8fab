"""When each note's text first stood in a published snapshot. The journal keeps hashes and times, never the text."""

from datetime import datetime

import polars as pl

from ..stages import Build
from ..warehouse import snapshots
from ..warehouse.packs import ACCEPTED_BLOCKS, TEXT_KEY
from .database import Journal, timestamp


def record_sightings(build: Build) -> None:
    """Call it before publishing. Text that is new to a corpus was absent when the last snapshot was made."""
    journal, previous = Journal(build.home), next(iter(snapshots.published(build.home)), None)
    known = sightings(journal)["text_key"]
    present = build.warehouse.frame(
        f"""select {TEXT_KEY} as text_key, corpus from {ACCEPTED_BLOCKS} where kind = 'note'
        union all select 'corpus ' || corpus, corpus from corpora"""
    )
    new, now = present.filter(~pl.col("text_key").is_in(known.implode())), timestamp()
    if len(new):
        new_corpora = {corpus for key, corpus in new.rows() if key == f"corpus {corpus}"}
        absent_at = previous and timestamp(datetime.fromisoformat(previous.published_at))
        with journal.writing() as connection:
            connection.executemany(
                "insert or ignore into sightings values (?, ?, ?)",
                ((key, None if corpus in new_corpora else absent_at, now) for key, corpus in new.rows()),
            )


def appeared_at(journal: Journal, text_key: str) -> datetime | None:
    """Return when a text was first seen, if an earlier run shows that it was not always there."""
    rows = journal.rows("select seen_at from sightings where text_key = ? and absent_at is not null", text_key)
    return datetime.fromisoformat(rows[0]["seen_at"]) if rows else None


def sightings(journal: Journal) -> pl.DataFrame:
    """Read a run at a time, which is ten times faster than a row at a time."""
    rows = journal.rows(
        "select group_concat(text_key, char(10)) as text_key, absent_at, seen_at from sightings group by 2, 3"
    )
    frame = pl.DataFrame(rows, dict.fromkeys(("text_key", "absent_at", "seen_at"), pl.String))
    times = pl.col("absent_at", "seen_at").str.to_datetime("%+", time_unit="us", time_zone="UTC")
    return frame.with_columns(times, pl.col("text_key").str.split("\n")).explode("text_key")
