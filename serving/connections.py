"""What `memlens connect` did for a host, kept in the home, and when that host last called."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ..store.errors import MemlensError
from ..store.home import Home, write_atomically


class Setting(BaseModel):
    """One value in a host's JSON file."""

    keys: list[str]
    value: Any
    is_list_item: bool = False
    """Whether it is added to a list there, and not put in its place."""


class EditedFile(BaseModel):
    path: Path
    settings: list[Setting]
    replaced: list[Setting] = []
    """The values that were there before."""
    backup: Path | None = None
    """None where there was no file."""
    digest: str = ""
    """Of the file as it was left."""


class Connection(BaseModel):
    host: str
    allow_writes: bool = False
    allow_destructive: bool = False
    has_memory_slot: bool = False
    python: Path | None = None
    """The interpreter that a skill runs, where no setting of the host names it."""
    edited: list[EditedFile] = []
    created: dict[Path, str] = {}
    """New files, each with the digest of what was written."""


def record_of(home: Home, host: str) -> Path:
    return home.hosts / f"{host}.json"


def load_connection(home: Home, host: str) -> Connection | None:
    try:
        return Connection.model_validate_json(record_of(home, host).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise MemlensError(
            f"{record_of(home, host)} is damaged. Delete it, and run `memlens connect {host}`."
        ) from None


def save_connection(home: Home, connection: Connection) -> None:
    home.hosts.mkdir(exist_ok=True)
    write_atomically(record_of(home, connection.host), connection.model_dump_json(indent=2))


def contact_mark(home: Home, host: str) -> Path:
    return home.hosts / f"{host}.called"


def note_contact(home: Home, host: str) -> None:
    with suppress(OSError):
        contact_mark(home, host).touch()


def unproven_mark(home: Home) -> Path:
    """It names an agent for whose last turn in OpenClaw's gateway the host did not say whether the owner began it."""
    return home.hosts / "openclaw.unproven"


def note_proof(home: Home, agent: str, is_told: bool) -> None:
    mark = unproven_mark(home)
    with suppress(OSError):
        if not is_told:
            write_atomically(mark, agent)
        elif mark.read_text(encoding="utf-8") == agent:
            mark.unlink()
