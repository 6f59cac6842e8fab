from collections.abc import Iterator

from ...sources.finding.agent_files import HOST_NAMES
from ..notes.budget import fullness, size_details, usage
from . import AgentNotes, Finding, at_lines, excerpt, rule


@rule("over_budget", "sure", weight=20, action="shorten")
def cut_short(memory: AgentNotes) -> Iterator[Finding]:
    """A prompt file is longer than its host loads, so some of its lines never reach the model.

    The limit comes from the host's settings. Where none are in sight, the finding says that it is assumed.
    """
    for prompt in memory.loaded:
        if not (used := usage(prompt)) or not used.lost:
            continue
        if prompt.loaded == "on_demand" and not used.limit.most:  # A file above it is cut, and has the finding.
            continue
        note, first, last = prompt.note, used.lost[0], used.lost[-1]
        lost = [line for line in note.lines if line.number in used.lost]
        is_digested = prompt.host == "openclaw" and note.name == "AGENTS.md"
        fate = "reach the model only as a short digest" if is_digested else "never reach the model"
        opening = next((f" They begin: {excerpt(line.text, 120)}" for line in lost if line.is_prose), "")
        yield Finding(
            cause=f"{note.path} is cut short in {HOST_NAMES[prompt.host]}",
            evidence=f"{fullness(prompt, used)} Lines {first} to {last} {fate}.{opening}",
            suggested_fix="Move detail to a note that the agent can look up, and leave a pointer to it.",
            lines=lost,
            place=at_lines(note, first, last),
            details=size_details(prompt, used),
        )
