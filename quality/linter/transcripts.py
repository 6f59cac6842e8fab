"""One agent's transcripts, as the rules about its use of memory read them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ...analysis.usage.note_files import NoteFiles
from ...analysis.usage.note_lines import NoteLines
from ...sources.tools.touches import FILE_READERS
from ...store.queries import Queries
from ..notes.model import Line
from .agent_notes import AgentNotes
from .rule import Row, at_lines, counted

_TURNS_CITED = 20
_ONLY_LOOKS = re.compile(r"search|fetch|grep|glob|_get|status|list|^message$|^tts$|^image$")
_TURN = """with person as (from messages where agent = $agent and document_id = $document and role = 'user' and not is_machine)
    select name, outcome, details from tool_calls where agent = $agent and document_id = $document
        and position > coalesce((select max(position) from person where position <= $position), -1)
        and position < coalesce((select min(position) from person where position > $position), 1e18)"""
_MISSING = re.compile(r"(?i)ENOENT|no such file|does not exist|not found")
_DAILY_NOTE = re.compile(r"\d{4}-\d\d-\d\d|\*")


@dataclass
class Transcripts:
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

    @cached_property
    def recalls(self) -> dict[str, list[Row]]:
        """The searches and reads of memory whose outcome is known, by the tool or the file."""
        tried: dict[str, list[Row]] = defaultdict(list)
        for event in self.events:
            # Agents are told to read today's note, which often is not there yet.
            is_routine_miss = _MISSING.search(event["error"] or "") and _DAILY_NOTE.search(event["path"] or "")
            if event["outcome"] not in ("ok", "failed") or is_routine_miss:
                continue
            if event["action"] == "search" and event["via"] == "memory_tool":
                tried[f"`{event['tool']}`"].append(event)
            elif event["action"] == "read" and event["via"] != "shell":  # A command can fail for any other part of it.
                tried[f"Reading {file_name(event['path'])}"].append(event)
        return tried

    @cached_property
    def events_by_file(self) -> dict[str, list[Row]]:
        by_path: dict[str, list[Row]] = defaultdict(list)
        for event in self.events:
            # A file that a failed write never made is not a note.
            if event["note_id"] or (event["outcome"] == "failed" and self.files.covers(None)):
                by_path[event["path"] or event["tool"]].append(event)
        return by_path

    def could_have_saved(self, message: Row) -> bool:
        """Whether that turn ran a script, a subagent or a job, whose writes the record would not show."""
        calls = self.rows(_TURN, document=message["document_id"], position=message["position"])
        names = (call["name"].lower() for call in calls if call["outcome"] in ("ok", "unknown"))
        return any(name not in FILE_READERS and not _ONLY_LOOKS.search(name) for name in names)

    def prompted_by(self, event: Row) -> str:
        """The request is cited and not quoted, so that erasing its sender leaves nothing of it in a finding."""
        query = """select corpus || ':' || path || ':' || line as citation from messages
            where agent = $agent and document_id = $document and message_id = $message order by position limit 1"""
        found = self.rows(query, document=event["document_id"], message=event["message_id"])
        return f"\nThe request behind them is at {found[0]['citation']}." if found else ""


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
