"""Cards, entities, claims, relations and kept files are all items: one mechanism for revisions, scope, trash and receipts."""

import json
import sqlite3
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from ..access import Access, narrowest
from ..errors import ConflictError, UsageError
from ..hashing import digest
from .database import Journal, insert, timestamp
from .purges import request_purge

TRASH_DAYS = 30
FILE_KINDS = ("attachment", "page", "report")


@dataclass(frozen=True)
class Receipt:
    receipt_id: int
    item_id: str
    action: str
    revision: int
    at: datetime
    is_replay: bool
    """The same write was made before under this key, and nothing changed this time."""


@dataclass(frozen=True)
class Item:
    item_id: str
    kind: str
    agent: str
    scope: str
    body: dict[str, Any]
    status: str = "active"
    revision: int = 0
    author: str = ""
    changed_at: datetime | None = None
    receipt: Receipt | None = field(default=None, compare=False)

    @classmethod
    def from_row(cls, row: Mapping[str, Any], receipt: Receipt | None = None) -> "Item":
        fields = {name: row[name] for name in ("item_id", "kind", "agent", "scope", "status", "revision", "author")}
        return cls(
            **fields, body=json.loads(row["body"]), changed_at=datetime.fromisoformat(row["at"]), receipt=receipt
        )

    @property
    def links(self) -> set[tuple[str, str]]:
        """What it can be found by, each as a role and a target."""
        body = self.body
        names = [("name", name_key(name)) for name in (body["name"], *body["aliases"])] if self.kind == "entity" else []
        others = [(role, body[role]) for role in ("subject", "parent", "source", "target", "owner") if body.get(role)]
        return {*names, *others, *(("depends_on", claim_id) for claim_id in body.get("depends_on", ()))}


@dataclass(frozen=True)
class Write:
    """Who is writing, and on what terms."""

    journal: Journal
    access: Access
    author: str
    reason: str | None = None
    expected_revision: int | None = None
    key: str | None = None


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


_CURRENT = "select c.* from items join item_changes c using (item_id, seq)"


def items(journal: Journal, access: Access, where: str = "true", *parameters: object) -> list[Item]:
    """Those that may be seen, as they are now. Only the owner sees the trash."""
    rows = journal.rows(f"{_CURRENT} where {where} order by seq", *parameters)
    return [Item.from_row(row) for row in rows if _is_visible(row, access)]


def linked(journal: Journal, access: Access, roles: Iterable[str], targets: Iterable[str]) -> list[Item]:
    found = "select item_id from item_links where target in (select value from json_each(?)) and role in (select value from json_each(?))"
    return items(journal, access, f"item_id in ({found})", json.dumps(list(targets)), json.dumps(list(roles)))


def _is_visible(row: Mapping[str, Any], access: Access) -> bool:
    return access.sees(row) and (row["status"] != "trashed" or access.audience == "owner")


def not_found(kind: str, item_id: str) -> UsageError:
    """The same words whether it does not exist or may not be seen."""
    return UsageError(f"No {kind} has the id {item_id!r}.")


def item(journal: Journal, access: Access, kind: str | None, item_id: str) -> Item:
    found = items(journal, access, "item_id = ? and kind = coalesce(?, kind)", item_id, kind)
    if not found:
        raise not_found(kind or "entity, claim or relation", item_id)
    return found[0]


def changes(journal: Journal, access: Access, item_ids: Iterable[str]) -> list[dict[str, Any]]:
    """Oldest first. A version from before something was shared stays as private as it was."""
    query = (
        "select * from item_changes where item_id in (select value from json_each(?)) and body is not null order by seq"
    )
    rows = [row for row in journal.rows(query, json.dumps(list(item_ids))) if access.sees(row)]
    return [row | {"body": json.loads(row["body"]), "at": datetime.fromisoformat(row["at"])} for row in rows]


def last_change(journal: Journal) -> int:
    return journal.mark("item_changes")[0] or 0  # pyright: ignore[reportReturnType]


def _receipt(row: Mapping[str, Any], is_replay: bool) -> Receipt:
    return Receipt(
        row["seq"], row["item_id"], row["action"], row["revision"], datetime.fromisoformat(row["at"]), is_replay
    )


def _replay(rows: list[Any], request: str) -> Item | None:
    if not rows:
        return None
    row = dict(rows[0])
    if row["request"] != request:
        raise ConflictError("That idempotency key was used for a different write. Nothing was written.")
    if row["body"] is None:
        raise UsageError("That write was made before, and what it wrote has since been purged.")
    return Item.from_row(row, _receipt(row, is_replay=True))


Change = Callable[[Item | None, sqlite3.Connection], Item]


def write(
    terms: Write, action: str, kind: str | None, item_id: str | None, arguments: object, prepare: Callable[[], Change]
) -> Item:
    """Make one change, whole or not at all. `item_id` is None for a new item.

    `prepare` does the slow checks before the journal is locked, and is skipped for a retry. What it returns is given the
    item as it stands, and gives back the item as it should be.
    """
    request = digest(action, item_id, arguments, terms.author, terms.reason, terms.expected_revision)
    key, by_key = terms.key and digest(terms.access, terms.key), "select * from item_changes where key = ?"
    if key and (earlier := _replay(terms.journal.rows(by_key, key), request)):
        return earlier
    change = prepare()
    with terms.journal.writing() as connection:
        if key and (earlier := _replay(connection.execute(by_key, [key]).fetchall(), request)):
            return earlier
        before = _locked(connection, terms, kind, item_id) if item_id else None
        if item_id is None and terms.expected_revision:
            raise ConflictError("Something new has no revision to expect. Nothing was written.")
        after = change(before, connection)
        row = _record(connection, after, before, terms, action, key=key, request=request)
        if before and (before.status, before.scope) != (after.status, after.scope):
            _bring_attachments_along(connection, after, terms)
    return Item.from_row(row, _receipt(row, is_replay=False))


