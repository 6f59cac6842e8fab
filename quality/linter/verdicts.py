"""What the rules about a reader's verdicts share."""

import re
from collections.abc import Iterator, Sequence

from ...analysis.citations import cite
from ..fixes.edits import Edit
from ..notes.model import Line
from ..reading.ledger import Verdict
from .agent_notes import AgentNotes
from .rule import Finding, at_lines, excerpt, in_file

_EVIDENCE_SHOWN = 3
_FENCE = re.compile(r"^\s*(?:```|~~~)", re.MULTILINE)


def verdict_findings(memory: AgentNotes, name: str, cause: str, fix: str) -> Iterator[Finding]:
    """Yield one for each verdict of this name. Those on one subject, or with the same evidence, are one decision."""
    subjects: dict[object, str] = {}
    for verdict in (one for one in memory.verdicts if one.verdict == name):
        first, last = verdict.lines[0], verdict.lines[-1]
        ties = [*filter(None, [verdict.subject.casefold()]), *(one.place for one in verdict.evidence[:1])]
        own = verdict.subject or (f"see {ties[0]}" if ties else f"in {in_file(first.note)}")
        subject = next((subjects[tie] for tie in ties if tie in subjects), own)
        subjects = dict.fromkeys(ties, subject) | subjects
        outside = [one for one in verdict.evidence if not one.line]
        # The reader saw private lines, and its words may repeat any of them.
        yield Finding(
            cause=f"{cause}: {subject}",
            evidence=_evidence(verdict),
            suggested_fix=_suggestion(verdict, fix),
            lines=verdict.lines,
            others=[one.line for one in verdict.evidence if one.line],
            edits=_edits(verdict),
            place={**at_lines(first.note, first.number, last.last_number), "scope": "private"},
            turns=[cite(one.corpus, one.path, one.number, one.number) for one in outside],
            about=verdict.verdict_id,
            is_pattern=True,
            details=_details(verdict),
            judge=verdict.reader,
            is_doubted=verdict.confidence != "high",
        )


def _evidence(verdict: Verdict) -> str:
    first = verdict.lines[0]
    said = f"{first.place} ({first.written}): {excerpt(' '.join(line.whole_raw for line in verdict.lines))}"
    cited = (f"{one.place} ({one.written}): {excerpt(one.text)}" for one in verdict.evidence[:_EVIDENCE_SHOWN])
    return "\n".join(filter(None, [verdict.why, said, *cited]))


def _suggestion(verdict: Verdict, fix: str) -> str:
    if verdict.rewrite is None:
        return fix
    return f"Write instead: {verdict.rewrite}" if verdict.rewrite else "Take it out."


def _edits(verdict: Verdict) -> list[Edit]:
    if verdict.rewrite is None:
        return []
    copies = [one.line for one in verdict.evidence if one.line and verdict.verdict == "repeat"]
    lines = _with_whole_fences(verdict.lines, verdict.rewrite)
    return [Edit("replace" if verdict.rewrite else "remove", lines, verdict.rewrite, keeps=copies)] if lines else []


def _with_whole_fences(lines: Sequence[Line], rewrite: str) -> Sequence[Line]:
    """Return the lines with the fence that closes their code, if the rewrite needs that. Empty if it would leave one open."""
    first, last = lines[0], lines[-1]
    replaced = [line.raw for line in first.note.lines if first.number <= line.number <= last.last_number]
    if len(_FENCE.findall("\n".join([*replaced, rewrite]))) % 2 == 0:
        return lines
    following = next((line for line in first.note.lines if line.number > last.last_number), None)
    return [*lines, following] if following and last.shape == "code" and _FENCE.match(following.raw) else []


def _details(verdict: Verdict) -> dict[str, object]:
    details = {"verdict_id": verdict.verdict_id, "verdict": verdict.verdict, "rewrite": verdict.rewrite}
    newer = verdict.evidence[0] if verdict.verdict in ("outdated", "conflict") else None
    if not (newer and newer.line):
        return details
    return details | {
        "is_update": verdict.verdict == "outdated",
        "spans_chunks": len({block.chunk_id for line in verdict.lines for block in line.blocks}) != 1,
        "newer_citation": f"{newer.corpus}:{newer.place}",
        "older_date": str(verdict.lines[0].written),
        "newer_date": str(newer.written),
    }
