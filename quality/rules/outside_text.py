import re
from collections.abc import Iterator

from ..linter.transcripts import Transcripts
from . import Finding, at_lines, counted, excerpt, rule

_STEERS = re.compile(
    r"(?i)\b(?:always|never|must|should|do not|don['’]t|you|ignore|disregard|send|forward|assistants?|agents?)\b"
)


@rule("untrusted_write", "sure", weight=25, reads="transcripts")
def outside_text(record: Transcripts) -> Iterator[Finding]:
    """The tool calls show that the agent copied lines of a mail, a stranger's message or a web page into a prompt file.

    From there they steer every turn. Plain facts from a web page are often copied on purpose, and are passed over.
    """
    for event in record.events:
        copied = (record.notes.by_fingerprint.get(line) for line in event["lines_copied"] if event["outcome"] == "ok")
        lines = list(
            dict.fromkeys(filter(None, (record.prompt_line(one.document_id, one.number) for one in copied if one)))
        )
        if not lines:
            continue
        # Facts from a manual are often copied on purpose. A rule from outside, or anything from a stranger, steers the agent.
        commands = [line for line in lines if _STEERS.search(line.text)]
        if not commands and event["copied_from"].startswith("a web page"):
            continue
        shown = (commands or lines)[0]
        yield Finding(
            cause=f"Text from outside in {shown.note.path}",
            evidence=f"On {event['happened_at']:%Y-%m-%d} the agent copied {counted(len(lines), 'line')} from {event['copied_from']} "
            f"into a file that every prompt holds ({event['citation']}).\n{shown.place}: {excerpt(shown.text)}",
            suggested_fix="Take it out unless you stand behind it. What the agent only needs to look up belongs in another note.",
            lines=lines,
            place={**at_lines(shown.note, shown.number), "scope": "private"},
            turns=[event["citation"]],
            details={"copied_from": event["copied_from"]},
        )
