"""`Memory.knowledge`: entities, their relations, and claims about them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import polars as pl

from ..analysis.knowledge import copies, pages, thinking
from ..analysis.knowledge.entities import find_entity, lookup
from ..analysis.knowledge.ontology import load_ontology
from ..analysis.knowledge.shapes import Claim, Entity, Relation
from ..analysis.people.directory import Directory
from ..analysis.search.filters import Moment
from ..analysis.search.hits import Hits
from ..curation import graph
from ..curation.forgetting import removal
from ..store.journal import items
from ..store.journal.items import Item, Receipt
from ..store.warehouse import snapshots
from .forgetting import finish_forgetting
from .writing import Curated, Terms

Known = Entity | Claim | Relation


class Knowledge(Curated):
    """An `entity` is an id, a name or an alias. Each write shows at once, and returns what it wrote with a `receipt`.

    Every write takes `author`, `reason`, `expected_revision` and `idempotency_key`.
    """

    def _people(self) -> Directory | None:
        return self._writer({}).people()

    def add_entity(
        self,
        name: str,
        type: str,
        *,
        aliases: Sequence[str] = (),
        parent: str | None = None,
        properties: Mapping[str, Any] | None = None,
        scope: str | None = None,
        **terms: Unpack[Terms],
    ) -> Entity:
        """`type` is `person`, `organisation`, `project`, `concept`, `document`, or one from `ontology.toml`."""
        return self._shaped(graph.add_entity(self._writer(terms), name, type, aliases, parent, properties, scope))

    def update_entity(
        self,
        entity: str,
        *,
        name: str | None = None,
        aliases: Sequence[str] | None = None,
        parent: str | None = None,
        properties: Mapping[str, Any] | None = None,
        **terms: Unpack[Terms],
    ) -> Entity:
        """What is not given stays. An empty `parent` removes it, and so does None as a property's value."""
        return self._shaped(graph.update_entity(self._writer(terms), entity, name, aliases, parent, properties))

    def relate(
        self, source: str, relation: str, target: str, *, scope: str | None = None, **terms: Unpack[Terms]
    ) -> Relation:
        return self._shaped(graph.relate(self._writer(terms), source, relation, target, scope))

    def add_claim(
        self,
        subject: str,
        text: str,
        citations: Sequence[str] | str = (),
        *,
        valid_from: Moment | None = None,
        valid_until: Moment | None = None,
        depends_on: Sequence[str] = (),
        scope: str | None = None,
        **terms: Unpack[Terms],
    ) -> Claim:
        """It needs citations, whose text is kept, or other claims that it depends on. By default it is as private as they are."""
        return self._shaped(
            graph.add_claim(self._writer(terms), subject, text, citations, (valid_from, valid_until), depends_on, scope)
        )

    def correct(
        self,
        claim_id: str,
        text: str | None = None,
        citations: Sequence[str] | str | None = None,
        *,
        valid_from: Moment | None = None,
        valid_until: Moment | None = None,
        **terms: Unpack[Terms],
    ) -> Claim:
        """What is not given stays, and an empty date removes it. The result's `dependents` may need a second look."""
        return self._with_dependents(
            graph.correct_claim(self._writer(terms), claim_id, text, citations, (valid_from, valid_until))
        )

    def withdraw(self, claim_id: str, **terms: Unpack[Terms]) -> Claim:
        """Say that it was wrong. It is no longer served, and stays on its subject's timeline."""
        return self._with_dependents(self._writer(terms).set_status("withdraw", "claim", claim_id))

    def _with_dependents(self, claim: Item) -> Claim:
        return replace(self._shaped(claim), dependents=[one.claim_id for one in self.dependents(claim.item_id)])

    def dependents(self, claim_id: str) -> Sequence[Claim]:
        """The active claims that rest on this one, directly or not."""
        items.item(self._journal, self._access, "claim", claim_id)
        return self._all_shaped(pages.dependents(self._journal, self._access, claim_id))

    def share(self, item_id: str, scope: str = "shared", **terms: Unpack[Terms]) -> Known:
        """Change who may see an entity, claim or relation."""
        return self._shaped(self._writer(terms).share(None, item_id, scope))

    def forget(self, item_id: str, **terms: Unpack[Terms]) -> Known:
        """Move an entity, claim or relation to the trash. What links to it stays, and becomes a finding."""
        return self._shaped(self._writer(terms).set_status("forget", None, item_id))

    def restore(self, item_id: str, **terms: Unpack[Terms]) -> Known:
        return self._shaped(self._writer(terms).set_status("restore", None, item_id))

    def purge(self, item_id: str, **terms: Unpack[Terms]) -> Receipt:
        """Remove every version's bytes from every store and snapshot. It waits for a run in progress."""
        receipt = removal.purge_item(self._writer(terms), None, item_id)
        finish_forgetting(self._reader.home)
        return receipt

    def get(self, item_id: str) -> Known:
        """An entity, claim or relation by its id. For the owner, one in the trash too."""
        return self._shaped(items.item(self._journal, self._access, None, item_id))

    def history(self, item_id: str) -> Sequence[dict[str, Any]]:
        """Every version, newest first."""
        return self._history(None, item_id)

    def trash(self) -> Sequence[Known]:
        return self._all_shaped(
            items.items(self._journal, self._access, "status = 'trashed' and kind in ('entity', 'claim', 'relation')")
        )

    def lookup(self, name: str) -> Sequence[Entity]:
        """The entities with exactly this name, alias or id, in any letter case. Nothing is ranked."""
        return self._all_shaped(lookup(self._journal, self._access, name, self._people))

    def entities(self, type: str | None = None) -> pl.DataFrame:
        """All of them, known people included, with how many current claims each has."""
        frames = copies.frames(self._journal, self._access, self._people())
        counts = frames["claims"].filter(status="active").group_by(entity_id="subject_id").len("claims")
        listed = frames["entities"].join(counts, "entity_id", "left").with_columns(pl.col("claims").fill_null(0))
        return (listed.filter(type=load_ontology(self._reader.home).entity_type(type)) if type else listed).sort(
            "claims", "name", descending=[True, False]
        )

    def relations(self) -> pl.DataFrame:
        """Those between entities that may be seen."""
        return copies.frames(self._journal, self._access, self._people())["relations"]

    def page(self, entity: str) -> dict[str, Any]:
        """The `entity`, its current `claims`, `relations`, `parts`, `timeline` and latest `mentions`."""
        found = find_entity(self._journal, self._access, entity, self._people)
        view = self._reader.view() if snapshots.published(self._reader.home) else None
        return pages.page(self._journal, self._access, self._people(), view, found)

    def challenge(self, statement: str, k: int = 5) -> Hits:
        """The strongest evidence against a statement. A score is the chance that the sentence contradicts it."""
        return self._reader.read(lambda view: thinking.challenge(view, statement, k))

    def connect(self, first: str, second: str) -> dict[str, Any]:
        """What bridges two subjects: a `path` of relations, `passages` about both, and shared `entities` and `topics`."""
        return self._reader.read(lambda view: thinking.connect(view, first, second))

    def emerge(self, limit: int = 10) -> pl.DataFrame:
        """Concepts that could be added: the largest topics that no entity covers."""
        return self._reader.read(lambda view: thinking.emerge(view, limit))
