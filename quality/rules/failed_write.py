import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...sources.tools.outcomes import signature_of
from ..linter.rule import Row
from ..linter.transcripts import Transcripts, cited, file_name, how_often, place_of
from . import Finding, counted, excerpt, rule

_NOTHING_TO_WRITE = re.compile(r"(?i)no changes (?:to make|made)|identical")


@rule("lost_write", "sure", weight=30, reads="transcripts")
def failed_write(record: Transcripts) -> Iterator[Finding]:
    """A file tool's write to memory failed, and the agent never made it again."""
    changes = [event for event in record.events if _is_change(event) and event["outcome"] == "ok"]
    for events in record.events_by_file.values():
        # A command can fail after its redirect has worked.
        yield from _failed_writes(record, [event for event in events if event["via"] != "shell"], changes)


def _is_change(event: Row) -> bool:
    return event["action"] in ("write", "edit")


def _failed_writes(record: Transcripts, events: Sequence[Row], changes: Sequence[Row]) -> Iterator[Finding]:
    by_error: dict[str, list[Row]] = defaultdict(list)
    for event in events:
        if _is_change(event) and event["outcome"] == "failed" and _stayed_lost(record, event, changes):
            by_error[signature_of(event["error"])].append(event)
    for signature, failed in by_error.items():
        latest, name = failed[-1], file_name(failed[-1]["path"])
        count = len({line for event in failed for line in event["lines_written"]})
        yield Finding(
            cause=f"Writes to {name} that failed and were not made again",
            evidence=f"Writing {counted(count, 'line')} failed {how_often(failed, [event['happened_at'] for event in failed])}: "
            f"{excerpt(latest['error'])}{record.prompted_by(latest)}",
            suggested_fix=f"The text is still in the call at {latest['citation']}. Copy what matters of it into {name}.",
            place=place_of(latest),
            turns=cited(failed),
            about=(name, signature, latest["event_id"]),
            details={"lines": count, "error": latest["error"]},
        )


def _stayed_lost(record: Transcripts, event: Row, changes: Sequence[Row]) -> bool:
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
