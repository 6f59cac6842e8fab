from collections.abc import Iterator

from ..linter.transcripts import Transcripts
from . import Edit, Finding, at_lines, excerpt, rule

_STALE = """select g.*, day, e.corpus || ':' || e.path || ':' || e.end_line as turn from memory_gaps g join exchanges e using (exchange_id)
    where g.agent = $agent and kind = 'stale' and fix is not null order by as_of desc"""


@rule("contradiction", "sure", weight=25, action="supersede", fix="review", reads="transcripts")
def caused_correction(record: Transcripts) -> Iterator[Finding]:
    """A reader found that a standing line gave the agent a wrong answer, which a person corrected. The line still stands."""
    gaps = {gap["block_ids"][0]: gap for gap in reversed(record.rows(_STALE)) if gap["block_ids"]}
    for line in record.memory.standing_lines() if gaps else ():
        gap = next((gaps[block.block_id] for block in line.blocks if block.block_id in gaps), None)
        if gap and line.shape != "wrapped" and line.number == line.blocks[0].start_line:
            # The fix is for all that the reader was shown, which may be more than this line.
            is_whole = line.last_number == line.blocks[0].end_line and len(gap["evidence"]) >= len(line.text)
            yield Finding(
                cause=f"Lines of {line.note.path} that misled the agent",
                evidence=f"{excerpt(line.text)}\nIt was corrected on {gap['day']}: {excerpt(gap['fact'])}",
                suggested_fix=f"Write instead: {gap['fix']}",
                lines=[line],
                place={**at_lines(line.note, line.number, line.last_number), "scope": "private"},
                edits=[Edit("replace", [line], gap["fix"])] if is_whole else (),
                turns=[gap["turn"]],
                judge=gap["judge"],
            )
