"""What every write to the curated layer is checked with."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..analysis.citations import cited_blocks
from ..analysis.people.directory import Directory, visible_people
from ..analysis.people.senders import message_senders
from ..analysis.search.hits import citation_of
from ..analysis.view import View
from ..quality.gate.rules import RULES, codes_of
from ..store.access import AUDIENCES, literal, narrowest
from ..store.cleaning.expunged import Expunged
from ..store.errors import UsageError, require_choice
from ..store.home import Home
from ..store.journal.items import Change, Item, Write, write
from ..store.settings.declared import CURATED
from ..store.warehouse import snapshots
from .dossiers import written

MAX_CITATIONS, MAX_QUOTED_CHARACTERS = 10, 20_000


def new_id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex[:15]


@dataclass(frozen=True)
class Writer:
    """One write's terms, and the published memory that it may cite."""

    home: Home
    terms: Write
    open_view: Callable[[], View]

    @cached_property
    def _expunged(self) -> Expunged:
        return Expunged.load(self.terms.journal)

    def people(self) -> Directory | None:
        return self.open_view().derived(visible_people) if snapshots.published(self.home) else None

    def default_agent(self) -> str:
        # Opening the view refuses a misspelt agent.
        busiest = self.open_view().busiest_agent if snapshots.published(self.home) else "main"
        return self.terms.access.agent or busiest

    def text(self, what: str, given: object, max_characters: int) -> str:
        return self._expunged.text(written(what, given, max_characters))

    def gated(self, what: str, given: object, max_characters: int) -> str:
        text = self.text(what, given, max_characters)
        broken = codes_of(text)
        if rule := next((rule for rule in RULES if rule.code in broken), None):
            raise UsageError(
                f"{what} breaks the gate's rule `{rule.code}`: {rule.meaning} Write the fact in plain words."
            )
        return text

    def scope(self, given: str | None, sources: Sequence[str] = ()) -> str:
        """By default as private as what it rests on. Anybody but the owner writes at their own level."""
        audience = self.terms.access.audience
        require_choice("scope", given or "private", AUDIENCES["owner"])
        if audience == "owner":
            return given or narrowest(sources)
        if given not in (None, audience):
            raise UsageError(f"A {audience} audience can write only with the scope {audience}.")
        return audience

    def evidence(self, citations: Sequence[str] | str, agent: str | None) -> list[dict[str, Any]]:
        cited = [citations] if isinstance(citations, str) else list(dict.fromkeys(citations))
        if len(cited) > MAX_CITATIONS:
            raise UsageError(f"There may be {MAX_CITATIONS} citations, and these are {len(cited)}.")
        found: dict[str, dict[str, Any]] = {}
        for citation in cited:
            for chunk in cited_blocks(self.open_view(), str(citation)):
                if chunk["corpus"] == CURATED:
                    raise UsageError(
                        f"{citation} is a card or a claim, and evidence must be a source. A claim can use depends_on."
                    )
                if chunk["agent"] != (agent := agent or chunk["agent"]):
                    raise UsageError(
                        f"{citation} is in the memory of the agent {chunk['agent']!r}, and this is {agent!r}'s."
                    )
                found[chunk["chunk_id"]] = chunk
        if (length := sum(len(chunk["text"]) for chunk in found.values())) > MAX_QUOTED_CHARACTERS:
            raise UsageError(
                f"The citations hold {length:,} characters, over the limit of {MAX_QUOTED_CHARACTERS:,}. Cite fewer lines."
            )
        return list(map(self._quotation, found.values()))

    def _quotation(self, chunk: dict[str, Any]) -> dict[str, Any]:
        """The sender is kept so that erasing them can take the quotation back."""
        where = f"document_id = {literal(chunk['document_id'])} and position = {chunk['message_position']}"
        senders = message_senders(self.open_view(), where)["identity_id"] if chunk["role"] == "user" else ()
        return {
            **{name: chunk[name] for name in ("chunk_id", "document_id", "agent", "scope")},
            "citation": citation_of(chunk),
            "quote": self._expunged.text(chunk["text"]),
            "said_at": chunk["event_time"].isoformat(),
            "sender_id": next(iter(senders), None),
        }

    def write(
        self, action: str, kind: str | None, item_id: str | None, arguments: object, prepare: Callable[[], Change]
    ) -> Item:
        self.home.create()
        return write(self.terms, action, kind, item_id, arguments, prepare)

    def set_status(self, action: str, kind: str | None, item_id: str) -> Item:
        """`forget`, `restore` or `withdraw`. A restored item is as it was before it went to the trash."""

        def change(before: Any, connection: Any) -> Item:
            if (before.status == "trashed") != (action == "restore") or (action, before.status) == (
                "withdraw",
                "withdrawn",
            ):
                raise UsageError(f"Cannot {action} {item_id}: it is {before.status}.")
            query = (
                "select status from item_changes where item_id = ? and status != 'trashed' order by seq desc limit 1"
            )
            earlier = connection.execute(query, [item_id]).fetchone()[0]
            return replace(before, status={"forget": "trashed", "withdraw": "withdrawn", "restore": earlier}[action])

        return self.write(action, kind, item_id, None, lambda: change)

    def share(self, kind: str | None, item_id: str, scope: str) -> Item:
        self.terms.access.require_owner("change a scope")
        require_choice("scope", scope, AUDIENCES["owner"])
        return self.write(
            "share",
            kind,
            item_id,
            scope,
            lambda: lambda before, _: replace(require_active(before, "share"), scope=scope),
        )


def require_active(item: Item | None, action: str) -> Item:
    if item is None or item.status != "active":
        raise UsageError(f"Cannot {action} {item and item.item_id}: it is {item and item.status}.")
    return item
