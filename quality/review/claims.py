"""Check one claim against the indexed text that it cites. Nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...analysis import citations
from ...analysis.view import View
from ...models.judges.claims import select_evidence
from ...models.judges.interface import Case
from ...models.judges.panel import Panel
from ...models.judges.questions import SUPPORT
from ...store.cleaning.redaction import redacted
from ...store.decoding import tidy
from ...store.errors import UsageError

MAX_CITATIONS, MAX_EVIDENCE_CHARACTERS, MAX_CLAIM_CHARACTERS = 3, 6000, 1200


@dataclass(frozen=True)
class ClaimReview:
    verdict: str
    """`supports`, `contradicts`, `insufficient_evidence`, or `unavailable` if the judge failed."""
    confidence: float | None
    needs_review: bool
    """True under a confidence of 0.9, and when the judge was unavailable."""
    evidence: list[str]
    """The cited sentences that bear most on the claim."""
    judge: str
    problem: str | None = None
    would_send: dict[str, str] | None = None
    """In a dry run: what the remote judge would have been given."""


def review_claim(view: View, claim: str, cited: Sequence[str], dry_run: bool = False) -> ClaimReview:
    if not claim.strip() or len(claim) > MAX_CLAIM_CHARACTERS:
        raise UsageError(f"A claim must have from 1 to {MAX_CLAIM_CHARACTERS:,} characters.")
    if not 1 <= len(cited) <= MAX_CITATIONS:
        raise UsageError(f"A claim needs from 1 to {MAX_CITATIONS} citations, not {len(cited)}.")
    passages = [
        citations.read(view, citation, max_characters=MAX_EVIDENCE_CHARACTERS) for citation in dict.fromkeys(cited)
    ]
    if (length := sum(passage.total_characters for passage in passages)) > MAX_EVIDENCE_CHARACTERS:
        raise UsageError(
            f"The citations hold {length:,} characters, over the limit of {MAX_EVIDENCE_CHARACTERS:,}. Cite fewer lines."
        )
    fields = {"claim": redacted(tidy(claim)), "evidence": "\n".join(passage.text for passage in passages)}
    panel = Panel(view.home, view.settings, "claims", writes_cache=False, outbox=[] if dry_run else None)
    answer = panel.ask([SUPPORT], [Case(fields, frozenset(passage.corpus for passage in passages))])[0][SUPPORT.name]
    return ClaimReview(
        answer.likeliest or "unavailable",
        answer.confidence,
        answer.status != "answered",
        select_evidence(fields["claim"], fields["evidence"]),
        answer.judge,
        answer.problem,
        fields if panel.outbox else None,
    )
