from collections.abc import Iterator

from ...store.stages import Build
from ..linter.curated import CuratedLayer, described, item_finding
from . import Finding, rule


@rule("orphan", "lead", weight=2, reads="warehouse")
def orphan_entity(build: Build) -> Iterator[Finding]:
    """An entity has no claim, relation, part or mention."""
    active = CuratedLayer(build).active.values()
    used = {target for item in active for role, target in item.links if role != "name"}
    used |= {entity_id for (entity_id,) in build.warehouse.rows("select distinct entity_id from entity_mentions")}
    for item in (item for item in active if item.kind == "entity" and item.item_id not in used):
        if not item.body["parent"] and item.body["type"] != "person":
            evidence = f"{described(item)} has no claim, relation, part or mention."
            yield item_finding(
                item, "Entities that nothing refers to", evidence, "Add what is known of it, or forget it."
            )
