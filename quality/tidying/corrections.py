"""The findings under which a prompt file's lines may be corrected or dropped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...store.journal.database import Journal
from ...store.journal.decided import acceptances, latest_decisions
from ..fixes.edits import from_json
from ..linter.agent_notes import AgentNotes
from ..linter.rows import content_key, scope_of
from ..linter.running import Linter, Raised
from ..notes.hosts import reaches_all_who_get
from ..notes.model import Line, Note
from ..notes.todos import is_open_todo
from ..reading.ledger import Verdict
from ..reading.places import Passage
from .must_stay import must_stay
from .survival import Survival, has_negation, in_context

_EXACT_DETAIL = re.compile(r"\d|`|\w[/@.]\w")


@dataclass(frozen=True, eq=False)
class Correction:
    finding_id: str
    note: Note
    numbers: range
    why: str
    text: str | None
    """How the lines should read. Empty drops them, and None leaves that to the reader."""
    evidence: Sequence[Passage] = ()
    keeps: Sequence[Line] = ()
    """The copies that make these lines spare."""
    is_sure: bool = True
    """A lead drops nothing. Its evidence may be drawn on."""
    held_because: str = ""
    """Why it is made only if the owner accepts it."""
    verdict_id: str = ""


def corrections(memory: AgentNotes, linter: Linter, journal: Journal, survival: Survival) -> list[Correction]:
    """Return them the surest first. What the owner dismissed or deferred is none."""
    decided = {row["content_key"]: row["decided"] for row in latest_decisions(journal)}
    # The owner's own text is for `memlens patch`, and no reader's rewrite may take its place.
    own_words = {
        key
        for key, row in acceptances(journal).items()
        if row["replacement"] or any(edit.is_own for edit in from_json(row["edits"]))
    }
    found = []
    verdicts = {verdict.verdict_id: verdict for verdict in memory.verdicts}
    for raised in linter.lint_notes(memory):
        if any(line.note.role == "prompt" for line in raised.finding.lines):
            key = content_key(*raised, memory.agent, scope_of(raised.finding))
            if decided.get(key, "open") in ("open", "resolved") and key not in own_words:
                found += _of_finding(raised, key[:12], decided.get(key) == "resolved", verdicts, memory, survival)
    return sorted(found, key=lambda one: (not one.is_sure, bool(one.held_because), one.text is None))


def _of_finding(
    raised: Raised,
    finding_id: str,
    is_accepted: bool,
    verdicts: Mapping[str, Verdict],
    memory: AgentNotes,
    survival: Survival,
) -> Iterator[Correction]:
    rule, finding = raised
    if not (verdict := verdicts.get(finding.details.get("verdict_id", ""))):
        for edit in finding.edits:
            is_allowed = is_accepted or (rule.fix == "safe" and edit.is_safe and rule.tier == "sure")
            if is_allowed and edit.action in ("remove", "replace") and edit.lines[0].note.role == "prompt":
                why = f"{rule.id}: {finding.cause}"
                yield Correction(finding_id, edit.lines[0].note, _numbers(edit.lines), why, edit.text, keeps=edit.keeps)
    elif verdict.verdict != "secret":
        edit = next(iter(finding.edits), None)
        copies = [one.line for one in verdict.evidence if one.line and verdict.verdict == "repeat"]
        is_settled = verdict.verdict != "conflict" or bool(edit)
        yield Correction(
            finding_id,
            verdict.lines[0].note,
            _numbers(edit.lines if edit else verdict.lines),
            f"{verdict.verdict}: {verdict.why}".rstrip(": "),
            edit.text if edit else None,
            verdict.evidence,
            copies,
            is_sure=is_accepted or (rule.tier == "sure" and is_settled),
            held_because="" if is_accepted else _doubt(verdict, copies, memory, survival),
            verdict_id=verdict.verdict_id,
        )


def _numbers(lines: Sequence[Line]) -> range:
    return range(min(line.number for line in lines), max(line.last_number for line in lines) + 1)


def _doubt(verdict: Verdict, copies: Sequence[Line], memory: AgentNotes, survival: Survival) -> str:
    """A verdict's quotations were checked, but not its sense. So it alone takes out no rule and, without evidence, no fact."""
    note, rewrite = verdict.lines[0].note, verdict.rewrite or ""
    rules = [claim for line in verdict.lines for claim in must_stay(line)]
    if verdict.verdict == "repeat":
        in_prompt = [copy for copy in copies if copy.note.role == "prompt" and reaches_all_who_get(copy.note, note)]
        holders = [rewrite, *map(in_context, copies)]
        if any(survival.missing(line.text, holders) for line in verdict.lines if line.shape != "heading"):
            return "Its copy lacks one of its names or numbers."
        return "Its copy is not in the prompt for everybody who gets this file." if rules and not in_prompt else ""
    if rules and (not rewrite or (any(map(has_negation, rules)) and not has_negation(rewrite))):
        return "It says who the owner is, or how the agent is to behave."
    is_unproved = not verdict.evidence and not any(line in memory.references.dead for line in verdict.lines)
    if is_unproved and any(is_open_todo(line) or _EXACT_DETAIL.search(line.text) for line in verdict.lines):
        return "It holds a to-do or an exact detail, and the verdict cites nothing."
    open_to_all = [one.text for one in verdict.evidence if not is_more_private(one, note)]
    if survival.missing(rewrite, [*map(in_context, verdict.lines), *open_to_all]) and len(open_to_all) < len(
        verdict.evidence
    ):
        return f"It brings a detail from private notes into {note.name}, which more people are given."
    return ""


def is_more_private(passage: Passage, note: Note) -> bool:
    """Whether somebody who is given this prompt file may not be allowed to know the passage."""
    if note.name in ("MEMORY.md", "CLAUDE.local.md") or not note.hosts & {"openclaw", "claude_code", "codex"}:
        return False
    if "openclaw" in note.hosts:
        other = passage.line and passage.line.note
        return not (other and other.role == "prompt" and reaches_all_who_get(other, note))
    # A team that has the instructions has the rest of their repository too.
    return passage.corpus != note.corpus or passage.path.endswith("CLAUDE.local.md")
