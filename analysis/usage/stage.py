"""The stage that keeps `memory_events` and `standing_instructions`. It runs no model."""

from ...store.journal.cases import cases_mark
from ...store.journal.database import Journal
from ...store.stages import Build, Metrics, Stage
from ...store.tables.usage import MEMORY_EVENTS, STANDING_INSTRUCTIONS
from ..responses.said import read_messages
from .events import event_rows
from .instructions import instruction_rows
from .note_files import NoteFiles


def _update(build: Build) -> Metrics:
    warehouse, events, instructions = build.warehouse, [], []
    journal = Journal(build.home)
    readings = read_messages(warehouse, journal)
    for (agent,) in warehouse.rows("select distinct agent from documents where kind = 'conversation' order by 1"):
        files = NoteFiles(warehouse, agent)
        own = list(event_rows(warehouse, agent, files))
        events += own
        instructions += instruction_rows(warehouse, agent, files, own, readings, journal)
    warehouse.replace(MEMORY_EVENTS, events)
    warehouse.replace(STANDING_INSTRUCTIONS, instructions)
    return {"events": len(events), "instructions": len(instructions)}


TRACE_USAGE = Stage(
    "trace_usage",
    (MEMORY_EVENTS, STANDING_INSTRUCTIONS),
    _update,
    group="5_audit",
    reads=("corpora", "documents", "messages", "tool_calls", "chunks", "packed_blocks"),
    version=2,
    watch=lambda build: cases_mark(Journal(build.home), "chats"),
    before_pruning=_update,
)
