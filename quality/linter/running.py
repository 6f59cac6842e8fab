"""Run rules. Each sees the notes as they are, and what they found is weighed against each other only afterwards."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..notes.model import Line, Note
from .agent_notes import AgentNotes
from .choices import Choices
from .registry import registry
from .rule import Finding, Reads, Rule


class Raised(NamedTuple):
    rule: Rule
    finding: Finding


@dataclass
class Linter:
    choices: Choices
    silenced: int = 0
    """How many findings comments and a repository's settings have taken away."""
    problems: list[str] = field(default_factory=lambda: list(registry().problems))
    """A sentence for each rule that could not run."""

    def run(self, reads: Reads, subject: object) -> list[Raised]:
        return [
            Raised(replace(rule, tier="lead") if finding.is_doubted else rule, finding)
            for rule in self.choices.rules
            if rule.reads == reads
            for finding in self._findings(rule, subject)
        ]

    def lint_notes(self, memory: AgentNotes) -> list[Raised]:
        """Comments are honoured here alone. What came from outside must not be able to silence the rules about it."""
        notes = {note.document_id: note for note in memory.notes}
        raised = self.run("notes", memory) + self.run("verdicts", memory)
        heard = [Raised(rule, finding) for rule, one in raised if (finding := self._heard(rule, one, notes))]
        self.silenced += len(raised) - len(heard)
        return without_overlaps(heard)

    def _findings(self, rule: Rule, subject: object) -> list[Finding]:
        if rule.id not in registry().packages:
            return list(rule.check(subject))
        try:
            found = list(rule.check(subject))
            if all(isinstance(one, Finding) and (one.lines or one.place or one.chunks) for one in found):
                return found
            fault = "yielded something that is not a Finding with lines"
        except (Exception, SystemExit) as error:
            fault = f"raised {type(error).__name__}"
        problem = f"The rule {rule.id!r} {fault}. Update or uninstall {registry().packages[rule.id]}."
        self.problems += [] if problem in self.problems else [problem]
        return []

    def _heard(self, rule: Rule, finding: Finding, notes: Mapping[str, Note]) -> Finding | None:
        """Return the finding without its silenced lines, or None if nothing is left of it."""

        def is_quiet(note: Note, number: int) -> bool:
            is_protected = rule.action in ("remove", "merge") and self.choices.protects(note)
            is_off = bool(note.root) and self.choices.is_off_at(rule, note.location)
            return is_protected or is_off or self.choices.is_silenced(rule, note, number)

        if finding.place:
            note = notes.get(finding.place["document_id"])
            return None if note and is_quiet(note, finding.place["start_line"]) else finding
        quiet = {line for line in finding.lines if is_quiet(line.note, line.number)}
        # An edit is made whole or not at all.
        quiet.update(line for edit in finding.edits if not quiet.isdisjoint(edit.lines) for line in edit.lines)
        return _without(finding, quiet)


def _without(finding: Finding, lines: set[Line]) -> Finding | None:
    if not lines:
        return finding
    left = [line for line in finding.lines if line not in lines]
    edits = [edit for edit in finding.edits if lines.isdisjoint(edit.lines)]
    return replace(finding, lines=left, edits=edits) if left else None


def without_overlaps(raised: Iterable[Raised]) -> list[Raised]:
    """One cause makes one finding: a finding goes if a larger sure one takes out all of its lines."""
    going: set[Line] = set()
    kept = []
    for one in sorted(raised, key=lambda one: (one.rule.tier != "sure", -len(one.finding.lines), one.rule.id)):
        if one.finding.place or not going.issuperset(one.finding.lines):
            kept.append(one)
            if one.rule.tier == "sure":
                going.update(_removed(one.finding))
    return kept


def _removed(finding: Finding) -> Sequence[Line]:
    return [line for edit in finding.edits if edit.action in ("remove", "replace") for line in edit.lines]
