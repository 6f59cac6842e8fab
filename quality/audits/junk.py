"""Junk that shows in a note's structure. Each pattern is one finding, however often it was written."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .finding import AgentNotes, Finding, content_key, counted, excerpt
from .moving import left_bare, movable
from .notes import Line, Note, Section
from .wordings import without_digits, without_times

_NOTHING_HAPPENED = re.compile(
    r"\b(?:heartbeat_ok|no_reply)\W*$|\bnothing (?:new|else|to \w+|urgent|notable|needs|changed|pending|actionable|found)"
    r"|\bno (?:\w+ )?(?:new|unread|changes?|updates?|alerts?|actions?|activity|urgent|news|anomal\w+)\b"
    r"|\ball (?:\w+ ){0,2}(?:quiet|clear|normal|nominal|good|fine|green|healthy|ok|up|running|operational)\b"
    r"|\bunchanged\W*$|\bsame as (?:before|earlier|yesterday|last)\b|(?:^|: )\W*(?:quiet|idle|none|nothing|same|n/a)\W*$"
    r"|无新|无变化|无异常|没有新|一切正常|暂无|変更なし|異常なし|特になし"
    r"|\b(?:sem|sin) (?:novidades?|novedad|mudanças|cambios)|\bnada (?:de )?(?:novo|nuevo)"
)
_BUT = re.compile(r"\b(?:but|except|however|because|although|noted|decided|so that|needs?|must|should|never|always)\b")
_OF_A_JOB = re.compile(
    r"heartbeat|\bcron\b|\bpoll(?:ing)?\b|consolidat|\bauto(?:mat\w+)?\b|health ?check|心跳|巡检|定时"
)
_OF_A_CHECK = re.compile(r"\bcheck(?:s|ed|-in)?\b|\bsync\b|\bstatus\b|\bscan\b|\bcycle\b|\btick\b")
_CLAUSE_END = re.compile(r"[.;] |[。；]| [—–-] |: ")
_UPKEEP = re.compile(
    r"\b(?:updated?|consolidat\w+|flush\w*|compact\w*|pruned?|reviewed|maintenance|saved|wrote|logged|indexed|distill\w+)\b"
)
_OF_MEMORY = re.compile(
    r"\bmemory(?:\.md|/| files?| bank| maintenance| consolidation| flush| entries| index| updated?)|\bdaily (?:log|note)"
)
_RECALLED = re.compile(
    r"\bCandidate:.*\bconfidence: ?\d|^(?:confidence|recalls): ?[\d.]+$|^evidence: memory/", re.MULTILINE
)
_NARRATION = re.compile(
    r"(?:(?:the )?(?:agent|assistant) is|i['’]m|i am) \w+ing\b.{0,50}\b(?:now|currently)|let me \w+.{0,60}"
)
_NAMES_AN_ID = re.compile(r"[\da-f]{7}|#\d|\b(?:id|pr|issue)\b")
_RECURS_FROM, _OFTEN_FROM = 3, 8
_SHORT, _LONGEST_CHECK = 70, 140


@dataclass(frozen=True)
class Pattern:
    """A way in which junk is written."""

    rule: str
    cause: str
    prevention: str
    is_sure: bool = True


WRAPPER = Pattern(
    "wrapper",
    "The host's own wrappers, saved in notes",
    "OpenClaw's `session-memory` hook writes them when it saves a chat at /new. Update OpenClaw, or turn that hook off.",
)
RECALLED = Pattern(
    "recalled",
    "Recalled or dreamt memory, saved again as a note",
    "A recall or dreaming step writes it. In OpenClaw, set `dreaming.enabled` to false, or its storage to `separate`.",
)
ROUTINE = Pattern(
    "routine_section",
    "Routine heartbeat logs",
    "A heartbeat or scheduled job writes it. Tell the agent, in HEARTBEAT.md or the job's prompt, to write only what changed.",
)
NOTHING = Pattern("nothing_happened", "Checks that found nothing", ROUTINE.prevention)
REFRAIN = Pattern(
    "refrain",
    "The same line, written again and again",
    "The agent logs a step of its routine. Tell it to leave out steps that are the same each time.",
)
UPKEEP = Pattern(
    "upkeep",
    "Notes about the upkeep of memory",
    "The agent or a consolidation job logs its own filing. Tell it to save the fact, and not that it saved it.",
)
POLLED = Pattern("polled_figures", "Figures that each routine check logs again", ROUTINE.prevention)
COUNTERS = Pattern(
    "counters",
    "Lines that differ only in their numbers",
    "A job logs it. If the figures matter, have it write them to a table outside memory.",
    is_sure=False,
)
NARRATION = Pattern(
    "narration", "The agent narrating itself", "Tell the agent to save outcomes, not steps.", is_sure=False
)

Copies = dict[str, list[Line]]
"""By the wording that they share."""


def find_decided_junk(memory: AgentNotes) -> Iterator[Finding]:
    """A decision on one paragraph or item goes on holding for it, whatever pattern it is now part of."""
    for note in memory.notes if memory.decided else ():
        by_text: Copies = defaultdict(list)
        for line in note.lines:
            if len(line.blocks) == 1:
                by_text[line.blocks[0].text].append(line)
        for text, lines in by_text.items():
            if content_key("junk", None, note.agent, note.scope, [text]) in memory.decided:
                memory.spare.update(lines)
                yield single_junk(lines, "reviewed", "Junk that was reviewed line by line", 0.5)


def single_junk(lines: Sequence[Line], rule: str, cause: str, confidence: float, judge: str = "rule") -> Finding:
    return Finding(
        kind="junk",
        rule=rule,
        cause=cause,
        action="remove",
        confidence=confidence,
        evidence=excerpt(lines[0].blocks[0].text),
        suggested_fix="Move it to the archive, unless it holds a fact.",
        lines=lines,
        judge=judge,
    )


def find_machine_text(memory: AgentNotes) -> Iterator[Finding]:
    found: dict[Pattern, Copies] = {WRAPPER: defaultdict(list), RECALLED: defaultdict(list)}
    for line in (line for note in memory.notes if note.role != "other" for line in note.lines):
        for block in line.blocks[:1]:
            if block.machine_reason in ("dreaming_output", "recalled_memory"):
                found[RECALLED][block.machine_reason].append(line)
            elif block.machine_reason:
                found[WRAPPER][block.machine_reason].append(line)
            elif block.shape != "code" and _RECALLED.search(block.text):
                found[RECALLED]["candidate"].append(line)
    for pattern, copies in found.items():
        yield from junk_findings(memory, pattern, copies)


def find_routine_checks(memory: AgentNotes) -> Iterator[Finding]:
    copies = _grouped(_logged_lines(memory), without_digits)
    yield from junk_findings(memory, ROUTINE, _routine_sections(memory.notes))
    yield from junk_findings(memory, NOTHING, _empty_checks(copies))


def find_recurring_lines(memory: AgentNotes) -> Iterator[Finding]:
    lines = _logged_lines(memory)
    copies, exact = _grouped(lines, without_digits), _grouped(lines, without_times)
    yield from junk_findings(memory, UPKEEP, {key: own for key, own in copies.items() if _is_upkeep(key, own)})
    yield from junk_findings(memory, REFRAIN, {key: own[1:] for key, own in exact.items() if _is_refrain(own)})
    # The first and the latest figures stay.
    counters = {key: own[1:-1] for key, own in copies.items() if _is_counter(own)}
    yield from junk_findings(memory, POLLED, {key: list(filter(_is_routine, own)) for key, own in counters.items()})
    yield from junk_findings(memory, COUNTERS, counters)
    english = (line for line in lines if _NARRATION.fullmatch(line.text.lower()) and line.note.is_english)
    yield from junk_findings(memory, NARRATION, {"narration": [line for line in english if line.shape == "item"]})


def _logged_lines(memory: AgentNotes) -> list[Line]:
    return [line for note in memory.notes for line in note.lines if line.is_prose and _is_logged(line)]


def _is_logged(line: Line) -> bool:
    role = line.note.role
    return role == "history" or (role != "other" and (line.is_dated_entry or not line.note.text))


def _grouped(lines: Iterable[Line], wording: Callable[[str], str]) -> Copies:
    copies: Copies = defaultdict(list)
    for line in lines:
        copies[wording(line.text)].append(line)
    return copies


def _says_nothing_happened(wording: str, longest: int) -> bool:
    """Every clause of it must be that, or be too short to hold a fact."""
    if len(wording) > longest or not _NOTHING_HAPPENED.search(wording) or _BUT.search(wording):
        return False
    return all(_NOTHING_HAPPENED.search(one) or len(one.split()) <= 4 for one in _CLAUSE_END.split(wording))


def _is_routine(line: Line) -> bool:
    return any(_OF_A_JOB.search(above) or _OF_A_CHECK.search(above) for above in map(str.lower, line.context()))


def _empty_checks(copies: Copies) -> Copies:
    """By the heading that they recur under. One that stands alone may be the answer to a question."""
    found: Copies = defaultdict(list)
    for wording, lines in copies.items():
        for line in lines if _says_nothing_happened(wording, _SHORT) else ():
            if "heartbeat" in wording:
                found["heartbeat"].append(line)
            elif _is_routine(line):
                found[without_digits(line.context()[0])].append(line)
            elif len(lines) >= _RECURS_FROM and not line.key_and_value:
                found[wording].append(line)
    return {key: lines for key, lines in found.items() if len(lines) >= _RECURS_FROM or key == "heartbeat"}


def _is_upkeep(wording: str, lines: list[Line]) -> bool:
    return (
        len(wording) <= _SHORT
        and len(lines) >= _RECURS_FROM
        and bool(_UPKEEP.search(wording) and _OF_MEMORY.search(wording))
    )


def _times_a_file(lines: Sequence[Line]) -> float:
    """A person's habit is written once a day, and is a record. A program's is written many times."""
    return len(lines) / len({line.note for line in lines})


def _is_refrain(lines: list[Line]) -> bool:
    is_sentence = len(lines[0].text.split()) >= 3 and not lines[0].key_and_value and lines[0].shape != "row"
    if any(line.turn for line in lines) or not all(map(_is_routine, lines)) or "#" in without_digits(lines[0].text):
        return False  # It is part of what somebody said, or of a record that needs it.
    return len(lines) >= _OFTEN_FROM and is_sentence and _times_a_file(lines) >= 2


def _is_counter(lines: list[Line]) -> bool:
    if len(lines) < _OFTEN_FROM:
        return False
    has_words = len(re.findall(r"[^\W\d_]{2,}", lines[0].text)) >= 2 and lines[0].shape != "row"
    varies = len({without_times(line.text) for line in lines}) > 1
    is_id = bool(_NAMES_AN_ID.search(lines[0].text.lower()))
    return has_words and varies and not is_id and _times_a_file(lines) >= _RECURS_FROM


def _routine_sections(notes: Sequence[Note]) -> Copies:
    """Under a heading that a job writes again and again: the sections that hold only the job's stock phrases."""
    entries: dict[str, list[Section]] = defaultdict(list)
    for section in (section for note in notes for section in note.sections):
        if section.heading and _is_logged(section.heading) and section.heading is not section.heading.note.lines[0]:
            entries[without_digits(section.heading.text)].append(section)
    found: Copies = {}
    taken: set[Line] = set()
    for title, sections in entries.items():
        if len(sections) >= _RECURS_FROM and _is_a_jobs_heading(title, sections):
            found[title] = [line for line in _dull_lines(sections) if line not in taken]
            taken.update(found[title])
    return found


