"""Give a sender's saved blurb once per thread. No model is involved."""

import json

from ...store.hashing import digest
from ...store.journal.database import Journal, insert, timestamp
from ..view import View
from .directory import visible_people
from .dossiers import dossier_of

Sender = tuple[str, str | None, str | None]
"""An id, with its channel and account where they are known."""


def introduction(view: View, journal: Journal, thread: str, sender: Sender, turn_id: str | None) -> str:
    """The blurb, or nothing. The receipt is written in the same transaction that checks for one."""
    person = view.derived(visible_people).sender(*sender)
    if not person or person.status != "active" or person.row()["is_deactivated"]:
        return ""
    dossier = dossier_of(journal, person, view.access.agent or person.agents[0], view.access)
    if not dossier:
        return ""
    turn = turn_id and digest(turn_id)
    with journal.writing() as connection:
        query = "select turn_id, text from person_receipts where thread = ? and person_id in (select value from json_each(?))"
        if receipt := connection.execute(query, (thread, json.dumps(person.member_ids))).fetchone():
            return receipt["text"] if turn and receipt["turn_id"] == turn else ""
        receipt = {
            "thread": thread,
            "person_id": person.person_id,
            "turn_id": turn,
            "at": timestamp(),
            "text": dossier.blurb,
        }
        insert(connection, "person_receipts", receipt)
    return dossier.blurb
