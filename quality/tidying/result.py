"""What a plan comes to: one patch, and the account that the owner reads before it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from ..fixes.diffs import split_lines
from ..fixes.patching import NewNote, patch_of
from ..fixes.source_files import SourceFile
from ..notes.budget import estimate_tokens, usage
from ..notes.model import Line, Note
from ..notes.parsing import note_from_text
from ..notes.prompt_files import PromptFile
from ..reading.statements import says_something, statements, whole_text
from .changes import Change, span
from .composing import replacements
from .plan import Plan


class FileSize(TypedDict):
    agent: str
    path: str
    file: str
    tokens_before: int
    tokens_after: int
    is_within_limit: bool


class StatementFate(TypedDict):
    agent: str
    path: str
    line: int
    line_key: str
    text: str
    fate: str
    now: str | None
    """The line that it was merged into, the note that it moved to, or its corrected text."""
    why: str | None


class HeldChange(TypedDict):
    id: str
    lines: str
    proposal: str
    why: str


@dataclass
class Tidied:
    files: list[FileSize] = field(default_factory=list)
    """Each prompt file, with its tokens before and after."""
    account: list[StatementFate] = field(default_factory=list)
    """Every old statement, with its fate."""
    held: list[HeldChange] = field(default_factory=list)
    """The changes that are made only if the owner accepts them."""
    left_alone: list[str] = field(default_factory=list)
    diff: bytes = b""


def tidied(plans: Mapping[Plan, Sequence[Change]], preferred_root: Path | None = None) -> Tidied:
    """`plans` has each agent's plan, with the changes that were proposed to it."""
    result, edited, new_notes = Tidied(), [], []
    for plan, proposed in plans.items():
        after = {note: _edit(plan, note) for note in plan.prompt.files}
        edited += [file for file in plan.prompt.files.values() if file.changes]
        for target, (source, text) in _moves(plan).items():
            if target.text:
                edited.append(file := plan.prompt.open(target))
                file.appended = split_lines(file.encoded(f"\n{text}\n"))
            else:
                new_notes.append(NewNote(target.location, f"{text}\n".encode(), source))
        result.files += (_file_row(plan, note, text) for note, text in after.items())
        result.account += (row for note in after for row in _account(plan, note))
        result.held += _held(plan, proposed)
        result.left_alone += plan.prompt.left_alone
        result.left_alone += (
            f"{one.note.path}:{span(one.numbers)} ({one.why.rstrip('.')}). Tidying changes no line with a comment, an import "
            f"or a secret. `memlens review {one.finding_id} resolve` gives its fix to `memlens patch`."
            for one in plan.prompt.out_of_reach()
        )
    result.diff = patch_of(edited, new_notes=new_notes, preferred_root=preferred_root, may_grow=True).diff
    return result


def _edit(plan: Plan, note: Note) -> str:
    """Plan the changes in the note's file, and return its text as it will be."""
    file = plan.prompt.files[note]
    replaced = replacements(note, plan.fates)
    file.changes = {number: [file.encoded(f"{raw}\n") for raw in new] for number, (_, new) in replaced.items()}
    removed = file.all_changes().keys() - replaced.keys()
    lines = enumerate(note.text.split("\n"), 1)
    kept = ((number, raw) for number, raw in lines if raw.strip() or number not in removed)
    return "\n".join(new for number, raw in kept for new in (replaced[number][1] if number in replaced else [raw]))


def _moves(plan: Plan) -> dict[Note, tuple[SourceFile, str]]:
    """Return all that goes to each note, with a file that it came from."""
    by_path: dict[Path, tuple[Note, SourceFile, list[str]]] = {}
    for change, (target, text) in sorted(plan.moved.items(), key=lambda pair: pair[0].runs[0][1].start):
        by_path.setdefault(target.location, (target, plan.prompt.files[change.note], []))[2].append(text)
    return {target: (source, "\n\n".join(texts)) for target, source, texts in by_path.values()}


def _file_row(plan: Plan, note: Note, text: str) -> FileSize:
    after = note_from_text(note.location, text)
    prompts = (one for one in plan.prompt.memory.prompts if one.note is note)
    uses = [usage(PromptFile(after, one.host, one.limits, one.loaded, one.skips_comments)) for one in prompts]
    own = [use for use in uses if use and not use.limit.is_shared]
    return {
        "agent": note.agent,
        "path": note.path,
        "file": str(note.location),
        "tokens_before": estimate_tokens(note.text),
        "tokens_after": estimate_tokens(text),
        "is_within_limit": all(use.size <= use.limit.most for use in own),
    }


def _account(plan: Plan, note: Note) -> Iterator[StatementFate]:
    fates = {fate.line: (change, fate) for change, own in plan.fates.items() for fate in own}
    keys = statements([note])
    for line in filter(says_something, note.lines):
        row = StatementFate(
            agent=note.agent,
            path=note.path,
            line=line.number,
            line_key=keys[line],
            text=whole_text(line),
            fate="kept",
            now=None,
            why="You keep it." if (note, line.number) in plan.kept else None,
        )
        if line in fates:
            change, fate = fates[line]
            row["fate"], row["why"] = fate.fate, fate.correction.why if fate.correction else None
            if fate.fate == "merged" and fate.new_line:
                row["now"] = _place(change, fate.new_line)
            elif fate.fate == "moved" and change in plan.moved:
                row["now"] = plan.moved[change][0].path
            elif fate.fate == "corrected" and fate.correction:
                row["now"] = fate.correction.text
        yield row


def _place(change: Change, new_line: Line) -> str:
    return f"{change.note.path}: {new_line.raw.strip()}"


def _held(plan: Plan, proposed: Sequence[Change]) -> Iterator[HeldChange]:
    for change in (change for change in proposed if change.change_id in plan.held):
        yield {
            "id": change.change_id,
            "lines": str(change),
            "proposal": f"Move to {change.move_to}.",
            "why": plan.held[change.change_id],
        }
    taken = {place for change in plan.fates for place in change.places}
    for one in plan.corrections:
        if one.is_sure and one.held_because and one.text is not None and (one.note, one.numbers[0]) not in taken:
            old = " ".join(" ".join(line.raw for line in one.note.lines if line.number in one.numbers).split())
            action = f"Write instead: {one.text}" if one.text else "Drop it."
            yield {
                "id": one.finding_id,
                "lines": f"{one.note.path}:{span(one.numbers)}",
                "proposal": f'"{old[:200]}" {one.why} {action}',
                "why": one.held_because,
            }
