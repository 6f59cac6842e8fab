"""Lines of a source, with their neighbours, their findings and their blame."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...analysis.citations import Lines, cite, lines_around
from ...analysis.search.hits import citation_of
from ...analysis.usage.blame import blame
from ...analysis.view import View
from ...store.errors import UsageError

Row = Mapping[str, Any]
_MOST_EXCERPT_LINES, _LINES_ON_A_PAGE, _LINES_BEFORE_THE_CITED = 14, 600, 60


@dataclass(frozen=True)
class Excerpt:
    label: str
    citation: str
    cited: range
    lines: list[Lines]
    lines_left_out: int
    date: str | None = None
    is_at_fault: bool = True


def excerpts_of(view: View, finding: Row) -> list[Excerpt]:
    """Return the lines at fault, and the later line or the copy that stays."""
    details = json.loads(finding["details"])
    own = cite(finding["corpus"], finding["path"], finding["start_line"], finding["end_line"])
    if finding["kind"] == "over_budget" and not finding["citations"]:
        return []
    if newer := details.get("newer_citation"):
        first, second = ("Outdated", "Current") if details["is_update"] else ("One", "The other")
        found = [
            _excerpt(view, first, own, details["older_date"] or "undated"),
            _excerpt(view, second, newer, details["newer_date"] or "undated", is_at_fault=False),
        ]
    elif finding["kind"] == "duplicate" and details.get("sources"):
        kept = view.chunks(finding["chunk_ids"][:1])
        found = [_excerpt(view, "The spare copy", own)]
        found += [_excerpt(view, "The copy that stays", citation_of(chunk), is_at_fault=False) for chunk in kept]
    else:
        found = [_excerpt(view, "", own)]
    return [excerpt for excerpt in found if excerpt]


def _excerpt(
    view: View, label: str, citation: str, date: str | None = None, is_at_fault: bool = True
) -> Excerpt | None:
    try:
        document, cited, lines = lines_around(view, citation, 2)
    except UsageError:  # Such as a file that could not be read, or one that this audience may not see.
        return None
    if document["text"] is None:  # A neighbouring message is long, and seldom to the point.
        lines = [line for line in lines if line.last >= cited.start and line.first < cited.stop]
    left_out = max(0, len(lines) - _MOST_EXCERPT_LINES)
    return Excerpt(label, citation, cited, lines[:_MOST_EXCERPT_LINES], left_out, date, is_at_fault) if lines else None


def file_page(view: View, citation: str, start: int | None, blamed: int | None) -> dict[str, Any]:
    """Return a page of a file, from the line `start` or from a little before the cited ones."""
    document, cited, lines = lines_around(view, citation, 10**9)
    cited = cited if cited.start else range(0)
    at = next((at for at, line in enumerate(lines) if line.last >= (start or cited.start)), 0)
    at = at if start or at > _LINES_ON_A_PAGE // 2 else 0
    at = at if start else max(0, at - _LINES_BEFORE_THE_CITED)
    margin: dict[int, list[Row]] = defaultdict(list)
    query = "from findings where document_id = ? and status = 'open' order by tier desc, harm desc"
    for finding in view.rows(query, [document["document_id"]]):
        margin[finding["start_line"]].append(finding)
    place = f"{document['corpus']}:{document['path']}"
    is_note = document["text"] is not None
    return {
        "document": document,
        "place": place,
        "is_note": is_note,
        "cited": cited,
        "lines": lines[at : at + _LINES_ON_A_PAGE],
        "earlier": lines[max(0, at - _LINES_ON_A_PAGE)].first if at else None,
        "later": lines[at + _LINES_ON_A_PAGE].first if at + _LINES_ON_A_PAGE < len(lines) else None,
        "margin": margin,
        "blamed": blamed,
        "blame": next(iter(blame(view, f"{place}:{blamed}").to_dicts()), None) if blamed and is_note else None,
    }
