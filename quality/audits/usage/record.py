"""One agent's transcripts, as the audits of its use of memory read them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ....analysis.usage.note_files import NoteFiles
from ....analysis.usage.note_lines import NoteLines
from ....analysis.view import Queries
from ..finding import AgentNotes, Row, at_lines, counted
from ..notes import Line

_TURNS_CITED = 20


@dataclass
class Record:
    database: Queries
    memory: AgentNotes

    def rows(self, query: str, **parameters: object) -> list[Row]:
        """The query names the agent as `$agent`."""
        return [*self.database.frame(query, {"agent": self.memory.agent, **parameters}).to_dicts()]

    @cached_property
    def events(self) -> list[Row]:
        return self.rows("from memory_events where agent = $agent order by happened_at, document_id, position")

    @cached_property
    def instructions(self) -> list[Row]:
        return self.rows("from standing_instructions where agent = $agent order by said_at, document_id, position")

    @cached_property
    def files(self) -> NoteFiles:
        return NoteFiles(self.database, self.memory.agent)

    @cached_property
    def notes(self) -> NoteLines:
        return NoteLines(self.database, self.memory.agent)

    @cached_property
    def _prompt_lines(self) -> dict[tuple[str, int], Line]:
        lines = (line for note in self.memory.notes if note.role == "prompt" for line in note.lines)
        return {(line.note.document_id, one.number): line for line in lines for one in (line, *line.wrapped)}

    def prompt_line(self, document_id: str, number: int) -> Line | None:
        return self._prompt_lines.get((document_id, number))


def place_of(row: Row) -> Row:
    """Return where a row with a citation is reported. What a transcript shows of the agent's work is for the owner."""
    path, _, line = row["citation"].partition(":")[2].rpartition(":")
    return at_lines({**row, "path": path, "scope": "private"}, int(line))


def cited(rows: Sequence[Row]) -> list[str]:
    """Return the latest citations, the last one first."""
    return list(dict.fromkeys(row["citation"] for row in reversed(rows)))[:_TURNS_CITED]


def how_often(rows: Sequence[Row], times: Sequence[datetime]) -> str:
    """For example "3 times in 2 conversations, from 2026-03-01 to 2026-03-09"."""
    first, last = f"{min(times):%Y-%m-%d}", f"{max(times):%Y-%m-%d}"
    when = f"on {first}" if first == last else f"from {first} to {last}"
    if len(rows) == 1:
        return when
    return f"{len(rows):,} times in {counted(len({row['conversation_id'] for row in rows}), 'conversation')}, {when}"


def file_name(path: str | None) -> str:
    return "/".join((path or "memory").replace("\\", "/").split("/")[-2:]).removeprefix("/")
