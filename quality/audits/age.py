"""Text that claims to be current and is old, deadlines that have gone by, and notes with no date."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from ...sources.parsing.times import MONTH, find_date
from .finding import AgentNotes, Finding, counted, excerpt, in_file
from .notes import Line, Note, Section
from .outdated.replacement import SAYS_IT_IS_OLD
from .todos import is_task

_DEADLINE = re.compile(
    r"\b(?:due|deadline|expires?|expiry|(?:no later than|valid until|closes on)|(?:must|need|needs|should|has to|have to|"
    r"to ?do|renew|submit|pay|send|file|book|finish|remember)\b[^.\n]{0,60}?\b(?:by|before))\b(?! to\b)(?P<rest>[^.\n]{0,30})",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(
    rf"\b(?:\d\d?(?:st|nd|rd|th)?(?: of)? {MONTH}|{MONTH} \d\d?(?:st|nd|rd|th)?)\b", re.IGNORECASE
)
_DONE = re.compile(
    r"^\[[xX]\]|~~|✅|\b(?:done|paid|submitted|renewed|completed|filed|was due|expired|every|each|annually|met|missed)\b",
    re.IGNORECASE,
)
_WORK_IN_HAND = re.compile(
    r"\b(?:(?:this|next) (?:week|month|sprint)|week of|in[ -]progress|currently (?:working|running|blocked)"
    r"|(?:current|active|immediate) (?:work|focus|priorit\w+|tasks?|sprint|goals?|blockers?))\b",
    re.IGNORECASE,
)
_CURRENT_STATE = re.compile(
    r"\b(?:currently|current (?:version|release|balance)|latest (?:version|release))\b", re.IGNORECASE
)
# "Check what is due this week" is a habit, and says nothing about any one week.
_HABIT = re.compile(
    r"\b(?:if|when|always|never|every|each|do not|don['’]t)\b|^\W*(?:read|check|review|write|update|list|mark|summari[sz]e|track)\b|\?",
    re.IGNORECASE,
)
_IS_OF_THE_HOST = re.compile(r"[A-Z_]+(?:\.md|-details)")
_LEFT_BEHIND_AFTER = timedelta(days=14)
_LONGEST_CLAIM, _TODOS_IN_A_LIST = 100, 3


def find_stale(memory: AgentNotes) -> Iterator[Finding]:
    covered = set(memory.spare)
    for note in (note for note in memory.notes if note.is_standing):
        if note.is_english:
            yield from _stale_wording(note, covered, memory)
        yield from filter(None, [_forgotten_todos(note, covered, memory)])


def _stale_wording(note: Note, covered: set[Line], memory: AgentNotes) -> Iterator[Finding]:
    """Adds the lines of each stale section to `covered`."""
    for section in note.sections:
        if section.heading not in covered and (finding := _stale_section(section, memory)):
            covered.update(section.lines())
            yield finding
    for line in note.lines:
        if line.is_prose and line not in covered and not _says_it_is_old(line):
            yield from filter(None, [_missed_deadline(line, memory) or _stale_line(line, memory)])
    yield from filter(None, [_long_untouched(note, memory)])


def _forgotten_todos(note: Note, covered: set[Line], memory: AgentNotes) -> Finding | None:
    """The agent went on writing elsewhere for a long time, so these were probably done or dropped."""
    cutoff = memory.last_written - timedelta(memory.settings.audit.transient_days)
    todos = [line for line in note.lines if line not in covered and line.is_prose and is_task(line)]
    old = [line for line in todos if line.written.latest and line.written.latest < cutoff]
    if len(old) < _TODOS_IN_A_LIST:
        return None
    return Finding(
        kind="stale",
        rule="forgotten_todos",
        cause=f"To-dos in {in_file(note)} that were left behind",
        action="check",
        confidence=0.6,
        evidence=f"{counted(len(old), 'open to-do')} from before {cutoff:%Y-%m-%d}, such as {excerpt(old[0].text, 120)}",
        suggested_fix="Tick those that were done, and move those that were dropped to a dated note.",
        lines=old,
    )


def _says_it_is_old(line: Line) -> bool:
    return line.is_marked_outdated or any(map(SAYS_IT_IS_OLD.search, (line.text, *line.context())))


def _days_allowed(text: str, memory: AgentNotes) -> float | None:
    """None when it does not claim to be current."""
    opening, settings = text[:_LONGEST_CLAIM], memory.settings.audit
    if _HABIT.search(text):
        return None
    if _WORK_IN_HAND.search(opening):
        return settings.transient_days
    return settings.episodic_days if _CURRENT_STATE.search(opening) else None


def _stale_section(section: Section, memory: AgentNotes) -> Finding | None:
    heading = section.heading
    if not heading or _says_it_is_old(heading) or not (allowed := _days_allowed(heading.text, memory)):
        return None
    lines = [line for line in section.lines() if line.is_prose and line not in memory.spare]
    return _stale(heading, lines, allowed, memory) if lines else None


def _stale_line(line: Line, memory: AgentNotes) -> Finding | None:
    allowed = None if line.is_dated_entry else _days_allowed(line.text, memory)
    return _stale(line, [line], allowed, memory) if allowed else None


def _stale(claim: Line, lines: list[Line], allowed: float, memory: AgentNotes) -> Finding | None:
    changes = [line.written.latest for line in lines if not line.is_marked_outdated]
    last = max(filter(None, changes), default=None)
    if not last or None in changes or (age := (memory.now - last).days) <= allowed:
        return None
    is_section = claim.shape == "heading"
    # In a memory that is no longer written to, everything is old. Here the agent went on, and left this behind.
    was_left_behind = memory.last_written > last + _LEFT_BEHIND_AFTER
    is_sure = is_section and claim.note.role == "prompt" and was_left_behind and bool(_WORK_IN_HAND.search(claim.text))
    extent = f", and its {counted(len(lines), 'line')}," if is_section else ""
    return Finding(
        kind="stale",
        rule="work_left_behind" if is_sure else "stale_section" if is_section else "stale_line",
        is_sure=is_sure,
        cause=f"Text in {in_file(claim.note)} that claims to be current, and is old",
        action="check",
        confidence=0.9 if is_sure else 0.7 if is_section else 0.5,
        evidence=f"{excerpt(claim.text)}{extent} last changed on {last:%Y-%m-%d}, {age:,} days ago.",
        suggested_fix="Bring it up to date, or move it to a dated note.",
        lines=[claim, *lines] if is_section else lines,
        details={"days": age},
    )


def _missed_deadline(line: Line, memory: AgentNotes) -> Finding | None:
    deadline = _deadline(line)
    if not deadline or deadline >= memory.now.date() or (line.is_dated_entry and line.note.role != "prompt"):
        return None
    return Finding(
        kind="stale",
        rule="deadline",
        cause="Deadlines that have gone by",
        action="check",
        confidence=0.8,
        evidence=f"Due on {deadline}: {excerpt(line.text)}",
        suggested_fix="Record how it ended.",
        lines=[line],
        details={"deadline": deadline},
    )


def _deadline(line: Line) -> date | None:
    match = _DEADLINE.search(re.sub(r"`[^`]*`", "", line.text))
    if not match or _DONE.search(line.text):
        return None
    if found := find_date(match["rest"]):
        return found[0].date()
    if not line.written.moment or not (day := _DAY_AND_MONTH.search(match["rest"])):
        return None
    # With no year, it is the first such day that was not long past when the note was written.
    written = line.written.moment.date()
    dates = (found[0].date() for year in (written.year, written.year + 1) if (found := find_date(f"{day[0]} {year}")))
    return next((candidate for candidate in dates if (written - candidate).days < 60), None)


def _long_untouched(note: Note, memory: AgentNotes) -> Finding | None:
    lines = [line for line in note.lines if line.is_prose]
    if not lines or any(line.blocks[0].event_time_basis != "last_updated" for line in lines):
        return None
    return _stale(lines[0], lines, memory.settings.audit.lasting_days, memory)


def find_undated(memory: AgentNotes) -> Iterator[Finding]:
    """A file that a host names, such as TOOLS.md, holds standing rules and needs no date."""
    for note in (note for note in memory.notes if note.role == "curated" and note.text):
        lines = [line for line in note.lines if line.blocks and not line.blocks[0].reasons]
        if lines and all(line.written.moment is None for line in lines) and not _IS_OF_THE_HOST.match(note.name):
            yield Finding(
                kind="undated",
                rule="undated",
                cause="Notes with no date",
                action="date",
                confidence=0.5,
                evidence=f"Neither the note nor Git tells how old it is. It begins: {excerpt(lines[0].text, 100)}",
                suggested_fix='Add "Last updated" with a date, keep the notes in Git, or set a date in review.',
                lines=lines,
            )
