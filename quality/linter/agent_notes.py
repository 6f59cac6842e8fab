"""What a rule about notes is given."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from ...store.settings.declared import Settings
from ..notes.hosts import find_loaded_files
from ..notes.links import Links
from ..notes.model import Line, Note
from ..notes.prompt_files import PromptFile
from ..notes.references import References
from ..notes.roles import assign_roles
from ..reading.ledger import Verdict
from .rule import Row


@dataclass
class AgentNotes:
    """One agent's notes. Making it gives each of them its role."""

    agent: str
    notes: Sequence[Note]
    settings: Settings
    now: datetime
    secrets: Sequence[Row] = ()
    """Where each secret was redacted, in a note or a transcript: the columns of `redactions`, and its `blocks`."""
    paths: Mapping[str, Mapping[str, bool]] = field(default_factory=dict)
    """For each corpus that is a whole folder: its files, and whether each was read."""
    earlier: Mapping[Note, Note] = field(default_factory=dict)
    """For a note that is being written over, or has changed since the commit that was asked about: what it was before."""
    verdicts: Sequence[Verdict] = ()
    """What readers have said of these lines, and still holds."""
    rewrites: Sequence[Row] = ()
    """Those that runs have noticed lately, in which a prompt file lost lines."""
    loaded: Sequence[PromptFile] = field(init=False)
    """Every file that a host loads, if only on demand."""
    prompts: Sequence[PromptFile] = field(init=False)
    """Those that are always loaded."""

    def __post_init__(self) -> None:
        self.loaded = find_loaded_files(self.notes)
        self.prompts = [one for one in self.loaded if one.is_always_loaded]
        assign_roles(self.notes, self.loaded)

    def standing_lines(self) -> Iterator[Line]:
        """The lines that the agent takes for how things are now: those of prompt files and curated notes."""
        return (line for note in self.notes if note.is_standing for line in note.lines)

    def memory_notes(self) -> Iterator[Note]:
        """The prompt files, curated notes and daily notes, without a project's other documents."""
        return (note for note in self.notes if note.role != "other")

    @cached_property
    def last_written(self) -> datetime | None:
        """When the agent last wrote to its memory, if that is known."""
        times = (line.written.earliest for note in self.memory_notes() for line in note.lines)
        return max((time for time in times if time and time <= self.now), default=None)

    @cached_property
    def references(self) -> References:
        return References(self.notes, self.settings)

    def facts(self, line: Line) -> list[str]:
        """Say what has been looked up about the paths, commands and names of a line."""
        absent = (
            name
            for project in self.references.instructions
            for name in project.absent_names.get(line, ())
            if not project.code.has_word(name)
        )
        return [
            *(dead.fate for dead in self.references.dead.get(line, ())),
            *(f"`{name}` is nowhere in the code" for name in absent),
        ]

    @cached_property
    def links(self) -> Links:
        return Links(self.notes, self.paths)
