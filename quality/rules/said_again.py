from collections import defaultdict
from collections.abc import Iterator

from ...analysis.usage.note_lines import SAVED_FROM
from ...sources.finding.agent_files import HOST_NAMES
from ...sources.tools.memory_files import fingerprint
from ..linter.rule import Row
from ..linter.transcripts import Transcripts, cited, how_often
from ..notes.budget import estimate_tokens, usage
from . import Finding, Line, at_lines, excerpt, rule

_BURIED_UNDER_TOKENS = 2000


@rule("ignored_rule", "lead", weight=20, reads="transcripts")
def said_again(record: Transcripts) -> Iterator[Finding]:
    """A rule stood in a prompt file, and a person had to give it again.

    The finding says whether the host cuts that line off, or it lies buried.
    """
    repeats: dict[Line, dict[str, Row]] = defaultdict(dict)
    instructions = [one for one in record.instructions if one["kind"] != "write_down"]
    for said in instructions:
        found, share = record.notes.nearest(said["text"])
        line = found and share >= SAVED_FROM and record.prompt_line(found.document_id, found.number)
        if line and _stood_before(record, line, said):
            repeats[line].setdefault(said["citation"], said)
    for line, by_citation in repeats.items():
        said = sorted(by_citation.values(), key=lambda one: one["said_at"])
        why, fix = _why_ignored(record, line)
        yield Finding(
            cause=f"A rule in {line.note.path} had to be said again: {excerpt(line.text, 60)}",
            evidence=f"{line.place}: {excerpt(line.text, 160)}\nIt was said again {how_often(said, [one['said_at'] for one in said])}: "
            f"{excerpt(said[-1]['text'], 160)}\n{why}",
            suggested_fix=fix,
            others=[line],
            place={**at_lines(line.note, line.number), "scope": "private"},
            turns=cited(said),
            details={"times": len(said)},
            exposure=3 * len(said) ** 0.5,
        )


def _stood_before(record: Transcripts, line: Line, said: Row) -> bool:
    """The transcripts know best when a line was written. Then come Git and the note's own dates."""
    times = [event["happened_at"] for event in record.events if fingerprint(line.raw) in event["lines_written"]]
    written = min(times, default=line.written.latest)
    return bool(written and written < said["said_at"])


def _why_ignored(record: Transcripts, line: Line) -> tuple[str, str]:
    for prompt in (prompt for prompt in record.memory.prompts if prompt.note is line.note):
        if (used := usage(prompt)) and line.number in used.lost:
            return (
                f"It is cut off: {HOST_NAMES[prompt.host]} leaves that line out.",
                "Move it to the top, or shorten the file.",
            )
    above = estimate_tokens("\n".join(one.raw for one in line.note.lines if one.number < line.number))
    if above > _BURIED_UNDER_TOKENS:
        return f"It is buried under about {above:,} tokens.", "Move it near the top, and move detail out of the file."
    return (
        "It is not cut off or buried.",
        "Word it as a direct order with its reason, or enforce it with a hook.",
    )
