"""What is held on people, as one agent and audience may see it."""

from dataclasses import asdict, replace
from typing import Any

import polars as pl

from ...models.judges.panel import Panel
from ...store.journal.database import Journal
from ...store.tables.people import PERSON_EVIDENCE, QUESTIONS
from ..view import View
from .directory import Directory, Person
from .dossiers import Dossier, current_dossiers, dossier_of
from .mentions import subjects
from .primer import prime
from .statements import draft_blurb

_PREFERENCES = 10
_SHOWN = [
    name for name in PERSON_EVIDENCE.names if name not in ("person_id", "agent", "corpus", "path", "rank", "block_id")
]


def shown_dossier(view: View, person: Person, agent: str) -> Dossier | None:
    """The owner may have widened the blurb alone, so nobody else is shown what it rests on."""
    dossier = dossier_of(Journal(view.home), person, agent, view.access)
    if dossier and view.access.audience != "owner":
        return replace(
            dossier, citations=[], claims=[], evidence=[], verification={"method": dossier.verification["method"]}
        )
    return dossier


def overview(view: View, directory: Directory, include_deleted: bool) -> pl.DataFrame:
    roles = dict(
        view.frame(
            """select person_id, first(if(has_ended, 'Ended: ', '') || coalesce(statement, excerpt)
                order by question != 'role', rank, agent)
            from person_evidence
            where (question = 'role' or (question = 'relationship' and score >= 0.95)) and superseded_by is null group by 1"""
        ).rows()
    )
    saved = [dossier for dossier in current_dossiers(Journal(view.home)) if view.access.sees(asdict(dossier))]
    blurbs = {directory.root(dossier.person_id): dossier.blurb for dossier in saved}
    frame = directory.frame().filter(pl.lit(include_deleted) | (pl.col("status") != "deleted"))
    columns = {"role": roles, "blurb": blurbs}
    return frame.with_columns(
        pl.Series(name, map(found.get, frame["person_id"]), pl.String) for name, found in columns.items()
    )


def primed(
    view: View, directory: Directory, person: Person, agent: str, with_preferences: bool = False
) -> dict[str, Any]:
    panel = Panel(view.home, view.settings, "people", writes_cache=False)
    found = list(subjects(view, directory, agent, [person], view.settings.people.corpora))
    (primer,) = prime(view, panel, found, QUESTIONS)
    draft, citations = draft_blurb(primer.evidence)

    def shown(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [{name: row[name] for name in _SHOWN} for row in rows]

    result = {
        "person_id": person.person_id,
        "name": person.name,
        "agent": agent,
        "coverage": {row["question"]: row["coverage"] for row in primer.coverage},
        "evidence": shown(primer.evidence),
        "doubts": shown(primer.doubts),
        "draft": draft,
        "draft_citations": citations,
        "problem": primer.coverage[0]["problem"],
    }
    if with_preferences:
        result["preferences"] = shown(prime(view, panel, found, ["preference"], _PREFERENCES)[0].evidence)
        result["documents"] = view.rows(
            """select corpus, path, count(*) filter (is_theirs) as chunks_by_them, count(*) filter (not is_theirs) as chunks_about_them
            from chunks join (select distinct unnest(?::varchar[]) as chunk_id, unnest(?::boolean[]) as is_theirs) using (chunk_id)
            group by all order by count(*) desc, corpus, path""",
            [found[0].chunks[name].to_list() for name in ("served_as", "is_speaker")],
        )
    return result


def everything(view: View, directory: Directory, person: Person, agent: str) -> dict[str, Any]:
    shown = ("identity_id", "agent", "corpus", "scope", "channel", "account", "speaker_id", "name", "messages")
    identities = [{name: row[name] for name in shown} for row in person.identities]
    held = {"identities": identities, "dossier": shown_dossier(view, person, agent)}
    return person.row() | primed(view, directory, person, agent, with_preferences=True) | held
