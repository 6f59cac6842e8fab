from collections.abc import Iterator, Sequence

from ..notes.runs import context_lines
from ..tidying.losses import Loss, Losses
from . import AgentNotes, Edit, Finding, Line, Note, at_lines, counted, rule

_MOST_QUOTED = 20


@rule("lost_write", "sure", weight=30, fix="safe")
def dropped_lines(memory: AgentNotes) -> Iterator[Finding]:
    """A rewrite of a note left out lines, paths or addresses that no other note holds. The fix puts them back.

    It needs the note as it was, so it speaks in `check --since` and in the guards. A line that was reworded or moved is no loss,
    nor is a value that was changed in place. One that other notes hold in part is a lead.
    """
    losses = Losses([*memory.notes, *memory.references.unread_documents()] if memory.earlier else [])
    for note, earlier in memory.earlier.items():
        found = [loss for loss in losses.between(earlier, note) if not _went_with_its_file(loss, memory)]
        for is_sure in (True, False):
            if lost := [loss for loss in found if loss.is_sure == is_sure]:
                quoted = "".join(f"\n{loss.line.number}: {_quotation(loss)}" for loss in lost[:_MOST_QUOTED])
                holder = "no other note holds" if is_sure else "other notes hold only in part"
                yield Finding(
                    cause=f"{note.path} {'lost' if is_sure else 'may have lost'} lines",
                    evidence=f"{note.name} drops {counted(len(lost), 'line')} that {holder}:{quoted}",
                    suggested_fix="Put back what still matters, here or in another note.",
                    place=at_lines(note, 1),
                    edits=_putting_back(note, [loss.line for loss in lost]) if is_sure else (),
                    about=[loss.line.text for loss in lost],
                    details={"old_lines": [loss.line.number for loss in lost]},
                    is_doubted=not is_sure,
                )


def _went_with_its_file(loss: Loss, memory: AgentNotes) -> bool:
    return any(dead.commit for dead in memory.references.names_dead(loss.line))


def _quotation(loss: Loss) -> str:
    only = f" (only {', '.join(loss.values)} is lost)" if loss.values else ""
    return loss.line.whole_raw[:300] + only


def _putting_back(note: Note, lost: Sequence[Line]) -> list[Edit]:
    """Each line goes to the end of the section that it was in, or with its headings to the end of the note."""
    ends = {tuple(section.titles()): section.body[-1] for section in note.sections if section.body}
    added: dict[Line, dict[int, Line]] = {}
    for line in (line for line in lost if note.lines and "[REDACTED" not in line.whole_raw):
        end = ends.get(tuple(line.section.titles()))
        context = [one for one in context_lines(line) if not (end and one.shape == "heading")]
        added.setdefault(end or note.lines[-1], {}).update({one.number: one for one in (*context, line, *line.wrapped)})
    edits = []
    for end, lines in added.items():
        text, previous = end.raw, end
        for _, line in sorted(lines.items()):
            is_next = line.shape == previous.shape == "item" or (
                previous is not end and line.number == previous.number + 1
            )
            text += ("\n" if is_next else "\n\n") + line.raw
            previous = line
        edits += [Edit("replace", [end], text)] if not end.marked_block else []
    return edits