def _is_a_jobs_heading(title: str, sections: list[Section]) -> bool:
    times_a_file = _times_a_file([section.heading for section in sections if section.heading])
    return bool(_OF_A_JOB.search(title)) or times_a_file >= (2 if _OF_A_CHECK.search(title) else _RECURS_FROM)


def _dull_lines(entries: list[Section]) -> list[Line]:
    parts = [part for entry in entries for part in _with_subsections(entry) if any(line.is_prose for line in part.body)]
    holders: Copies = defaultdict(list)
    for line in (line for part in parts for line in part.body):
        for clause in _CLAUSE_END.split(without_digits(line.text)):
            holders[clause].append(line)
    is_routine = bool(parts) and _is_routine(parts[0].body[0])
    stock = {
        clause for clause, lines in holders.items() if len(lines) >= _RECURS_FROM and (is_routine or "#" not in clause)
    }
    # Figures that are logged once a day are a record, such as a price or a weight.
    stock -= {
        clause for clause in stock if "#" in clause and len(entries) < 2 * len({line.note for line in holders[clause]})
    }
    stock = {clause for clause in stock if len(clause) <= _SHORT}
    dull = [part for part in parts if all(_is_dull(line, stock) for line in part.body)]
    if len(dull) < _RECURS_FROM:
        return []
    if not is_routine and len({tuple(line.text for line in part.body) for part in parts}) == 1:
        return []  # One block that was appended again, which has its own rule.
    kept = _latest_of_each_statement(dull)
    return [line for part in dull if part not in kept for line in part.body]


