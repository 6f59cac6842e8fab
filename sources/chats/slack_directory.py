"""The lists at the top of a Slack export: who is who, and which conversations are private."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...store.decoding import UnreadableError, tidy
from ..conversations import skip
from ..parsing.json_files import json_items
from ..parsing.json_lines import Record, as_object, as_string, as_text
from ..records import Document, Profile, Reader, Source

USER_LISTS = ("org_users.json", "users.json")
# Private lists come last, so that they win if a name is in two.
ROOM_LISTS = {"channels.json": "channel", "groups.json": "channel", "mpims.json": "group", "dms.json": "direct"}
_LOGS = ("integration_logs.json", "canvases.json", "content_flags.json", "file_conversations.json", "lists.json")
_USER_FIELD = re.compile(r'"(?:profile|real_name|team_id|is_bot)"\s*:')
_USER_ID = re.compile(r'"id"\s*:\s*"[UWB][0-9A-Z_]*"')


class Room(NamedTuple):
    room_id: str | None = None
    chat_type: str | None = None
    is_open: bool = False
    """Whether anyone in the workspace may read it."""


@dataclass
class Directory:
    account: str | None = None
    profiles: dict[str, Profile] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """People and channels by id."""
    rooms: dict[str, Room] = field(default_factory=dict)
    """By the name of their folder."""
    is_damaged: bool = False

    def add_users(self, source: Source) -> None:
        teams = Counter[str]()
        for _, user in json_items(source):
            if identifier := as_text(as_object(user).get("id")):
                self.profiles[identifier] = profile = profile_of(identifier, user)
                self.names[identifier] = profile.name or identifier
                teams.update(filter(None, [as_text(user.get("team_id"))]))
        self.account = teams.most_common(1)[0][0] if teams else self.account

    def add_rooms(self, source: Source, list_name: str) -> None:
        for _, item in json_items(source):
            room = as_object(item)
            identifier, name = as_text(room.get("id")), as_text(room.get("name"))
            is_open = list_name == "channels.json" and not room.get("is_private")
            for folder in filter(None, (identifier, name)):
                self.rooms[tidy(folder)] = Room(identifier, ROOM_LISTS[list_name], is_open)
            if identifier and name and is_open:
                self.names[identifier] = name


def profile_of(identifier: str, user: Record) -> Profile:
    details = as_object(user.get("profile"))
    written = (details.get("real_name"), user.get("real_name"), details.get("display_name"), user.get("name"))
    name, *handles = list(dict.fromkeys(filter(None, (as_string(name).strip() for name in written)))) or [None]
    is_bot = bool(user.get("is_bot") or user.get("is_app_user")) or identifier == "USLACKBOT"
    return Profile(identifier, name, tuple(filter(None, handles)), is_bot, bool(user.get("deleted")))


def directory_above(day: Source) -> Directory:
    directory = Directory()
    for name in (*USER_LISTS, *ROOM_LISTS):
        try:
            if (listing := day.nearby(f"../{name}")) and name in USER_LISTS:
                directory.add_users(listing)
            elif listing:
                directory.add_rooms(listing, name)
        except UnreadableError:
            directory.is_damaged = True
    return directory


def recognises(source: Source) -> bool:
    name = source.name.lower()
    if name in USER_LISTS:
        return bool(
            _USER_ID.search(source.head) and (_USER_FIELD.search(source.head) or source.nearby("channels.json"))
        )
    return name in (*ROOM_LISTS, *_LOGS) and all(any(map(source.nearby, names)) for names in (USER_LISTS, ROOM_LISTS))


def read(source: Source) -> Iterator[Document]:
    if source.name.lower() not in USER_LISTS:
        return skip(source, "bookkeeping", "Slack's own record keeping.")
    directory = Directory()
    directory.add_users(source)
    profiles = list(directory.profiles.values())
    return iter([Document("conversation", "private", channel="slack", account=directory.account, profiles=profiles)])


READER = Reader("slack_directory", recognises, read)
