from collections import Counter, defaultdict
from collections.abc import Iterator

from ..notes.routines import SILENCE, routine_lines, with_bare_headings
from . import AgentNotes, Finding, Line, Note, excerpt, extent, removals, rule

_COPIES_FROM = 3


@rule("junk", "sure", weight=4, action="remove", fix="safe")
def heartbeat_log(memory: AgentNotes) -> Iterator[Finding]:
    """A heartbeat or cron job writes the very same line into one note again and again, or logs `HEARTBEAT_OK`.

    The fix keeps the first and the last copy in each note, and each one that follows a different value, so the note
    still tells when things changed. In a prompt file it waits for review.
    """
    found: dict[str, dict[Line, Line | None]] = defaultdict(dict)
    for note in (note for note in memory.memory_notes() if not note.is_archived):
        found[note.scope] |= _spare_lines(note)
    for spare in filter(None, found.values()):
        kept = {line: copy for line, copy in spare.items() if copy}
        in_prompt = [line for line in spare if line.note.role == "prompt"]
        edits = removals([line for line in spare if line.note.role != "prompt"], kept)
        ((commonest, times),) = Counter(line.text for line in spare if line.is_prose).most_common(1)
        yield Finding(
            cause="Routine heartbeat logs",
            evidence=f"{extent(list(spare))} say nothing new. {excerpt(commonest, 120)} is among them {times:,} times.",
            suggested_fix="Take them out. Tell the agent, in HEARTBEAT.md or the job's prompt, to write only what changed.",
            lines=list(spare),
            others=list(kept.values())[:1],
            edits=edits + removals(in_prompt, kept, is_safe=False),
            about=("heartbeat_log",),
            is_pattern=True,
            details={"lines": len(spare)},
            exposure=min(len(spare), 400) ** 0.25,
        )


def _spare_lines(note: Note) -> dict[Line, Line | None]:
    """Return each with the copy that stays, in the order of the note."""
    copies: dict[object, list[Line]] = defaultdict(list)
    wanted: dict[Line, Line | None] = {}
    latest: dict[object, str] = {}
    changes: set[Line] = set()
    for line, subject, said in routine_lines(note):
        field = (subject, line.key_and_value[0]) if line.key_and_value else line
        if latest.get(field, said) != said:
            changes.add(line)
        latest[field] = said
        if SILENCE.fullmatch(line.text):
            wanted[line] = None
        else:
            copies[subject, said].append(line)
    for lines in (lines for lines in copies.values() if len(lines) >= _COPIES_FROM):
        wanted |= {line: lines[0] for line in lines[1:-1] if line not in changes}
    return {line: wanted.get(line) for line in with_bare_headings(note, wanted)}
