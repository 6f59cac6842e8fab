"""ZIP archives as read-only folders. A member's name is only ever a label: nothing is unpacked."""

import errno
import io
import os
import stat
import struct
import zipfile
import zlib
from contextlib import suppress
from datetime import datetime, tzinfo
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

from ...store.decoding import UnreadableError
from . import limits

_Parts = tuple[str, ...]
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, struct.error)


class _State(NamedTuple):
    st_mode: int
    st_size: int = 0
    st_mtime: float = 0
    st_mtime_ns: int = 0
    st_ctime_ns: int = 0
    st_dev: int = 0


class ArchivePath(type(Path())):
    """A path through an archive, so that folders are recognised by one set of rules. Nothing outside it exists."""

    archive: ClassVar["_Archive"]

    def stat(self, **_: Any) -> Any:
        if self.parts in self.archive.folders:
            return _State(stat.S_IFDIR)
        member = self.archive.member(self.parts)
        try:
            seconds = datetime(*member.date_time, tzinfo=self.archive.zone).timestamp()
        except ValueError:
            seconds = self.archive.file.stat().st_mtime
        # The checksum stands in for the change time, so replacing an archive rereads only what differs.
        return _State(stat.S_IFREG, member.file_size, seconds, int(seconds * 1e9), member.CRC)

    def exists(self, **_: Any) -> bool:
        return self.is_dir() or self.is_file()

    def is_dir(self, **_: Any) -> bool:
        return self.parts in self.archive.folders

    def is_file(self, **_: Any) -> bool:
        return self.parts in self.archive.members and not self.is_dir()

    def is_symlink(self) -> bool:
        return self.is_file() and stat.S_ISLNK(self.archive.member(self.parts).external_attr >> 16)

    def resolve(self, strict: bool = False) -> Any:
        return type(self)(os.path.normpath(self))

    def iterdir(self) -> Any:
        return (self / name for name in self.archive.folders.get(self.parts, ()))

    def glob(self, pattern: Any, **_: Any) -> Any:
        first, _slash, rest = pattern.partition("/")
        for child in self.iterdir():
            if fnmatchcase(child.name, first):
                yield from child.glob(rest) if rest else [child]

    def open(self, *_: Any, **__: Any) -> Any:
        return io.BufferedReader(_MemberStream(self.archive.open(self.parts), self.stat().st_size), 1 << 16)

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def enter(file: Path, zone: tzinfo) -> ArchivePath:
    """The archive as a folder of the same name. Raises UnreadableError."""
    # pathlib carries only the class over to the paths that it derives, so each archive gets its own.
    return type("ArchivePath", (ArchivePath,), {"archive": _Archive(file, zone)})(file)


