"""`Memory.attachments` and `Memory.reports`: files, fetched pages and dated reports that are kept in the journal."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from ..analysis.citations import Passage, cite
from ..analysis.knowledge.entities import find_entity
from ..analysis.knowledge.shapes import KeptFile
from ..curation import files
from ..curation.forgetting import removal
from ..store.errors import MemlensError, UsageError, unknown_choice
from ..store.journal import items
from ..store.journal.items import FILE_KINDS, Item, Receipt, name_key
from ..store.settings.declared import CURATED
from ..store.settings.file import load_settings
from .forgetting import finish_forgetting
from .writing import Curated, Terms

File = str | os.PathLike[str] | bytes


def _content(file: File, name: str | None) -> tuple[str, bytes]:
    if isinstance(file, bytes):
        if not name:
            raise UsageError("Give the file a name, whose ending says how to read it.")
        return name, file
    path = Path(file).expanduser()
    if not path.is_file():
        raise UsageError(f"No such file: {path}")
    try:
        with path.open("rb") as stream:
            return name or path.name, stream.read(files.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


class Attachments(Curated):
    """Their text is redacted and searchable at once. An original is redacted too, and only the owner can have it."""

    def _file(self, file_id: str) -> Item:
        found = items.items(self._journal, self._access, f"item_id = ? and kind in {FILE_KINDS}", file_id)
        if not found:
            raise items.not_found("file", file_id)
        return found[0]

    def _holder(self, holder: str) -> Item:
        by_id = items.items(self._journal, self._access, "item_id = ?", holder)
        return by_id[0] if by_id else find_entity(self._journal, self._access, holder, self._writer({}).people)

    def _version(self, file_id: str, revision: int | None) -> dict[str, Any]:
        file = self._file(file_id)
        if revision is None:
            return file.body
        self._access.require_owner("read earlier versions")
        for change in items.changes(self._journal, self._access, [file_id]):
            if change["revision"] == revision:
                return change["body"]
        raise UsageError(f"{file_id} has the revisions 1 to {file.revision}.")

    def attach(self, holder: str, file: File, name: str | None = None, **terms: Unpack[Terms]) -> KeptFile:
        """`holder` is the id of a card or a claim, or an entity's id or name. `file` is a path, or bytes with a `name`."""
        self._reader.home.create()
        return self._shaped(files.attach(self._writer(terms), self._holder(holder), *_content(file, name)))

    def fetch(
        self, url: str, *, scope: str | None = None, as_agent: bool | None = None, **terms: Unpack[Terms]
    ) -> KeptFile:
        """Keep a page or a PDF with its address and date. Fetching it again adds a revision.

        An agent needs `fetch.allow_agents`, and never reaches a private address. A `Memory` for one agent or a narrower
        audience counts as an agent, unless the owner passes `as_agent=False`.
        """
        from ..sources import web

        limits, address = load_settings(self._reader.home).fetch, web.checked_url(url)
        is_owner = self._access.audience == "owner" and not (bool(self._access.agent) if as_agent is None else as_agent)
        if not (is_owner or limits.allow_agents):
            raise MemlensError("An agent may fetch only where `fetch.allow_agents` is set.")
        found = web.download(address, limits, is_owner)
        self._reader.home.create()
        return self._shaped(
            files.keep_page(self._writer(terms), str(address), found.content, found.suffix, found.encoding, scope)
        )

    def list(self, holder: str | None = None, status: str = "active") -> Sequence[KeptFile]:
        """Return the attachments and pages, or those of one holder, the newest first. `status` can be `trashed`."""
        found = items.items(self._journal, self._access, "kind in ('attachment', 'page') and status = ?", status)
        holder_id = holder and self._holder(holder).item_id
        return self._all_shaped([file for file in reversed(found) if holder_id in (None, file.body.get("subject"))])

    def read(
        self, file_id: str, *, offset: int = 0, max_characters: int = 8000, revision: int | None = None
    ) -> Passage:
        """Return a page of its redacted text. It reads a report too."""
        text, path = self._version(file_id, revision)["text"], f"{self._file(file_id).kind}s/{file_id}"
        if max_characters < 1 or not 0 <= offset < max(len(text), 1):
            raise UsageError(
                f"It has {len(text):,} characters. offset must be within them, and max_characters at least 1."
            )
        stop = offset + max_characters
        place = (CURATED, path, text.count("\n", 0, offset) + 1, text.count("\n", 0, stop) + 1)
        return Passage(cite(*place), *place, text[offset:stop], len(text), stop if stop < len(text) else None)

    def original(self, file_id: str, *, revision: int | None = None) -> bytes:
        self._access.require_owner("have an original")
        found = self._journal.rows(
            "select content from originals where sha256 = ?", self._version(file_id, revision).get("original_id")
        )
        if not found:
            raise MemlensError(
                f"{file_id} has no original. One is not kept if a secret or an expunged string cannot be taken out of it."
            )
        return found[0]["content"]

    def history(self, file_id: str) -> Sequence[dict[str, Any]]:
        """Return every revision, the newest first, with its name and the hash of its original."""
        self._access.require_owner("read earlier versions")
        return [
            {name: change[name] for name in ("revision", "at", "action", "author", "status")}
            | {"name": change["body"]["name"], "sha256": change["body"].get("original_id")}
            for change in reversed(items.changes(self._journal, self._access, [self._file(file_id).item_id]))
        ]

    def rename(self, file_id: str, name: str, **terms: Unpack[Terms]) -> KeptFile:
        return self._shaped(files.rename(self._writer(terms), self._file(file_id), name))

    def replace(self, file_id: str, file: File, **terms: Unpack[Terms]) -> KeptFile:
        """It keeps its id and name. The earlier file stays in its history."""
        name = self._file(file_id).body["name"] if isinstance(file, bytes) else None
        return self._shaped(files.replace_content(self._writer(terms), file_id, *_content(file, name)))

    def remove(self, file_id: str, **terms: Unpack[Terms]) -> KeptFile:
        """Move it to the trash."""
        return self._shaped(self._writer(terms).set_status("forget", self._file(file_id).kind, file_id))

    def restore(self, file_id: str, **terms: Unpack[Terms]) -> KeptFile:
        return self._shaped(self._writer(terms).set_status("restore", self._file(file_id).kind, file_id))

    def purge(self, file_id: str, **terms: Unpack[Terms]) -> Receipt:
        """Remove every revision's text and original from every store."""
        receipt = removal.purge_item(self._writer(terms), self._file(file_id).kind, file_id)
        finish_forgetting(self._reader.home)
        return receipt


class Reports(Curated):
    """Each is dated when it is saved. `Memory.attachments` reads, removes and purges one by its id."""

    def save(self, name: str, text: str, *, scope: str | None = None, **terms: Unpack[Terms]) -> KeptFile:
        return self._shaped(files.save_report(self._writer(terms), name, text, scope))

    def list(self, name: str | None = None) -> Sequence[KeptFile]:
        """Return them all, or those under one name, the newest first."""
        found = self._all_shaped(items.items(self._journal, self._access, "kind = 'report' and status = 'active'"))
        wanted = [report for report in found if name is None or name_key(report.name) == name_key(name)]
        return sorted(wanted, key=lambda report: report.written_at, reverse=True)

    def latest(self, name: str, *, offset: int = 0, max_characters: int = 8000) -> tuple[KeptFile, Passage]:
        """Return the newest report under that name, and a page of its text."""
        if not (found := self.list(name)):
            raise unknown_choice("report", name, {report.name for report in self.list()})
        return found[0], Attachments(self._reader).read(found[0].file_id, offset=offset, max_characters=max_characters)
