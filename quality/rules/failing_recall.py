import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ...sources.tools.outcomes import signature_of
from ..linter.rule import Row
from ..linter.transcripts import Transcripts, cited, how_often, place_of
from . import Finding, excerpt, rule

_FAILURES_FROM = 3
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
    (
        r"ENOENT|no such file|does not exist|not found",
        "Write the file, or correct the rule that sends the agent to it.",
    ),
)


@rule("recall_failing", "sure", weight=80, action="repair", reads="transcripts")
def failing_recall(record: Transcripts) -> Iterator[Finding]:
    """Searches or reads of memory keep failing, so the agent answers without it.

    The finding gives the error, since when, and the setting to look at.
    """
    for subject, events in record.recalls.items():
        yield from filter(None, [_failing(subject, events)])


def _failing(subject: str, events: Sequence[Row]) -> Finding | None:
    failed = [event for event in events if event["outcome"] == "failed"]
    since_first = events[events.index(failed[0]) :] if failed else []
    is_ongoing = all(event["outcome"] == "failed" for event in events[-2:])
    has_ended = all(event["outcome"] == "ok" for event in events[-_FAILURES_FROM:])
    if len(failed) < _FAILURES_FROM or has_ended or not (is_ongoing or 2 * len(failed) >= len(since_first)):
        return None
    ((signature, _),) = Counter(signature_of(event["error"]) for event in failed).most_common(1)
    latest = next(event for event in reversed(failed) if signature_of(event["error"]) == signature)
    share = "That is every time." if len(failed) == len(events) else f"It worked {len(events) - len(failed):,} times."
    advice = next((text for pattern, text in _SETTINGS if re.search(pattern, latest["error"], re.IGNORECASE)), None)
    return Finding(
        cause=f"{subject} keeps failing",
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
