import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..notes.runs import left_bare
from ..notes.wordings import exact, without_digits
from . import AgentNotes, Finding, Line, Note, excerpt, extent, removable, removals, rule

# The host's names for its scheduled turns, and the replies with which the agent tells it to stay silent.
_JOB = re.compile(r"(?i)heartbeat|\bcron\b|心跳")
_CLOCK = r"\[?\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?(?: ?[A-Z]{3,4})?\]?"
_SILENCE = re.compile(rf"(?:{_CLOCK}\W+)?(?:[Hh]eartbeat\W+)?`?(?:HEARTBEAT_OK|NO_REPLY)`?\.?")
_OPENING_CLOCK = re.compile(rf"^{_CLOCK}\W+")
_OPENS_WITH_A_JOB = re.compile(r"(?i)(?:heartbeat|cron)\b[\w ]{0,12}[:,—–-]")
_COPIES_FROM, _HEADINGS_FROM = 3, 3


@rule("junk", "sure", weight=4, action="remove", fix="safe")
def heartbeat_log(memory: AgentNotes) -> Iterator[Finding]:
    """A heartbeat or cron job writes the very same line into one note again and again, or logs `HEARTBEAT_OK`.

    The fix keeps the first and the last copy in each note, and each one that follows a different value, so the note
    still tells when things changed. In a prompt file it waits for review.
    """
    found: dict[str, dict[Line, Line | None]] = defaultdict(dict)
    for note in memory.memory_notes():
        if note.text and _JOB.search(note.text):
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
    copies: dict[tuple[object, str], list[Line]] = defaultdict(list)
    wanted: dict[Line, Line | None] = {}
    latest: dict[object, str] = {}
    changes: set[Line] = set()
    for line in note.lines:
        if not (line.shape in ("item", "text") and line.is_logged and line.is_prose) or line.turn or line.is_numbered:
            continue
        said, context = _OPENING_CLOCK.sub("", exact(line)), line.context()
        depth = next((at for at, title in enumerate(context) if _JOB.search(title)), None)
        if _SILENCE.fullmatch(line.text):
            wanted[line] = None
        elif depth is not None or _OPENS_WITH_A_JOB.match(said):
            # What stands between the line and the job's heading says what the line is about.
            subject = (*context[:depth], without_digits(context[depth])) if depth is not None else tuple(context)
            field = (subject, line.key_and_value[0]) if line.key_and_value else line
            changes |= {line} if latest.get(field, said) != said else set()
            latest[field] = said
            copies[subject, said].append(line)
    for lines in (lines for lines in copies.values() if len(lines) >= _COPIES_FROM):
        wanted |= {line: lines[0] for line in lines[1:-1] if line not in changes}
    going = set(removable(wanted))
    if not going:
        return {}
    # A heading that recurs says nothing by itself. One that does not may be the only record of its subject.
    titles = Counter(without_digits(line.text) for line in note.lines if not line.blocks or line.text.endswith(":"))
    bare = [line for line in left_bare(note, going) if titles[without_digits(line.text)] >= _HEADINGS_FROM]
    going = set(removable([*going, *bare]))
    return {line: wanted.get(line) for line in note.lines if line in going}
