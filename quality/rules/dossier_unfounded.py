from collections.abc import Iterator

from ...store.stages import Build
from ..linter.curated import CuratedLayer, dossier_finding
from . import Finding, rule


@rule("dossier", "sure", weight=15, reads="warehouse")
def dossier_unfounded(build: Build) -> Iterator[Finding]:
    """What a person's dossier cites is no longer in memory."""
    for dossier, name, cited in CuratedLayer(build).dossiers:
        if gone := [one["citation"] for one, said_at in zip(dossier.evidence, cited, strict=True) if not said_at]:
            evidence = f"What it cites is no longer in memory: {', '.join(gone)}."
            yield dossier_finding(dossier, name, "Dossiers whose evidence is gone", evidence, [], gone)
