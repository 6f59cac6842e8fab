"""What `verify` and `tidy` share: their options, the choice of a reader, and saying what is sent."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..store.errors import UsageError
from ..store.home import Home
from .output import counted, print_json, say, warn
from .way_in import found_paths, say_next

if TYPE_CHECKING:
    from ..operations.verifying import Due
    from ..store.settings.declared import RemoteJudge

_FILES_SHOWN = 12
Paths = Annotated[list[str] | None, typer.Argument(help="An agent's folders or files. By default every corpus.")]
Packets = Annotated[Path | None, typer.Option(metavar="DIR", help="Write what is due to be read there.")]
Answers = Annotated[Path | None, typer.Option(metavar="DIR", help="Check and keep the answers there.")]
With = Annotated[
    str | None,
    typer.Option("--with", metavar="READER", help="Do both with claude, codex, openclaw, judge or a server's URL."),
]
Model = Annotated[str | None, typer.Option(help="The reader's name for the model.")]
PacketTokens = Annotated[int | None, typer.Option(min=8000, help="The context that a packet must fit in.")]
MaxTokens = Annotated[int | None, typer.Option(min=8000, help="The most to read now. The rest waits.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would be sent, and send nothing.")]


@dataclass(frozen=True)
class Reading:
    home: Home
    paths: Sequence[Path]
    reader: "RemoteJudge | None"
    packet_tokens: int
    max_tokens: int | None


def prepare(
    home: Home,
    paths: Sequence[str],
    packets: Path | None,
    reader: str | None,
    model: str | None,
    packet_tokens: int | None,
    max_tokens: int | None,
) -> Reading:
    """A path that is in no corpus becomes one, once all else is in order."""
    from ..operations import packet_files, readers, verifying
    from ..store.settings.file import check_source_path, load_settings, plan_corpora, remember_corpora

    sources = [check_source_path(path) for path in paths or ([] if load_settings(home).corpora else found_paths())]
    roots = [verifying.root_of(home, corpus) for corpus in load_settings(home).corpora.values()]
    new = [path for path in sources if not any(map(path.is_relative_to, roots))]
    if new and (home.root / "demo").exists():
        raise UsageError(f"{home.root} is the demo's home. Use another home for real data.")
    settings, _ = plan_corpora(home, new)
    model_to_ask = readers.reader_named(reader, model, settings) if reader else None
    if packets:
        packet_files.require_outside_corpora(home, settings, packets)
    if new:
        with home.writer_lock(settings.run.lock_wait_seconds):
            remember_corpora(home, new)
    most = max_tokens or (settings.reading.max_tokens if reader else None)
    size = packet_tokens or settings.reading.packet_tokens
    return Reading(home, sources, model_to_ask, min(size, most or size), most)


def hand_out_packets(home: Home, due: "Due", folder: Path, command: str, as_json: bool) -> None:
    from ..operations import packet_files, verifying

    verifying.hand_out(home, due.packets)
    packet_files.write_packets(folder, due.packets)
    report_due(due, f"in {folder}", as_json)
    if due.packets and not as_json:
        words = [command, "--answers", str(folder), *(["--output", "tidy.patch"] if command == "tidy" else [])]
        say_next(home, words, "have a model read each NAME.md and write NAME.json, and then")


def report_due(due: "Due", destination: str, as_json: bool) -> None:
    if as_json:
        rows = [
            {"name": name, "agent": one.agent, "lines": one.line_count, "tokens": one.tokens, "files": one.files}
            for name, one in due.packets.items()
        ]
        print_json({"packets": rows, "waiting_lines": due.waiting_lines, "unapproved_corpora": due.unapproved})
    else:
        say("\n".join(_due_lines(due, destination)))


def announce(due: "Due", destination: str) -> None:
    """On stderr, before anything is sent."""
    for line in _due_lines(due, destination):
        warn(line)


def _due_lines(due: "Due", destination: str) -> list[str]:
    packets = due.packets.values()
    # Each packet lists the files to check before those of its evidence.
    files = list(dict.fromkeys(filter(None, chain(*zip_longest(*(packet.files for packet in packets))))))
    lines, tokens = sum(one.line_count for one in packets), sum(one.tokens for one in packets)
    quoted = ", ".join(files[:_FILES_SHOWN])
    if len(files) > _FILES_SHOWN:
        quoted += f" and {len(files) - _FILES_SHOWN:,} more, which --json lists with --packets or --dry-run"
    size = f"{counted(lines, 'line')} to check, about {tokens:,} tokens"
    said = [f"{counted(len(packets), 'packet')} {destination}: {size}.", f"They quote {quoted}."]
    said = said if packets else ["Nothing is due to be read."]
    if due.waiting_lines:
        said.append(f"{counted(due.waiting_lines, 'more line')} wait for the next reading.")
    if due.unapproved:
        said.append(
            f"Left out, as no agent's own: {', '.join(due.unapproved)}. Name it, or add it to `remote.reading`."
        )
    if due.unverified_lines:
        said.append(f"{counted(due.unverified_lines, 'line')} have not been verified, so none of those can be dropped.")
    return said
