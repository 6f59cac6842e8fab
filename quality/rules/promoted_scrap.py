import re
from collections.abc import Iterator

from ...sources.openclaw.note_noise import PROMOTION_TAG
from ..notes.model import MARKER
from . import AgentNotes, Finding, excerpt, removable, removals, rule

_ONLY_A_HEADING = re.compile(r"#{1,6} (?:(?! - |[.:;] ).){1,80}")
_PIECE_OF_JSON = re.compile(r"""[\s{}\[\],]*"[^"\n]{1,60}": ?["{\[\dtfn-]|[{}\[\],\s]+$""")
_MARKER = "<!-- openclaw-memory-promotion:"


@rule("junk", "sure", weight=4, action="remove", fix="review")
def promoted_scrap(memory: AgentNotes) -> Iterator[Finding]:
    """OpenClaw's dreaming promoted a bare heading or a piece of JSON to long-term memory.

    It cuts daily notes at arbitrary lines. A promoted line that states something is left alone.
    """
    for note in (note for note in memory.notes if note.is_standing and "[score=" in note.text):
        for at, line in enumerate(note.lines):
            marker = MARKER.match(line.raw)
            said = PROMOTION_TAG.sub("", line.whole_raw[marker.end() if marker else 0 :]).strip()
            is_scrap = _ONLY_A_HEADING.fullmatch(said) or _PIECE_OF_JSON.match(said)
            if line.shape == "item" and PROMOTION_TAG.search(line.whole_raw) and is_scrap:
                # Its marker stays, since that is what keeps the host from promoting it again.
                is_marked = at and note.lines[at - 1].raw.startswith(_MARKER)
                yield Finding(
                    cause=f"Scraps that were promoted to {note.path}",
                    evidence=f"{excerpt(said, 160)} is a piece of a note, and states nothing.",
                    suggested_fix="Take it out, and leave the comment above it." if is_marked else "Take it out.",
                    lines=[line],
                    edits=removals(removable([line])),
                )
