"""The notes that the agent takes for how things are now, kept ready for checking writes against."""

from datetime import UTC, datetime
from pathlib import Path

from ...analysis.view import View
from ...models.terms import TermIndex
from ...sources.parsing.times import find_date
from ...sources.tools.memory_files import is_memory_file
from ..notes.hosts import find_loaded_files
from ..notes.loading import load_notes
from ..notes.model import Period
from ..notes.roles import assign_roles

EARLIER = Period(None, datetime(2000, 1, 1, tzinfo=UTC))
"""Whatever its date, a line that is there was written before the one that is being checked."""


class StandingNotes:
    """Made once for each view. Daily notes, which are most of a memory, are never loaded."""

    def __init__(self, view: View) -> None:
        rows = view.frame(
            """select agent, document_id, root, path, document_id in (select document_id from prompt_files where loaded != 'description')
            from documents join corpora using (corpus) where kind = 'note' and text is not null"""
        ).rows()
        wanted: dict[str, list[str]] = {}
        for agent, document_id, root, path, is_prompt in rows:
            if is_prompt or (is_memory_file(str(Path(root, path))) and not find_date(path)):
                wanted.setdefault(agent, []).append(document_id)
        self.notes = [note for agent, ids in wanted.items() for note in load_notes(view, agent, ids)]
        assign_roles(self.notes, find_loaded_files(self.notes))
        lines = [line for note in self.notes if note.is_standing for line in note.lines]
        for line in lines:
            line.written = EARLIER
        self.index = TermIndex([line for line in lines if line.is_prose and not line.is_marked_outdated])
