from collections.abc import Iterator, Sequence

from ..linter.rule import Row
from ..linter.transcripts import Transcripts, cited, file_name, place_of
from . import Finding, counted, rule


@rule("lost_write", "sure", weight=30, reads="transcripts")
def blind_overwrite(record: Transcripts) -> Iterator[Finding]:
    """The agent replaced a whole note without reading it, and no note now holds lines that it had."""
    for events in record.events_by_file.values():
        yield from _overwrites(record, events)


def _overwrites(record: Transcripts, events: Sequence[Row]) -> Iterator[Finding]:
    """Follow the file from write to write, with the event that put each line there."""
    writer_of: dict[str, Row] = {}
    for at, event in enumerate(events):
        if event["outcome"] != "ok" or event["action"] not in ("write", "edit") or not event["note_id"]:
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


def _overwrite(record: Transcripts, event: Row, lost: Sequence[str], earlier: Sequence[Row]) -> Finding | None:
    """An agent that had the file before its eyes may have meant to shorten it."""
    is_unseen = not event["lines_removed"] and all(one["document_id"] != event["document_id"] for one in earlier)
    if not (lost and is_unseen):
        return None
    name, sources = file_name(event["path"]), cited(earlier)[:3]
    where = (
        f"the calls that wrote them, at {', '.join(sources)}"
        if sources
        else f"the transcript, at or before {event['citation']}"
    )
    return Finding(
        cause=f"{name} was written over, and lost lines",
        evidence=f"On {event['happened_at']:%Y-%m-%d} the agent replaced the whole file without reading it, "
        f"and no note now holds {counted(len(lost), 'line')} that it had.{record.prompted_by(earlier[0]) if earlier else ''}",
        suggested_fix=f"Recover them from {where}, or from Git. Tell the agent to append, or to read a note before it writes it.",
        place=place_of(event),
        turns=[event["citation"], *sources],
        about=event["event_id"],
        details={"lines": len(lost)},
    )
