"""What `memlens doctor` checks of each connection. A host says nothing when a plugin is off, and its turns go on."""

import json
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ..operations.health import Check
from ..query import Memory
from ..serving.connections import Connection, contact_mark, load_connection, record_of, unproven_mark
from ..store.errors import MemlensError
from ..store.home import Home
from .json_settings import is_in_place, read_settings, value_at
from .plans import PLANS, is_outdated

_FORMATS = {"openclaw": "openclaw%", "claude-code": "claude_code%"}
# A session that was open before the connection goes on without it.
_GRACE = timedelta(days=1)
_TURNED_OFF = {
    "openclaw": (
        (("plugins", "enabled"), False),
        (("plugins", "entries", "memlens", "hooks", "allowPromptInjection"), False),
    ),
    "claude-code": ((("disableAllHooks",), True),),
}


def check_connections(home: Home) -> Iterator[Check]:
    for host in PLANS:
        try:
            if connection := load_connection(home, host):
                if connection.edited:
                    yield from list(_faults(home, connection)) or [_last_contact(home, connection)]
                else:
                    yield from list(_gone(home, connection)) or [
                        Check(host, "ok", "It has the verify and tidy skills.")
                    ]
        except MemlensError as error:
            yield Check(host, "problem", str(error))


def _reconnect(home: Home, connection: Connection) -> str:
    flags = {
        "--memory-slot": connection.has_memory_slot,
        "--allow-writes": connection.allow_writes,
        "--allow-destructive": connection.allow_destructive,
    }
    return " ".join([home.command, "connect", connection.host, *(flag for flag, is_on in flags.items() if is_on)])


def _faults(home: Home, connection: Connection) -> Iterator[Check]:
    host, again = connection.host, _reconnect(home, connection)
    if is_outdated(home, connection):
        yield Check(host, "problem", "It was connected by another release of memlens.", again)
    for file in connection.edited:
        document = read_settings(file.path)
        for setting in (setting for setting in file.settings if not is_in_place(document, setting)):
            yield Check(
                host, "problem", f"`{'.'.join(setting.keys)}` in {file.path} is no longer as memlens set it.", again
            )
    path = connection.edited[0].path
    document, edit = read_settings(path), f"$EDITOR {shlex.quote(str(path))}"
    for keys, value in _TURNED_OFF[host]:
        if value_at(document, *keys) is value:
            yield Check(host, "problem", f"`{'.'.join(keys)}` is {json.dumps(value)}, so the hooks do nothing.", edit)
    allowed, denied = (value_at(document, "plugins", key) or () for key in ("allow", "deny"))
    if "memlens" in denied or (allowed and "memlens" not in allowed):
        yield Check(host, "problem", "`plugins.allow` or `plugins.deny` keeps the plugin out.", edit)
    if host == "openclaw" and (mark := unproven_mark(home)).exists():
        detail = (
            f"The owner gets no hints from the agent {mark.read_text(encoding='utf-8')!r} in the gateway. OpenClaw says who "
            'the owner is only where our tools are allowed: add "memlens" to its `tools.allow` or `tools.alsoAllow`.'
        )
        yield Check(host, "problem", detail, edit)
    yield from _gone(home, connection)


def _gone(home: Home, connection: Connection) -> Iterator[Check]:
    if missing := [path for path in (*connection.created, _python_of(home, connection)) if not path.exists()]:
        yield Check(connection.host, "problem", f"{missing[0]} is gone.", _reconnect(home, connection))


def _python_of(home: Home, connection: Connection) -> Path:
    if connection.python:
        return connection.python
    if connection.host == "claude-code":
        return Path(connection.edited[1].settings[0].value["command"])
    written = home.hosts / "openclaw" / "connection.json"
    return Path(json.loads(written.read_bytes())["command"][0]) if written.exists() else written


def _last_contact(home: Home, connection: Connection) -> Check:
    host, mark = connection.host, contact_mark(home, connection.host)
    since = datetime.fromtimestamp((mark if mark.exists() else record_of(home, host)).stat().st_mtime, UTC)
    detail = (
        f"It last called on {since:%Y-%m-%d %H:%M} UTC" if mark.exists() else "It is set up, and has not called yet"
    )
    query = """select max(sent_at) from messages join documents using (document_id) join sources using (source_id)
        where role = 'user' and not is_machine and format like ?"""
    said_at = Memory(home.root).sql(query, [_FORMATS[host]]).item() if home.snapshot_pointer.exists() else None
    if said_at and said_at > since + _GRACE:
        return Check(
            host, "problem", f"{detail}, though it had a turn on {said_at:%Y-%m-%d}.", _reconnect(home, connection)
        )
    return Check(host, "ok", f"{detail}.")
