"""Check a dossier before it is saved. Every limit and citation is checked before any judge is asked."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..analysis.citations import cited_blocks, read
from ..analysis.people.statements import MAX_BLURB_CHARACTERS, MAX_BLURB_WORDS
from ..analysis.search.hits import citation_of
from ..analysis.view import View
from ..models.remote.endpoint import is_approved
from ..models.sensitive import private_wording
from ..models.words import sentences
from ..quality.review.claims import MAX_CITATIONS, MAX_CLAIM_CHARACTERS, MAX_EVIDENCE_CHARACTERS, review_claim
from ..store.access import AUDIENCES, narrowest
from ..store.cleaning.redaction import redacted
from ..store.decoding import tidy
from ..store.errors import MemlensError, UsageError, require_choice

MAX_DOSSIER_BYTES = 64 * 1024
_CLAIM_FIELDS = ("kind", "text", "basis", "citations")


def written(what: str, text: object, max_characters: int) -> str:
    """Text that a person or agent wrote, made fit to store."""
    if not isinstance(text, str) or not text.strip():
        raise UsageError(f"{what} is missing, and must be some text.")
    if len(text) > max_characters:
        raise UsageError(f"{what} has {len(text):,} characters, and the limit is {max_characters:,}.")
    return redacted(tidy(text.strip()))


def _evidence(view: View, agent: str, what: str, citations: object) -> list[dict[str, Any]]:
    if not isinstance(citations, list | tuple) or not 1 <= len(citations) <= MAX_CITATIONS:
        raise UsageError(f"{what} needs a list of 1 to {MAX_CITATIONS} citations.")
    chunks, length = [], 0
    for citation in map(str, citations):
        found = cited_blocks(view, citation)
        if not is_approved([found[0]["corpus"]], view.settings.people.corpora):
            raise UsageError(
                f"{citation} is in the corpus {found[0]['corpus']!r}, which people.corpora does not approve."
            )
        if found[0]["agent"] != agent:
            raise UsageError(
                f"{citation} is in the memory of the agent {found[0]['agent']!r}, and this dossier is {agent!r}'s."
            )
        chunks, length = chunks + found, length + read(view, citation).total_characters
    if length > MAX_EVIDENCE_CHARACTERS:
        raise UsageError(
            f"{what} cites {length:,} characters, over the limit of {MAX_EVIDENCE_CHARACTERS:,}. Cite fewer lines."
        )
    return chunks


def _claim(number: int, given: object) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise UsageError(f"Claim {number} must have the fields {', '.join(_CLAIM_FIELDS)}.")
    for name in given:
        require_choice("field of a claim", name, _CLAIM_FIELDS)
    require_choice("kind of claim", given.get("kind", ""), ("role", "relationship"))
    require_choice("basis of a claim", given.get("basis", ""), ("observed", "reported"))
    return {**given, "text": written(f"The text of claim {number}", given.get("text"), MAX_CLAIM_CHARACTERS)}


def reviewed_dossier(
    view: View,
    agent: str,
    blurb: str,
    citations: Sequence[str],
    claims: Sequence[Mapping[str, Any]],
    verification: str | None,
    scope: str | None,
) -> dict[str, Any]:
    """The content to store. Raises UsageError for wrong input, and MemlensError if the review does not pass."""
    blurb = " ".join(written("The blurb", blurb, MAX_BLURB_CHARACTERS).split())
    if len(blurb.split()) > MAX_BLURB_WORDS:
        raise UsageError(f"The blurb has {len(blurb.split())} words, and the limit is {MAX_BLURB_WORDS}.")
    if private := private_wording(blurb):
        raise UsageError(
            f'A blurb may not hold health, money, birthdays or contact details, and this says "{private}".'
        )
    require_choice("scope", scope or "private", AUDIENCES["owner"])
    content: dict[str, Any] = {
        "blurb": blurb,
        "citations": list(citations),
        "claims": [_claim(n, c) for n, c in enumerate(claims, 1)],
    }
    if verification is not None:
        content["verification"] = {"method": "manual", "note": written("The manual verification", verification, 2000)}
    _require_size(content)
    chunks = _evidence(view, agent, "The blurb", content["citations"]) if citations or verification is None else []
    for number, claim in enumerate(content["claims"], 1):
        chunks += _evidence(view, agent, f"Claim {number}", claim.get("citations"))
    content["scope"] = scope or narrowest([chunk["scope"] for chunk in chunks] if citations else [])
    content["evidence"] = list(
        {
            c["chunk_id"]: {name: c[name] for name in ("chunk_id", "text_hash", "corpus", "path")}
            | {"citation": citation_of(c)}
            for c in chunks
        }.values()
    )
    _require_size(content)
    if verification is None:
        statements = [(part, content["citations"]) for part in sentences(blurb)]
        content["verification"] = _review(
            view, statements + [(claim["text"], claim["citations"]) for claim in content["claims"]]
        )
    return content


def _require_size(content: Mapping[str, Any]) -> None:
    # With room for the record of the review.
    if (size := len(json.dumps(content, ensure_ascii=False, default=str).encode()) + 200) > MAX_DOSSIER_BYTES:
        raise UsageError(
            f"The dossier takes {size:,} bytes, and the limit is {MAX_DOSSIER_BYTES:,}. Keep fewer claims."
        )


def _review(view: View, statements: Sequence[tuple[str, Sequence[str]]]) -> dict[str, Any]:
    reviews = []
    for text, citations in statements:
        reviews.append(review := review_claim(view, text, citations))
        if review.confidence is None:
            raise MemlensError(f"The claim review was unavailable, so nothing was saved. {review.problem}")
        if review.verdict != "supports" or review.needs_review:
            raise MemlensError(
                f'"{text}" did not pass claim review: {review.verdict.replace("_", " ")} at {review.confidence:.2f}, where supports '
                "at 0.9 is needed. Nothing was saved. Keep closer to the cited words, or give a manual verification."
            )
    weakest = min(reviews, key=lambda review: review.confidence or 0)
    return {"method": "claim_review", "judge": weakest.judge, "confidence": weakest.confidence}
