"""Run the rules over what the warehouse holds, one agent at a time. A run and `memlens check` both do this."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl

from ...store.cleaning.expunged import Cleaner
from ...store.journal.database import Journal
from ...store.journal.decisions import decided_before_rules
from ...store.settings.file import resolve_path
from ...store.stages import Build
from ...store.tables.audits import FINDINGS
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..linter.agent_notes import AgentNotes
from ..linter.rows import Rows
from ..linter.rule import Reads
from ..linter.running import Linter, Raised
from ..linter.transcripts import Transcripts
from ..notes.budget import prompt_file_rows
from ..notes.earlier import Changes, earlier_versions
from ..notes.loading import load_notes
from ..notes.todos import todo_rows
from ..reading.ledger import Ledger
from ..reading.places import Places
from ..tidying.rewrites import recent_rewrites

_AGENTS = """select agent from candidate_chunks where kind != 'conversation'
    union select agent from tool_calls union select agent from redactions order by 1"""
_SECRETS = f"""select r.*, list({{chunk_id: chunk_id, served_as: served_as}} order by position) filter (chunk_id is not null) as blocks,
        min(text_hash) as text_hash
    from (select distinct * from redactions) r left join {ACCEPTED_BLOCKS} c
        on c.document_id = r.document_id and line between start_line and end_line
        and contains(text, '[REDACTED:' || secret_kind || ']')
    group by all order by r.path, line, secret_kind"""


@dataclass
class Audit:
    """Gathers the rows of `findings`, `prompt_files`, `todos`, `standing_lines` and `line_verdicts`."""

    build: Build
    linter: Linter
    now: datetime
    journal: Journal
    since: str | None = None
    """A revision of Git, against which the notes are compared. Findings that it had already are left out."""
    prompt_files: list[dict[str, Any]] = field(default_factory=list)
    todos: list[dict[str, Any]] = field(default_factory=list)
    standing_lines: list[dict[str, Any]] = field(default_factory=list)
    verdicts: list[dict[str, Any]] = field(default_factory=list)
    _findings: list[dict[str, Any]] = field(default_factory=list)

    def run(self, reads: Collection[Reads]) -> None:
        warehouse, places = self.build.warehouse, Places(self.build)
        for memory in agents_notes(self.build, self.now):
            ledger = Ledger(self.journal, places, memory.agent, memory.notes)
            memory.verdicts, memory.rewrites = ledger.verdicts, recent_rewrites(self.journal, memory.agent)
            if self.since:
                memory.earlier = dict(earlier_versions(memory, self.since, Cleaner.load(self.journal).text))
            self.standing_lines += ledger.standing_line_rows()
            self.verdicts += ledger.verdict_rows()
            texts = {note.document_id: note.text for note in memory.notes}
            raised = self.linter.lint_notes(memory) + self.linter.run("transcripts", Transcripts(warehouse, memory))
            if self.since:
                is_new = Changes(memory, self.since, Cleaner.load(self.journal).text).have_caused
                raised = [one for one in raised if is_new(one.finding)]
            self._keep(raised, texts.get)
            self.prompt_files += prompt_file_rows(memory.loaded)
            self.todos += todo_rows(memory.notes, self.now)
        if "warehouse" in reads:
            query = "select min(text) from documents where document_id = ?"
            self._keep(self.linter.run("warehouse", self.build), lambda key: warehouse.rows(query, [key])[0][0])

    def _keep(self, raised: list[Raised], text_of: Callable[[str], str | None]) -> None:
        rows = Rows(text_of, self.now)
        self._findings += [rows.row(*one) for one in raised]

    def findings(self) -> pl.DataFrame:
        # The same text can be at fault twice in one file.
        nth = pl.int_range(pl.len()).over("finding_id")
        return pl.DataFrame(_with_earlier_keys(self._findings, self.journal), FINDINGS.polars_schema).with_columns(
            finding_id=pl.when(nth == 0).then("finding_id").otherwise(pl.format("{}-{}", "finding_id", nth + 1)),
            first_seen_at=pl.lit(self.now, pl.Datetime("us", "UTC")),
        )


def _with_earlier_keys(rows: list[dict[str, Any]], journal: Journal) -> list[dict[str, Any]]:
    """What was dismissed or deferred under formats 1 and 2 stays so, when another rule of that kind raises its block now."""
    keys = {row["content_key"] for row in rows}
    earlier = {place: key for place, key in decided_before_rules(journal).items() if key not in keys}
    decided = {row["content_key"] for row in journal.rows("select content_key from decisions")} if earlier else set()
    for row in (row for row in rows if earlier and row["content_key"] not in decided and row["kind"] != "secret"):
        if key := next(filter(None, (earlier.get((row["kind"], block)) for block in row["quoted_ids"])), None):
            row |= {"content_key": key, "finding_id": key[:12]}
    return rows


def agents_notes(build: Build, now: datetime) -> Iterator[AgentNotes]:
    """One agent's notes are in memory at a time."""
    warehouse = build.warehouse
    secrets, paths = warehouse.frame(_SECRETS).rows_by_key("agent", named=True, include_key=True), _paths(build)
    for (agent,) in warehouse.rows(_AGENTS):
        notes = load_notes(warehouse, agent)
        own = {note.corpus: paths[note.corpus] for note in notes if note.corpus in paths}
        yield AgentNotes(agent, notes, build.settings, now, secrets.get(agent, []), own)


def _paths(build: Build) -> dict[str, dict[str, bool]]:
    """Return the files of each corpus that is a whole folder, and whether each was read."""
    corpora, paths = build.settings.corpora, defaultdict[str, dict[str, bool]](dict)
    whole = {
        name
        for name, root in build.warehouse.rows("select corpus, root from corpora")
        if name in corpora and str(resolve_path(build.home, corpora[name].path).resolve()) == root
    }
    for corpus, path, is_read in build.warehouse.rows("select configured_corpus, path, status = 'read' from sources"):
        if corpus in whole:
            paths[corpus][path] = is_read
    return paths
