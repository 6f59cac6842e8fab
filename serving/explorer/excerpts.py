"""Lines of a source, with their neighbours, their findings and their blame."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...analysis.citations import cite, lines_around
from ...analysis.search.hits import citation_of
from ...analysis.usage.blame import blame
from ...analysis.view import View
from ...store.errors import UsageError
from .differences import Stretch, differences, shortened

Row = Mapping[str, Any]
_MOST_EXCERPT_LINES, _LINES_ON_A_PAGE, _LINES_BEFORE_THE_CITED, _MOST_EVIDENCE = 14, 600, 60, 3


class Shown(NamedTuple):
    """A line of a note, or a message or a tool call of a transcript."""

    first: int
    last: int
    text: str
    is_cited: bool
    is_call: bool = False


@dataclass(frozen=True)
class Excerpt:
    label: str
    citation: str
    lines: list[Shown]
    lines_left_out: int
    date: str | None = None
    is_at_fault: bool = True
    marked: dict[int, list[Stretch]] = field(default_factory=dict)
    """By its number, each line that is compared with one of another excerpt."""


def excerpts_of(view: View, finding: Row) -> list[Excerpt]:
    """Return the lines at fault, and what speaks against them or the copy that stays."""
    details = json.loads(finding["details"])
    own = cite(finding["corpus"], finding["path"], finding["start_line"], finding["end_line"])
    if finding["kind"] == "over_budget" and not finding["citations"]:
        return []
    evidence = _evidence_of(view, details)
    if newer := details.get("newer_citation"):
        first, second = ("Outdated", "Current") if details["is_update"] else ("One", "The other")
        found = [
            _excerpt(view, first, own, details["older_date"] or "undated"),
            _excerpt(view, second, newer, details["newer_date"] or "undated", is_at_fault=False),
        ]
        evidence = evidence[1:]
    elif finding["kind"] == "duplicate" and details.get("sources"):
        kept = view.chunks(finding["chunk_ids"][:1])
        found = [_excerpt(view, "The spare copy", own)]
        found += [_excerpt(view, "The copy that stays", citation_of(chunk), is_at_fault=False) for chunk in kept]
    else:
        found = [_excerpt(view, "", own)]
    found += [_excerpt(view, "Evidence", citation, is_at_fault=False) for citation in evidence]
    excerpts = [excerpt for excerpt in found if excerpt]
    if len(excerpts) > 1:
        _mark_differences(*excerpts[:2])
    return excerpts


def _evidence_of(view: View, details: Row) -> list[str]:
    rows = view.rows("select evidence from line_verdicts where verdict_id = ?", [details.get("verdict_id", "")])
    return rows[0]["evidence"][:_MOST_EVIDENCE] if rows else []


def _mark_differences(one: Excerpt, other: Excerpt) -> None:
    ours, theirs = ([line for line in excerpt.lines if line.is_cited] for excerpt in (one, other))
    for line in ours:
        for peer in (peer for peer in theirs if peer.first not in other.marked):
            if compared := differences(line.text, peer.text):
                one.marked[line.first], other.marked[peer.first] = map(shortened, compared)
                break


def _lines(view: View, citation: str, context_lines: int) -> tuple[dict[str, Any], range, list[Shown]]:
    document, cited, lines = lines_around(view, citation, context_lines)
    cited = cited if cited.start else range(0)
    shown = [Shown(*line, line.last >= cited.start and line.first < cited.stop) for line in lines]
    # A call names files of the agent's machine, which other audiences have no business with.
    if document["kind"] == "conversation" and view.access.audience == "owner":
        query = "select * from tool_calls where document_id = ? and line between ? and ? order by position"
        calls = view.rows(query, [document["document_id"], cited.start - context_lines, cited.stop + context_lines])
        shown += [Shown(call["line"], call["line"], _call_text(call), call["line"] in cited, True) for call in calls]
    return document, cited, sorted(shown, key=lambda line: line.first)


def _call_text(call: Row) -> str:
    failure = f" It failed: {call['error']}" if call["error"] else ""
    return f"The agent called {call['name']}{' on ' + call['path'] if call['path'] else ''}.{failure}"


def _excerpt(
    view: View, label: str, citation: str, date: str | None = None, is_at_fault: bool = True
) -> Excerpt | None:
    try:
        document, _, lines = _lines(view, citation, 2)
    except UsageError:  # Such as a file that could not be read, or one that this audience may not see.
        return None
    if document["text"] is None:  # A neighbouring message is long, and seldom to the point.
        lines = [line for line in lines if line.is_cited]
    left_out = max(0, len(lines) - _MOST_EXCERPT_LINES)
    return Excerpt(label, citation, lines[:_MOST_EXCERPT_LINES], left_out, date, is_at_fault) if lines else None


def file_page(view: View, citation: str, start: int | None, blamed: int | None) -> dict[str, Any]:
    """Return a page of a file, from the line `start` or from a little before the cited ones."""
    document, cited, lines = _lines(view, citation, 10**9)
    at = next((at for at, line in enumerate(lines) if line.last >= (start or cited.start)), 0)
    at = at if start or at > _LINES_ON_A_PAGE // 2 else 0
    at = at if start else max(0, at - _LINES_BEFORE_THE_CITED)
    margin: dict[int, list[Row]] = defaultdict(list)
    query = """select *, details ->> 'verdict' as verdict from findings
        where document_id = ? and status = 'open' order by tier desc, harm desc"""
    for finding in view.rows(query, [document["document_id"]]):
        margin[finding["start_line"]].append(finding)
    place = f"{document['corpus']}:{document['path']}"
    is_note = document["text"] is not None
    standing = view.rows("from standing_lines where document_id = ?", [document["document_id"]])
    return {
        "document": document,
        "place": place,
        "is_note": is_note,
        "lines": lines[at : at + _LINES_ON_A_PAGE],
        "first_cited": next((line for line in lines if line.is_cited), None),
        "earlier": lines[max(0, at - _LINES_ON_A_PAGE)].first if at else None,
        "later": lines[at + _LINES_ON_A_PAGE].first if at + _LINES_ON_A_PAGE < len(lines) else None,
        "margin": margin,
        "statements": len(standing),
        "unread": {row["start_line"] for row in standing if not row["read_at"]},
        "blamed": blamed,
        "blame": next(iter(blame(view, f"{place}:{blamed}").to_dicts()), None) if blamed and is_note else None,
    }
