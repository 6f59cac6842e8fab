"""What the two rules about secrets share."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...analysis.citations import cite
from ...store.access import narrowest
from .rule import Finding, Row, at_lines, counted


def secret_findings(secrets: Sequence[Row], is_sure: bool, cause: str, evidence: str, fix: str) -> Iterator[Finding]:
    """Yield one for each secret, which cites all its copies. `evidence` has a gap for the kind."""
    nth = Counter[tuple[str, str]]()
    copies: dict[object, list[tuple[Row, object]]] = {}
    for row in secrets:
        name = row["secret_kind"].replace("_", " ")
        nth[row["document_id"], name] += 1
        about = (row["path"], name, nth[row["document_id"], name], row["text_hash"])
        copies.setdefault(row["tag"] or about, []).append((row, about))
    for own in (own for own in copies.values() if any(row["is_sure"] for row, _ in own) == is_sure):
        (first, about), rows = own[0], [row for row, _ in own]
        places = list(dict.fromkeys(cite(row["corpus"], row["path"], row["line"], row["line"]) for row in rows))
        others = f" It stands in {counted(len(places) - 1, 'more place')} too." if len(places) > 1 else ""
        yield Finding(
            cause=cause,
            evidence=evidence.format(first["secret_kind"].replace("_", " ")) + others,
            suggested_fix=fix,
            chunks=[
                {**at_lines(row, row["line"]), **block, "text": ""} for row in rows for block in row["blocks"] or ()
            ],
            place={**at_lines(first, first["line"]), "scope": narrowest([row["scope"] for row in rows])},
            turns=places,
            about=about,
            details={"secret_kind": first["secret_kind"], "copies": len(places)},
        )
