"""What the rules about dossiers, entities and claims share."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from ...store.access import Access
from ...store.journal.database import Journal
from ...store.journal.items import Item, items
from ...store.settings.declared import CURATED
from ...store.stages import Build
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from .rule import Finding, Row, at_lines, excerpt

# Every rule must load in the light install, which lacks what these modules need.
if TYPE_CHECKING:
    from ...analysis.people.directory import Directory
    from ...analysis.people.dossiers import Dossier

_FOLDERS = {"entity": "entities", "claim": "claims", "relation": "relations"}


class CuratedLayer:
    def __init__(self, build: Build) -> None:
        self._warehouse, self._journal = build.warehouse, Journal(build.home)

    @cached_property
    def directory(self) -> "Directory":
        from ...analysis.people.directory import Directory

        return Directory(self._warehouse, self._journal)

    @cached_property
    def written(self) -> dict[str, Item]:
        return {item.item_id: item for item in items(self._journal, Access(), "kind != 'card'")}

    @cached_property
    def active(self) -> dict[str, Item]:
        return {key: item for key, item in self.written.items() if item.status == "active"}

    @cached_property
    def entities(self) -> dict[str, Item]:
        """People too, whether or not anything was written of them."""
        from ...analysis.knowledge.entities import all_entities

        return {item.item_id: item for item in all_entities(self._journal, Access(), self.directory)}

    @cached_property
    def dossiers(self) -> list[tuple["Dossier", str, list[datetime | None]]]:
        """Each with its person's name, and the time of each passage that it cites, or None where that is gone."""
        from ...analysis.people.dossiers import current_dossiers

        dossiers = [dossier for dossier in current_dossiers(self._journal) if dossier.evidence]
        # By text, so that evidence which only moved to another file still stands.
        hashes = [cited["text_hash"] for dossier in dossiers for cited in dossier.evidence]
        query = f"select agent, text_hash, event_time from {ACCEPTED_BLOCKS} where text_hash in (select unnest(?::varchar[]))"
        times = {(agent, key): time for agent, key, time in self._warehouse.rows(query, [hashes])} if hashes else {}
        found = []
        for dossier in dossiers:
            person = self.directory.people.get(self.directory.root(dossier.person_id))
            if not (person and person.status == "deleted"):
                cited = [times.get((dossier.agent, one["text_hash"])) for one in dossier.evidence]
                found.append((dossier, person.name if person else dossier.person_id, cited))
        return found


def _private_place(corpus: str, path: str, agent: str) -> Row:
    """Such a finding can name the trash, so only the owner sees it."""
    return at_lines({"corpus": corpus, "path": path, "agent": agent, "scope": "private", "document_id": ""}, 1)


def item_finding(item: Item, cause: str, evidence: str, fix: str, about: object = None) -> Finding:
    return Finding(
        cause=cause,
        evidence=evidence,
        suggested_fix=fix,
        place=_private_place(CURATED, f"{_FOLDERS[item.kind]}/{item.item_id}", item.agent),
        about=(item.item_id, about),
        details={"item_id": item.item_id},
    )


def dossier_finding(
    dossier: "Dossier", name: str, cause: str, evidence: str, against: Sequence[str], gone: Sequence[str]
) -> Finding:
    return Finding(
        cause=cause,
        evidence=f"The dossier of {name} says {excerpt(dossier.blurb)}\n{evidence}",
        suggested_fix=f"Run `memlens people show {dossier.person_id}`, and save the dossier again or delete it.",
        place=_private_place(dossier.evidence[0]["corpus"], dossier.evidence[0]["path"], dossier.agent),
        about=(dossier.person_id, dossier.revision, against, gone),
        details={"person_id": dossier.person_id, "revision": dossier.revision, "gone": gone},
    )


def described(item: Item) -> str:
    return f"The {item.kind} {excerpt(item.body.get('text') or item.body.get('name') or item.body['relation'], 160)}"
