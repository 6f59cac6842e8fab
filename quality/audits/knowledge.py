"""Faults in the curated layer."""

from collections.abc import Iterator

from ...analysis.knowledge.entities import all_entities
from ...analysis.people.directory import Directory
from ...store.access import Access
from ...store.journal.database import Journal
from ...store.journal.items import FILE_KINDS, Item, items
from ...store.settings.declared import CURATED
from ...store.stages import Build
from .finding import Finding, excerpt

_FOLDERS = {"entity": "entities", "claim": "claims", "relation": "relations"}
_PROVED_BY_THE_JOURNAL = ("dangling_link", "unsupported_claim")
_LOST = {"gone": "is no longer in memory", "unsupported": "has been changed, and no longer supports it"}


def _finding(kind: str, cause: str, item: Item, evidence: str, fix: str, about: object = None) -> Finding:
    """They can name the trash, so only the owner sees them."""
    place = {
        "corpus": CURATED,
        "agent": item.agent,
        "scope": "private",
        "document_id": "",
        "start_line": 1,
        "end_line": 1,
    }
    place["path"] = f"{_FOLDERS[item.kind]}/{item.item_id}"
    return Finding(
        kind=kind,
        rule=kind,
        is_sure=kind in _PROVED_BY_THE_JOURNAL,
        cause=cause,
        action="check",
        confidence=1,
        evidence=evidence,
        suggested_fix=fix,
        place=place,
        about=(item.item_id, about),
        details={"item_id": item.item_id},
    )


def _described(item: Item) -> str:
    return f"The {item.kind} {excerpt(item.body.get('text') or item.body.get('name') or item.body['relation'], 160)}"


def find_knowledge_faults(build: Build) -> Iterator[Finding]:
    warehouse, journal = build.warehouse, Journal(build.home)
    written = {item.item_id: item for item in items(journal, Access(), "kind != 'card'")}
    if not written:
        return
    active = {key: item for key, item in written.items() if item.status == "active"}
    directory = Directory(warehouse, journal)
    alive = {*active, *(item.item_id for item in all_entities(journal, Access(), directory))}
    targets = {target for item in active.values() for role, target in item.links if role != "name"}
    mentioned = {entity_id for (entity_id,) in warehouse.rows("select distinct entity_id from entity_mentions")}
    for item in active.values():
        # A kept file goes to the trash with its holder, so it has no link to lose.
        if item.kind in FILE_KINDS:
            continue
        if (
            item.kind == "entity"
            and not item.body["parent"]
            and item.item_id not in targets | mentioned
            and item.body["type"] != "person"
        ):
            evidence = f"{_described(item)} has no claim, relation, part or mention."
            yield _finding(
                "orphan", "Entities that nothing refers to", item, evidence, "Add what is known of it, or forget it."
            )
        for role, target in sorted(item.links):
            if role != "name" and target not in alive and directory.root(target) not in alive:
                state = written[target].status if target in written else "gone"
                evidence = (
                    f"{_described(item)} has {target} as its {role.replace('depends_on', 'ground')}, which is {state}."
                )
                fix = f"Restore {target}, or correct or forget {item.item_id}."
                yield _finding("dangling_link", "Links to something trashed or withdrawn", item, evidence, fix, target)
    query = f"""select claim_id, list(state order by number), list(citation order by number) from claim_evidence
        where state in {tuple(_LOST)} group by 1 order by 1"""
    for claim_id, states, citations in warehouse.rows(query):
        if claim := active.get(claim_id):
            evidence = f"{_described(claim)} cites {citations[0]}, which {_LOST[states[0]]}."
            fix = f"Correct it or withdraw it: `memlens knowledge withdraw {claim_id}`."
            yield _finding(
                "unsupported_claim",
                "Claims whose evidence is gone or has changed",
                claim,
                evidence,
                fix,
                (claim.revision, states),
            )
    newer = warehouse.rows(
        f"""select entity_id, count(*), arg_max(text, event_time), max(event_time)::date, arg_max(path || ':' || start_line, event_time)
        from (select subject_id as entity_id, max(changed_at) as written_at from claims group by 1)
        join entity_mentions using (entity_id) join chunks using (chunk_id)
        where event_time > written_at and event_time_basis != 'mtime' and corpus != '{CURATED}' and role is distinct from 'assistant'
        group by 1 order by 1"""
    )
    entities = {item.item_id: item for item in all_entities(journal, Access(), directory)} if newer else {}
    for entity_id, count, text, day, place in newer:
        if entity := entities.get(entity_id):
            evidence = f"{_described(entity)} has {count:,} mention(s) since its last claim."
            evidence += f" The newest, {day} at {place}: {excerpt(text, 160)}"
            fix = f"Read `memlens knowledge show {entity_id}`, and add or correct claims."
            yield _finding("outdated_page", "Pages older than their newest evidence", entity, evidence, fix, text)
