from collections.abc import Iterator

from ...store.settings.declared import CURATED
from ...store.stages import Build
from ..linter.curated import CuratedLayer, described, item_finding
from . import Finding, excerpt, rule


@rule("outdated_page", "lead", weight=6, reads="warehouse")
def outdated_page(build: Build) -> Iterator[Finding]:
    """An entity has been mentioned since its last claim was written."""
    newer = build.warehouse.rows(
        f"""select entity_id, count(*), arg_max(text, event_time), max(event_time)::date, arg_max(path || ':' || start_line, event_time)
        from (select subject_id as entity_id, max(changed_at) as written_at from claims group by 1)
        join entity_mentions using (entity_id) join chunks using (chunk_id)
        where event_time > written_at and event_time_basis != 'mtime' and corpus != '{CURATED}' and role is distinct from 'assistant'
        group by 1 order by 1"""
    )
    layer = CuratedLayer(build)
    for entity_id, count, text, day, place in newer:
        if entity := layer.entities.get(entity_id):
            evidence = f"{described(entity)} has {count:,} mention(s) since its last claim."
            evidence += f" The newest, {day} at {place}: {excerpt(text, 160)}"
            fix = f"Read `memlens knowledge show {entity_id}`, and add or correct claims."
            yield item_finding(entity, "Pages older than their newest evidence", evidence, fix, text)
