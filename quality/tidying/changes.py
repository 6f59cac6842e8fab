"""The form of a reader's answer, and a change as memlens holds it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from ..notes.model import Line, Note
from ..reading.answers import strict_object

Place = tuple[Note, int]


class Proposal(BaseModel):
    """A change that has not been checked."""

    lines: Annotated[list[Annotated[str, Field(max_length=1000)]], Field(min_length=1, max_length=100)]
    text: Annotated[str, Field(max_length=50_000)] | None = None
    move_to: Annotated[str, Field(max_length=200)] | None = None


class TidyAnswer(BaseModel):
    reader: Annotated[str, Field(min_length=1, max_length=200)] = "an unnamed reader"
    changes: Annotated[list[Any], Field(max_length=1000)]
    """Each is checked on its own, so that one bad change does not cost the others."""


STRICT_SCHEMA = strict_object(
    reader={"type": "string"},
    changes={
        "type": "array",
        "items": strict_object(
            lines={"type": "array", "items": {"type": "string"}},
            text={"type": "string"},
            move_to={"type": ["string", "null"]},
        ),
    },
)


@dataclass(frozen=True, eq=False)
class Change:
    """Takes some lines out, and puts `text` where the first run of them was."""

    change_id: str
    runs: Sequence[tuple[Note, range]]
    text: str = ""
    move_to: str = ""
    """The note that gets the old lines word for word, as the pointer to it writes it."""

    @property
    def note(self) -> Note:
        return self.runs[0][0]

    @property
    def places(self) -> set[Place]:
        return {(note, number) for note, numbers in self.runs for number in numbers}

    def lines(self) -> Iterator[Line]:
        return (line for note, numbers in self.runs for line in note.lines if line.number in numbers)

    def __str__(self) -> str:
        return ", ".join(f"{note.path}:{span(numbers)}" for note, numbers in self.runs)


def span(numbers: range) -> str:
    return f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0])
