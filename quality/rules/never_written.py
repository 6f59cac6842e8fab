import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..linter.rule import Row
from ..linter.transcripts import Transcripts, cited, how_often, place_of
from . import Edit, Finding, Note, excerpt, rule

# A private chat's rule goes first to a file that groups and subagents are not given.
_FILES_FOR_A_RULE = ("MEMORY.md", "CLAUDE.md", "AGENTS.md", "USER.md")
_MAY_BE_SAVED_FROM = 0.45
_HEADING = "Standing instructions"


@rule("unsaved_instruction", "lead", weight=56, action="add", fix="review", reads="transcripts")
def never_written(record: Transcripts) -> Iterator[Finding]:
    """A person gave a lasting instruction, or had to give a fact twice, and no note holds it.

    It is a lead, since a note may hold it in other words. The fix adds the line, if the owner said it.
    """
    groups: dict[str, list[Row]] = defaultdict(list)
    for instruction in record.instructions:
        groups[instruction["group_id"]].append(instruction)
    for said in groups.values():
        statuses = {one["status"] for one in said}
        if "saved" not in statuses and ("unsaved" in statuses or said[-1]["reader"]) and _was_lost(record, said):
            yield _unsaved(record, said)


def _was_lost(record: Transcripts, said: Sequence[Row]) -> bool:
    latest, is_claimed = said[-1], any(one["is_save_claimed"] for one in said)
    is_plain = is_claimed or len({one["conversation_id"] for one in said}) > 1 or latest["kind"] == "remember"
    is_given_twice = len(said) > 1 or latest["kind"] == "fact"
    if latest["reader"] and is_given_twice:
        return record.notes.nearest(latest["text"])[1] < _MAY_BE_SAVED_FROM
    is_lasting = is_plain or bool(latest["reader"]) or bool(re.search(r"(?i)from now on|going forward", latest["text"]))
    is_untouched = not any(map(record.could_have_saved, said))
    is_in_no_note = record.notes.nearest(latest["text"])[1] < _MAY_BE_SAVED_FROM
    return is_in_no_note and ((is_lasting and is_untouched) or (is_claimed and latest["kind"] != "write_down"))


def _under_its_heading(note: Note, line: str) -> str:
    return line if note.sections[-1].titles()[:1] == [_HEADING] else f"\n## {_HEADING}\n\n{line}"


def _unsaved(record: Transcripts, said: Sequence[Row]) -> Finding:
    latest, is_claimed = said[-1], any(one["is_save_claimed"] for one in said)
    statement = latest["statement"]
    target = _file_for_a_rule(record) if statement and _is_the_owners(record, latest) else None
    line = f"- Standing instruction from {latest['speaker'] or 'the user'} ({latest['said_at']:%Y-%m-%d}): {statement}"
    promise = " The agent said that it would remember, and wrote nothing." if is_claimed else " No note holds it."
    return Finding(
        cause=f"Never written down: {excerpt(said[0]['text'], 70)}",
        evidence=f"Said {how_often(said, [one['said_at'] for one in said])}.{promise}\n{excerpt(latest['text'])}",
        suggested_fix=f"Add this to {target.path}: {line}"
        if target
        else "If it still holds, write it into a prompt file, in words that stand alone.",
        place=place_of(latest),
        turns=cited(said),
        about=said[0]["instruction_id"],
        details={"times": len(said), "is_save_claimed": is_claimed},
        edits=[Edit("append", target.lines[-1:], _under_its_heading(target, line))] if target else [],
        exposure=len(said) ** 0.5,
    )


def _is_the_owners(record: Transcripts, instruction: Row) -> bool:
    """A stranger's rule must not reach the prompt through a patch."""
    query = "select is_owner, chat_type from messages where agent = $agent and document_id = $document and position = $position"
    (message,) = record.rows(query, document=instruction["document_id"], position=instruction["position"])
    return message["is_owner"] or (message["is_owner"] is None and message["chat_type"] not in ("group", "channel"))


def _file_for_a_rule(record: Transcripts) -> Note | None:
    """Return None where there are several projects, and so no telling which one it is for."""
    for name in _FILES_FOR_A_RULE:
        notes = [note for note in record.memory.notes if note.role == "prompt" and note.name == name]
        if notes:
            return notes[0] if len(notes) == 1 else None
    return None
