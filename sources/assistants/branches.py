"""The active branch of a conversation in which edits and retries made a tree."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime

from ..conversations import ChatEntry
from ..parsing.json_lines import Record
from ..records import Message

_NEVER = datetime.min.replace(tzinfo=UTC)


def active_branch(
    parents: Mapping[str, str | None], tip: str | None, time_of: Callable[[str], datetime | None]
) -> list[str]:
    """From the root to the tip, or to the newest leaf if none is marked. Without any links, the order as written."""
    linked = set(parents.values())
    if not any(linked):
        return list(parents)
    if tip not in parents:
        leaves = [key for key in parents if key not in linked] or list(parents)
        tip = max(reversed(leaves), key=lambda key: time_of(key) or _NEVER)
    branch: dict[str, None] = {}
    while tip and tip in parents and tip not in branch:
        branch[tip] = None
        tip = parents[tip]
    return list(reversed(branch))


def rewound(entries: Iterable[ChatEntry], left_out: Counter[str]) -> Iterator[ChatEntry]:
    """Stubs are kept, so that an older export cannot bring the messages back."""
    for entry in entries:
        entry.is_active = False
        if isinstance(entry, Message):
            left_out["off_branch"] += 1
        yield entry


def along_branch(
    messages: Mapping[str, Record],
    branch: list[str],
    entries_of: Callable[[str, Record, int, Counter[str]], list[ChatEntry]],
    left_out: Counter[str],
) -> list[ChatEntry]:
    """These exports are one long line, so `entries_of` is given a message's number in place of its line."""
    entries: list[ChatEntry] = []
    number, active = 1, set(branch)
    for key in branch:
        if found := entries_of(key, messages[key], number, left_out):
            entries += found
            number += isinstance(found[-1], Message)
    for key, message in messages.items():
        if key not in active:
            entries += rewound(entries_of(key, message, 0, left_out), left_out)
    return entries
