"""Carry out a plan for a host, and undo it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..serving.connections import Connection, contact_mark, load_connection, record_of, save_connection, unproven_mark
from ..store.hashing import digest
from ..store.home import Home, write_atomically
from ..store.settings.file import load_settings, remember_corpora, resolve_path
from . import json_settings
from .plans import Plan


def is_read_already(home: Home, folder: Path) -> bool:
    places = (resolve_path(home, corpus.path).resolve() for corpus in load_settings(home).corpora.values())
    return any(folder.resolve().is_relative_to(place) for place in places)


def describe(home: Home, plan: Plan) -> Iterator[str]:
    """Raises MemlensError if a file could not be changed."""
    for file in plan.connection.edited:
        json_settings.with_settings(file)
        yield f"In {file.path}" + (", after a backup beside it:" if file.path.exists() else ", which is new:")
        for setting in file.settings:
            yield f"  {'.'.join(setting.keys)} {'gains' if setting.is_list_item else '='} {json.dumps(setting.value)}"
        if file.path.name == "openclaw.json":
            yield "  It is written as plain JSON, so any comments stay only in the backup."
    yield "New files:"
    yield from (f"  {path}" for path in plan.files)
    if plan.corpus and not is_read_already(home, plan.corpus):
        yield f"In {home.settings}: {plan.corpus} becomes a corpus."


def connect(home: Home, plan: Plan) -> None:
    connection = plan.connection
    home.create()
    if earlier := load_connection(home, connection.host):
        disconnect(home, earlier)
    try:
        for path, text in plan.files.items():
            # A skill that the user has edited is theirs.
            if path.is_relative_to(home.root) or not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, text)
                connection.created[path] = digest(text)
        for file in connection.edited:
            json_settings.apply(file)
    finally:
        # Also after a fault, so that `disconnect` can undo the part that was done.
        save_connection(home, connection)
    if plan.corpus and not is_read_already(home, plan.corpus):
        remember_corpora(home, [plan.corpus.resolve()])


def disconnect(home: Home, connection: Connection) -> None:
    """The corpus stays, and so does all that was learnt from it."""
    for file in connection.edited:
        json_settings.undo(file)
    for path, written in connection.created.items():
        with suppress(OSError):
            if digest(path.read_text(encoding="utf-8", errors="replace")) == written:
                path.unlink()
                path.parent.rmdir()
    record_of(home, connection.host).unlink()
    contact_mark(home, connection.host).unlink(missing_ok=True)
    if connection.host == "openclaw":
        unproven_mark(home).unlink(missing_ok=True)
