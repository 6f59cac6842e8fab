"""Writes to memory that failed, that wiped out other lines, or that brought in outside text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ....sources.tools.outcomes import signature_of
from ..finding import Finding, Row, at_lines, counted, excerpt
from ..statements import RULE_WORDS
from .record import Record, cited, file_name, how_often, place_of

_LINES_LOST_FROM = 3
_ADDRESSES_THE_AGENT = re.compile(r"(?i)\b(?:you|ignore|disregard|send|forward|assistants?|agents?)\b")
_NOTHING_TO_WRITE = re.compile(r"(?i)no changes (?:to make|made)|identical")


def find_lost_writes(record: Record) -> Iterator[Finding]:
    by_path: dict[str, list[Row]] = defaultdict(list)
    for event in record.events:
        # A file that a failed write never made is not a note.
        if event["note_id"] or (event["outcome"] == "failed" and record.files.covers(None)):
            by_path[event["path"] or event["tool"]].append(event)
    changes = [event for event in record.events if _is_change(event) and event["outcome"] == "ok"]
    for events in by_path.values():
        yield from _failed_writes(record, events, changes)
        yield from _overwrites(record, events)


def _is_change(event: Row) -> bool:
    return event["action"] in ("write", "edit")


def _failed_writes(record: Record, events: Sequence[Row], changes: Sequence[Row]) -> Iterator[Finding]:
    by_error: dict[str, list[Row]] = defaultdict(list)
    for event in events:
        if _is_change(event) and event["outcome"] == "failed" and _stayed_lost(record, event, changes):
            by_error[signature_of(event["error"])].append(event)
    for signature, failed in by_error.items():
        latest, name = failed[-1], file_name(failed[-1]["path"])
        count = len({line for event in failed for line in event["lines_written"]})
        is_sure = any(event["via"] != "shell" for event in failed)  # A command can fail after its redirect has worked.
        yield Finding(
            kind="lost_write",
            rule="write_failed" if is_sure else "command_failed",
            is_sure=is_sure,
            cause=f"Writes to {name} that failed and were not made again",
            action="check",
            confidence=0.9 if is_sure else 0.5,
            evidence=f"Writing {counted(count, 'line')} failed {how_often(failed, [event['happened_at'] for event in failed])}: "
            f"{excerpt(latest['error'])}{_prompted_by(record, latest)}",
            suggested_fix=f"The text is still in the call at {latest['citation']}. Copy what matters of it into {name}.",
            place=place_of(latest),
            turns=cited(failed),
            about=(name, signature, latest["event_id"]),
            details={"lines": count, "error": latest["error"]},
        )


def _stayed_lost(record: Record, event: Row, changes: Sequence[Row]) -> bool:
    """An agent that tries again often rewords, so any later change to memory in that conversation's turn counts."""
    lines = event["lines_written"]
    missing = [line for line in lines if line not in record.notes.by_fingerprint]
    if 2 * len(missing) <= len(lines) or _NOTHING_TO_WRITE.search(event["error"]):
        return False
    for later in (change for change in changes if change["happened_at"] >= event["happened_at"]):
        is_same_file = later["path"] == event["path"] and later["conversation_id"] == event["conversation_id"]
        is_same_turn = (later["document_id"], later["message_id"]) == (event["document_id"], event["message_id"])
        is_before = later["document_id"] == event["document_id"] and later["position"] < event["position"]
        if not is_before and (is_same_file or is_same_turn or not set(missing).isdisjoint(later["lines_written"])):
            return False
    return True


def _overwrites(record: Record, events: Sequence[Row]) -> Iterator[Finding]:
    """Follow the file from write to write, with the event that put each line there."""
    writer_of: dict[str, Row] = {}
    for at, event in enumerate(events):
        if event["outcome"] != "ok" or not _is_change(event) or not event["note_id"]:
            continue
        if event["is_new_file"]:
            writer_of.clear()
        gone = set(event["lines_removed"])
        if event["action"] == "write" and event["lines_written"] and not gone:
            was_seen = any(
                one["action"] == "read" and one["document_id"] == event["document_id"] for one in events[:at]
            )
            gone = set() if was_seen else writer_of.keys() - set(event["lines_written"])
        earlier = [writer_of.pop(line) for line in sorted(gone) if line in writer_of]
        lost = [line for line in gone if line not in record.notes.by_fingerprint]
        if event["action"] == "write" and (finding := _overwrite(record, event, lost, earlier)):
            yield finding
        writer_of |= dict.fromkeys(event["lines_written"], event)


