from collections.abc import Iterator

from ...store.stages import Build
from ..linter.curated import CuratedLayer, described, item_finding
from . import Finding, rule

_LOST = {"gone": "is no longer in memory", "unsupported": "has been changed, and no longer supports it"}


@rule("unsupported_claim", "sure", weight=15, reads="warehouse")
def unsupported_claim(build: Build) -> Iterator[Finding]:
    """What a claim cites is no longer in memory, or has been changed so that it no longer supports the claim."""
    query = f"""select claim_id, list(state order by number), list(citation order by number) from claim_evidence
        where state in {tuple(_LOST)} group by 1 order by 1"""
    layer = CuratedLayer(build)
    for claim_id, states, citations in build.warehouse.rows(query):
        if claim := layer.active.get(claim_id):
            evidence = f"{described(claim)} cites {citations[0]}, which {_LOST[states[0]]}."
            fix = f"Correct it or withdraw it: `memlens knowledge withdraw {claim_id}`."
            yield item_finding(
                claim, "Claims whose evidence is gone or has changed", evidence, fix, (claim.revision, states)
            )
