from collections.abc import Iterator

from ...sources.finding.agent_files import HOST_NAMES
from ..notes.budget import WARN_FROM, fullness, size_details, usage
from . import AgentNotes, Finding, at_lines, rule


@rule("over_budget", "sure", weight=40, action="shorten")
def nearly_full(memory: AgentNotes) -> Iterator[Finding]:
    """A prompt file has used 90% of its limit, past which the host cuts it or stops saving."""
    for prompt in memory.prompts:
        if not (used := usage(prompt)) or used.lost or used.share < WARN_FROM:
            continue
        note = prompt.note
        if used.limit.refuses_writes:
            consequence = "At the limit, the agent can save nothing more."
        else:
            consequence = f"Past the limit, its {'middle' if used.limit.tail else 'end'} is left out of the prompt."
        yield Finding(
            cause=f"{note.path} is {'full' if used.share > 1 else 'nearly full'} in {HOST_NAMES[prompt.host]}",
            evidence=f"{fullness(prompt, used)} {consequence}",
            suggested_fix="Move detail to a note that the agent can look up, and leave a pointer to it.",
            place=at_lines(note, 1, note.lines[-1].number),
            about=(note.path, prompt.host),
            details=size_details(prompt, used),
        )
