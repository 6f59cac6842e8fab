"""Lines that a verdict, a decision or a rule has outdated give way to what replaced them."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..citations import cite, split_citation
from ..view import View
from .candidates import search_words
from .chunk_rows import COLUMNS
from .filters import Filters
from .ranking import Candidate, Outdated, by_logit, coverage
from .time_phrases import Period

Row = Mapping[str, Any]
# These do not say that a line is untrue, or leave open which side is.
_NOT_ABOUT_TRUTH = """('read_conflict', 'merge_conflict', 'bootstrap_left', 'overdue_todo', 'forgotten_todos',
    'relative_date', 'dead_import')"""
_FINDINGS = f"""select unnest(citations) as citation, details from {{}}
    where kind in ('contradiction', 'stale', 'dead_reference') and rule not in {_NOT_ABOUT_TRUTH} and status != 'dismissed'
        and (tier = 'sure' or status = 'resolved' or rule = 'read_outdated')"""
_GIVES_WAY = 0.5
_LONGEST_CHAIN = 4


@dataclass(frozen=True)
class _Line:
    block: Row
    newer_block: Row | None
    newer_chunk: Row | None


class _OutdatedLines:
    """By the chunk that serves them. A finding may be private where its line is not, so only its places are used."""

    def __init__(self, view: View) -> None:
        self.by_chunk: dict[str, list[_Line]] = defaultdict(list)
        findings = view.rows(_FINDINGS.format(view.findings_of_any_scope))
        pairs = dict.fromkeys((row["citation"], json.loads(row["details"]).get("newer_citation")) for row in findings)
        blocks = _blocks_at(view, {citation for pair in pairs for citation in pair if citation})
        newer_ids = [blocks[newer][0]["served_as"] for _, newer in pairs if newer in blocks]
        chunks = {row["chunk_id"]: row for row in view.chunks(newer_ids)}
        for older, newer in pairs:
            newer_block = blocks[newer][0] if newer in blocks else None
            for block in blocks.get(older, ()):
                newer_chunk = newer_block and chunks.get(newer_block["served_as"])
                self.by_chunk[block["served_as"]].append(_Line(block, newer_block, newer_chunk))


def _blocks_at(view: View, citations: set[str]) -> dict[str, list[Row]]:
    """For each citation, the visible blocks that hold its lines, cut down to those lines where they can be."""
    found: dict[str, list[Row]] = defaultdict(list)
    if not citations:
        return found
    ordered = sorted(citations)
    places, firsts, lasts = map(list, zip(*map(split_citation, ordered), strict=True))
    rows = view.rows(
        f"""select citation, first, last, served_as, {COLUMNS} from {ACCEPTED_BLOCKS}
        join (select unnest($1) as citation, unnest($2) as place, unnest($3) as first, unnest($4) as last)
            on place = corpus || ':' || path and start_line <= last and first <= end_line order by position""",
        [ordered, places, firsts, lasts],
    )
    for row in rows:
        lines, start = row["text"].split("\n"), row["start_line"]
        if len(lines) == row["end_line"] - start + 1:
            first, last = max(start, row["first"]), min(row["end_line"], row["last"])
            row |= {"text": "\n".join(lines[first - start : last - start + 1]), "start_line": first, "end_line": last}
        found[row["citation"]].append(row)
    return dict(found)


def _citation(row: Row) -> str:
    return cite(row["corpus"], row["path"], row["start_line"], row["end_line"])


def _described(line: _Line, filters: Filters) -> Outdated:
    newer = line.newer_block if line.newer_block and filters.passes(line.newer_block) else None
    replacement = (_citation(newer), newer["text"]) if newer else (None, None)
    return Outdated(_citation(line.block), line.block["text"], *replacement)


def _outdated_in(view: View, row: Row, filters: Filters) -> list[_Line]:
    """A line was still true at a time before its replacement was written."""
    lines = view.derived(_OutdatedLines).by_chunk.get(row.get("served_as", row["chunk_id"]), [])
    by_then = Filters({}, until=filters.until)
    return [
        line
        for line in lines
        if line.block["start_line"] <= row["end_line"] and row["start_line"] <= line.block["end_line"]
        if not line.newer_block or by_then.passes(line.newer_block)
    ]


def outdated_chunks(view: View) -> set[str]:
    return set(view.derived(_OutdatedLines).by_chunk)


def replaced_by_hit(view: View, citation: str) -> str:
    """The citations of the lines that the cited ones have replaced."""
    place, first, last = split_citation(citation)
    return ", ".join(
        _citation(line.block)
        for lines in view.derived(_OutdatedLines).by_chunk.values()
        for line in lines
        if (newer := line.newer_block)
        and f"{newer['corpus']}:{newer['path']}" == place
        and first <= newer["start_line"] <= last
    )


def marked(view: View, candidate: Candidate, filters: Filters) -> Candidate:
    candidate.outdated = [_described(line, filters) for line in _outdated_in(view, candidate.row, filters)]
    return candidate


def _is_what_matched(line: _Line, row: Row, words: Sequence[str]) -> bool:
    others = (text for text in row["text"].split("\n") if text.strip() and text.strip() not in line.block["text"])
    own = coverage(words, line.block["text"])
    return all(coverage(words, text) <= own for text in others)


def give_way(
    view: View, query: str, candidates: Sequence[Candidate], filters: Filters, period: Period | None
) -> list[Candidate]:
    """The replacement takes the old line's place and score, also if the search had not found it."""
    by_id = {candidate.row["chunk_id"]: marked(view, candidate, filters) for candidate in candidates}
    words, waiting = search_words(query), [one for one in candidates if one.outdated]
    for _ in range(_LONGEST_CHAIN):
        lifted = []
        for older in waiting:
            is_asked_for = period and period.start <= older.row["event_time"] < period.end
            lines = [] if is_asked_for else _outdated_in(view, older.row, filters)
            lines = [line for line in lines if _is_what_matched(line, older.row, words)]
            older.parts.pop("replaced", None)
            for chunk in (line.newer_chunk for line in lines if line.newer_chunk and filters.passes(line.newer_chunk)):
                if chunk["chunk_id"] not in by_id:
                    unseen = replace(older, row=dict(chunk), parts={"replacement": older.logit - 1}, repeats=[])
                    by_id[chunk["chunk_id"]] = marked(view, unseen, filters)
                newer = by_id[chunk["chunk_id"]]
                if newer.logit < older.logit:
                    newer.parts["replacement"] = newer.parts.get("replacement", 0) + older.logit - newer.logit
                    lifted.append(newer)
            if any(not line.newer_chunk or line.newer_chunk["chunk_id"] != older.row["chunk_id"] for line in lines):
                older.parts["replaced"] = -_GIVES_WAY
        waiting = [one for one in lifted if one.outdated]
    return by_logit(list(by_id.values()))
