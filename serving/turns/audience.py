"""Who is there in an OpenClaw conversation, and so how much of the memory it may see."""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from ...sources.openclaw.sessions import describe
from ...store.settings.declared import Hosts

_PEER = re.compile(r":(?:direct|dm):(.+?)(?::(?:thread|topic):.*)?$")
GATEWAY = "webchat"
"""The channel of every client of the gateway: `openclaw tui`, the Control UI, `chat.send` and the HTTP API."""


class Context(BaseModel):
    """What OpenClaw says of a turn, a tool call or a command. Nothing in it comes from the model."""

    agent: str | None = None
    session_key: str | None = None
    session_id: str | None = None
    workspace: str | None = None
    channel: str | None = None
    account: str | None = None
    chat_id: str | None = None
    sender_id: str | None = None
    sender_is_owner: bool | None = None
    owners: list[str] = []
    """The host's `commands.ownerAllowFrom`."""
    groups_share_main: bool = False
    """Whether the host's `groupScope` puts any group into the main session."""

    def chat_type(self) -> Literal["direct", "group"] | None:
        """The host has no flag for it, so it is read from the session's key."""
        session = describe(self.session_key, {})
        if session.chat_type in ("group", "channel"):
            return "group"
        if not self.session_key or session.machine_reason:
            return None
        if not (self.channel or self.sender_id):
            return "direct"  # The terminal.
        if self.channel == GATEWAY:
            return "direct"
        is_main = session.channel is None and "direct" not in self.session_key.split(":")
        if is_main and self.groups_share_main:
            return "direct" if self.sender_id and _bare(self.chat_id) == self.sender_id else None
        return "direct" if session.chat_type == "direct" else None

    def is_owner(self, hosts: Hosts) -> bool:
        if not (self.channel or self.sender_id):
            return self.sender_is_owner is not False
        is_whole_channel = f"{self.channel}:*" in hosts.owners
        return bool(self.sender_is_owner or is_whole_channel or self.is_sender_in([*hosts.owners, *self.owners]))

    def is_sender_in(self, entries: Iterable[str]) -> bool:
        return _is_listed(self.channel, self.sender_id, entries)

    def is_chat_in(self, entries: Iterable[str]) -> bool:
        _, found, group = (self.session_key or "").replace(":channel:", ":group:").partition(":group:")
        return _is_listed(self.channel, group.partition(":topic:")[0] if found else _bare(self.chat_id), entries)

    def _is_in_anothers_chat(self, hosts: Hosts) -> bool:
        """A client of the gateway can write in any session, whose own sender later sees that history."""
        peer = _PEER.search(self.session_key or "")
        if self.channel != GATEWAY or not peer:
            return False
        channel = describe(self.session_key, {}).channel
        return channel != GATEWAY and not _is_listed(channel, peer[1], [*hosts.owners, *self.owners])

    def audience(self, hosts: Hosts) -> str:
        chat_type = self.chat_type()
        if chat_type == "group":
            return hosts.group_audience
        if chat_type == "direct" and self.is_owner(hosts) and not self._is_in_anothers_chat(hosts):
            return "owner"
        return hosts.sender_audience if chat_type == "direct" and self.sender_id else "public"


def _bare(address: str | None) -> str | None:
    return address and address.rpartition(":")[2]


def _is_listed(channel: str | None, own_id: str | None, entries: Iterable[str]) -> bool:
    """An entry is `channel:id`, or an id on any channel."""
    names = {own_id.casefold(), f"{channel}:{own_id}".casefold()} if own_id and own_id != "*" else set()
    return any(entry.strip().casefold() in names for entry in entries)
