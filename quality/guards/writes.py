"""What is wrong with one write: the findings that the rules have after it, and did not have before."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import get_args

from ...analysis.view import View
from ...store.cleaning.expunged import Expunged
from ...store.cleaning.redaction import redact
from ...store.journal.database import Journal
from ...store.settings.declared import Guard, Settings
from ..linter.agent_notes import AgentNotes
from ..linter.choices import Choices
from ..linter.rule import Row, at_lines
from ..linter.running import Linter, Raised
from ..notes.model import Note, Period
from ..notes.parsing import note_from_text
from .changes import Change
from .secrets import added_secrets
from .standing import EARLIER, StandingNotes

_MOST_OF_A_KIND, _MOST_LINES_LOOKED_UP = 3, 200
# Others than the owner may be present, and the agent may repeat to them what it is told.
_KINDS_THAT_NEED_NO_QUOTATION = ("secret", "over_budget")


@dataclass(frozen=True)
class Objection:
    kind: str
    rule: str
    text: str


def check_write(
    view: View | None, change: Change, is_in_scope: Callable[[Path], bool], now: datetime, settings: Settings
) -> list[Objection]:
    """`view` is the owner's, and `is_in_scope` says which of its notes this agent reads.

    With no view, nothing is quoted.
    """
    standing = view.derived(StandingNotes).notes if view else ()
    others = [note for note in standing if note.location != change.path and is_in_scope(note.location)]
    old, new = _versions(view, change, next((note for note in standing if note.location == change.path), None), now)
    choices = Choices(settings.audit)
    kinds = get_args(Guard) if view else _KINDS_THAT_NEED_NO_QUOTATION
    choices.rules = [rule for rule in choices.rules if rule.kind in kinds]
    linter, secrets = Linter(choices), _new_secrets(change, new)
    if view and not change.is_edit:
        after = AgentNotes(
            new.agent, [*others, new, *_holders(view, old, new)], settings, now, secrets, earlier={new: old}
        )
    else:
        after = AgentNotes(new.agent, [*others, new], settings, now, secrets)
    # A write must not be able to bring the comment that silences the rule about its own secret.
    raised = [one for one in linter.lint_notes(after) if one.rule.kind != "secret" and _is_about(one, new)]
    raised += [Raised(rule, one) for rule in choices.rules if rule.kind == "secret" for one in rule.check(after)]
    if raised:
        choices.rules = [rule for rule in choices.rules if any(rule is one.rule for one in raised)]
        before = linter.lint_notes(AgentNotes(old.agent, [*others, old], settings, now))
        raised = [one for one in raised if _is_new(one, before, new, old)]
    said = Counter[str]()
    objections = []
    for rule, finding in raised:
        said[rule.kind] += 1
        evidence = finding.evidence if view else finding.evidence.partition(" They begin: ")[0]
        if said[rule.kind] <= _MOST_OF_A_KIND:
            text = f"After this write to {new.name}: {finding.cause}. {evidence}\n{finding.suggested_fix}"
            objections.append(Objection(rule.kind, rule.id, text))
    return objections


def _versions(view: View | None, change: Change, stored: Note | None, now: datetime) -> tuple[Note, Note]:
    """Return the note before and after, as memlens would store them. The lines that the write adds are dated now."""
    expunged = Expunged.load(Journal(view.home)) if view else Expunged(())
    old, new = (note_from_text(change.path, expunged.text(redact(text)[0])) for text in (change.before, change.after))
    for note in (old, new) if stored else ():
        for name in ("corpus", "agent", "scope", "path", "root", "is_workspace_file"):
            setattr(note, name, getattr(stored, name))
    unseen = Counter(line.raw.strip() for line in new.lines) - Counter(line.raw.strip() for line in old.lines)
    # From the end, so that of two equal lines the later one is the new one.
    for line in reversed(new.lines):
        line.written = Period(now, now) if unseen[line.raw.strip()] > 0 else EARLIER
        unseen[line.raw.strip()] -= 1
    return old, new


def _new_secrets(change: Change, note: Note) -> list[Row]:
    return [
        {
            **at_lines(note, 1),
            "line": secret.line_offset + 1,
            "secret_kind": secret.kind,
            "blocks": (),
            "text_hash": None,
            "is_sure": secret.is_sure,
            "tag": secret.tag,
        }
        for secret in added_secrets(change.before, change.after)
    ]


def _holders(view: View, old: Note, new: Note) -> list[Note]:
    """Return the other notes that hold a line which the write drops. They have their text, and are not parsed."""
    dropped = sorted(
        {line.raw.strip() for line in old.lines if line.is_prose} - {line.raw.strip() for line in new.lines}
    )
    query = """select distinct document_id, d.corpus, d.agent, d.scope, d.path, null, d.text
        from (select unnest($lines) as line), documents d join corpora using (corpus)
        where kind = 'note' and root || '/' || d.path != $path and contains(d.text, line)"""
    named = {"lines": dropped[:_MOST_LINES_LOOKED_UP], "path": str(old.location)}
    return [Note(*row, format="unparsed") for row in view.frame(query, named).rows()] if dropped else []


def _is_about(raised: Raised, note: Note) -> bool:
    finding = raised.finding
    if finding.place:
        return finding.place["document_id"] == note.document_id
    return any(line.note is note for line in (*finding.lines, *finding.others))


def _is_new(raised: Raised, before: Sequence[Raised], new: Note, old: Note) -> bool:
    """A write that shortens a file which is too long is part of the cure."""
    rule, finding = raised
    if rule.kind == "over_budget":
        is_over = finding.details.get("size", 1) > finding.details.get("limit", 0)
        return is_over and len(new.text) > len(old.text)
    if finding.place:
        return not any(one.rule is rule and one.finding.about == finding.about for one in before)
    return any(line.note is new and line.written.earliest for line in (*finding.lines, *finding.others))