def _record(
    connection: sqlite3.Connection, after: Item, before: Item | None, terms: Write, action: str, **more: object
) -> dict[str, Any]:
    row = {name: getattr(after, name) for name in ("item_id", "kind", "agent", "scope", "status")} | {
        "revision": before.revision + 1 if before else 1,
        "at": timestamp(),
        "action": action,
        "author": terms.author,
        "reason": terms.reason,
        "body": json.dumps(after.body, ensure_ascii=False),
        **more,
    }
    insert(connection, "item_changes", row)
    row["seq"] = connection.execute("select last_insert_rowid()").fetchone()[0]
    insert(connection, "items", {"item_id": after.item_id, "seq": row["seq"]}, "replace")
    connection.execute("delete from item_links where item_id = ?", [after.item_id])
    connection.executemany("insert into item_links values (?, ?, ?)", [(after.item_id, *link) for link in after.links])
    return row


def _attached_to(connection: sqlite3.Connection, holder_id: str) -> list[Any]:
    linked_to_it = "select item_id from item_links where role = 'subject' and target = ?"
    return connection.execute(
        f"{_CURRENT} where kind = 'attachment' and item_id in ({linked_to_it})", [holder_id]
    ).fetchall()


def _bring_attachments_along(connection: sqlite3.Connection, holder: Item, terms: Write) -> None:
    """They go to the trash and back with what holds them, and are never less private than it."""
    for row in _attached_to(connection, holder.item_id):
        before = Item.from_row(row)
        after = replace(before, scope=narrowest([before.scope, holder.scope]))
        if holder.status == "trashed" and before.status == "active":
            after = replace(after, status="trashed")
        elif holder.status != "trashed" and row["action"] == "follow":
            after = replace(after, status="active")
        if after != before:
            was_removed = before.status == after.status == "trashed" and row["action"] != "follow"
            _record(connection, after, before, terms, "forget" if was_removed else "follow")


def _locked(connection: sqlite3.Connection, terms: Write, kind: str | None, item_id: str) -> Item:
    row = connection.execute(f"{_CURRENT} where item_id = ? and kind = coalesce(?, kind)", (item_id, kind)).fetchone()
    if not row or not _is_visible(row, terms.access):
        raise not_found(kind or "entity, claim or relation", item_id)
    if terms.expected_revision not in (None, row["revision"]):
        raise ConflictError(
            f"{item_id} is at revision {row['revision']}, not {terms.expected_revision}. Nothing was written."
        )
    return Item.from_row(row)


def purge(
    connection: sqlite3.Connection, item_ids: Iterable[str], author: str, key: str | None = None
) -> list[Receipt]:
    """Every version's content goes. What stays is that something with this id was written and purged."""
    receipts, named = [], list(item_ids)
    for item_id in [*named, *(row["item_id"] for holder in named for row in _attached_to(connection, holder))]:
        if last := connection.execute(f"{_CURRENT} where item_id = ?", [item_id]).fetchone():
            connection.execute("update item_changes set body = null, reason = null where item_id = ?", [item_id])
            for table in ("items", "item_links", "card_uses", "evidence_places"):
                connection.execute(f"delete from {table} where item_id = ?", [item_id])
            row = {name: last[name] for name in ("item_id", "kind", "agent", "scope")} | {
                "revision": last["revision"] + 1
            }
            row |= {
                "at": timestamp(),
                "action": "purge",
                "status": "purged",
                "author": author,
                "key": None if receipts else key,
            }
            insert(connection, "item_changes", row)
            receipts.append(
                _receipt(row | {"seq": connection.execute("select last_insert_rowid()").fetchone()[0]}, False)
            )
    if receipts:
        in_use = "select json_extract(body, '$.original_id') as id from item_changes where id is not null"
        connection.execute(f"delete from originals where sha256 not in ({in_use})")
        request_purge(connection)
    return receipts


def purge_one(terms: Write, kind: str | None, item_id: str) -> Receipt:
    key = terms.key and digest(terms.access, terms.key)
    with terms.journal.writing() as connection:
        if earlier := connection.execute("select * from item_changes where key = ?", [key]).fetchone():
            if (earlier["action"], earlier["item_id"]) != ("purge", item_id):
                raise ConflictError("That idempotency key was used for a different write. Nothing was written.")
            return _receipt(earlier, is_replay=True)
        _locked(connection, terms, kind, item_id)
        return purge(connection, [item_id], terms.author, key)[0]


def purge_person(connection: sqlite3.Connection, person_ids: Sequence[str]) -> None:
    """Their entity, their cards, what is claimed of them, and every quotation of their words."""
    theirs = """select item_id from item_links where role in ('subject', 'source', 'target', 'owner')
        and target in (select value from json_each(?))"""
    purge(
        connection,
        [*person_ids, *(row[0] for row in connection.execute(theirs, [json.dumps(person_ids)]).fetchall())],
        "owner",
    )
    quoting = """select distinct seq, body from item_changes, json_each(body, '$.evidence')
        where json_extract(value, '$.sender_id') in (select value from json_each(?))"""
    for seq, text in connection.execute(quoting, [json.dumps(person_ids)]).fetchall():
        body = json.loads(text)
        body["evidence"] = [
            one | {"quote": "[ERASED]"} if one["sender_id"] in person_ids else one for one in body["evidence"]
        ]
        connection.execute(
            "update item_changes set body = ? where seq = ?", (json.dumps(body, ensure_ascii=False), seq)
        )
