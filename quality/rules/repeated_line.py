import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..notes.hosts import reaches_all_who_get
from ..notes.todos import is_open_todo
from ..notes.wordings import exact
from . import AgentNotes, Finding, Line, excerpt, in_file, removable, removals, rule

_FEWEST_WORDS, _WORDS_THAT_STAND_ALONE, _PLACES_SHOWN = 3, 7, 5
# Words only ever hold a finding back: a step can rightly stand twice.
_PROCEDURE = re.compile(
    r"(?i)step|how to|procedure|check[ -]?list|runbook|recipe|routine|workflow|in order|手順|步骤|流程"
)


@rule("duplicate", "sure", action="merge", fix="safe")
def repeated_line(memory: AgentNotes) -> Iterator[Finding]:
    """The very same line stands twice in one list, or under the same heading in two files of one prompt.

    Every sign counts, so `A+` is not `A-`. Steps, fields of records, to-dos and what people said in a saved chat may
    rightly recur, and are passed over. The fix keeps the copy that the most audiences are given.
    """
    in_one_list: dict[object, list[Line]] = defaultdict(list)
    in_the_prompt: dict[object, list[Line]] = defaultdict(list)
    for note in memory.memory_notes():
        paragraphs = 0
        for line in note.lines:
            # Prose between two lists says what each is about.
            paragraphs += line.shape == "text"
            if not _is_statement(line):
                continue
            if not note.text or note.format == "card":
                in_one_list[note.corpus, note.scope, line.blocks[0].status, exact(line)].append(line)
            else:
                in_one_list[line.section, line.parent, paragraphs * (line.shape == "item"), exact(line)].append(line)
            if note.role == "prompt" and line.word_count >= _WORDS_THAT_STAND_ALONE and not line.key_and_value:
                in_the_prompt[note.corpus, _subject(line), exact(line)].append(line)
    spare: set[Line] = set()
    for lines in (lines for lines in in_one_list.values() if len(lines) > 1):
        copies = [line for at, line in enumerate(lines) if at and _is_spare(line, lines[at - 1])]
        spare.update(copies)
        yield from _finding(lines[0], copies)
    for lines in (lines for lines in in_the_prompt.values() if len(lines) > 1):
        kept = max(lines, key=lambda line: sum(reaches_all_who_get(line.note, other.note) for other in lines))
        others = [line for line in lines if line.note is not kept.note and line not in spare]
        yield from _finding(kept, [line for line in others if reaches_all_who_get(kept.note, line.note)])


def _is_statement(line: Line) -> bool:
    if line.shape not in ("item", "text") or line.turn or line.marked_block or line.is_numbered:
        return False
    is_lead_in = line.text.endswith((":", "："))
    return line.word_count >= _FEWEST_WORDS and not is_lead_in and line.is_prose and not is_open_todo(line)


def _subject(line: Line) -> tuple[str, ...]:
    """Return its headings below the file's title. In USER.md and IDENTITY.md it is the file that says who is meant."""
    title = line.note.lines[0]
    context = line.context()[:-1] if title.shape == "heading" and title.section.level == 1 else line.context()
    return (*context, line.note.name) if line.note.name in ("USER.md", "IDENTITY.md") else tuple(context)


def _is_spare(line: Line, earlier: Line) -> bool:
    if not line.note.text or line.note.format == "card":
        return True
    if any(map(_PROCEDURE.search, line.context()[:2])):
        return False
    between = line.note.text.split("\n")[earlier.last_number : line.number - 1]
    if not "".join(between).strip():
        return True
    is_long = line.word_count >= _WORDS_THAT_STAND_ALONE
    was_added_later = line.written.is_after(earlier.written) and not line.is_logged
    return line.shape == "item" and not line.key_and_value and (is_long or was_added_later)


def _finding(kept: Line, copies: Sequence[Line]) -> Iterator[Finding]:
    if not (spare := removable(copies)):
        return
    places = [line.place for line in spare if line.is_prose]
    more = f" and {len(places) - _PLACES_SHOWN:,} more" if len(places) > _PLACES_SHOWN else ""
    yield Finding(
        cause=f"The same line more than once in {in_file(spare[0].note)}",
        evidence=f"{excerpt(kept.text)} stands at {kept.place}, and again at {', '.join(places[:_PLACES_SHOWN])}{more}.",
        suggested_fix=f"Keep the copy at {kept.place}, and take out the others.",
        lines=spare,
        others=[kept],
        edits=removals(spare, dict.fromkeys(spare, kept)),
        details={"is_exact": True, "merged_text": kept.text, "sources": [kept.place, *places]},
        exposure=min(len(spare), 25) ** 0.25,
    )
