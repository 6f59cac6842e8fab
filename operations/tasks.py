"""What a reader can be asked to do. Each task goes through the same packets, transports and second try."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ..quality.reading import answers
from ..quality.reading.packets import subject_of
from ..quality.reading.taking import Outcome
from ..quality.tidying import changes
from ..quality.tidying.taking import Answered
from ..store.home import Home
from .tidying import take_changes
from .verifying import OF_CASES, take_answers

Taken = TypeVar("Taken", Outcome, Answered)


@dataclass(frozen=True)
class Task(Generic[Taken]):
    kinds: str
    """A pattern for the middle of its packets' names."""
    schema: Callable[[str], dict[str, Any]]
    """The form of the answer to a packet, by its name."""
    take: Callable[[Home, Mapping[str, str], str], list[Taken]]
    """Checks and keeps answers, given by their packets' names, under a reader's name."""
    failure: Callable[[str, str], Taken]
    """Makes the outcome of a packet that has no answer, from its name and the reason."""


def _schema_for(name: str) -> dict[str, Any]:
    if subject_of(name) not in OF_CASES:
        return answers.STRICT_SCHEMA
    from .cases import READINGS

    return READINGS[subject_of(name)].schema


VERIFY = Task(
    "|".join(["prompt", "notes", *OF_CASES]), _schema_for, take_answers, lambda name, why: Outcome(name, problem=why)
)
TIDY = Task("tidy", lambda _: changes.STRICT_SCHEMA, take_changes, lambda name, why: Answered(name, problem=why))
