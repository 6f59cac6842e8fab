"""Lines of prompt files and curated notes that a later line has replaced."""

import re
from collections.abc import Iterator, Sequence

from ..finding import AgentNotes, Finding, excerpt, in_file
from ..notes import Line
from ..statements import LineIndex
from .names import retired_names
from .replacement import SAYS_IT_IS_OLD, Replacement
from .rules import reversed_rules
from .tasks import finished_tasks
from .values import changed_facts, changed_fields, changed_numbers

_RULES = (finished_tasks, retired_names, changed_numbers, changed_facts, changed_fields, reversed_rules)
_CAUSES = {
    "status": "A status in {} that was left behind",
    "value": "A value or name in {} that has changed",
    "rule": "A rule in {} that another one contradicts",
}


def find_outdated(memory: AgentNotes) -> Iterator[Finding]:
    said = [line for note in (*memory.notes, *memory.chats) if note.role != "other" for line in note.lines]
    said = [line for line in said if line.is_prose and line not in memory.spare and not line.is_marked_outdated]
    standing = [line for line in said if line.note.is_standing and not SAYS_IT_IS_OLD.search(line.text)]
    if not standing:
        return
    newest = sorted(said, key=lambda line: line.written.moment or memory.now)[-memory.settings.audit.max_compared :]
    index = LineIndex(list(dict.fromkeys([*newest, *standing])))
    reported: set[frozenset[Line]] = set()
    for found in replacements(standing, index):
        pair = frozenset((found.old, found.new))
        if found.confidence >= memory.settings.audit.min_contradiction and pair not in reported:
            reported.add(pair)
            yield _finding(found)


def replacements(standing: Sequence[Line], index: LineIndex) -> list[Replacement]:
    """Return the best evidence against each standing line, from among the lines of the index."""
    best: dict[Line, Replacement] = {}
    for rule in _RULES:
        for found in rule(standing, index):
            if found.old not in best or _strength(found) > _strength(best[found.old]):
                best[found.old] = found
    return list(best.values())


def _strength(found: Replacement) -> tuple[bool, float, float]:
    """Of equally good evidence, the latest says what holds now."""
    moment = found.new.written.moment
    return found.is_sure, round(found.confidence, 2), moment.timestamp() if moment else 0


def _finding(found: Replacement) -> Finding:
    old, new = found.old, found.new
    is_order_known = new.written.is_after(old.written)
    is_update = is_order_known or found.is_ordered_by_wording
    labels = ("Outdated", "Current") if is_update else ("One", "The other")
    sides = (
        f"{label} ({line.written}, {line.place}): {_quoted(line)}"
        for label, line in zip(labels, (old, new), strict=True)
    )
    when = f" ({new.written})" if new.written.earliest else ""
    return Finding(
        kind="contradiction",
        rule=found.rule,
        is_sure=found.is_sure,
        cause=_CAUSES[found.sort].format(in_file(old.note)),
        action="supersede" if is_update else "check",
        confidence=found.confidence,
        evidence="\n".join(sides),
        suggested_fix=f"Rewrite {old.place} to agree with {new.place}. `memlens patch` marks it as outdated."
        if is_update
        else "Find out which is right, and correct the other.",
        lines=[old],
        others=[new],
        # Several lines of one table or item can be outdated by the same later line.
        about=old.text if old.blocks[0].end_line > old.blocks[0].start_line else None,
        details={
            "newer": new.blocks[0].chunk_id if is_update else None,
            "newer_citation": f"{new.note.corpus}:{new.place}",
            "older_date": old.written.moment and old.written.moment.date(),
            "newer_date": new.written.moment and new.written.moment.date(),
            "is_update": is_update,
            "is_whole_chunk": old.blocks[0].end_line == old.blocks[0].start_line,
            "sort": found.sort,
            # A path could tell others of a file that they may not see.
            "mark": f"see {new.note.path}{when}"
            if new.note.text and new.note.scope == old.note.scope
            else f"changed later{when}",
        },
    )


def _quoted(line: Line) -> str:
    above = line.context()[:1]
    is_short = len(re.findall(r"\w+", line.text)) < 10
    return excerpt(line.text) + (f" under {excerpt(above[0], 60)}" if above and is_short else "")
