"""What a session's key and stored entry say about it."""

from dataclasses import dataclass

from ..parsing.json_lines import Record, as_object, as_text

_CHAT_TYPES = {"direct": "direct", "dm": "direct", "group": "group", "channel": "channel", "room": "channel"}


@dataclass(frozen=True)
class Session:
    chat_type: str | None = None
    channel: str | None = None
    account: str | None = None
    title: str | None = None
    machine_reason: str | None = None


def describe(key: str | None, entry: Record) -> Session:
    # Peer ids may contain colons, so a key is read from the left only as far as its kind.
    parts = (key or "").split(":")
    parts = parts[2:] if parts[0] == "agent" else parts
    kind_at = next((at for at, part in enumerate(parts[:3]) if part in _CHAT_TYPES), None)
    first = parts[0] if parts else ""
    from_key = "direct" if first == "main" else None if kind_at is None else _CHAT_TYPES[parts[kind_at]]
    stored = _CHAT_TYPES.get(as_text(entry.get("chatType")) or "")
    origin = as_object(entry.get("origin"))
    return Session(
        # Where the two disagree, the one that keeps the chat private wins.
        chat_type="direct" if "direct" in (from_key, stored) else stored or from_key,
        channel=as_text(first if kind_at else None, entry.get("channel"), origin.get("provider")),
        account=as_text(entry.get("accountId"), parts[1] if kind_at == 2 else None, origin.get("accountId")),
        title=as_text(entry.get("label"), entry.get("displayName"), entry.get("subject")),
        machine_reason=_machine_reason(first),
    )


def _machine_reason(kind: str) -> str | None:
    if kind.startswith("dreaming-narrative"):
        return "dreaming"
    return {"cron": "cron", "hook": "system_event", "subagent": "other_agent"}.get(kind)
