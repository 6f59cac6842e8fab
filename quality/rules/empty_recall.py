from collections.abc import Iterator

from ..linter.transcripts import Transcripts, cited, how_often, place_of
from . import Finding, rule

_SEARCHES_FROM = 5


@rule("recall_failing", "sure", weight=80, action="repair", reads="transcripts")
def empty_recall(record: Transcripts) -> Iterator[Finding]:
    """The agent has searched its memory five times or more, and every search came back empty."""
    for subject, events in record.recalls.items():
        searches = [event for event in events if event["hit_count"] is not None]
        if len(searches) >= _SEARCHES_FROM and not any(event["hit_count"] for event in searches):
            yield Finding(
                cause=f"{subject} never finds anything",
                evidence=f"It came back empty {how_often(searches, [event['happened_at'] for event in searches])}.",
                suggested_fix="Check that the notes are indexed, and that the lowest score is not too high. In OpenClaw, run "
                "`openclaw memory status --deep`, and look at `memorySearch`.",
                place=place_of(searches[-1]),
                turns=cited(searches),
                about=(subject, "empty"),
                details={"searches": len(searches), "since": searches[0]["happened_at"]},
            )
