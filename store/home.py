"""The home folder: where each store lives, and the lock that its one writer holds."""

import json
import os
import shlex
import shutil
import sqlite3
import sys
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import platformdirs

from .errors import MemlensError, UsageError, storage_fault
from .journal.migrations import MIGRATIONS

FORMAT_VERSION = 3
"""Of snapshots, the index and backups. The journal's version is its number of migrations."""
_WRITER_NOTE = "writer.txt"


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def locate(cls, given: str | os.PathLike[str] | None = None) -> "Home":
        chosen = given or os.environ.get("MEMLENS_HOME") or platformdirs.user_data_path("memlens")
        return cls(Path(chosen).expanduser().resolve())

    @classmethod
    def of_demo(cls) -> "Home":
        return cls.locate(platformdirs.user_data_path("memlens-demo"))

    @property
    def command(self) -> str:
        """What to type to reach it. A virtual environment that is not activated has the program off the path."""
        started_as = Path(sys.argv[0])
        if started_as.parts[-2:] == ("cli", "__main__.py"):  # As a client starts the server.
            started_as = Path(sys.executable).with_name("memlens")
        is_off_path = started_as.name == "memlens" and not shutil.which("memlens")
        program = str(started_as) if is_off_path else "memlens"
        return shlex.join([program] if self == Home.locate() else [program, "--home", str(self.root)])

    @property
    def settings(self) -> Path:
        return self.root / "memlens.toml"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def index(self) -> Path:
        return self.root / "index"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def snapshot_pointer(self) -> Path:
        return self.snapshots / "current.json"

    @property
    def lock(self) -> Path:
        return self.root / "writer.lock"

    @property
    def journal(self) -> Path:
        return self.root / "journal.sqlite"

    @property
    def judgments(self) -> Path:
        return self.root / "judgments.sqlite"

    @property
    def expectations(self) -> Path:
        return self.root / "expectations.toml"

    @property
    def ontology(self) -> Path:
        return self.root / "ontology.toml"

    @property
    def latest(self) -> Path:
        """A link to the newest snapshot, for other programs."""
        return self.root / "latest.duckdb"

    @property
    def outputs(self) -> Path:
        """What the assets of other packages returned."""
        return self.root / "outputs"

    @property
    def data_docs(self) -> Path:
        return self.root / "data_docs"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def journal_copies(self) -> Path:
        return self.root / "journal-copies"

    @property
    def applied(self) -> Path:
        return self.root / "applied"

    @property
    def notebooks(self) -> Path:
        return self.root / "notebooks"

    @property
    def hosts(self) -> Path:
        return self.root / "hosts"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"

    def create(self) -> None:
        if self.root.is_file():
            raise UsageError(f"The home {self.root} is a file. Name a folder with --home or MEMLENS_HOME.")
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            if (mode := self.root.stat().st_mode) & 0o077:
                self.root.chmod(mode & 0o700)
        except OSError as error:
            raise MemlensError(f"Cannot use {self.root} as the home: {error.strerror}.") from None
        if not os.access(self.root, os.W_OK):
            raise MemlensError(f"The home {self.root} is read-only. Make it writable, or name another with --home.")

    def require_known_format(self) -> None:
        """Damage is not judged here: it is mended or reported where the store is opened."""
        is_newer = False
        with suppress(OSError, ValueError, KeyError, TypeError):
            is_newer = json.loads(self.snapshot_pointer.read_bytes())["format_version"] > FORMAT_VERSION
        if self.journal.exists():
            with suppress(sqlite3.DatabaseError), closing(connect_sqlite(self.journal)) as connection:
                is_newer |= connection.execute("pragma user_version").fetchone()[0] > len(MIGRATIONS)
        if is_newer:
            raise MemlensError(f"{self.root} was written by a newer memlens. Upgrade memlens to use it.")

    @contextmanager
    def writer_lock(self, wait_seconds: float) -> Iterator[None]:
        """Re-entrant within a thread. The system frees it if its holder dies."""
        from filelock import FileLock, Timeout

        self.require_known_format()
        self.create()
        lock = FileLock(self.lock, is_singleton=True)
        note = self.root / _WRITER_NOTE
        try:
            lock.acquire(timeout=0)
        except Timeout:
            holder = "another process"
            with suppress(FileNotFoundError):
                holder = note.read_text()
            print(f"Waiting for {holder}, which is writing to {self.root}.", file=sys.stderr)
            try:
                lock.acquire(timeout=wait_seconds)
            except Timeout:
                raise MemlensError(
                    f"The home is still locked by {holder}. Try again later, or raise `run.lock_wait_seconds`."
                ) from None
        try:
            write_atomically(note, f"process {os.getpid()} (since {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC)")
            yield
        finally:
            if lock.lock_counter == 1:
                note.unlink(missing_ok=True)
            lock.release()

    def is_being_written(self) -> bool:
        """The lock is tried only where a writer has left its note, so that asking holds up no run that is starting."""
        from filelock import FileLock, Timeout

        if not (self.root / _WRITER_NOTE).exists():
            return False
        try:
            with FileLock(self.lock, timeout=0):
                (self.root / _WRITER_NOTE).unlink(missing_ok=True)  # Its writer was killed.
        except Timeout:
            return True
        return False


def connect_sqlite(path: Path, wait_seconds: float = 30) -> sqlite3.Connection:
    """In WAL mode even a reader makes files beside the database. Where it cannot, and the log is empty, it only reads."""
    connection = sqlite3.connect(path, wait_seconds, isolation_level=None)
    try:
        connection.execute("pragma user_version")
    except sqlite3.DatabaseError as error:
        connection.close()
        log = path.with_name(f"{path.name}-wal")
        if not storage_fault(str(error)) or (log.exists() and log.stat().st_size):
            raise
        return sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", isolation_level=None, uri=True)
    return connection


def write_atomically(path: Path, content: str | bytes, mode: int = 0o666) -> None:
    """Readers see the old content or the new, even if the writer is killed."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        draft.touch(mode)
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
