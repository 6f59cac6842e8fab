"""A corpus of any size up to about 200,000 chunks: LongMemEval's sentences as dated notes, one to a paragraph."""

import re
from pathlib import Path

from public_chats import longmemeval, sessions

AGENTS = 50


def write_sentence_notes(data: Path, state: Path, count: int) -> None:
    """Spread over 50 agents, so that one agent is a narrow filter."""
    seen: set[str] = set()
    chats = (chat for question in longmemeval(data) for chat in sessions(question))
    for number, (session_id, started, turns) in enumerate(chats):
        found = (s for turn in turns for s in re.findall(r"[A-Z][^.!?\n*#<`]{30,220}[.!?]", turn["content"]))
        fresh = [sentence for sentence in dict.fromkeys(found) if sentence not in seen][: count - len(seen)]
        seen.update(fresh)
        path = state / f"workspace-a{number % AGENTS}" / "memory" / f"{started:%Y-%m-%d}-{session_id}.md"
        if fresh and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"{sentence}\n\n" for sentence in fresh))
        if len(seen) == count:
            return
    raise SystemExit(f"The data holds only {len(seen):,} sentences.")
