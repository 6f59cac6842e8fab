"""One statement written twice where one is enough: in a section, a curated note, or the files of one prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from ...models.sameness import is_repeat, wording
from .finding import AgentNotes, Finding, excerpt, in_file
from .moving import movable
from .notes import Line, Note
from .statements import RULE_WORDS, LineIndex
from .todos import is_open_todo

_FEWEST_WORDS, _WORDS_OF_A_RULE, _WORDS_THAT_STAND_ALONE = 3, 4, 8
_REWORDED_FROM, _WORDS_TO_COMPARE = 0.7, 7
# Subagents and group chats are given only the first of these, so a rule is kept there.
_WIDEST_FIRST = ("AGENTS.md", "CLAUDE.md", "SOUL.md", "IDENTITY.md", "USER.md")
_SHOWN = 5


def find_duplicates(memory: AgentNotes) -> Iterator[Finding]:
    alike: dict[object, list[Line]] = defaultdict(list)
    for line in (line for note in memory.notes if note.role != "other" for line in note.lines):
        if line.is_prose and line not in memory.spare:
            alike[_words(line)].append(line)
    keys_of = cache(lambda note: Counter(field[0] for line in note.lines if (field := line.key_and_value)))
    groups: dict[object, list[Line]] = defaultdict(list)
    for words, lines in alike.items():
        for line in filter(_is_statement, lines) if len(lines) > 1 else ():
            groups[_circle(line, keys_of(line.note)), words].append(line)
    for lines in groups.values():
        if len(lines) > 1 and (finding := _copies(lines)):
            memory.spare.update(finding.lines)
            yield finding


def find_rewordings(memory: AgentNotes) -> Iterator[Finding]:
    """In the prompt, where saying a thing twice costs tokens in every turn."""
    lines = [line for line in memory.standing_lines() if line.note.role == "prompt" and _is_statement(line)]
    index, order = LineIndex(lines), {line: at for at, line in enumerate(lines)}
    copies: dict[Line, list[Line]] = defaultdict(list)
    original: dict[Line, Line] = {}
    for line in lines:
        own = index.terms[line]
        for other in index.like(own, 4) if _length(line) >= _WORDS_TO_COMPARE else ():
            is_alike = min(index.share(own, index.terms[other]), index.share(index.terms[other], own)) >= _REWORDED_FROM
            if (
                order[other] < order[line]
                and is_alike
                and line.note.hosts & other.note.hosts
                and _may_be_same(line, other)
            ):
                original[line] = original.get(other, other)
                copies[original[line]].append(line)
                break
    for kept, others in copies.items():
        yield Finding(
            kind="duplicate",
            rule="reworded",
            cause=f"Lines of {others[0].note.path} that say again what the prompt already holds",
            action="check",
            confidence=0.6,
            evidence="\n".join(f"{line.place}: {excerpt(line.text, 200)}" for line in (kept, *others[:2])),
            suggested_fix="Join them into one line that keeps the details of each.",
            lines=others,
            others=[kept],
            details={"is_exact": False, "merged_text": kept.text, "sources": [line.place for line in (kept, *others)]},
        )


def _may_be_same(line: Line, other: Line) -> bool:
    """A changed number or negation is another statement, and neighbours are alike because they are a series."""
    one, two = wording(line.text), wording(other.text)
    has_same_numbers = one.numbers <= two.numbers or two.numbers <= one.numbers
    is_series = line.section is other.section and not is_repeat(line.text, other.text)
    return has_same_numbers and one.is_negated == two.is_negated and not is_series


def _is_statement(line: Line) -> bool:
    is_lead_in = line.text.endswith((":", "："))
    if not line.is_prose or line.shape == "row" or is_lead_in or line.marked_block or is_open_todo(line):
        return False
    is_title = line.raw.startswith("**") and line.raw.rstrip().endswith("**") and not RULE_WORDS.search(line.text)
    return _length(line) >= _FEWEST_WORDS and not is_title


def _words(line: Line) -> tuple[str, ...]:
    """Inside backticks every character counts."""
    return (*wording(line.text).words, *re.findall(r"`[^`]+`", line.text))


def _length(line: Line) -> int:
    """In words. Chinese and Japanese have no spaces, and about two characters to a word."""
    if line.text.isascii():
        return len(line.text.split())
    return sum(max(1, sum(letter > "\u2e7f" for letter in word) // 2) for word in line.text.split())


def _circle(line: Line, keys: Counter[str]) -> object:
    """The lines among which the same words are surely the same statement."""
    note, field = line.note, line.key_and_value
    if not note.text or note.format == "card":
        return note.corpus, note.scope, line.blocks[0].status
    is_field_of_a_record = bool(field and keys[field[0]] > 1)
    if is_field_of_a_record and _length(line) < _WORDS_THAT_STAND_ALONE and len(keys) > 1:
        return line
    if not note.is_standing and line.shape != "item":
        return line  # Outside a list, a log's line is part of a report or a chat, which needs it.
    needed = _WORDS_OF_A_RULE if RULE_WORDS.search(line.text) else _WORDS_THAT_STAND_ALONE
    if not note.is_standing or line.is_dated_entry or is_field_of_a_record or _length(line) < needed:
        # In a log, the same words at another time of day are another event.
        return note if note.is_standing else line.section, tuple(line.context()), line.turn
    return (note.corpus, min(note.hosts)) if note.hosts else note


def _copies(lines: Sequence[Line]) -> Finding | None:
    kept = min(lines, key=_keeping_order)
    by_note: dict[Note, set[Line]] = defaultdict(set)
    for line in lines:
        # A copy is not spare if its file goes to a host or an audience that the kept one does not.
        if line is not kept and line.note.hosts <= kept.note.hosts and kept.note.scope in (line.note.scope, "public"):
            by_note[line.note].add(line)
    spare = [line for note, wanted in by_note.items() for line in movable(note, wanted)]
    if not spare:
        return None
    places = [line for line in spare if line.is_prose]
    shown = ", ".join(line.place for line in places[:_SHOWN])
    more = f" and {len(places) - _SHOWN:,} more" if len(places) > _SHOWN else ""
    is_same_place = (
        all(line.note is kept.note and line.context() == kept.context() for line in spare if line.is_prose)
        or not kept.note.text
    )
    is_sure = is_same_place or kept.note.role == "prompt"
    return Finding(
        kind="duplicate",
        rule="same_section" if is_same_place else "twice_in_prompt" if is_sure else "twice_in_note",
        is_sure=is_sure,
        cause=f"The same line more than once in {in_file(spare[0].note)}",
        action="merge",
        confidence=0.95 if is_sure else 0.6,
        evidence=f"{excerpt(kept.text)} stands at {kept.place}, and again at {shown}{more}.",
        suggested_fix=f"Keep the copy at {kept.place}. `memlens patch` moves the others to the archive.",
        lines=spare,
        others=[kept],
        details={"is_exact": True, "merged_text": kept.text, "sources": [line.place for line in (kept, *places)]},
        exposure=min(len(spare), 25) ** 0.25,
    )


def _keeping_order(line: Line) -> tuple[int, int]:
    name = line.note.name
    return -len(line.note.hosts), _WIDEST_FIRST.index(name) if name in _WIDEST_FIRST else len(_WIDEST_FIRST)
