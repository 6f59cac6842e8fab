"""What the server remembers of live conversations. It is lost when the server stops, and none of it is stored."""

import threading
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...query import Hit, Memory
from ...store.home import Home
from ...store.settings.declared import Settings
from ...store.settings.file import load_settings
from .memory_files import WatchedFiles

_MOST_CONVERSATIONS, _MOST_MEMORIES = 256, 32


@dataclass(frozen=True)
class Caller:
    """Who is talking to which agent, as the host tells it."""

    host: str
    conversation_id: str
    audience: str
    agent: str | None = None
    folder: Path | None = None
    """Where the agent's relative paths start."""
    project: Path | None = None
    """If set, only this project's memory is used."""
    sender_id: str | None = None
    channel: str | None = None
    account: str | None = None


@dataclass
class Conversation:
    caller: Caller | None = None
    """That of the turn in progress. A group's turns have many."""
    message: str = ""
    has_written: bool = False
    is_compacted: bool = False
    was_reminded: bool = False
    """Whether this turn has been told of its missing write."""
    history: deque[str] = field(default_factory=lambda: deque(maxlen=6))
    advice: dict[str | None, list[str]] = field(default_factory=dict)
    """By the id of the tool call that it is about, and under None what waits for the owner's next turn."""
    files: WatchedFiles = field(default_factory=WatchedFiles)


@dataclass
class Chat:
    """One sender's chat commands in one conversation."""

    query: str = ""
    hits: list[Hit] = field(default_factory=list)
    pending: Any = None
    """What `/forget` or `/correct` has shown, and will do once it is confirmed."""


@dataclass
class SearchFailures:
    count: int = 0
    error: str = ""
    told_at: float | None = None


class Sessions:
    def __init__(self, home: Home) -> None:
        self.home, self._lock = home, threading.Lock()
        self._memories: OrderedDict[object, Memory] = OrderedDict()
        self._conversations: OrderedDict[object, Conversation] = OrderedDict()
        self._chats: OrderedDict[object, Chat] = OrderedDict()
        self._settings: tuple[object, Settings] | None = None
        self.failures: dict[tuple[str, str | None], SearchFailures] = {}
        """By host and agent."""
        self.owners_words: deque[tuple[str | None, str]] = deque(maxlen=200)
        """With the agent that they were said to, until a run has proposed cards from them."""

    @property
    def settings(self) -> Settings:
        changed_at = self.home.settings.stat().st_mtime_ns if self.home.settings.exists() else 0
        if not self._settings or self._settings[0] != changed_at:
            self._settings = changed_at, load_settings(self.home)
        return self._settings[1]

    @property
    def is_guarding(self) -> bool:
        return bool(self._conversations) and self.settings.hosts.guards != "off"

    def memory(self, agent: str | None, audience: str) -> Memory:
        return self._kept(
            self._memories, (agent, audience), lambda: Memory(self.home.root, agent, audience), _MOST_MEMORIES
        )

    def memory_of(self, caller: Caller) -> Memory:
        return self.memory(caller.agent, caller.audience)

    def opened(self) -> list[Memory]:
        with self._lock:
            return list(self._memories.values())

    def conversation(self, host: str, agent: str | None, conversation_id: str) -> Conversation:
        return self._kept(self._conversations, (host, agent, conversation_id), Conversation, _MOST_CONVERSATIONS)

    def conversation_of(self, caller: Caller) -> Conversation:
        return self.conversation(caller.host, caller.agent, caller.conversation_id)

    def chat(self, caller: Caller) -> Chat:
        key = (caller.agent, caller.conversation_id, caller.channel, caller.sender_id, caller.audience)
        return self._kept(self._chats, key, Chat, _MOST_CONVERSATIONS)

    def _kept(self, kept: "OrderedDict[object, Any]", key: object, make: Any, most: int) -> Any:
        """The least recently used one goes when there are too many."""
        with self._lock:
            if key not in kept:
                kept[key] = make()
            kept.move_to_end(key)
            if len(kept) > most:
                kept.popitem(last=False)
            return kept[key]
