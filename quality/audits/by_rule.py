"""The audits that need no model and no judge. The pipeline and `memlens check` both run them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl

from ...sources.history.git import Repositories
from ...store.stages import Build
from ...store.tables.audits import FINDINGS
from .detectors import audit_notes, audit_usage
from .exposure import find_denylisted, find_secrets
from .finding import AgentNotes, Finding
from .front_matter import find_bad_front_matter
from .hosts import find_prompt_files
from .links import LinkTargets, find_broken_links
from .loading import load_messages, load_notes
from .prompt_files import prompt_file_rows
from .roles import assign_roles
from .todos import todo_rows
from .usage.record import Record

_DETECTORS_OF_TABLES = (find_secrets, find_denylisted, find_bad_front_matter)


@dataclass
class Audit:
    """Gathers the rows of `findings`, `prompt_files` and `todos`."""

    build: Build
    now: datetime
    decided: frozenset[str] = frozenset()
    """The content keys that have a decision."""
    reconsider: Callable[[list[Finding]], list[Finding]] = lambda findings: findings
    """Is given each batch of findings before they are kept."""
    prompt_files: list[dict[str, Any]] = field(default_factory=list)
    todos: list[dict[str, Any]] = field(default_factory=list)
    _findings: list[dict[str, Any]] = field(default_factory=list)

    def apply_rules(self) -> None:
        targets = LinkTargets(self.build)
        for memory in agents_notes(self.build, self.now, self.decided):
            found = list(audit_notes(memory))
            dead = {one.lines[0] for one in found if one.kind == "dead_reference" and one.rule != "missing"}
            links = list(find_broken_links(memory, targets, dead))
            linking = {one.lines[0] for one in links}
            self.keep([*links, *(one for one in found if not (one.rule == "missing" and one.lines[0] in linking))])
            self.keep(list(audit_usage(Record(self.build.warehouse, memory), found)))
            self.prompt_files += prompt_file_rows(memory)
            self.todos += todo_rows(memory)
        self.keep([finding for detect in _DETECTORS_OF_TABLES for finding in detect(self.build)])

    def keep(self, findings: list[Finding]) -> None:
        wanted = [finding for finding in findings if finding.kind not in self.build.settings.audit.off_kinds]
        self._findings += [finding.row(self.now) for finding in self.reconsider(wanted)]

    def findings(self) -> pl.DataFrame:
        # The same text can be at fault twice in one file.
        nth = pl.int_range(pl.len()).over("finding_id")
        return pl.DataFrame(self._findings, FINDINGS.polars_schema).with_columns(
            finding_id=pl.when(nth == 0).then("finding_id").otherwise(pl.format("{}-{}", "finding_id", nth + 1)),
            first_seen_at=pl.lit(self.now, pl.Datetime("us", "UTC")),
        )


def agents_notes(build: Build, now: datetime, decided: frozenset[str] = frozenset()) -> Iterator[AgentNotes]:
    """One agent's notes are in memory at a time."""
    warehouse, settings, repositories = build.warehouse, build.settings, Repositories()
    query = "select agent from candidate_chunks where kind = 'note' union select agent from tool_calls order by 1"
    for (agent,) in warehouse.rows(query):
        notes = load_notes(warehouse, settings, agent)
        prompts = find_prompt_files(notes)
        assign_roles(notes, prompts)
        chats = load_messages(warehouse, settings, agent) if any(note.is_standing for note in notes) else []
        yield AgentNotes(agent, notes, prompts, settings, now, chats, repositories, decided)
