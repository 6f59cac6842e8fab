"""What a reader said of messages, corrections, passages about people and topics. A case is known here only by a hash."""

import json
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple

from .database import Journal, insert, timestamp

Subject = Literal["chats", "causes", "people", "topics"]
Verdicts = list[dict[str, Any]]


class CaseReading(NamedTuple):
    reader: str
    verdicts: Verdicts
    """None at all means that the case was read, and nothing was found."""


def case_readings(journal: Journal, subject: Subject) -> dict[str, CaseReading]:
    rows = journal.rows("select case_key, reader, verdicts from case_readings where subject = ?", subject)
    return {row["case_key"]: CaseReading(row["reader"], json.loads(row["verdicts"])) for row in rows}


def record_cases(journal: Journal, subject: Subject, reader: str, verdicts: Mapping[str, Verdicts]) -> None:
    with journal.writing() as connection:
        for key, own in verdicts.items():
            row = {
                "subject": subject,
                "case_key": key,
                "reader": reader,
                "verdicts": json.dumps(own, ensure_ascii=False),
            }
            insert(connection, "case_readings", row | {"at": timestamp()}, "insert or replace")


def forget_cases(journal: Journal, subject: Subject, keys: Collection[str]) -> None:
    """For cases that have left the sources, since their verdicts repeat them."""
    if keys:
        with journal.writing() as connection:
            connection.executemany(
                "delete from case_readings where subject = ? and case_key = ?", [(subject, key) for key in keys]
            )
        journal.flush()


def cases_mark(journal: Journal, subject: Subject) -> object:
    """Changes with each reading."""
    return journal.rows("select max(at) as at from case_readings where subject = ?", subject)
