"""Repeat in a restored journal the forgetting that was done after its backup."""

from ...store.cleaning.journal_text import clean_journal
from ...store.journal.database import Journal, insert
from ...store.journal.items import purge
from ...store.journal.purges import request_purge
from ...store.journal.senders import erased_identities
from .erasure import erase_from_journal


def forget_again(present: Journal, restored: Journal) -> None:
    known = {row["proof"] for row in restored.rows("select proof from expunged")}
    expunged = [row for row in present.rows("select * from expunged") if row["proof"] not in known]
    erased = sorted(erased_identities(present) - erased_identities(restored))
    purged = [
        row["item_id"] for row in present.rows("select distinct item_id from item_changes where action = 'purge'")
    ]
    with restored.writing() as connection:
        connection.execute("delete from backups")
        for backup in present.rows("select * from backups"):
            insert(connection, "backups", backup)
        purge(connection, purged, "owner")
        if erased:
            erase_from_journal(connection, erased)
        if expunged:
            for entry in expunged:
                insert(connection, "expunged", entry)
            clean_journal(connection)
            request_purge(connection)
    restored.flush()
