"""Notice, in a run, that a prompt file was rewritten and lost lines. No old text is kept, so that deleted text stays deleted."""

from collections.abc import Sequence
from typing import Any

from ...sources.history.git import Repositories
from ...store.journal.database import Journal
from ...store.journal.tidyings import record_rewrite
from ...store.stages import Build
from ..notes.loading import load_notes
from ..notes.model import Note
from ..notes.parsing import note_from_text
from ..reading.places import text_hash
from .losses import FEWEST_LOST, Losses

_COMMITS_SEARCHED = 10
_REWRITTEN = f"""select s.document_id, any_value(s.agent),
        list({{line: start_line, text: s.text, verdict: verdict}} order by start_line)
    from standing_lines s join documents d using (document_id) where role = 'prompt' and d.text is not null
    group by 1 having count(*) filter (not contains(d.text, s.text)) >= {FEWEST_LOST}"""


def notice_rewrites(build: Build) -> None:
    """Call it while `standing_lines` still holds the lines of the last audit."""
    for document_id, agent, rows in build.warehouse.rows(_REWRITTEN):
        notes = load_notes(build.warehouse, agent)
        if now := next((note for note in notes if note.document_id == document_id), None):
            faulted = {row["line"] for row in rows if row["verdict"] not in (None, "nothing_found")}
            losses = Losses(notes).between(_as_it_was(now, rows), now)
            lost = [loss.line.raw for loss in losses if loss.is_sure and loss.line.number not in faulted]
            if len(lost) >= FEWEST_LOST:
                commit = _last_commit_with(lost, now) if build.settings.corpora[now.corpus].git else None
                record_rewrite(Journal(build.home), agent, document_id, list(map(text_hash, lost)), commit)


def _last_commit_with(lines: Sequence[str], note: Note) -> str | None:
    if repository := Repositories().holding(note.location.parent):
        path = note.location.relative_to(repository.folder).as_posix()
        for commit in repository.commits_touching(path)[:_COMMITS_SEARCHED]:
            content = repository.content(f"{commit.id}:{path}")
            if 2 * sum(line.encode() in content for line in lines) > len(lines):
                return commit.id
    return None


def _as_it_was(note: Note, rows: Sequence[dict[str, Any]]) -> Note:
    lines: list[str] = []
    for row in rows:
        lines += [""] * (row["line"] - 1 - len(lines)) + row["text"].split("\n")
    before = note_from_text(note.location, "\n".join(lines))
    before.root, before.path = note.root, note.path
    return before
