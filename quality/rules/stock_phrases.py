import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..notes.routines import routine_lines, with_bare_headings
from . import AgentNotes, Finding, Line, Note, excerpt, extent, removals, rule

_SENTENCE_END = re.compile(r"\. |。")
_NOTES_FROM, _PHRASES_SHOWN = 4, 3


@rule("junk", "lead", weight=8, action="remove", fix="review")
def stock_phrases(memory: AgentNotes) -> Iterator[Finding]:
    """A heartbeat or cron job writes the very same sentences into the notes of four days or more.

    It is a lead, since the same result on another day can be a record that you want. The fix keeps the first and the last copy of each.
    """
    for scope in sorted({note.scope for note in memory.notes}):
        notes = [note for note in memory.notes if note.role == "history" and note.scope == scope]
        copies: dict[str, list[Line]] = defaultdict(list)
        for line, _, said in (one for note in notes for one in routine_lines(note)):
            for sentence in _SENTENCE_END.split(said):
                copies[sentence.casefold()].append(line)
        stock = [lines for lines in copies.values() if len({line.note for line in lines}) >= _NOTES_FROM]
        needed = {line for lines in copies.values() if len({one.note for one in lines}) < _NOTES_FROM for line in lines}
        needed.update(line for lines in stock for line in (lines[0], lines[-1]))
        kept = {line: lines[0] for lines in stock for line in lines if line not in needed}
        by_note: dict[Note, set[Line]] = defaultdict(set)
        for line in kept:
            by_note[line.note].add(line)
        if spare := [line for note in notes if note in by_note for line in with_bare_headings(note, by_note[note])]:
            commonest = Counter(line.text for line in spare if line.is_prose).most_common(_PHRASES_SHOWN)
            yield Finding(
                cause="Stock phrases of a heartbeat, day after day",
                evidence=f"{extent(spare)}, such as {', '.join(excerpt(text, 70) for text, _ in commonest)}.",
                suggested_fix="Take them out. Tell the agent, in HEARTBEAT.md or the job's prompt, to write only what changed.",
                lines=spare,
                edits=removals(spare, kept),
                about=("stock_phrases",),
                is_pattern=True,
                exposure=min(len(spare), 400) ** 0.25,
            )
