"""What people said to the agent, and what a reader made of it."""

from collections.abc import Mapping
from typing import Any

from ...store.hashing import digest
from ...store.journal.cases import CaseReading, case_readings, forget_cases
from ...store.journal.database import Journal
from ...store.queries import Queries


def message_case(message: Mapping[str, Any]) -> str:
    return digest(message["message_key"], message["text"])


def read_messages(database: Queries, journal: Journal) -> dict[str, CaseReading]:
    """Return the readings of the messages that are still there, by `message_case`. The others are deleted."""
    if readings := case_readings(journal, "chats"):
        typed = database.frame("select message_key, text from messages where role = 'user' and not is_machine")
        gone = readings.keys() - set(map(message_case, typed.iter_rows(named=True)))
        forget_cases(journal, "chats", gone)
        return {key: reading for key, reading in readings.items() if key not in gone}
    return {}
