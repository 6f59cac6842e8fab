"""The ZIP that a backup or a copy of the journal is: a manifest, and a checksum for each file."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from .errors import MemlensError, UsageError
from .home import FORMAT_VERSION, Home, connect_sqlite

_MANIFEST = "memlens-backup.json"
_MEMBER = re.compile(r"\w+\.(?:toml|sqlite)|demo|(?:snapshots|index|notebooks)/[^\\]+")


def copy_settings(source: Home, target: Home) -> None:
    for file in (*source.root.glob("*.toml"), *source.root.glob("demo")):
        shutil.copyfile(file, target.root / file.name)


def copy_sqlite(source: Path, target: Path) -> None:
    """SQLite's own backup, which is consistent while others read or write either file."""
    try:
        with closing(connect_sqlite(source)) as origin, closing(connect_sqlite(target)) as copy:
            origin.backup(copy)
    except sqlite3.DatabaseError as error:
        raise MemlensError(f"Cannot copy {source}: {error}.") from None


def write_archive(folder: Path, target: Path) -> None:
    files = {}
    target.touch(0o600)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for path in filter(Path.is_file, sorted(folder.rglob("*"))):
            if _MEMBER.fullmatch(name := path.relative_to(folder).as_posix()):
                with path.open("rb") as file:
                    files[name] = hashlib.file_digest(file, "sha256").hexdigest()
                # Vectors do not compress.
                archive.write(path, name, zipfile.ZIP_STORED if name.startswith("index/") else None)
        manifest = {"format_version": FORMAT_VERSION, "created_at": datetime.now(UTC).isoformat(), "files": files}
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
    with target.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def open_archive(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict]]:
    if not path.is_file():
        raise UsageError(f"No such file: {path}")
    try:
        with zipfile.ZipFile(path) as archive:
            if _MANIFEST not in archive.namelist():
                raise UsageError(f"{path} is not a memlens backup.")
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format_version"] > FORMAT_VERSION:
                raise MemlensError(f"{path} was written by a newer memlens. Upgrade memlens to use it.")
            yield archive, manifest
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, json.JSONDecodeError) as error:
        raise MemlensError(f"{path} is damaged, or is not a backup: {error}. Nothing was changed.") from None


def verify_archive(archive: zipfile.ZipFile, manifest: dict) -> None:
    for name, checksum in manifest["files"].items():
        if not _MEMBER.fullmatch(name) or ".." in name.split("/"):
            raise zipfile.BadZipFile(f"{name!r} does not belong in one")
        with archive.open(name) as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != checksum:  # pyright: ignore[reportArgumentType]
                raise zipfile.BadZipFile(f"{name} does not match its checksum")
