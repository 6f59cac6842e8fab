"""The nightly reading, and publishing what a reader has found."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from ..assets.graph import RUN_TAGS
from ..operations.early import publish_findings
from ..operations.extensions import extension_entries
from ..store.errors import MemlensError
from ..store.home import Home
from ..store.settings.declared import RemoteJudge
from ..store.settings.file import load_settings
from ..store.stages import open_build
from .runner import run_job

if TYPE_CHECKING:
    from ..operations.verifying import Due
    from ..quality.reading.taking import Outcome


def publish_verdicts(home: Home) -> None:
    """In a home that has never been run, nothing is embedded."""
    with open_build(home) as build:
        is_published = not extension_entries() and publish_findings(build)
    if not is_published:
        run_job(home, "all")


def read_all(
    home: Home, reader: RemoteJudge, due: "Due", paths: Sequence[Path], packet_tokens: int, max_tokens: int
) -> list["Outcome"]:
    """The causes of corrections can be asked about only once a reading has found the corrections."""
    from ..operations.readers import read_with
    from ..operations.tasks import VERIFY
    from ..operations.verifying import find_due

    outcomes, spent = read_with(home, reader, due, max_tokens, VERIFY)
    if any(outcome.case_verdicts and due.packets[outcome.packet].role == "chats" for outcome in outcomes):
        with redirect_stdout(sys.stderr):
            publish_verdicts(home)
        causes = find_due(home, paths, packet_tokens, max_tokens - spent, roles=("causes",))
        outcomes += read_with(home, reader, causes, max_tokens - spent, VERIFY)[0]
    return outcomes


def reading_job(home: Home) -> dg.JobDefinition:
    @dg.op
    def read_due_lines(context: dg.OpExecutionContext) -> None:
        """Send the lines that are due to `reading.reader`, within `reading.max_tokens`, and publish its verdicts."""
        from ..operations.readers import reader_named, title
        from ..operations.verifying import find_due

        settings = load_settings(home)
        reading = settings.reading
        if reading.reader == "none":
            raise MemlensError("Set `reading.reader` in memlens.toml first.")
        reader = reader_named(reading.reader, reading.model, settings)
        due = find_due(home, (), reading.packet_tokens, reading.max_tokens)
        files = sorted({file for packet in due.packets.values() for file in packet.files})
        tokens = sum(packet.tokens for packet in due.packets.values())
        context.log.info(f"About {tokens:,} tokens go to {title(reader)}, from: {', '.join(files) or 'no file'}")
        outcomes = read_all(home, reader, due, (), reading.packet_tokens, reading.max_tokens)
        if any(not outcome.problem for outcome in outcomes):
            publish_verdicts(home)
        if problem := next((outcome.problem for outcome in outcomes if outcome.problem), None):
            raise MemlensError(f"Some lines are still unread. {problem}")

    @dg.job(name="reading", tags=RUN_TAGS, description="Have the owner's model read what has changed.")
    def reading() -> None:
        read_due_lines()

    return reading
