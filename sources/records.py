"""What a reader is given and what it gives back."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from ..store.decoding import Decoded, UnreadableError, decode, decode_blocks, tidy
from ..store.settings.corpus import Corpus
from .finding import limits
from .finding.archives import ArchivePath

_HEAD_BYTES = 64 << 10


@dataclass
class Source:
    """A file, with what its surroundings say about it. It may lie in an archive, so read it through its methods."""

    location: Path
    path: str
    corpus: Corpus
    agent: str
    timezone: tzinfo = UTC
    is_skill: bool = False
    is_workspace_file: bool = False
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Facts from other files that change how this one reads. They are part of its fingerprint."""
    skipped: tuple[str, str] | None = None
    """A reason code and a sentence, if it is not to be read."""
    notice: tuple[str, str] | None = None
    """A reason code and a sentence, set by a reader that found something odd but went on."""
    known_parts: Mapping[str, str] = field(default_factory=dict)
    """The fingerprints of its documents from the last run, by part."""
    root: Path | None = None
    """The folder that `nearby` may not leave."""
    is_refused: bool = False
    """Whether `skipped` is a failure, such as an archive past a limit."""

    @property
    def name(self) -> str:
        return tidy(self.location.name)

    @property
    def suffix(self) -> str:
        return self.location.suffix.lower()

    @property
    def size(self) -> int:
        return self.location.stat().st_size

    @property
    def modified_at(self) -> datetime:
        return datetime.fromtimestamp(self.location.stat().st_mtime, UTC)

    @cached_property
    def head(self) -> str:
        """The first 64 KB as text, or "" if it is not text. It may end in the middle of a line."""
        if self.location.is_dir():
            return ""
        with self.open() as stream:
            try:
                return tidy(next(decode_blocks(stream, self.corpus.encoding, _HEAD_BYTES), Decoded("", False)).text)
            except UnreadableError:
                return ""

    def open(self) -> IO[bytes]:
        return self.location.open("rb")

    def real_path(self) -> Path:
        """For a library that must open the file itself. Raises UnreadableError."""
        if isinstance(self.location, ArchivePath):
            raise UnreadableError("in_archive", "A database cannot be read inside an archive. Unpack it.")
        return self.location

    def text(self) -> str:
        """The whole file, with Unix line ends and composed accents. Raises UnreadableError."""
        if self.size > limits.MAX_NOTE_BYTES:
            raise UnreadableError(
                "too_large", f"A file of this kind may be up to {limits.MAX_NOTE_BYTES >> 20} MB. Split it."
            )
        with self.open() as stream:
            return self._noting_damage(decode(stream.read(), self.corpus.encoding))

    def blocks(self) -> Iterator[str]:
        """The text in pieces that end anywhere, with Unix line ends."""
        with self.open() as stream:
            yield from map(self._noting_damage, decode_blocks(stream, self.corpus.encoding))

    def lines(self) -> Iterator[str]:
        """The lines of `text()` without their ends, streamed. Raises UnreadableError."""
        begun: list[str] = []
        for block in self.blocks():
            first, *others = block.split("\n")
            begun.append(first)
            if sum(map(len, begun)) > limits.MAX_LINE_BYTES:
                raise limits.line_too_long()
            if others:
                yield tidy("".join(begun))
                begun = [others.pop()]
                yield from others if block.isascii() else map(tidy, others)
        if any(begun):
            yield tidy("".join(begun))

    def nearby(self, relative: str) -> "Source | None":
        """Another file of the same corpus or archive, named from this one's folder."""
        location = type(self.location)(os.path.normpath(self.location.parent / relative))
        try:
            if not location.is_file():
                return None
            if self.root and not self.corpus.follow_symlinks and not location.resolve().is_relative_to(self.root):
                return None
        except (OSError, ValueError, RuntimeError):
            return None
        path = Path(os.path.normpath(Path(self.path).parent / relative)).as_posix()
        return replace(self, location=location, path=path, skipped=None, notice=None, known_parts={})

    def _noting_damage(self, decoded: Decoded) -> str:
        if decoded.is_damaged:
            self.notice = ("damaged_bytes", "Some bytes are not valid text. The rest was read.")
        return decoded.text


@dataclass(slots=True)
class Message:
    message_id: str
    role: str
    text: str
    line: int
    sent_at: datetime | None = None
    speaker: str | None = None
    speaker_id: str | None = None
    is_owner: bool | None = None
    is_bot: bool = False
    """A bot other than the agent."""
    thread_id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    channel: str | None = None
    machine_reason: str | None = None
    wrappers: tuple[str, ...] = ()
    is_active: bool = True
    first_said_in: str | None = None
    """The conversation that it was copied from, in a fork."""
    part: int = 0
    """Tells apart several messages that the source stores under one id."""
    end_line: int | None = None
    """Its last line, in a text file where it can take several."""
    model_calls: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


@dataclass(slots=True)
class ToolCall:
    message_id: str
    part: int
    name: str
    called_at: datetime | None
    is_active: bool = True
    first_said_in: str | None = None
    line: int | None = None
    outcome: str = "unknown"
    error: str | None = None
    signature: str | None = None
    path: str | None = None
    attempt: str | None = None
    details: str | None = None
    """JSON: what it did to memory."""


@dataclass(slots=True)
class StoredMemory:
    """A row of a table, or an entry of a memory store."""

    identity: str
    """The same in every export that holds it, and different for an unrelated row."""
    text: str
    line: int
    end_line: int
    record_id: str | None = None
    written_at: datetime | None = None
    agent: str | None = None
    scope: str | None = None
    title: str | None = None
    speaker: str | None = None
    tags: tuple[str, ...] = ()
    importance: float | None = None
    status: str | None = None
    version: int | None = None
    superseded_by: str | None = None
    is_active: bool = True
    copy_rank: int = 0


Entry = Message | ToolCall | StoredMemory


@dataclass(frozen=True)
class Profile:
    """An entry of a directory. It describes the sender with this id on the document's channel and account."""

    speaker_id: str
    name: str | None = None
    handles: tuple[str, ...] = ()
    is_bot: bool = False
    is_deactivated: bool = False


@dataclass
class Document:
    kind: str
    scope: str
    part: str = ""
    """Names it inside a source that holds several."""
    title: str | None = None
    text: str | None = None
    body_line: int = 1
    description: str | None = None
    event_time: datetime | None = None
    event_time_basis: str = "mtime"
    conversation_id: str | None = None
    chat_type: str | None = None
    channel: str | None = None
    account: str | None = None
    entries: Iterable[Entry] = field(default_factory=list)
    """May be lazy. It is consumed once, before the next document is asked for and before `left_out` is read."""
    profiles: list[Profile] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    copy_rank: int = 0
    fingerprint: str | None = None
    syntax: str = "markdown"
    """How `text` is cut into chunks: as `markdown`, plain `text` or `code`."""
    working_folder: str | None = None
    """The folder that a conversation's agent worked in."""


@dataclass(frozen=True)
class Unchanged:
    """Stands for a document whose fingerprint is in `Source.known_parts`."""

    part: str


@dataclass(frozen=True)
class Reader:
    format: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterator[Document | Unchanged]]
    """May raise UnreadableError, and then nothing that it yielded is kept."""
    depends_on: Callable[[Source], Iterable[str]] | None = None
    """Names, for `Source.nearby`, of files whose change means reading this one again. Asked of every file on every
    run, so it should look at the name alone."""
