import re
from collections import defaultdict
from collections.abc import Iterator

from . import AgentNotes, Finding, Line, excerpt, extent, removable, removals, rule

_CANDIDATE = re.compile(r"\bCandidate:.*\bconfidence: ?\d|^\W*evidence: memory/\S+:\d", re.MULTILINE)


@rule("junk", "sure", weight=4, action="remove", fix="review")
def recalled_text(memory: AgentNotes) -> Iterator[Finding]:
    """What a recall or dreaming step put together was saved again as a note, with the host's own marks on it.

    The host then recalls its own recollections. The fix waits for review, since a dream may quote the only copy of a message.
    """
    found: dict[tuple[str, str], list[Line]] = defaultdict(list)
    for line in (line for note in memory.memory_notes() for line in note.lines):
        for block in line.blocks[:1]:
            if block.machine_reason in ("dreaming_output", "recalled_memory"):
                found[block.machine_reason, line.note.scope].append(line)
            elif "dence:" in block.text and block.shape != "code" and _CANDIDATE.search(block.text):
                found["candidate", line.note.scope].append(line)
    for (origin, _), wanted in found.items():
        if lines := removable(wanted):
            example = next((line for line in lines if line.shape in ("item", "text")), lines[0])
            yield Finding(
                cause="Recalled or dreamt memory, saved again as a note",
                evidence=f"{extent(lines)}, such as {excerpt(example.text or example.raw, 160)}.",
                suggested_fix="Take it out. In OpenClaw, set `dreaming.enabled` to false, or its storage to `separate`.",
                lines=lines,
                edits=removals(lines),
                about=("recalled", origin),
                is_pattern=True,
                details={"lines": len(lines)},
                exposure=min(len(lines), 400) ** 0.25,
            )
