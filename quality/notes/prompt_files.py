"""A file that a host loads, and the host's limits on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .model import Note

Unit = Literal["characters", "bytes", "lines"]
Loaded = Literal["every_turn", "each_task", "description", "on_demand"]


@dataclass(frozen=True)
class Limit:
    most: int
    unit: Unit = "characters"
    head: float = 1
    """The share of the limit that is kept from the top of a longer file."""
    tail: float = 0
    is_shared: bool = False
    """Whether it is what earlier files left of a total."""
    refuses_writes: bool = False
    """Whether the host cuts nothing, and stops saving instead."""
    is_assumed: bool = False
    """Whether it is a default that can be changed, and the host's settings were nowhere in sight."""


@dataclass(frozen=True)
class PromptFile:
    note: Note
    host: str
    limits: Sequence[Limit] = ()
    loaded: Loaded = "every_turn"
    """`description` is for a skill, and `on_demand` for a file that loads for work in some folders or when it is asked for."""
    skips_comments: bool = False
    """Whether front matter and comments on lines of their own are left out."""

    @property
    def is_always_loaded(self) -> bool:
        return self.loaded in ("every_turn", "each_task")


def utf16_length(text: str) -> int:
    """As JavaScript counts, in which an emoji is two characters."""
    return len(text.encode("utf-16-le", "replace")) // 2


def count_or(value: object, default: int) -> int:
    """Return a limit from a host's settings, or the default if it is no positive number."""
    return value if isinstance(value, int) and value > 0 else default