def _latest_of_each_statement(parts: list[Section]) -> set[Section]:
    """Whatever says more than that nothing happened must stay once, with its latest figures."""
    latest: dict[str, Section] = {}
    for part in parts:
        for line in (line for line in part.body if line.shape not in ("layout", "wrapped")):
            wording = without_digits(line.text)
            if not _says_nothing_happened(wording, _LONGEST_CHECK):
                latest |= dict.fromkeys(_CLAUSE_END.split(wording), part)
    return set(latest.values())


def _with_subsections(section: Section) -> Iterator[Section]:
    yield section
    for subsection in section.subsections:
        yield from _with_subsections(subsection)


def _is_dull(line: Line, stock: set[str]) -> bool:
    wording = without_digits(line.text)
    if line.shape in ("layout", "wrapped") or _says_nothing_happened(wording, _LONGEST_CHECK):
        return True
    if _NAMES_AN_ID.search(line.text.lower()):
        return False
    return all(one in stock or _says_nothing_happened(one, _SHORT) for one in _CLAUSE_END.split(wording))


def junk_findings(memory: AgentNotes, pattern: Pattern, copies: Copies) -> Iterator[Finding]:
    """Only lines that can be moved out safely are raised, so that applying the patch ends the finding."""
    key_of = {line: key for key, lines in copies.items() for line in lines if line not in memory.spare}
    by_note: dict[Note, set[Line]] = defaultdict(set)
    for line in key_of:
        by_note[line.note].add(line)
    found: dict[tuple[str, str], list[Line]] = defaultdict(list)
    for note, wanted in by_note.items():
        going = movable(note, wanted)
        key = next((key_of[line] for line in going if line in key_of), "")
        # A heading that recurs says nothing by itself. One that does not may be the only record of its subject.
        bare = left_bare(note, {*going, *(line for line in note.lines if line in memory.spare)}) if going else []
        going += [line for line in bare if memory.title_counts[without_digits(line.text)] >= _RECURS_FROM]
        for line in sorted(going, key=lambda line: -line.number):
            key = key_of.get(line, key)
            found[key, note.scope].append(line)
    for (key, _), lines in found.items():
        if any(line.shape != "heading" for line in lines):
            memory.spare.update(lines)
            yield _junk_finding(pattern, key, sorted(lines, key=lambda line: (line.note.path, line.number)))


def _junk_finding(pattern: Pattern, key: str, lines: list[Line]) -> Finding:
    said = [line for line in lines if line.shape not in ("layout", "heading", "wrapped")] or lines
    commonest = Counter(without_digits(line.text) for line in said if line.shape != "code").most_common(1)
    example = next((line for line in said if commonest and without_digits(line.text) == commonest[0][0]), said[0])
    under = f" under {excerpt(example.section.heading.text, 60)}" if example.section.heading else ""
    files = counted(len({line.note for line in lines}), "file")
    return Finding(
        kind="junk",
        rule=pattern.rule,
        is_sure=pattern.is_sure,
        cause=pattern.cause,
        action="remove",
        confidence=0.95 if pattern.is_sure else 0.5,
        evidence=f"{counted(len(lines), 'line')} in {files}, such as {excerpt(example.text or example.raw, 160)}{under}.",
        suggested_fix=f"`memlens patch` moves them to the archive. {pattern.prevention}",
        lines=lines,
        about=(pattern.rule, key),
        is_pattern=True,
        details={"lines": len(lines)},
        exposure=min(len(said), 400) ** 0.25,
    )
