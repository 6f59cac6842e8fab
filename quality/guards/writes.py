"""What is wrong with one write: a secret, a repeat, a conflict, a full prompt file, or lines that are lost."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from ...analysis.view import View
from ...models.sameness import NEGATIONS, is_repeat, wording
from ...models.terms import TermIndex, terms
from ...sources.tools.memory_files import fingerprint
from ...store.cleaning.expunged import Expunged
from ...store.cleaning.redaction import redact, redacted
from ...store.journal.database import Journal
from ..audits.finding import counted, excerpt
from ..audits.hosts import HOST_NAMES, PromptFile, find_prompt_files
from ..audits.notes import Line, Note, Period
from ..audits.outdated.detector import replacements
from ..audits.outdated.replacement import DATE, SAYS_IT_IS_OLD
from ..audits.parsing import note_from_text
from ..audits.prompt_files import usage
from ..audits.roles import assign_roles
from .changes import Change
from .standing import EARLIER, StandingNotes

_MOST_NEW_LINES, _MOST_SAID, _MOST_LOST_LINES_QUOTED = 200, 3, 20
_WORDS_OF_A_FACT, _CONFLICT_FROM, _REWORDED_FROM = 6, 0.8, 0.5
_NOT_OF_THE_FRAME = NEGATIONS | {"now", "always", "do", "does", "longer"}
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Objection:
    kind: str
    """`secret`, `over_budget`, `lost_write`, `duplicate` or `contradiction`, as the audit would call it later."""
    text: str


def check_write(
    view: View | None, change: Change, is_in_scope: Callable[[Path], bool], now: datetime
) -> list[Objection]:
    """`view` is the owner's, and `is_in_scope` says which of its notes this agent reads.

    With no view, only what needs no quotation is checked.
    """
    added = _lines_only_in(change.after, change.before)
    objections = list(_secrets(change.path, "\n".join(added)))
    expunged = Expunged.load(Journal(view.home)) if view else None
    before, after = (redacted(expunged.text(text) if expunged else text) for text in (change.before, change.after))
    old, new = (note_from_text(change.path, text) for text in (before, after))
    standing = view.derived(StandingNotes) if view else None
    others = [n for n in (standing.notes if standing else ()) if n.location != change.path and is_in_scope(n.location)]
    prompts = [prompt for prompt in find_prompt_files([*others, new]) if prompt.note is new]
    assign_roles([new], prompts)
    objections += _past_the_limit(prompts, old)
    if view and standing:
        objections += () if change.is_edit else _lost(view, old, new)
        objections += _against_other_lines(old, new, standing.index, set(others), now)
    return objections


def _lines_only_in(text: str, other: str) -> list[str]:
    return list((Counter(text.split("\n")) - Counter(other.split("\n"))).elements())


def _secrets(path: Path, added: str) -> Iterator[Objection]:
    if kinds := dict.fromkeys(secret.kind.replace("_", " ") for secret in redact(added)[1]):
        yield Objection(
            "secret",
            f"The new text of {path.name} holds a secret ({', '.join(kinds)}). Memory is sent to the model and often "
            "published. Write where the secret is kept, and not its value.",
        )


def _past_the_limit(prompts: Sequence[PromptFile], old: Note) -> Iterator[Objection]:
    for prompt in prompts:
        used, earlier = usage(prompt), usage(replace(prompt, note=old))
        # A write that shortens a file which is too long is part of the cure.
        if used and used.share > 1 and not (earlier and earlier.share >= used.share):
            fate = f"Lines {used.lost[0]} to {used.lost[-1]} are" if used.lost else "Further writes are"
            yield Objection(
                "over_budget",
                f"With this write {old.name} has {used.size:,} {used.limit.unit}, and {HOST_NAMES[prompt.host]} loads "
                f"{used.limit.most:,}. {fate} left out. Move detail to another note, and keep a pointer to it.",
            )
            return


def _lost(view: View, old: Note, new: Note) -> Iterator[Objection]:
    """A line is kept if it was reworded, or if another note has it."""
    kept, index = {fingerprint(line.raw) for line in new.lines}, TermIndex(new.lines)
    gone = [line for line in old.lines if line.is_prose and fingerprint(line.raw) not in kept and terms(line.text)]
    gone = [line for line in gone[:_MOST_NEW_LINES] if not _is_reworded(line, index)]
    if not gone:
        return
    query = """select distinct line from (select unnest($lines) as line), documents d join corpora using (corpus)
        where kind = 'note' and root || '/' || d.path != $path and contains(d.text, line)"""
    found = view.frame(query, {"lines": [line.raw.strip() for line in gone], "path": str(old.location)})
    if lost := [line for line in gone if line.raw.strip() not in found["line"]]:
        quoted = "".join(f"\n{line.number}: {line.whole_raw[:300]}" for line in lost[:_MOST_LOST_LINES_QUOTED])
        yield Objection(
            "lost_write",
            f"This write drops {counted(len(lost), 'line')} of {old.name} that no other note holds. "
            f"Keep what still matters, by appending or by moving it:{quoted}",
        )


def _is_reworded(line: Line, index: TermIndex[Line]) -> bool:
    own = terms(line.text)
    return any(len(own & index.terms[other]) >= _REWORDED_FROM * len(own) for other in index.like(own, 3))


def _against_other_lines(
    old: Note, new: Note, index: TermIndex[Line], others: set[Note], now: datetime
) -> Iterator[Objection]:
    unseen = Counter(line.raw.strip() for line in new.lines) - Counter(line.raw.strip() for line in old.lines)
    added: list[Line] = []
    # From the end, so that of two equal lines the later one is the new one.
    for line in reversed(new.lines):
        is_new = unseen[line.raw.strip()] > 0
        unseen[line.raw.strip()] -= 1
        line.written = Period(now, now) if is_new else EARLIER
        if is_new and line.is_prose:
            added.insert(0, line)
    added = added[:_MOST_NEW_LINES]
    own = TermIndex([line for line in new.lines if line.is_prose and not line.written.earliest])
    near = {
        line: [
            *own.like(terms(line.text), 10),
            *(other for other in index.like(terms(line.text), 30) if other.note in others),
        ]
        for line in added
    }
    yield from list(_repeats(near))[:_MOST_SAID]
    yield from list(_conflicts(near))[:_MOST_SAID]


def _repeats(near: dict[Line, list[Line]]) -> Iterator[Objection]:
    """A daily note records its day, whatever was said before. So does the same field under another heading."""
    for line, others in near.items():
        if not line.note.is_standing or line.is_dated_entry or len(wording(line.text).words) < _WORDS_OF_A_FACT:
            continue
        for other in others:
            is_field_of_another = line.key_and_value and line.context()[:1] != other.context()[:1]
            if is_repeat(line.text, other.text) and not is_field_of_another and line.shape != "row":
                yield Objection(
                    "duplicate", f"{other.place} already says {excerpt(other.text, 160)}. One copy is enough."
                )
                break


def _conflicts(near: dict[Line, list[Line]]) -> Iterator[Objection]:
    nearby = list(dict.fromkeys(other for others in near.values() for other in others))
    standing = [
        line
        for line in nearby
        if line.note.is_standing and not line.is_marked_outdated and not SAYS_IT_IS_OLD.search(line.text)
    ]
    found = replacements(standing, TermIndex([*nearby, *near]))
    pairs = {one.old: one.new for one in found if one.new in near and (one.is_sure or one.confidence >= _CONFLICT_FROM)}
    for line, others in near.items():
        # Where several lines have this form, they are entries of a log or a list.
        twins = [other for other in others if _frame(other.text) == _frame(line.text)]
        if len(twins) == 1 and twins[0] in standing and _says_otherwise(line, twins[0]):
            pairs.setdefault(twins[0], line)
    for old, new in pairs.items():
        yield Objection(
            "contradiction",
            f"The new line {excerpt(new.text, 160)} may contradict {old.place}, which says "
            f"{excerpt(old.text, 160)}. If that is outdated, correct it there.",
        )


def _frame(text: str) -> tuple[str, ...]:
    """Return its words without its numbers, its negations, and what only says that it has changed."""
    return tuple(word for word in wording(text).words if word not in _NOT_OF_THE_FRAME and not _DIGIT.search(word))


def _says_otherwise(new: Line, old: Line) -> bool:
    """For two lines with the same frame. The same field under another heading is about something else."""
    is_field_of_another = new.key_and_value and new.context()[:1] != old.context()[:1]
    if is_field_of_another or new.shape == "row" or len(terms(new.text)) < 2 or DATE.search(new.text):
        return False
    before, after = wording(old.text), wording(new.text)
    return before.is_negated != after.is_negated or bool(
        before.numbers - after.numbers and after.numbers - before.numbers
    )