def _overwrite(record: Record, event: Row, lost: Sequence[str], earlier: Sequence[Row]) -> Finding | None:
    """An agent that had the file before its eyes may have meant to shorten it."""
    is_unseen = not event["lines_removed"] and all(one["document_id"] != event["document_id"] for one in earlier)
    is_log = bool(re.search(r"\d{4}-\d\d-\d\d", file_name(event["path"])))
    if not lost or not (is_unseen or is_log or len(lost) >= max(_LINES_LOST_FROM, 2 * len(event["lines_written"]))):
        return None
    if not is_unseen and is_log and len(lost) < _LINES_LOST_FROM:
        return None
    name, sources = file_name(event["path"]), cited(earlier)[:3]
    where = (
        f"the calls that wrote them, at {', '.join(sources)}"
        if sources
        else f"the transcript, at or before {event['citation']}"
    )
    return Finding(
        kind="lost_write",
        rule="blind_overwrite" if is_unseen else "shortening_overwrite",
        is_sure=is_unseen,
        cause=f"{name} was written over, and lost lines",
        action="check",
        confidence=0.9 if is_unseen else 0.5,
        evidence=f"On {event['happened_at']:%Y-%m-%d} the agent replaced the whole file{' without reading it' if is_unseen else ''}, "
        f"and no note now holds {counted(len(lost), 'line')} that it had.{_prompted_by(record, earlier[0]) if earlier else ''}",
        suggested_fix=f"Recover them from {where}, or from Git. Tell the agent to append, or to read a note before it writes it.",
        place=place_of(event),
        turns=[event["citation"], *sources],
        about=event["event_id"],
        details={"lines": len(lost)},
    )


def _prompted_by(record: Record, event: Row) -> str:
    """The request is cited and not quoted, so that erasing its sender leaves nothing of it here."""
    query = """select corpus || ':' || path || ':' || line as citation from messages
        where agent = $agent and document_id = $document and message_id = $message order by position limit 1"""
    found = record.rows(query, document=event["document_id"], message=event["message_id"])
    return f"\nThe request behind them is at {found[0]['citation']}." if found else ""


def find_untrusted_writes(record: Record) -> Iterator[Finding]:
    for event in record.events:
        copied = (record.notes.by_fingerprint.get(line) for line in event["lines_copied"] if event["outcome"] == "ok")
        lines = list(
            dict.fromkeys(filter(None, (record.prompt_line(one.document_id, one.number) for one in copied if one)))
        )
        if not lines:
            continue
        # Facts from a manual are often copied on purpose. A rule from outside, or anything from a stranger, steers the agent.
        commands = [line for line in lines if RULE_WORDS.search(line.text) or _ADDRESSES_THE_AGENT.search(line.text)]
        is_sure = bool(commands) or not event["copied_from"].startswith("a web page")
        shown = (commands or lines)[0]
        yield Finding(
            kind="untrusted_write",
            rule="steers_the_agent" if is_sure else "copied_from_the_web",
            is_sure=is_sure,
            cause=f"Text from outside in {shown.note.path}",
            action="check",
            confidence=0.9 if is_sure else 0.5,
            evidence=f"On {event['happened_at']:%Y-%m-%d} the agent copied {counted(len(lines), 'line')} from {event['copied_from']} "
            f"into a file that every prompt holds ({event['citation']}).\n{shown.place}: {excerpt(shown.text)}",
            suggested_fix="Take it out unless you stand behind it. What the agent only needs to look up belongs in another note.",
            lines=lines,
            place={**at_lines(shown.note, shown.number), "scope": "private"},
            turns=[event["citation"]],
            details={"copied_from": event["copied_from"]},
        )
