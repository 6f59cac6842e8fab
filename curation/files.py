"""Keep attachments, fetched pages and reports. An original is cleaned as its text is, and stored once by its hash."""

import hashlib
import sqlite3
from dataclasses import replace
from typing import Any

from ..sources.extraction import extract
from ..store.access import narrowest
from ..store.cleaning.expunged import Cleaner
from ..store.cleaning.originals import NOT_KEPT, cleaned_original, store_original
from ..store.errors import UsageError
from ..store.journal.database import timestamp
from ..store.journal.items import Change, Item, items, name_key
from .checks import Writer, new_id, require_active

MAX_FILE_BYTES, MAX_TEXT_CHARACTERS, _MAX_NAME_CHARACTERS = 25_000_000, 2_000_000, 200


def checked_name(writer: Writer, name: str) -> str:
    return " ".join(writer.text("The name", name, _MAX_NAME_CHARACTERS).split())


class _Content:
    def __init__(self, writer: Writer, name: str, content: bytes, encoding: str | None = None) -> None:
        if len(content) > MAX_FILE_BYTES:
            raise UsageError(f"A file may be {MAX_FILE_BYTES // 10**6} MB, and this is {len(content) / 1e6:,.0f} MB.")
        found = extract(name, content, writer.home.root, encoding)
        if len(found.text) > MAX_TEXT_CHARACTERS:
            raise UsageError(f"A file may hold {MAX_TEXT_CHARACTERS:,} characters of text. Add it as a corpus instead.")
        cleaner = Cleaner.load(writer.terms.journal)
        text, self.title = cleaner.text(found.text), found.title
        self._original = original = cleaned_original(content, text, cleaner)
        self.body: dict[str, Any] = {
            "text": text,
            "syntax": found.syntax,
            "notice": NOT_KEPT if original is None else found.notice,
            "original_id": None if original is None else hashlib.sha256(original).hexdigest(),
            "size_bytes": len(original or content),
            "written_at": timestamp(),
        }

    def store(self, connection: sqlite3.Connection) -> None:
        if self._original is not None:
            store_original(connection, self._original)


def attach(writer: Writer, holder: Item, name: str, content: bytes) -> Item:
    def prepare() -> Change:
        if holder.kind not in ("card", "claim", "entity"):
            raise UsageError("A file is attached to a card, a claim or an entity.")
        require_active(holder, "attach to")
        kept = _Content(writer, name, content)
        scope = narrowest([holder.scope, writer.scope(None, [holder.scope])])
        body = kept.body | {"name": checked_name(writer, name), "subject": holder.item_id}

        def change(_: Item | None, connection: sqlite3.Connection) -> Item:
            kept.store(connection)
            return Item(new_id("f"), "attachment", holder.agent, scope, body)

        return change

    return writer.write(
        "attach", "attachment", None, (holder.item_id, name, hashlib.sha256(content).hexdigest()), prepare
    )


def replace_content(writer: Writer, file_id: str, name: str, content: bytes) -> Item:
    """`name` is the new file's own, whose ending says how to read it."""

    def prepare() -> Change:
        kept = _Content(writer, name, content)

        def change(before: Item | None, connection: sqlite3.Connection) -> Item:
            file = require_active(before, "replace")
            kept.store(connection)
            return replace(file, body=file.body | kept.body)

        return change

    return writer.write("replace", "attachment", file_id, hashlib.sha256(content).hexdigest(), prepare)


def rename(writer: Writer, file: Item, name: str) -> Item:
    def change(before: Item | None, _: object) -> Item:
        active = require_active(before, "rename")
        return replace(active, body=active.body | {"name": checked_name(writer, name)})

    return writer.write("rename", file.kind, file.item_id, name, lambda: change)


def keep_page(writer: Writer, url: str, content: bytes, suffix: str, encoding: str | None, scope: str | None) -> Item:
    """A page that was fetched before gets a new revision."""
    terms, agent = writer.terms, writer.default_agent()
    cleaned = Cleaner.load(terms.journal).text(url)
    where = "kind = 'page' and status = 'active' and agent = ? and json_extract(body, '$.url') = ?"
    earlier = next(iter(items(terms.journal, terms.access, where, agent, cleaned)), None)

    def prepare() -> Change:
        kept = _Content(writer, f"page{suffix}", content, encoding)
        if not kept.body["text"]:
            raise UsageError(f"The page has no text to keep. {kept.body['notice'] or ''}".strip())
        body = kept.body | {
            "url": cleaned,
            "name": checked_name(writer, (kept.title or cleaned)[:_MAX_NAME_CHARACTERS]),
        }

        def change(before: Item | None, connection: sqlite3.Connection) -> Item:
            kept.store(connection)
            if before:
                return replace(before, body=body, scope=writer.scope(scope, [before.scope]))
            return Item(new_id("w"), "page", agent, writer.scope(scope), body)

        return change

    return writer.write("fetch", "page", earlier and earlier.item_id, url, prepare)


def save_report(writer: Writer, name: str, text: str, scope: str | None) -> Item:
    def prepare() -> Change:
        written = writer.gated("The report", text, MAX_TEXT_CHARACTERS)
        body = {"name": checked_name(writer, name), "text": written, "syntax": "markdown"}
        body |= {"size_bytes": len(written.encode()), "written_at": timestamp()}
        report = Item(new_id("d"), "report", writer.default_agent(), writer.scope(scope), body)
        return lambda _, __: report

    return writer.write("save", "report", None, (name_key(name), text, scope), prepare)
