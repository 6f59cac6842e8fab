"""A Slack export: a folder for each conversation, holding a file for each day."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...store.decoding import UnreadableError, tidy
from ...store.hashing import digest
from ..conversations import conversation, forwarded
from ..parsing.json_files import json_items
from ..parsing.json_lines import Record, as_object, as_string, as_text
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source
from .slack_directory import ROOM_LISTS, USER_LISTS, Room, directory_above, profile_of
from .slack_text import shared_in, text_of

DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json", re.IGNORECASE)
_STAMP = re.compile(r'"ts"\s*:\s*"?\d{9,10}\.\d')
_SIGNS = (re.compile(r'"type"\s*:\s*"message"'), re.compile(r'"(?:user|bot_id)"\s*:\s*"[UWB][0-9A-Z]'))
_SPOKEN = ("", "bot_message", "thread_broadcast", "reply_broadcast", "me_message", "file_share", "file_comment")
_DELETED = ("message_deleted", "tombstone")
_AMENDS = re.compile("message_changed|message_deleted|tombstone")


class _Post(NamedTuple):
    line: int
    stamp: str
    thread: str | None
    fields: Record


class ChannelFolder:
    """The day files of one folder. As text it is their state, so each is read again when any of them changes."""

    def __init__(self, days: Iterable[Path]) -> None:
        states = []
        for day in days:
            with suppress(OSError):
                state = day.stat()
                states.append((day.name, state.st_size, state.st_mtime_ns, state.st_ctime_ns))
        self.names, self._state = [name for name, *_ in states], digest(states)

    def __str__(self) -> str:
        return self._state


class _Channel:
    """What the files of one folder share, worked out once."""

    def __init__(self, source: Source, folder: ChannelFolder | None) -> None:
        self.folder, self.directory = folder, directory_above(source)
        self.threads: dict[str, dict[str, list[Message]]] = defaultdict(dict)
        """By thread, and then by the file that holds them, earliest first."""
        self.amended: dict[str, Record | None] = {}
        """By its stamp, the last version of each post that was edited, and None for one that was deleted."""
        days = list(filter(None, map(source.nearby, folder.names if folder else ())))
        for day in days:
            # An edit or a deletion is logged on the day when it was made. A file that cannot be read says so itself.
            with suppress(UnreadableError, OSError):
                if any(_AMENDS.search(line) for line in day.lines()):
                    self.amended |= filter(None, (_amendment(as_object(item)) for _, item in json_items(day)))
        for day in days:
            with suppress(UnreadableError, OSError):
                for message in _messages(day, self, Counter(), only_threads=True):
                    self.threads[message.thread_id or ""].setdefault(day.name, []).append(message)


_latest: list[_Channel] = []


def _channel_of(source: Source) -> _Channel:
    folder = source.facts.get("channel_folder")
    channel = next((known for known in _latest if folder and known.folder is folder), None) or _Channel(source, folder)
    _latest[:] = [channel]
    return channel


def recognises(source: Source) -> bool:
    if source.suffix != ".json" or source.head.lstrip().startswith("{") or not _STAMP.search(source.head):
        return False
    return any(sign.search(source.head) for sign in _SIGNS)


def _amendment(fields: Record) -> tuple[str, Record | None] | None:
    """For an entry that logs an edit or a deletion, return the stamp of its post and what that post is now."""
    subtype, original = as_string(fields.get("subtype")), as_object(fields.get("original"))
    if subtype in _DELETED:
        return _stamp(fields.get("deleted_ts") or original.get("ts")) or "", None
    if subtype != "message_changed":
        return None
    # Exports with edit logs give the new text bare and the first stamp inside `original`.
    edited = as_object(fields.get("message")) or fields | {"subtype": "", "ts": original.get("ts") or fields.get("ts")}
    return _stamp(edited.get("ts")) or "", edited


def _posts(source: Source, amended: Mapping[str, Record | None], left_out: Counter[str]) -> Iterable[_Post]:
    posts: dict[str, _Post] = {}
    for line, item in json_items(source):
        stamp, fields = _amendment(as_object(item)) or (_stamp(as_object(item).get("ts")), as_object(item))
        if fields is None:
            posts.pop(stamp or "", None)
            left_out["deleted"] += 1
        elif not stamp:
            left_out["unknown_entry"] += 1
        elif (latest := amended.get(stamp, fields)) is not None:
            left_out["earlier_version"] += stamp in posts
            thread = _stamp(fields.get("thread_ts")) or (posts[stamp].thread if stamp in posts else None)
            posts[stamp] = _Post(line, stamp, thread, latest)
    return posts.values()


def _stamp(value: object) -> str | None:
    return f"{value:.6f}" if isinstance(value, float) else as_text(value)


def _with_its_comment(fields: Record) -> Record:
    """A comment on a file keeps its words and its author apart, and `text` only announces it."""
    comment = as_object(fields.get("comment")) or as_object(as_object(fields.get("file")).get("initial_comment"))
    if not as_text(comment.get("comment")):
        return fields
    return fields | {"text": comment["comment"], "user": comment.get("user") or fields.get("user")}


def _messages(source: Source, channel: _Channel, left_out: Counter[str], only_threads: bool = False) -> list[Message]:
    posts, directory = list(_posts(source, channel.amended, left_out)), channel.directory
    threads = {post.thread for post in posts}
    messages: list[Message] = []
    for line, stamp, thread, fields in posts:
        thread = thread or (stamp if stamp in threads or fields.get("reply_count") else None)
        if only_threads and not thread:
            continue
        fields = _with_its_comment(fields)
        sender = as_text(fields.get("user"), fields.get("bot_id"))
        profile = directory.profiles.get(sender or "") or profile_of("", {"profile": fields.get("user_profile")})
        subtype, text = as_string(fields.get("subtype")), text_of(fields, directory.names)
        left_out["attachment"] += bool(fields.get("files"))
        is_spoken = subtype in _SPOKEN
        messages.append(
            Message(
                stamp,
                "user" if is_spoken else "system",
                text,
                line,
                parse_time(stamp),
                speaker=as_text(
                    profile.name, fields.get("username"), as_object(fields.get("bot_profile")).get("name"), sender
                ),
                speaker_id=sender,
                is_bot=profile.is_bot or subtype == "bot_message" or bool(fields.get("bot_id") and not profile.name),
                thread_id=thread,
                machine_reason="service_notice" if not is_spoken else None if text else "no_text",
            )
        )
        carrier = messages[-1]
        for part, shared in enumerate(shared_in(fields), 1):
            author, words = as_text(shared.get("author_id")), text_of(shared, directory.names)
            name = as_text(directory.names.get(author or ""), shared.get("author_name"), shared.get("author_subname"))
            messages += [forwarded(carrier, words, name, author, part)] if words else []
    return sorted(messages, key=lambda message: message.message_id.zfill(20))


def read(source: Source) -> Iterator[Document]:
    """A thread is a document of its own, whole in the file where it begins. Later files hold mere copies of theirs."""
    channel, left_out = _channel_of(source), Counter[str]()
    directory, folder = channel.directory, tidy(source.location.parent.name)
    room = directory.rooms.get(folder, Room())
    if directory.is_damaged:
        source.notice = ("bad_directory", "A list of users or channels is damaged, so names may be missing.")
    elif not room.chat_type:
        source.notice = ("unlisted_channel", "No list names its folder, so it is private. Name the whole export.")

    def document(messages: list[Message], part: str, left_out: Counter[str]) -> Document:
        return conversation(
            source,
            messages,
            +left_out,
            (source.corpus.scope or "shared") if room.is_open else "private",
            part=part,
            title=f"#{folder}" if room.chat_type == "channel" else None,
            conversation_id=room.room_id or folder,
            chat_type=room.chat_type,
            channel="slack",
            account=directory.account,
        )

    groups: dict[str, list[Message]] = {"": []}
    for message in _messages(source, channel, left_out):
        groups.setdefault(message.thread_id or "", []).append(message)
    for thread, messages in groups.items():
        if not thread:
            if messages or +left_out:
                yield document(messages, "", left_out)
            continue
        days = channel.threads.get(thread, {})
        if next(iter(days), None) == source.name:
            messages = [message for day in days.values() for message in day]
        # A thread can span files, so a message's number in it stands in for its line.
        for number, message in enumerate(messages, 1):
            message.line = number
        whole = document(messages, thread, Counter())
        whole.copy_rank *= 2  # It outranks an older export's day, in which the parent had no replies yet.
        yield whole


def depends_on(source: Source) -> list[str]:
    return [f"../{name}" for name in (*USER_LISTS, *ROOM_LISTS)] if DAY_FILE.fullmatch(source.name) else []


READER = Reader("slack", recognises, read, depends_on)
