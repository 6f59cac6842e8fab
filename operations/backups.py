"""Back a home up to one ZIP while it is in use, and restore it. Both verify what they write."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ..curation.forgetting.again import forget_again
from ..store.cleaning.scrubbing import pending_purge
from ..store.errors import MemlensError, UsageError
from ..store.hashing import digest
from ..store.home import FORMAT_VERSION, Home, connect_sqlite
from ..store.journal.database import Journal, timestamp
from ..store.journal.loss import AUTHORED, accept_journal, automatic_copies
from ..store.settings.declared import Run
from ..store.warehouse import snapshots
from ..store.warehouse.integrity import derived_stores, forget_sound, read_sqlite

_MANIFEST = "memlens-backup.json"
_MEMBER = re.compile(r"\w+\.(?:toml|sqlite)|demo|(?:snapshots|index|notebooks)/[^\\]+")
_ATTEMPTS_WITHOUT_LOCK, _AUTOMATIC_COPIES = 2, 3


@dataclass(frozen=True)
class Backup:
    path: Path
    created_at: str
    files: int
    size_bytes: int
    has_snapshot: bool


def back_up(home: Home, target: Path, journal_only: bool = False) -> Backup:
    if not (home.settings.exists() or home.journal.exists()):
        raise UsageError(f"There is nothing to back up in {home.root}.")
    if target.exists():
        raise UsageError(f"{target} exists. Name a new file.")
    if not target.parent.is_dir() or target.resolve().is_relative_to(home.root):
        raise UsageError(f"Cannot write {target}. Name a file in an existing folder outside the home.")
    home.require_known_format()
    Journal(home).require_whole()
    return _back_up(home, target, journal_only)


def keep_automatic_copy(home: Home) -> None:
    """Copy the journal if somebody has written to it since the last copy, and delete all but the last few copies."""
    marks = Journal(home).mark(*AUTHORED)
    ending, earlier = f"-{digest(marks)[:8]}.zip", automatic_copies(home)
    if any(marks) and not any(copy.name.endswith(ending) for copy in earlier[:1]):
        home.journal_copies.mkdir(exist_ok=True)
        _back_up(home, home.journal_copies / f"journal-{datetime.now(UTC):%Y%m%dT%H%M%S%f}{ending}", journal_only=True)
        for copy in earlier[_AUTOMATIC_COPIES - 1 :]:
            copy.unlink()


def _back_up(home: Home, target: Path, journal_only: bool) -> Backup:
    with tempfile.TemporaryDirectory(prefix=".memlens-", dir=target.parent) as scratch:
        staged, draft = Home(Path(scratch) / "home"), Path(scratch) / "draft.zip"
        staged.create()
        if not journal_only:
            _stage_snapshot(home, staged)
        # The journal goes last, so that it is never older than the snapshot that was made from it.
        _copy_own_files(home, staged, journal_only)
        _require_sound_journal(staged, home.journal)
        _write_archive(staged.root, draft)
        with _opened(draft) as (archive, manifest):
            _verify(archive, manifest)
        draft.rename(target)
    if not target.is_relative_to(home.root):
        with suppress(MemlensError):  # A read-only home can still be backed up.
            Journal(home).add("backups", {"at": timestamp(), "path": str(target.absolute())})
    return _described(target, manifest)


def verify(path: Path) -> Backup:
    with _opened(path) as (archive, manifest):
        _verify(archive, manifest)
    return _described(path, manifest)


def restore(home: Home, path: Path, replace: bool = False) -> tuple[Backup, Path | None]:
    """Also returns where the journal and settings that it replaced were saved."""
    backup, saved = verify(path), None
    with home.writer_lock(Run().lock_wait_seconds):
        is_in_use = home.settings.exists() or home.journal.exists()
        if is_in_use and not replace:
            raise UsageError(f"{home.root} already holds data. Restore to an empty --home, or add --replace.")
        with tempfile.TemporaryDirectory(prefix=".restoring-", dir=home.root) as scratch:
            staged = Home(Path(scratch) / "home")
            with _opened(path) as (archive, manifest):
                archive.extractall(staged.root, manifest["files"])
            staged.require_known_format()
            _require_sound_journal(staged, path)
            if is_in_use:
                saved = _set_aside(home, path.with_name(f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.zip"))
            if home.journal.exists() and _is_sound(home.journal):
                forget_again(Journal(home), Journal(staged))
            _put_in_place(staged, home)
    if pending_purge(Journal(home)):
        from .publication import purge_now  # It loads every stage.

        purge_now(home)
    return backup, saved


def _set_aside(home: Home, target: Path) -> Path:
    if home.journal.exists() and not _is_sound(home.journal):
        # It cannot be backed up, or written over through SQLite, but its bytes may still be wanted.
        (folder := target.with_suffix("")).mkdir(0o700)
        for file in (*home.root.glob(f"{home.journal.name}*"), *home.root.glob("*.toml")):
            shutil.move(file, folder)
        return folder
    return _back_up(home, target, journal_only=True).path


def _stage_snapshot(home: Home, staged: Home) -> None:
    """A run may prune files under the copy. Then it is tried again, and in the end with the run made to wait."""
    for attempt in range(_ATTEMPTS_WITHOUT_LOCK + 1):
        with home.writer_lock(Run().lock_wait_seconds) if attempt == _ATTEMPTS_WITHOUT_LOCK else nullcontext():
            for folder in (staged.index, staged.snapshots):
                shutil.rmtree(folder, ignore_errors=True)
            try:
                _copy_snapshot(home, staged)
            except FileNotFoundError:
                continue
            if not any(store.damage() for store in derived_stores(staged)):
                return
    raise MemlensError("The snapshot or its index is damaged. Run `memlens run --rebuild`, or add --journal-only.")


def _copy_snapshot(home: Home, staged: Home) -> None:
    for latest in snapshots.published(home)[:1]:
        staged.snapshots.mkdir()
        shutil.copyfile(home.snapshots / latest.file, staged.snapshots / latest.file)
        snapshots.point_to(staged, [latest])
        for table in home.index.glob(f"*_{latest.index_table.partition('_')[2]}.lance"):
            # Versions are listed first, so every file that they name is already there to be listed.
            for file in dict.fromkeys([*table.glob("_versions/*"), *filter(Path.is_file, table.rglob("*"))]):
                (copy := staged.root / file.relative_to(home.root)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        if not (staged.index / f"{latest.index_table}.lance").exists():
            raise FileNotFoundError(latest.index_table)


def _copy_own_files(source: Home, target: Home, journal_only: bool = False) -> None:
    for file in (*source.root.glob("*.toml"), *source.root.glob("demo")):
        shutil.copyfile(file, target.root / file.name)
    if source.notebooks.is_dir():
        shutil.copytree(source.notebooks, target.notebooks, dirs_exist_ok=True, ignore_dangling_symlinks=True)
    if not journal_only and source.judgments.exists() and _is_sound(source.judgments):
        _copy_sqlite(source.judgments, target.judgments)
    if source.journal.exists():
        _copy_sqlite(source.journal, target.journal)


def _copy_sqlite(source: Path, target: Path) -> None:
    """SQLite's own backup, which is consistent while others read or write either file."""
    try:
        with closing(connect_sqlite(source)) as origin, closing(connect_sqlite(target)) as copy:
            origin.backup(copy)
    except sqlite3.DatabaseError as error:
        raise MemlensError(f"Cannot copy {source}: {error}.") from None


