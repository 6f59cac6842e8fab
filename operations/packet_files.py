"""Packets and answers as files in a folder of the owner's choice."""

import re
from collections.abc import Mapping
from pathlib import Path

from ..quality.reading.answers import LARGEST_ANSWER
from ..quality.reading.packets import Packet
from ..store.errors import UsageError
from ..store.home import Home, write_atomically
from ..store.settings.declared import Settings
from .tasks import TIDY, VERIFY, Taken, Task
from .verifying import root_of


def require_outside_corpora(home: Home, settings: Settings, folder: Path) -> None:
    """Inside one, packets would be taken for memory, and perhaps committed."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder for the packets.")
    for name, corpus in settings.corpora.items():
        if folder.resolve().is_relative_to(root_of(home, corpus)):
            raise UsageError(f"{folder} lies in the corpus {name}. Choose a folder outside it.")


def _named(folder: Path, suffix: str, kinds: str) -> list[Path]:
    return [
        file
        for file in sorted(folder.glob(f"*{suffix}"))
        if re.fullmatch(rf"\d{{3,}}-(?:{kinds})-[0-9a-f]{{8}}", file.stem)
    ]


def write_packets(folder: Path, packets: Mapping[str, Packet]) -> None:
    """Earlier packets there go, since they may hold text that has been deleted. Answers stay."""
    for file in _named(folder, ".md", f"{VERIFY.kinds}|{TIDY.kinds}"):
        file.unlink()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, packet in packets.items():
        write_atomically(folder / f"{name}.md", packet.text, 0o600)


def take_folder(home: Home, folder: Path, task: Task[Taken]) -> list[Taken]:
    """Where the packets are still there, only their answers count: others are from an earlier reading."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name the one that `--packets` wrote to.")
    answers, unusable = {}, []
    for name in (file.stem for file in _named(folder, ".md", task.kinds) or _named(folder, ".json", task.kinds)):
        file = folder / f"{name}.json"
        if not file.is_file():
            unusable.append(task.failure(name, f"There is no {file.name}."))
        elif file.stat().st_size > LARGEST_ANSWER:
            unusable.append(task.failure(name, f"{file.name} is larger than {LARGEST_ANSWER // 10**6} MB."))
        else:
            answers[name] = file.read_text("utf-8-sig", errors="replace")
    return sorted([*(task.take(home, answers, "") if answers else ()), *unusable], key=lambda one: one.packet)
