"""Back a home up to one ZIP while it is in use, and restore it. Both verify what they write."""

import shutil
import sqlite3
import tempfile
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ..curation.forgetting.again import forget_again
from ..store.archive import copy_settings, copy_sqlite, open_archive, verify_archive, write_archive
from ..store.cleaning.deletions import scrub_due_at
from ..store.cleaning.journal_text import clean_journal
from ..store.cleaning.scrubbing import scrub_copied_snapshot
from ..store.errors import MemlensError, UsageError
from ..store.home import Home
from ..store.journal.database import Journal, timestamp
from ..store.journal.loss import accept_journal
from ..store.journal.purges import pending_purge, request_purge
from ..store.settings.declared import Run
from ..store.warehouse import snapshots
from ..store.warehouse.integrity import derived_stores, forget_sound, read_sqlite
from ..store.warehouse.judgments import JudgmentCache

_ATTEMPTS_WITHOUT_LOCK = 2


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
    # Until a purge is done, the snapshot's rows still hold what it is to remove.
    return _back_up(home, target, journal_only or bool(pending_purge(Journal(home))))


def _back_up(home: Home, target: Path, journal_only: bool) -> Backup:
    with tempfile.TemporaryDirectory(prefix=".memlens-", dir=target.parent) as scratch:
        staged, draft = Home(Path(scratch) / "home"), Path(scratch) / "draft.zip"
        staged.create()
        if not journal_only:
            _stage_snapshot(home, staged)
            scrub_copied_snapshot(staged)
        # The journal goes last, so that it is never older than the snapshot that was made from it.
        _copy_own_files(home, staged, journal_only)
        _require_sound_journal(staged, home.journal)
        if scrub_due_at(home):
            JudgmentCache(staged).drop_text()
        write_archive(staged.root, draft)
        with open_archive(draft) as (archive, manifest):
            verify_archive(archive, manifest)
        draft.rename(target)
    if not target.is_relative_to(home.root):
        with suppress(MemlensError):  # A read-only home can still be backed up.
            Journal(home).add("backups", {"at": timestamp(), "path": str(target.absolute())})
    return _described(target, manifest)


def verify(path: Path) -> Backup:
    with open_archive(path) as (archive, manifest):
        verify_archive(archive, manifest)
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
            with open_archive(path) as (archive, manifest):
                archive.extractall(staged.root, manifest["files"])
            staged.require_known_format()
            _require_sound_journal(staged, path)
            if is_in_use:
                saved = _set_aside(home, path.with_name(f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%S%f}.zip"))
            if home.journal.exists() and _is_sound(home.journal):
                forget_again(Journal(home), Journal(staged))
            _clean_again(staged)
            _put_in_place(staged, home)
    if pending_purge(Journal(home)):
        from .publication import purge_now  # It loads every stage.

        purge_now(home)
    return backup, saved


def _clean_again(staged: Home) -> None:
    """The backup may come from a release that found fewer secrets."""
    if staged.journal.exists():
        with Journal(staged).writing() as connection:
            clean_journal(connection)
            if connection.total_changes:
                request_purge(connection)
        Journal(staged).flush()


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
    copy_settings(source, target)
    if source.notebooks.is_dir():
        shutil.copytree(source.notebooks, target.notebooks, dirs_exist_ok=True, ignore_dangling_symlinks=True)
    if not journal_only and source.judgments.exists() and _is_sound(source.judgments):
        copy_sqlite(source.judgments, target.judgments)
    if source.journal.exists():
        copy_sqlite(source.journal, target.journal)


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
        snapshots.link_latest(home)


def _described(path: Path, manifest: dict) -> Backup:
    has_snapshot = any(name.startswith("snapshots/") for name in manifest["files"])
    return Backup(path, manifest["created_at"], len(manifest["files"]), path.stat().st_size, has_snapshot)
