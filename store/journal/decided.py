"""What reviewers last decided about each finding."""

from typing import Any

from .database import Journal, timestamp


def latest_decisions(journal: Journal) -> list[dict[str, Any]]:
    """One for each content key. A deferral that has run out is open again."""
    return journal.rows(
        """select content_key, kind, iif(status = 'deferred' and until <= ?, 'open', status) as decided, note as decision_note,
            chunk_id, covers
        from decisions where id in (select max(id) from decisions group by content_key) order by id""",
        timestamp()[:10],
    )


def acceptances(journal: Journal) -> dict[str, dict[str, Any]]:
    """Return each latest decision that accepts a finding, by content key. `is_seen` says whether the last audit raised it."""
    rows = journal.rows(
        """select *, content_key in (select content_key from findings_seen) as is_seen from decisions
        where id in (select max(id) from decisions group by content_key) and status = 'resolved' order by id desc"""
    )
    return {row["content_key"]: row for row in rows}


def decided_before_rules(journal: Journal) -> dict[tuple[str, str], str]:
    """Return the content keys that were dismissed or deferred under formats 1 and 2, by their kind and first block."""
    rows = journal.rows(
        "select * from decisions where edits is null and status in ('dismissed', 'deferred') order by id"
    )
    return {(row["kind"], row["chunk_id"]): row["content_key"] for row in rows}
