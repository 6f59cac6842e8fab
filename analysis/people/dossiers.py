"""Dossiers in the journal. Each change keeps its before and after, and the last one is the dossier."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from ...store.access import Access
from ...store.errors import ConflictError
from ...store.journal.database import Journal, insert, timestamp
from .directory import Person


@dataclass(frozen=True)
class Dossier:
    person_id: str
    agent: str
    revision: int
    """Pass it as `expected_revision` to change the dossier."""
    saved_at: datetime
    blurb: str
    citations: list[str]
    claims: list[dict[str, Any]]
    """Each with `kind`, `text`, `basis` and `citations`."""
    verification: dict[str, Any]
    """`method` is `claim_review`, with its judge and lowest confidence, or `manual`, with what was written."""
    scope: str
    """That of its most private evidence, unless the owner widened it."""
    evidence: list[dict[str, str]]
    """The cited chunks as they were at the time."""


def _restored(change: Mapping[str, Any]) -> Dossier:
    keys = (change["person_id"], change["agent"], change["revision"], datetime.fromisoformat(change["at"]))
    return Dossier(*keys, **json.loads(change["after"]))


def current_dossiers(journal: Journal, where: str = "true", *parameters: object) -> list[Dossier]:
    latest = f"select max(id) from dossier_changes where {where} group by person_id, agent"
    return list(
        map(
            _restored,
            journal.rows(f"select * from dossier_changes where id in ({latest}) and after is not null", *parameters),
        )
    )


def dossier_of(journal: Journal, person: Person, agent: str, access: Access) -> Dossier | None:
    """After a merge, the dossier of the person who was kept comes first."""
    members = person.member_ids
    found = current_dossiers(
        journal, "agent = ? and person_id in (select value from json_each(?))", agent, json.dumps(members)
    )
    dossier = min(found, key=lambda one: members.index(one.person_id), default=None)
    return dossier if dossier and access.sees(asdict(dossier)) else None


def record_change(
    journal: Journal,
    person_id: str,
    agent: str,
    content: Mapping[str, Any] | None,
    reason: str,
    expected_revision: int | None,
) -> Dossier | None:
    """`expected_revision` is 0 when there should be no dossier now, and None to take whatever is there."""
    with journal.writing() as connection:
        if connection.execute("select 1 from erased_senders where identity_id = ?", [person_id]).fetchone():
            raise ConflictError("That person was erased meanwhile. Nothing was saved.")
        query = "select revision, after from dossier_changes where person_id = ? and agent = ? order by id desc limit 1"
        last, before = connection.execute(query, (person_id, agent)).fetchone() or (0, None)
        standing = last if before else 0
        if expected_revision not in (None, standing):
            raise ConflictError(
                f"The dossier is at revision {standing}, not {expected_revision}. Nothing was saved. "
                f"Read it again, and save with the expected revision {standing}."
            )
        change = {
            "at": timestamp(),
            "person_id": person_id,
            "agent": agent,
            "revision": last + 1,
            "reason": reason,
            "before": before,
            "after": content and json.dumps(content, ensure_ascii=False),
        }
        insert(connection, "dossier_changes", change)
    return _restored(change) if content else None


def history(journal: Journal, person: Person, agent: str, offset: int, limit: int) -> list[dict[str, Any]]:
    rows = journal.rows(
        """select revision, at, person_id, reason, before, after from dossier_changes
        where agent = ? and person_id in (select value from json_each(?)) order by id desc limit ? offset ?""",
        agent,
        json.dumps(person.member_ids),
        limit,
        offset,
    )
    return [
        row
        | {"at": datetime.fromisoformat(row["at"])}
        | {side: row[side] and json.loads(row[side]) for side in ("before", "after")}
        for row in rows
    ]
