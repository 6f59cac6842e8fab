"""Rules that were given and not written down, and rules that were written down and not followed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from ....analysis.usage.instructions import SAVED_FROM
from ....models.judges.instructions import claimed_save, instructions_in
from ....sources.tools.memory_files import fingerprint
from ....sources.tools.touches import FILE_READERS
from ..finding import Finding, Row, at_lines, excerpt
from ..hosts import HOST_NAMES
from ..notes import Line, Note
from ..prompt_files import estimate_tokens, usage
from .record import Record, cited, how_often, place_of

# A private chat's rule goes first to a file that groups and subagents are not given.
_FILES_FOR_A_RULE = ("MEMORY.md", "CLAUDE.md", "AGENTS.md", "USER.md")
_MAY_BE_SAVED_FROM, _BURIED_UNDER_TOKENS = 0.45, 2000
_ONLY_LOOKS = re.compile(r"search|fetch|grep|glob|_get|status|list|^message$|^tts$|^image$")
_TURN = """with person as (from messages where agent = $agent and document_id = $document and role = 'user' and not is_machine)
    select name, outcome, details from tool_calls where agent = $agent and document_id = $document
        and position > coalesce((select max(position) from person where position <= $position), -1)
        and position < coalesce((select min(position) from person where position > $position), 1e18)"""
_CLAIMS = """select m.*, m.corpus || ':' || m.path || ':' || line as citation, coalesce(sent_at, event_time) as said_at, working_folder
    from messages m join documents using (document_id)
    where m.agent = $agent and role = 'assistant' and not is_machine and regexp_matches(m.text, '(?i)memory|notes|[A-Z]\\.md')
        and document_id in (select document_id from tool_calls where outcome != 'unknown') order by said_at"""
_REPEATS = """select e.*, e.corpus || ':' || e.path || ':' || end_line as citation, asked_at as said_at, reaction as text
    from exchanges e join response_audits using (exchange_id)
    where e.agent = $agent and (is_repeated or feedback = 'correction') and reaction is not null order by asked_at"""


def find_unsaved_instructions(record: Record) -> Iterator[Finding]:
    groups: dict[str, list[Row]] = defaultdict(list)
    for instruction in record.instructions:
        groups[instruction["group_id"]].append(instruction)
    for said in groups.values():
        if {one["status"] for one in said} <= {"unsaved", "unknown"} and any(
            one["status"] == "unsaved" for one in said
        ):
            yield _unsaved(record, said)
    yield from _false_claims(record)


def _could_have_saved(record: Record, message: Row) -> bool:
    """A script, a subagent, a scheduled job or another file may hold it, and the record would not show that."""
    calls = record.rows(_TURN, document=message["document_id"], position=message["position"])
    names = (call["name"].lower() for call in calls if call["outcome"] in ("ok", "unknown"))
    return any(name not in FILE_READERS and not _ONLY_LOOKS.search(name) for name in names)


def _unsaved(record: Record, said: Sequence[Row]) -> Finding:
    latest, is_claimed = said[-1], any(one["is_save_claimed"] for one in said)
    is_plain = is_claimed or len({one["conversation_id"] for one in said}) > 1 or latest["kind"] == "remember"
    is_lasting = is_plain or bool(re.search(r"(?i)from now on|going forward", latest["text"]))
    is_untouched = not any(_could_have_saved(record, one) for one in said)
    is_sure = record.notes.nearest(latest["text"])[1] < _MAY_BE_SAVED_FROM and (
        (is_lasting and is_untouched) or (is_claimed and latest["kind"] != "write_down")
    )
    statement = " ".join(filter(None, (one.statement for one in instructions_in(latest["text"]))))
    target = _file_for_a_rule(record) if statement and _is_the_owners(record, latest) else None
    line = f"- Standing instruction from {latest['speaker'] or 'the user'} ({latest['said_at']:%Y-%m-%d}): {statement}"
    promise = " The agent said that it would remember, and wrote nothing." if is_claimed else " No note holds it."
    return Finding(
        kind="unsaved_instruction",
        rule="never_written" if is_sure else "maybe_never_written",
        is_sure=is_sure,
        cause=f"Never written down: {excerpt(said[0]['text'], 70)}",
        action="add" if target else "check",
        confidence=0.9 if is_sure else 0.5,
        evidence=f"Said {how_often(said, [one['said_at'] for one in said])}.{promise}\n{excerpt(latest['text'])}",
        suggested_fix=f"`memlens patch` adds this to {target.path}: {line}"
        if target
        else "If it still holds, write it into a prompt file, in words that stand alone.",
        place=place_of(latest),
        turns=cited(said),
        about=said[0]["instruction_id"],
        details={"times": len(said), "is_save_claimed": is_claimed}
        | ({"note_id": target.document_id, "line": line} if target else {}),
        exposure=len(said) ** 0.5,
    )


def _is_the_owners(record: Record, instruction: Row) -> bool:
    """A stranger's rule must not reach the prompt through a patch."""
    query = "select is_owner, chat_type from messages where agent = $agent and document_id = $document and position = $position"
    (message,) = record.rows(query, document=instruction["document_id"], position=instruction["position"])
    return message["is_owner"] or (message["is_owner"] is None and message["chat_type"] not in ("group", "channel"))


