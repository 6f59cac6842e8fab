"""What the server holds between requests."""

import contextlib
import os
import threading
import time
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from ...quality.guards.standing import StandingNotes
from ...query.memory import reader_of
from ...store.errors import MemlensError
from ...store.home import Home
from ...store.warehouse import snapshots
from ..turns.capture import capture_cards
from ..turns.sessions import Sessions
from .host_model import HostModel
from .watcher import Watcher


class Service:
    def __init__(self, home: Home) -> None:
        self.home, self.sessions, self.host_model = home, Sessions(home), HostModel()
        self.watcher = Watcher(home, self._after_run)
        self.last_request, self.warm = time.monotonic(), threading.Event()
        self.stopping, self.has_news = threading.Event(), threading.Event()

    def note_request(self, path: str) -> None:
        # A plugin asks for a judge's prompts and for alerts for as long as its host runs.
        if not path.startswith(("/v1/host-model", "/v1/openclaw/alerts")):
            self.last_request = time.monotonic()

    def status(self) -> dict[str, Any]:
        latest = next(iter(snapshots.published(self.home)), None)
        return {
            "version": version("memlens"),
            "pid": os.getpid(),
            "is_warm": self.warm.is_set(),
            "published_at": latest and latest.published_at,
            "run": asdict(self.watcher.state),
        }

    def warm_up(self) -> None:
        """Load the models, and open the newest snapshot for everybody who has asked so far."""
        self.sessions.memory(None, "owner")
        for memory in self.sessions.opened():
            # With nothing published yet, or an agent that is unknown, each request says so itself.
            with contextlib.suppress(MemlensError):
                memory.warm_up()
                if self.sessions.is_guarding and reader_of(memory).access.audience == "owner":
                    reader_of(memory).sources_view().derived(StandingNotes)
        self.warm.set()

    def catch_up(self) -> None:
        self.has_news.clear()
        self.warm_up()
        with contextlib.suppress(MemlensError):
            capture_cards(self.sessions)

    def _after_run(self) -> None:
        self.has_news.set()