class _Archive:
    def __init__(self, file: Path, zone: tzinfo) -> None:
        self.file, self.zone = file, zone
        outer = file.archive if isinstance(file, ArchivePath) else None
        self.depth: int = outer.depth + 1 if outer else 1
        self.outermost: _Archive = outer.outermost if outer else self
        self.expanded = self.count = 0
        if self.depth > limits.MAX_ARCHIVE_NESTING:
            raise UnreadableError(
                "too_deep", f"Archives are read {limits.MAX_ARCHIVE_NESTING} deep, and this lies deeper. Unpack it."
            )
        self.folders: dict[_Parts, dict[str, None]] = {file.parts: {}}
        self.members: dict[_Parts, zipfile.ZipInfo] = {}
        listed = _opened(self).infolist()
        self._spend(len(listed), sum(member.file_size for member in listed))
        for number, member in enumerate(listed):
            self._add(member, number)

    def _spend(self, count: int, size: int) -> None:
        """Archives inside one share its allowance. zipfile never gives more than a member declares."""
        whole = self.outermost
        if whole.count + count > limits.MAX_ARCHIVE_MEMBERS:
            raise _too_many_members()
        limits.check_expansion(whole.expanded + size, whole.file.stat().st_size)
        whole.count, whole.expanded = whole.count + count, whole.expanded + size

    def _add(self, member: zipfile.ZipInfo, number: int) -> None:
        name = _name(member).replace("\\", "/")
        steps = [step for step in name.split("/") if step not in ("", ".", "..")]
        if len(steps) > limits.MAX_FOLDER_DEPTH:
            raise limits.folders_too_deep()
        if name.endswith("/") or not steps:
            return
        while (*self.file.parts, *steps) in self.members:
            stem, dot, suffix = steps[-1].partition(".")
            steps[-1] = f"{stem}~{number}{dot}{suffix}"
        parts = self.file.parts
        for step in steps:
            self.folders.setdefault(parts, {})[step] = None
            parts = (*parts, step)
        self.members[parts] = member

    def member(self, parts: _Parts) -> zipfile.ZipInfo:
        if parts not in self.members:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return self.members[parts]

    def open(self, parts: _Parts) -> IO[bytes]:
        member = self.member(parts)
        if member.flag_bits & _ENCRYPTED:
            raise UnreadableError("encrypted", "The archive has a password. Unpack it, and name the folder.")
        # zipfile expands the other methods without bound before it looks at the declared size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError("unsupported_compression", "It is not compressed with Deflate. Unpack the archive.")
        try:
            if member.header_offset < 0:
                raise _damaged()
            return _opened(self).open(member)
        except (*_DAMAGE, ValueError):
            raise _damaged() from None


@lru_cache(maxsize=2)
def _opened(archive: _Archive) -> zipfile.ZipFile:
    """Few stay open, since a folder may hold thousands. One inside another is held in memory, to be able to seek."""
    file = archive.file
    is_inner = isinstance(file, ArchivePath)
    if is_inner and file.stat().st_size > limits.MAX_HELD_MEMBER_BYTES:
        raise _too_large_to_hold()
    held = io.BytesIO(file.read_bytes()) if is_inner else None
    if _declared_members(held or file) > limits.MAX_ARCHIVE_MEMBERS:
        raise _too_many_members()
    try:
        return zipfile.ZipFile(held or file)
    except (*_DAMAGE, ValueError):
        raise _damaged() from None


def _declared_members(origin: Path | io.BytesIO) -> int:
    """From the Zip64 end record, since listing millions of members in order to count them takes minutes."""
    if isinstance(origin, Path):
        with origin.open("rb") as stream:
            stream.seek(max(0, origin.stat().st_size - (1 << 17)))
            tail = stream.read()
    else:
        tail = bytes(origin.getbuffer()[-(1 << 17) :])
    record = tail[: max(0, tail.rfind(b"PK\x05\x06"))][-76:]
    return int.from_bytes(record[32:40], "little") if record.startswith(b"PK\x06\x06") else 0


class _MemberStream(io.RawIOBase):
    """Streams a member. Going back means inflating it again, so one that is read out of order is held in memory."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self._stream, self._size = stream, size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        target = offset + (0, self.tell(), self._size)[whence]
        if target not in (0, self.tell()) and not isinstance(self._stream, io.BytesIO):
            if self._size > limits.MAX_HELD_MEMBER_BYTES:
                raise _too_large_to_hold()
            self._stream.seek(0)
            with self._stream:
                self._stream = io.BytesIO(self._read(self._size))
        return self._stream.seek(max(0, target))

    def close(self) -> None:
        self._stream.close()
        super().close()

    def _read(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except _DAMAGE:
            raise _damaged() from None


def _name(member: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 names without saying so."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _damaged() -> UnreadableError:
    return UnreadableError("bad_archive", "The archive is damaged or cut short. Download or export it again.")


def _too_many_members() -> UnreadableError:
    return UnreadableError("too_many_files", f"An archive may hold {limits.MAX_ARCHIVE_MEMBERS:,} files. Unpack it.")


def _too_large_to_hold() -> UnreadableError:
    return UnreadableError(
        "too_large", f"In an archive, such a file may be up to {limits.MAX_HELD_MEMBER_BYTES >> 20} MB. Unpack it."
    )
