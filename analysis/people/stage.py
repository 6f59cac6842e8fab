"""The stage that primes each person whose evidence changed."""

from itertools import islice
from typing import Any

from ...models.judges.panel import Panel
from ...models.judges.persons import ABOUT_AN_EXCERPT
from ...store.access import Access
from ...store.errors import require_choice
from ...store.journal.database import Journal
from ...store.progress import progress
from ...store.settings.declared import CURATED
from ...store.stages import Build, Metrics, Stage
from ...store.tables.people import AGENTS_PRIMED, PERSON_COVERAGE, PERSON_DOUBTS, PERSON_EVIDENCE
from ...store.warehouse.agent_states import agent_states, remember_states, unchanged_agents
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..view import View
from .directory import Directory
from .mentions import subjects
from .primer import prime

_TABLES = (PERSON_EVIDENCE, PERSON_DOUBTS, PERSON_COVERAGE)
_PEOPLE_PER_BATCH = 250
_READ_OF_AN_AGENT = {
    "sources": "source_id",
    "documents": "revision",
    "messages": "document_id, message_key",
    "chunks": "row_hash, event_time",
    "packed_blocks": "row_hash, event_time",
    "person_records": "*columns(*)",
}


def people_panel(build: Build) -> Panel:
    for name in build.settings.people.corpora:
        require_choice("corpus in people.corpora", name, ["*", CURATED, *build.settings.corpora])
    return Panel(build.home, build.settings, "people")


def prime_changed(build: Build, panel: Panel) -> int:
    """Returns how many were primed. In a dry run nothing is written."""
    warehouse, view = build.warehouse, View(build.home, build.settings, Access(), build.warehouse)
    directory = Directory(warehouse, Journal(build.home))
    people = [
        person for person in directory.people.values() if person.status != "deleted" and not person.row()["is_bot"]
    ]
    done = {
        tuple(key): revision
        for *key, revision in warehouse.rows("select person_id, agent, revision from person_coverage")
    }
    kept, rows, count = [], {table: [] for table in _TABLES}, 0
    states = agent_states(warehouse, _READ_OF_AN_AGENT, _shared_state(build))
    unchanged = unchanged_agents(warehouse, AGENTS_PRIMED, states)
    with progress("Priming people", sum(len(person.agents) for person in people)) as advance:
        for agent in sorted({agent for person in people for agent in person.agents}):
            known = [person for person in people if agent in person.agents]
            if agent in unchanged and all(done.get((person.person_id, agent)) for person in known):
                kept += [person.person_id + agent for person in known]
                advance(len(known))
                continue
            found = subjects(warehouse, directory, agent, known, build.settings.people.corpora)
            while batch := [(subject, subject.revision) for subject in islice(found, _PEOPLE_PER_BATCH)]:
                changed = [(s, revision) for s, revision in batch if done.get((s.person.person_id, agent)) != revision]
                kept += [
                    s.person.person_id + agent
                    for s, revision in batch
                    if done.get((s.person.person_id, agent)) == revision
                ]
                for (_, revision), primer in zip(changed, prime(view, panel, [s for s, _ in changed]), strict=True):
                    rows[PERSON_EVIDENCE] += primer.evidence
                    rows[PERSON_DOUBTS] += primer.doubts
                    rows[PERSON_COVERAGE] += [
                        row | {"revision": "" if row["problem"] else revision} for row in primer.coverage
                    ]
                count += len(changed)
                advance(len(batch))
    for table in _TABLES if panel.outbox is None else ():
        warehouse.execute(
            f"delete from {table.name} where person_id || agent not in (select unnest(?::varchar[]))", [kept]
        )
        warehouse.insert(table, rows[table])
    if panel.outbox is None:
        remember_states(warehouse, AGENTS_PRIMED, states)
    return count


def _shared_state(build: Build) -> object:
    """A person is the same to every agent, so a new name or a merge can change what any of them knows."""
    names = build.warehouse.rows(
        "select distinct identity_id, name, aliases, is_owner, is_bot from identities order by all"
    )
    read = build.warehouse.value("select sum(hash(block_id)) from read_passages")
    return names, read, Journal(build.home).mark("person_events", "purges")


def _follow_repacked_blocks(build: Build) -> None:
    """A chunk gets a new id when a neighbouring line is added or removed, and what was quoted from it still stands."""
    for table in (PERSON_EVIDENCE, PERSON_DOUBTS):
        build.warehouse.execute(
            f"""update {table.name} e set chunk_id = b.served_as from {ACCEPTED_BLOCKS} b
            where b.chunk_id = e.block_id and e.chunk_id != b.served_as"""
        )


def unsent_excerpts(build: Build) -> list[dict[str, Any]]:
    """What the next run would send to the remote judge about the people who are known now. Nothing is sent."""
    panel = people_panel(build)
    panel.outbox = []
    if panel.remote:
        prime_changed(build, panel)
    return panel.outbox


def _update(build: Build) -> Metrics:
    panel = people_panel(build)
    _follow_repacked_blocks(build)
    return {"primed": prime_changed(build, panel), "is_unfinished": panel.is_unfinished}


def _forget_lost_evidence(build: Build) -> None:
    """So that the next full run primes those people again."""
    _follow_repacked_blocks(build)
    build.warehouse.execute(
        """update person_coverage set revision = '', coverage = 'unknown' where (person_id, question) in (
            select person_id, question from (from person_evidence union all from person_doubts) anti join chunks using (chunk_id))"""
    )
    for table in _TABLES:
        build.warehouse.execute(f"delete from {table.name} where person_id not in (select person_id from people)")


PRIME_PEOPLE = Stage(
    "prime_people",
    (*_TABLES, AGENTS_PRIMED),
    _update,
    group="5_audit",
    kinds=("duckdb", "onnx"),
    reads=(
        "documents",
        "messages",
        "chunks",
        "packed_blocks",
        "search_index",
        "people",
        "identities",
        "person_records",
        "read_passages",
        "sources",
    ),
    recipe=lambda build: (2, people_panel(build).version(ABOUT_AN_EXCERPT), build.settings.people.corpora),
    before_pruning=_forget_lost_evidence,
)
