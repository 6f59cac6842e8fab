"""Dossiers whose evidence is gone or contradicted."""

from collections.abc import Iterator

from ...analysis.people.directory import Directory
from ...analysis.people.dossiers import current_dossiers
from ...analysis.people.statements import conflicts
from ...store.journal.database import Journal
from ...store.stages import Build
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from .finding import Finding, excerpt


def find_unsupported_dossiers(build: Build) -> Iterator[Finding]:
    warehouse, journal = build.warehouse, Journal(build.home)
    dossiers = [dossier for dossier in current_dossiers(journal) if dossier.evidence]
    if not dossiers:
        return
    directory = Directory(warehouse, journal)
    # By text, so that evidence which only moved to another file still stands.
    hashes = [cited["text_hash"] for dossier in dossiers for cited in dossier.evidence]
    query = f"select agent, text_hash, text, event_time, chunk_id from {ACCEPTED_BLOCKS} where text_hash in (select unnest(?::varchar[]))"
    standing = {(agent, text_hash): rest for agent, text_hash, *rest in warehouse.rows(query, [hashes])}
    evidence = warehouse.frame("from person_evidence order by event_time desc").partition_by(
        "person_id", "agent", as_dict=True
    )
    for dossier in dossiers:
        person = directory.people.get(directory.root(dossier.person_id))
        if person and person.status == "deleted":
            continue
        name, cited = (
            person.name if person else dossier.person_id,
            [standing.get((dossier.agent, c["text_hash"])) for c in dossier.evidence],
        )
        gone = [one["citation"] for one, found in zip(dossier.evidence, cited, strict=True) if not found]
        found_later = evidence.get((directory.root(dossier.person_id), dossier.agent))
        newest_cited = max((found[1] for found in cited if found), default=dossier.saved_at)
        against = [
            row
            for row in (() if found_later is None else found_later.iter_rows(named=True))
            if row["event_time"] > newest_cited
            and any(
                conflicts(row["question"], said, row["excerpt"])
                for said in (dossier.blurb, *(c["text"] for c in dossier.claims))
            )
        ]
        if not (gone or against):
            continue
        lost = f"What it cites is no longer in memory: {', '.join(gone)}."
        place = {name: dossier.evidence[0][name] for name in ("corpus", "path")}
        yield Finding(
            kind="dossier",
            rule="dossier_contradicted" if against else "dossier_evidence_gone",
            is_sure=not against,
            cause="Dossiers that newer evidence contradicts" if against else "Dossiers whose evidence is gone",
            action="check",
            confidence=against[0]["score"] if against else 1,
            evidence=f"The dossier of {name} says {excerpt(dossier.blurb)}\n"
            + (f"Later, at {against[0]['citation']}: {excerpt(against[0]['excerpt'])}" if against else lost),
            suggested_fix=f"Run `memlens people show {dossier.person_id}`, and save the dossier again or delete it.",
            place=place
            | {"agent": dossier.agent, "scope": "private", "document_id": "", "start_line": 1, "end_line": 1},
            about=(dossier.person_id, dossier.revision, [row["block_id"] for row in against[:1]], gone),
            details={"person_id": dossier.person_id, "revision": dossier.revision, "gone": gone},
        )
