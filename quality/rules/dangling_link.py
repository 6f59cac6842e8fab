from collections.abc import Iterator

from ...store.journal.items import FILE_KINDS
from ...store.stages import Build
from ..linter.curated import CuratedLayer, described, item_finding
from . import Finding, rule


@rule("dangling_link", "sure", weight=8, reads="warehouse")
def dangling_link(build: Build) -> Iterator[Finding]:
    """An entity, claim or relation links to something that was trashed or withdrawn."""
    layer = CuratedLayer(build)
    # A kept file goes to the trash with its holder, so it has no link to lose.
    for item in (item for item in layer.active.values() if item.kind not in FILE_KINDS):
        for role, target in sorted(item.links):
            is_alive = any(
                one in layer.active or one in layer.entities for one in (target, layer.directory.root(target))
            )
            if role != "name" and not is_alive:
                state = layer.written[target].status if target in layer.written else "gone"
                evidence = (
                    f"{described(item)} has {target} as its {role.replace('depends_on', 'ground')}, which is {state}."
                )
                fix = f"Restore {target}, or correct or forget {item.item_id}."
                yield item_finding(item, "Links to something trashed or withdrawn", evidence, fix, target)
