"""Run the rules over the notes and transcripts, one agent at a time. A run and `memlens check` both do this."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from ...store.cleaning.expunged import Cleaner
from ...store.cores import on_all_cores
from ...store.journal.database import Journal
from ...store.journal.decided import decided_before_rules
from ...store.journal.tidyings import recent_rewrites
from ...store.stages import Build
from ..linter.agent_notes import AgentNotes
from ..linter.rows import Rows
from ..linter.running import Linter, Raised
from ..linter.transcripts import Transcripts
from ..notes.budget import prompt_file_rows
from ..notes.earlier import Changes, earlier_versions
from ..notes.store import NoteStore
from ..notes.todos import todo_rows
from ..reading.ledger import Ledger
from ..reading.places import Places


class _OfAnAgent(NamedTuple):
    findings: list[dict[str, Any]]
    prompt_files: list[dict[str, Any]]
    todos: list[dict[str, Any]]
    standing_lines: list[dict[str, Any]]
    verdicts: list[dict[str, Any]]
    linter_silenced: int
    linter_problems: list[str]


@dataclass
class Audit:
    """Gathers the rows of `findings`, `prompt_files`, `todos`, `standing_lines` and `line_verdicts`."""

    store: NoteStore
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

    def run(self, agents: Collection[str] | None = None) -> None:
        """Run the rules about notes and transcripts, by default for every agent."""
        chosen, build = self.store.agents() if agents is None else list(agents), self.store.build
        query = "select distinct agent from documents where kind = 'conversation'"
        with_transcripts = {agent for (agent,) in build.warehouse.rows(query)} if build else set()
        audit_one = partial(self._of_agent, Places(self.store), with_transcripts)
        # A warehouse cannot be shared with other processes.
        sizes = [0 if build else sum(len(note.text) for note in self.store.notes(agent)) for agent in chosen]
        for _, found in on_all_cores(audit_one, chosen, sizes):
            self._findings += found.findings
            self.prompt_files += found.prompt_files
            self.todos += found.todos
            self.standing_lines += found.standing_lines
            self.verdicts += found.verdicts
            self.linter.silenced += found.linter_silenced
            self.linter.problems += [one for one in found.linter_problems if one not in self.linter.problems]

    def _of_agent(self, places: Places, with_transcripts: Collection[str], agent: str) -> _OfAnAgent:
        """It may run in another process, so it changes nothing here."""
        (memory,) = agents_notes(self.store, self.now, [agent])
        linter, ledger = (
            replace(self.linter, silenced=0, problems=[]),
            Ledger(self.journal, places, agent, memory.notes),
        )
        memory.verdicts, memory.rewrites = ledger.verdicts, recent_rewrites(self.journal, agent)
        if self.since:
            memory.earlier = dict(earlier_versions(memory, self.since, Cleaner.load(self.journal).text))
        raised = linter.lint_notes(memory)
        if agent in with_transcripts and self.store.build:
            raised += linter.run("transcripts", Transcripts(self.store.build.warehouse, memory))
        if self.since:
            is_new = Changes(memory, self.since, Cleaner.load(self.journal).text).have_caused
            raised = [one for one in raised if is_new(one.finding)]
        return _OfAnAgent(
            self._rows(raised, {note.document_id: note.text for note in memory.notes}.get),
            list(prompt_file_rows(memory.loaded)),
            list(todo_rows(memory.notes, self.now)),
            list(ledger.standing_line_rows()),
            list(ledger.verdict_rows()),
            linter.silenced,
            linter.problems,
        )

    def run_on_warehouse(self, build: Build) -> None:
        """Run the rules that need the judges' answers or the journal."""
        query = "select min(text) from documents where document_id = ?"
        raised = self.linter.run("warehouse", build)
        self._findings += self._rows(raised, lambda key: build.warehouse.rows(query, [key])[0][0])

    def _rows(self, raised: list[Raised], text_of: Callable[[str], str | None]) -> list[dict[str, Any]]:
        rows = Rows(text_of, self.now)
        return [rows.row(*one) for one in raised]

    def findings(self) -> list[dict[str, Any]]:
        rows, nth = [], Counter[str]()
        for row in _with_earlier_keys(self._findings, self.journal):
            # The same text can be at fault twice in one file.
            nth[key := row["finding_id"]] += 1
            rows.append(row | {"finding_id": f"{key}-{nth[key]}" if nth[key] > 1 else key, "first_seen_at": self.now})
        return rows


def _with_earlier_keys(rows: list[dict[str, Any]], journal: Journal) -> list[dict[str, Any]]:
    """What was dismissed or deferred under formats 1 and 2 stays so, when another rule of that kind raises its block now."""
    keys = {row["content_key"] for row in rows}
    earlier = {place: key for place, key in decided_before_rules(journal).items() if key not in keys}
    decided = {row["content_key"] for row in journal.rows("select content_key from decisions")} if earlier else set()
    for row in (row for row in rows if earlier and row["content_key"] not in decided and row["kind"] != "secret"):
        if key := next(filter(None, (earlier.get((row["kind"], block)) for block in row["quoted_ids"])), None):
            row |= {"content_key": key, "finding_id": key[:12]}
    return rows


def agents_notes(store: NoteStore, now: datetime, agents: Collection[str] | None = None) -> Iterator[AgentNotes]:
    """One agent's notes are in memory at a time."""
    paths = defaultdict[str, dict[str, bool]](dict)
    for row in (row for row in store.sources if row["configured_corpus"] in store.whole_corpora):
        paths[row["configured_corpus"]][row["path"]] = row["status"] == "read"
    for agent in store.agents() if agents is None else agents:
        notes = store.notes(agent)
        own = {note.corpus: paths[note.corpus] for note in notes if note.corpus in paths}
        memory = AgentNotes(agent, notes, store.settings, now, store.secrets(agent), own)
        store.read_ahead(note for note in notes if note.role != "other" or note.is_loaded)
        yield memory