def _file_for_a_rule(record: Record) -> Note | None:
    """Return None where there are several projects, and so no telling which one it is for."""
    for name in _FILES_FOR_A_RULE:
        notes = [
            note
            for note in record.memory.notes
            if note.role == "prompt" and note.name == name and not note.is_protected
        ]
        if notes:
            return notes[0] if len(notes) == 1 else None
    return None


def _false_claims(record: Record) -> Iterator[Finding]:
    """Return the claims to have saved something that no instruction's finding already covers."""
    covered = {(one["document_id"], one["position"]) for one in record.instructions if one["status"] != "saved"}
    query = """select max(position) as position from messages
        where agent = $agent and document_id = $document and role = 'user' and position < $position"""
    for reply in record.rows(_CLAIMS):
        if not (claim := claimed_save(reply["text"])) or _could_have_saved(record, reply):
            continue
        (asked,) = record.rows(query, document=reply["document_id"], position=reply["position"])
        is_about_earlier = any(
            event["action"] in ("write", "edit") and event["outcome"] == "ok" and event["position"] < reply["position"]
            for event in record.events
            if event["document_id"] == reply["document_id"]
        )
        if (reply["document_id"], asked["position"]) in covered or not record.files.covers(reply["working_folder"]):
            continue
        if record.notes.nearest(claim)[1] < SAVED_FROM:
            yield Finding(
                kind="unsaved_instruction",
                rule="claim_may_be_of_earlier" if is_about_earlier else "false_claim",
                is_sure=not is_about_earlier,
                cause="The agent said that it had saved something, and had not",
                action="check",
                confidence=0.4 if is_about_earlier else 0.9,
                evidence=f"On {reply['said_at']:%Y-%m-%d} it said {excerpt(claim)}, and wrote nothing in that turn.",
                suggested_fix=f"Read the turn with `memlens get {reply['citation']}`, and write down what it was about.",
                place=place_of(reply),
                turns=[reply["citation"]],
                about=reply["message_key"],
            )


def find_ignored_rules(record: Record, contradicted: Collection[Line]) -> Iterator[Finding]:
    repeats: dict[Line, dict[str, Row]] = defaultdict(dict)
    instructions = [one for one in record.instructions if one["kind"] != "write_down"]
    for said in (*instructions, *record.rows(_REPEATS)):
        found, share = record.notes.nearest(said["text"])
        line = found and share >= SAVED_FROM and record.prompt_line(found.document_id, found.number)
        if line and _stood_before(record, line, said):
            repeats[line].setdefault(said["citation"], said)
    for line, by_citation in repeats.items():
        said = sorted(by_citation.values(), key=lambda one: one["said_at"])
        is_sure = any("instruction_id" in one for one in said)
        why, fix = _why_ignored(record, line, contradicted)
        yield Finding(
            kind="ignored_rule",
            rule="said_again" if is_sure else "corrected_again",
            is_sure=is_sure,
            cause=f"A rule in {line.note.path} had to be said again: {excerpt(line.text, 60)}",
            action="check",
            confidence=0.9 if is_sure else 0.5,
            evidence=f"{line.place}: {excerpt(line.text, 160)}\nIt was said again {how_often(said, [one['said_at'] for one in said])}: "
            f"{excerpt(said[-1]['text'], 160)}\n{why}",
            suggested_fix=fix,
            others=[line],
            place={**at_lines(line.note, line.number), "scope": "private"},
            turns=cited(said),
            details={"times": len(said)},
            exposure=3 * len(said) ** 0.5,
        )


def _stood_before(record: Record, line: Line, said: Row) -> bool:
    """The transcripts know best when a line was written. Then come Git and the note's own dates."""
    times = [event["happened_at"] for event in record.events if fingerprint(line.raw) in event["lines_written"]]
    written = min(times, default=line.written.latest)
    return bool(written and written < said["said_at"])


def _why_ignored(record: Record, line: Line, contradicted: Collection[Line]) -> tuple[str, str]:
    for prompt in (prompt for prompt in record.memory.prompts if prompt.note is line.note):
        if (used := usage(prompt)) and line.number in used.lost:
            return (
                f"It is cut off: {HOST_NAMES[prompt.host]} leaves that line out.",
                "Move it to the top, or shorten the file.",
            )
    if line in contradicted:
        return (
            "Another line contradicts it.",
            "Settle the conflict. `memlens findings --leads --kind contradiction` shows it.",
        )
    above = estimate_tokens("\n".join(one.raw for one in line.note.lines if one.number < line.number))
    if above > _BURIED_UNDER_TOKENS:
        return f"It is buried under about {above:,} tokens.", "Move it near the top, and move detail out of the file."
    return (
        "It is not cut off, buried or contradicted.",
        "Word it as a direct order with its reason, or enforce it with a hook.",
    )
