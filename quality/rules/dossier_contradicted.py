from collections.abc import Iterator

from ...store.stages import Build
from ..linter.curated import CuratedLayer, dossier_finding
from . import Finding, excerpt, rule


@rule("dossier", "lead", weight=15, reads="warehouse")
def dossier_contradicted(build: Build) -> Iterator[Finding]:
    """Evidence that is newer than all that a person's dossier cites speaks against it."""
    from ...analysis.people.statements import conflicts

    layer = CuratedLayer(build)
    for dossier, name, cited in layer.dossiers:
        later = build.warehouse.frame(
            "from person_evidence where person_id = ? and agent = ? and event_time > ? order by event_time desc",
            [
                layer.directory.root(dossier.person_id),
                dossier.agent,
                max(filter(None, cited), default=dossier.saved_at),
            ],
        )
        said = (dossier.blurb, *(claim["text"] for claim in dossier.claims))
        against = (
            row for row in later.to_dicts() if any(conflicts(row["question"], one, row["excerpt"]) for one in said)
        )
        if row := next(against, None):
            evidence = f"Later, at {row['citation']}: {excerpt(row['excerpt'])}"
            yield dossier_finding(
                dossier, name, "Dossiers that newer evidence contradicts", evidence, [row["block_id"]], []
            )
