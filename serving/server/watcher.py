"""Watch the corpora and run the pipeline, in a process of its own so that a run never holds up a turn."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from ...sources.finding.discovery import sources_digest
from ...sources.following import FOLLOWER
from ...store import progress
from ...store.cleaning import scrubbing
from ...store.errors import MemlensError
from ...store.home import Home
from ...store.journal.database import Journal, timestamp
from ...store.journal.items import last_change
from ...store.settings.declared import Settings
from ...store.settings.file import load_settings, resolve_path, split_glob
from ...store.warehouse import snapshots
from .file_events import FileEvents

_LOOKS_EVERY_SECONDS, _SECONDS_BETWEEN_POLLS = 0.5, 0.05
# Looking takes at most a twentieth of one core, however many files there are.
_REST_AFTER_LOOKING = 20
_SECONDS_BEFORE_A_RETRY = 300
# A remote judge has a budget for each run, which must not be spent on every saved note.
_SECONDS_BETWEEN_REMOTE_RUNS = 3600


@dataclass(frozen=True)
class RunState:
    is_running: bool = False
    step: str | None = None
    error: str | None = None
    """Why the last run failed."""
    failed_at: str | None = None
    """Null for a fault that no run elsewhere can mend."""
    finished_runs: int = 0


class Watcher:
    """The server's side of it."""

    def __init__(self, home: Home, after_run: Callable[[], None]) -> None:
        self.state, self._home, self._after_run = RunState(), home, after_run
        self._lock = threading.Lock()
        self._process: BaseProcess | None = None

    def start(self) -> None:
        """Start its process, unless that is alive."""
        with self._lock:
            if self._process and self._process.is_alive():
                return
            # LanceDB can deadlock after a fork.
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            process = context.Process(target=_watch, args=(self._home.root, theirs), name="memlens-watcher")
            process.start()
            self._process = process
            theirs.close()
            threading.Thread(target=self._listen, args=(self._pipe,), daemon=True).start()

    def ask_for_run(self) -> None:
        self.start()
        self.state = replace(self.state, is_running=True, step=self.state.step or "Starting", error=None)
        self._pipe.send("run")

    def stop(self) -> None:
        """A run that is cut off loses nothing, and the next one goes on from there."""
        if self._process:
            self._process.kill()
            self._process.join()

    def _listen(self, pipe: "Connection") -> None:
        try:
            while True:
                earlier, self.state = self.state, pipe.recv()
                if self.state.finished_runs != earlier.finished_runs:
                    self._after_run()
        except (EOFError, OSError):
            self.state = RunState(
                error="The process that runs the pipeline has stopped. The next request for a run starts it."
            )


class _Runs:
    """The watching process's side."""

    def __init__(self, home: Home, pipe: "Connection") -> None:
        self._home, self._pipe, self._state = home, pipe, RunState()
        self._events = FileEvents(home.root)
        self._indexed = self._audited = ""
        self._next_audit = self._next_retry = 0.0
        progress.listeners.append(lambda step: self._tell(step=step))

    def forever(self) -> None:
        rest = next_event = 0.0
        could_not_look = None
        while True:
            is_early = self._wait(rest, next_event)
            is_asked, runs = self._pipe.poll(), self._state.finished_runs
            while self._pipe.poll():
                self._pipe.recv()
            try:
                rest = max(_LOOKS_EVERY_SECONDS, _REST_AFTER_LOOKING * self._look(is_asked))
                if could_not_look and self._state.error == could_not_look:
                    self._tell(error=None)
                could_not_look = None
            except MemlensError as error:
                could_not_look = str(error)
                self._tell(is_running=False, step=None, error=could_not_look, failed_at=None)
                rest = 5
            # Files that are no sources may change all the time, and must not keep it looking.
            if is_early and runs == self._state.finished_runs:
                next_event = time.monotonic() + rest

    def _wait(self, seconds: float, next_event: float) -> bool:
        """Until then or a request for a run. Returns True if a changed file ended the wait, which it can from `next_event` on."""
        until = time.monotonic() + seconds
        while time.monotonic() < until and not self._pipe.poll(_SECONDS_BETWEEN_POLLS):
            if self._events.happened.is_set() and time.monotonic() >= next_event:
                return True
        return False

    def _look(self, is_asked: bool) -> float:
        """Run what is due, and return the seconds that it took to find out."""
        started, settings = time.monotonic(), load_settings(self._home)
        if is_asked and not settings.corpora:
            raise MemlensError("There is no corpus yet. Name one with `memlens run PATH`.")
        if not is_asked and started >= self._next_retry and scrubbing.has_work(self._home):
            # No edit may come to start a run. The whole run that follows draws the report again.
            self._audited = ""
            self._run("scrub")
            return 0
        if not (is_asked or (settings.serve.watch and settings.corpora)):
            return 0
        targets = (split_glob(resolve_path(self._home, corpus.path))[0] for corpus in settings.corpora.values())
        self._events.listen_to({target for target in targets if target.exists()})
        self._events.happened.clear()
        sources = f"{sources_digest(self._home, settings)} {last_change(Journal(self._home))} {settings}"
        looked = time.monotonic()
        if not (is_asked or self._indexed) and self._home.snapshot_pointer.exists():
            from ...operations.stages import is_up_to_date

            self._indexed = self._audited = sources if is_up_to_date(self._home, "all") else ""
        if is_asked or (sources == self._indexed and sources != self._audited and looked >= self._next_audit):
            self._indexed = self._audited = sources
            self._run("all")
            self._next_audit = time.monotonic() + _rest_after_audit(settings, time.monotonic() - looked)
        elif sources != self._indexed or (self._state.error and looked >= self._next_retry):
            self._indexed, self._audited = sources, ""
            self._run("index")
        else:
            return looked - started
        return 0

    def _run(self, job: str) -> None:
        self._tell(is_running=True, step="Starting")
        error = None
        try:
            if job == "scrub":
                from ...query.forgetting import finish_forgetting

                finish_forgetting(self._home)
            elif job == "all" or not _refreshes_quickly(self._home):
                from ...pipelines.runner import run_job

                run_job(self._home, job)
        except MemlensError as fault:
            error, self._audited = str(fault), self._indexed
        self._next_retry = time.monotonic() + _SECONDS_BEFORE_A_RETRY
        failed_at = timestamp() if error else None
        self._tell(
            is_running=False, step=None, error=error, failed_at=failed_at, finished_runs=self._state.finished_runs + 1
        )

    def _tell(self, **changes: object) -> None:
        self._state = replace(self._state, **changes)
        self._pipe.send(self._state)


def _refreshes_quickly(home: Home) -> bool:
    """A first run, and one that fails, are left to Dagster, which publishes early and records the cause."""
    from ...operations.extensions import extension_entries
    from ...operations.refresh import refresh_index

    if extension_entries() or not any(snapshot.is_whole for snapshot in snapshots.published(home)):
        return False
    try:
        refresh_index(home)
    except Exception:
        return False
    return True


def _rest_after_audit(settings: Settings, seconds_taken: float) -> float:
    """While the agent keeps writing, audits take at most a quarter of the time."""
    return 3 * seconds_taken if settings.judge.kind == "none" else _SECONDS_BETWEEN_REMOTE_RUNS


def _watch(root: Path, pipe: "Connection") -> None:
    os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server ends it.
    gc.set_threshold(200_000, 20, 20)
    FOLLOWER.is_on = True
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    _Runs(Home(root), pipe).forever()


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)