def _is_sound(path: Path) -> bool:
    try:
        read_sqlite(path)
    except sqlite3.DatabaseError:
        return False
    return True


def _require_sound_journal(staged: Home, origin: Path) -> None:
    if staged.journal.exists() and not _is_sound(staged.journal):
        raise MemlensError(f"The journal from {origin} is damaged. Use an earlier backup.")


def _put_in_place(staged: Home, home: Home) -> None:
    """Derived stores go first: if this is cut short, a run makes them again from whichever journal is there."""
    forget_sound(home)
    accept_journal(home)
    for store in derived_stores(home):
        if store.path != home.judgments:
            store.drop()
    for output in home.root.glob("report*.html"):
        output.unlink()
    for file in home.root.glob("*.toml"):
        if not (staged.root / file.name).exists():
            file.unlink()
    if home.journal.exists() and not staged.journal.exists():
        Journal(staged).flush()  # This makes an empty one.
    _copy_own_files(staged, home)
    for latest in snapshots.published(staged):
        for folder in (home.index, home.snapshots):
            folder.mkdir(exist_ok=True)
        for path in (*staged.index.iterdir(), staged.snapshots / latest.file):
            path.rename(home.root / path.relative_to(staged.root))
        shutil.copyfile(home.snapshots / latest.file, home.warehouse)
        snapshots.point_to(home, [latest])


def _write_archive(folder: Path, target: Path) -> None:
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
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict]]:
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


def _verify(archive: zipfile.ZipFile, manifest: dict) -> None:
    for name, checksum in manifest["files"].items():
        if not _MEMBER.fullmatch(name) or ".." in name.split("/"):
            raise zipfile.BadZipFile(f"{name!r} does not belong in one")
        with archive.open(name) as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != checksum:  # pyright: ignore[reportArgumentType]
                raise zipfile.BadZipFile(f"{name} does not match its checksum")


def _described(path: Path, manifest: dict) -> Backup:
    has_snapshot = any(name.startswith("snapshots/") for name in manifest["files"])
    return Backup(path, manifest["created_at"], len(manifest["files"]), path.stat().st_size, has_snapshot)
