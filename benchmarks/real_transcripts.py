"""The public repositories of real transcripts, and the model-labelled turns of the people in them.

A third of the conversations, chosen by a hash of their ids, is held out.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from real_memory import LABELS


@dataclass(frozen=True)
class Transcripts:
    repository: str
    commit: str
    transcripts: str
    notes: tuple[str, ...] = ()
    """Paths from --data."""

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


TRANSCRIPTS = (
    Transcripts("slipstream-code-new/tidyup-tango", "539d6f339c16", ".claude-sessions", ("tidyup-tango/*.md",)),
    Transcripts("bulutyazgan/marketify", "74d01cffb1a2", "ai-logs", ("marketify/*.md",)),
    # Its transcripts are on a branch of their own. `cli-main` is a second checkout, of main at f446dcfc.
    Transcripts("entireio/cli", "394f81fab87f", "**/full.jsonl", ("cli-main/CLAUDE.md",)),
)


def is_held_out(conversation_id: str) -> bool:
    return int(hashlib.sha256(conversation_id.encode()).hexdigest(), 16) % 3 == 0


def write_settings(home: Path, data: Path, source: Transcripts) -> Path:
    corpora = {"chats": {"path": str(data.resolve() / source.name / source.transcripts)}}
    corpora |= {f"notes{number}": {"path": str(data.resolve() / path)} for number, path in enumerate(source.notes)}
    home.mkdir(parents=True, exist_ok=True)
    (home / "memlens.toml").write_text(tomlkit.dumps({"corpora": corpora}))
    return home


def labelled_turns(data: Path, source: Transcripts) -> Iterator[dict[str, Any]]:
    """Yield `message_id`, `conversation_id`, `text` and `labels`: correction, unsure, standing or machine."""
    for file in map(json.loads, (LABELS / "real_turns.jsonl").read_text().splitlines()):
        if file["repository"] == source.repository:
            lines = (data / source.name / file["path"]).read_bytes().split(b"\n")
            for number, labels in file["labels"].items():
                row = json.loads(lines[int(number) - 1])
                ids = {"message_id": row["uuid"], "conversation_id": row["sessionId"]}
                yield ids | {"text": _text(row["message"]["content"]), "labels": labels.split()}


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    texts = (block.get("text") or block.get("content") for block in content)
    return "\n".join(text.rpartition("the user said:")[2] for text in texts if isinstance(text, str))
