from collections.abc import Iterator

from ..reading.places import text_hash
from ..tidying.losses import FEWEST_LOST
from . import AgentNotes, Finding, at_lines, counted, rule


@rule("lost_write", "sure", weight=30)
def rewritten_away(memory: AgentNotes) -> Iterator[Finding]:
    """Between two runs a prompt file was rewritten, and three or more of its lines are now in no note.

    It is the check of `dropped_lines`, with or without Git. memlens keeps no deleted text, so the lines are not quoted.
    The finding goes when they are back, or after 30 days.
    """
    notes = {note.document_id: note for note in memory.notes}
    present = {text_hash(line.raw) for note in memory.notes for line in note.lines} if memory.rewrites else set()
    for rewrite in memory.rewrites:
        note, count = notes.get(rewrite["document_id"]), len(set(rewrite["hashes"]) - present)
        if not note or count < FEWEST_LOST:
            continue
        if commit := rewrite["last_commit"]:
            fix = f"`memlens check {note.location} --since {commit[:12]}` shows them, and `--diff` puts them back."
        else:
            fix = "Recover them from a backup of the file, or ask the agent, if they were not meant to go."
        yield Finding(
            cause=f"{note.path} was rewritten, and lost lines",
            evidence=f"On {rewrite['at'][:10]}, {counted(count, 'line')} had left it that no other note holds.",
            suggested_fix=fix,
            place=at_lines(note, 1),
            about=rewrite["hashes"],
            is_pattern=True,
            details={"lines": count, "commit": commit},
        )
