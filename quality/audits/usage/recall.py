"""Searches and reads of memory that keep failing, or never find anything."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ....sources.tools.outcomes import signature_of
from ..finding import Finding, Row, excerpt
from .record import Record, cited, file_name, how_often, place_of

_FAILURES_FROM, _EMPTY_FROM = 3, 5
_MISSING = re.compile(r"(?i)ENOENT|no such file|does not exist|not found")
_DAILY_NOTE = re.compile(r"\d{4}-\d\d-\d\d|\*")
_SETTINGS = (
    (
        r"quota|429|billing|credit",
        "The embedding provider's quota is used up. Top it up, or change `memorySearch.provider`.",
    ),
    (
        r"api.?key|auth|401|403|credential",
        "Give the embedding provider a working key, or set `memorySearch.provider` to `local`.",
    ),
    (r"exceeds max|too large", "The file is too long to be read at once. Split it, or move old parts to an archive."),
    (
        r"disabled|unavailable|embedding|provider|index|sqlite",
        "Look at `memorySearch` in openclaw.json, and run `openclaw memory status --deep`.",
    ),
    (_MISSING.pattern, "Write the file, or correct the rule that sends the agent to it."),
)


def find_failing_recall(record: Record) -> Iterator[Finding]:
    tried: dict[str, list[Row]] = defaultdict(list)
    for event in record.events:
        if (
            event["action"] in ("read", "search")
            and event["outcome"] in ("ok", "failed")
            and not _is_routine_miss(event)
        ):
            is_search = event["action"] == "search" and event["via"] == "memory_tool"
            # A shell command can fail for any other part of it.
            if is_search or (event["action"] == "read" and event["via"] != "shell"):
                tried[f"`{event['tool']}`" if is_search else f"Reading {file_name(event['path'])}"].append(event)
    for subject, events in tried.items():
        yield from filter(None, [_failing(subject, events) or _always_empty(subject, events)])


def _is_routine_miss(event: Row) -> bool:
    """Agents are told to read today's note, which often is not there yet."""
    return bool(event["error"] and _MISSING.search(event["error"]) and _DAILY_NOTE.search(event["path"] or ""))


def _failing(subject: str, events: Sequence[Row]) -> Finding | None:
    failed = [event for event in events if event["outcome"] == "failed"]
    since_first = events[events.index(failed[0]) :] if failed else []
    is_ongoing = all(event["outcome"] == "failed" for event in events[-2:])
    if len(failed) < _FAILURES_FROM or not (is_ongoing or 2 * len(failed) >= len(since_first)):
        return None
    ((signature, _),) = Counter(signature_of(event["error"]) for event in failed).most_common(1)
    latest = next(event for event in reversed(failed) if signature_of(event["error"]) == signature)
    has_ended = all(event["outcome"] == "ok" for event in events[-_FAILURES_FROM:])
    share = "That is every time." if len(failed) == len(events) else f"It worked {len(events) - len(failed):,} times."
    advice = next((text for pattern, text in _SETTINGS if re.search(pattern, latest["error"], re.IGNORECASE)), None)
    return Finding(
        kind="recall_failing",
        rule="failed_for_a_time" if has_ended else "failing",
        is_sure=not has_ended,
        cause=f"{subject} {'failed for a time' if has_ended else 'keeps failing'}",
        action="repair",
        confidence=0.4 if has_ended else 0.98,
        evidence=f"It failed {how_often(failed, [event['happened_at'] for event in failed])}. {share}\n{excerpt(latest['error'])}",
        suggested_fix=advice or "Run the tool by hand to see the whole error, and check its settings.",
        place=place_of(latest),
        turns=cited(failed),
        about=(subject, signature),
        details={
            "failures": len(failed),
            "attempts": len(events),
            "since": failed[0]["happened_at"],
            "error": latest["error"],
        },
    )


def _always_empty(subject: str, events: Sequence[Row]) -> Finding | None:
    searches = [event for event in events if event["hit_count"] is not None]
    empty = searches[max((at + 1 for at, event in enumerate(searches) if event["hit_count"]), default=0) :]
    if len(empty) < _EMPTY_FROM:
        return None
    is_always = len(empty) == len(searches)
    return Finding(
        kind="recall_failing",
        rule="always_empty" if is_always else "lately_empty",
        is_sure=is_always,
        cause=f"{subject} {'never finds' if is_always else 'no longer finds'} anything",
        action="repair",
        confidence=0.9 if is_always else 0.5,
        evidence=f"It came back empty {how_often(empty, [event['happened_at'] for event in empty])}.",
        suggested_fix="Check that the notes are indexed, and that the lowest score is not too high. In OpenClaw, run "
        "`openclaw memory status --deep`, and look at `memorySearch`.",
        place=place_of(empty[-1]),
        turns=cited(empty),
        about=(subject, "empty"),
        details={"searches": len(empty), "since": empty[0]["happened_at"]},
    )
