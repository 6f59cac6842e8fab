"""Erase a person from every store. Their source files are not touched."""

import json
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from ...analysis.people.directory import Person
from ...analysis.view import View
from ...store.journal.database import Journal, insert, timestamp
from ...store.journal.items import purge_person
from ...store.journal.purges import request_purge
from ...store.journal.senders import SENDER_COLUMNS, identity_id


@dataclass(frozen=True)
class Erasure:
    person_id: str
    messages: int
    """Those that were removed."""
    source_files: list[dict[str, str]]
    """The files that hold their messages or name them: `corpus`, `path` and `holds`. They are yours to edit."""
    notebooks: list[str]
    """Saved notebooks in the home that name them."""


def erase(view: View, person: Person) -> Erasure:
    """`view` must see every agent."""
    senders = view.rows(
        f"""select {", ".join(f"{'d' if name == 'account' else 'm'}.{name}" for name in SENDER_COLUMNS)}, s.path, count(*) as messages
        from (select document_id, corpus, channel, speaker_id, speaker from messages where role = 'user'
            union all select document_id, corpus, channel, speaker_id, speaker from set_aside_messages where role = 'user'
            union all select document_id, corpus, channel, speaker_id, null from profiles) m
        join documents d using (document_id) join sources s using (source_id) group by all"""
    )
    files = {(row["corpus"], row["path"]): "messages" for row in senders if identity_id(row) in person.member_ids}
    names = {*person.names, *(name.split()[0] for name in person.names[:1])}
    pattern = rf"(?i)(?:^|[^\pL\pN])(?:{'|'.join(map(re.escape, sorted(names)))})(?:$|[^\pL\pN])".replace("\\ ", " ")
    mentions = view.rows(
        """select distinct s.corpus, s.path from documents d join sources s using (source_id)
        where document_id in (select document_id from candidate_chunks where regexp_matches(context || ' ' || text, $1)
            union select document_id from messages where is_machine and regexp_matches(text, $1))""",
        [pattern],
    )
    files = {(row["corpus"], row["path"]): "mentions" for row in mentions if names} | files
    notebooks = [
        str(path)
        for path in sorted(view.home.notebooks.rglob("*.ipynb"))
        if any(name in path.read_text("utf-8", "replace") for name in names)
    ]
    # Where a name holds only within its corpus, a second export knows the same sender under another id.
    copies = view.rows(
        f"""select distinct {{{_sender("m", "d")}}} as kept, {{{_sender("s", "e")}}} as copy
        from messages m join set_aside_messages s using (message_key)
        join documents d on d.document_id = m.document_id join documents e on e.document_id = s.document_id
        where m.role = 'user' and s.role = 'user'"""
    )
    doubles = {identity_id(row["copy"]) for row in copies if identity_id(row["kept"]) in person.member_ids}
    with Journal(view.home).writing() as connection:
        erase_from_journal(connection, [*person.member_ids, *filter(None, doubles)])
        insert(
            connection,
            "person_events",
            {"at": timestamp(), "person_id": person.person_id, "event": "erase", "detail": "null"},
        )
    listed = [{"corpus": corpus, "path": path, "holds": holds} for (corpus, path), holds in sorted(files.items())]
    return Erasure(person.person_id, person.row()["messages"], listed, notebooks)


def erase_from_journal(connection: sqlite3.Connection, identity_ids: Sequence[str]) -> None:
    for identity in identity_ids:
        insert(connection, "erased_senders", {"identity_id": identity, "at": timestamp()}, "insert or ignore")
    for table in ("person_events", "dossier_changes", "person_receipts"):
        connection.execute(
            f"delete from {table} where person_id in (select value from json_each(?))", [json.dumps(identity_ids)]
        )
    purge_person(connection, identity_ids)
    request_purge(connection)


def _sender(message: str, document: str) -> str:
    return ", ".join(f"{name}: {document if name == 'account' else message}.{name}" for name in SENDER_COLUMNS)
