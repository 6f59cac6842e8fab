"""All that memlens can show a reader beside one agent's statements."""

import json
import re
from collections.abc import Collection, Iterator
from datetime import UTC
from functools import cached_property
from pathlib import Path, PurePosixPath

from ...sources.parsing.times import find_date
from ..code.mentions import paths_in
from ..linter.agent_notes import AgentNotes
from ..notes.model import Line, Period
from ..notes.store import NoteStore
from .code_evidence import CodeEvidence
from .ledger import Ledger
from .places import COMMITS, Passage, text_hash
from .related import Related, related_passages
from .rendering import is_too_long
from .statements import says_something

AGENT_TRANSCRIPTS = ("openclaw_jsonl", "openclaw_sqlite", "claude_code", "codex", "gemini_cli", "hermes")
_SAID = """select m.corpus, m.path, line, string_agg(m.text, chr(10) order by position), min(sent_at)
    from messages m join documents d using (document_id) join sources s using (source_id)
    where m.agent = $agent and m.role = 'user' and not is_machine and line is not null and d.text is null
        and (list_contains($formats, s.format) or list_contains($approved, m.corpus))
        and m.message_id not in (select unnest(message_ids) from quarantine where agent = $agent)
    group by all order by 1, 2, 3"""
_STATE_FILE = re.compile(r"[.](?:json|ya?ml|toml)$")
_LARGEST_STATE_FILE = 4000
# Redaction finds most secrets, and a file that is made for them is not worth the rest.
_MAY_HOLD_SECRETS = re.compile(r"(?i)secret|cred|token|auth|key|passw|cookie|wallet|env|config|settings|openclaw\.json")
_PLAIN_NOTES = ("markdown", "text")
_RECENT_NOTES, _RECENT_COMMITS = 10, 25
# From this score a passage that appears after a line was read has the line read again.
_NEW_EVIDENCE = 0.4


class Evidence:
    """An agent's own notes may be shown, and those in the `named` paths. Only `approved` corpora show mail and chats."""

    def __init__(
        self, store: NoteStore, memory: AgentNotes, ledger: Ledger, approved: Collection[str], named: Collection[Path]
    ) -> None:
        self._store, self._memory, self._approved, self.ledger = store, memory, approved, ledger
        own = {one.note.corpus for one in memory.loaded if not one.note.is_skill}
        asked = {note for note in memory.notes if note.root and any(map(note.location.is_relative_to, named))}
        self._notes = [
            note
            for note in memory.notes
            if note.text
            and (note.corpus in approved or (note.format in _PLAIN_NOTES and (note.corpus in own or note in asked)))
        ]
        self._shown = set(self._notes)
        self.code = CodeEvidence(memory, ledger.places.places)
        self.lines = [line for line in ledger.keys if line.note in self._shown and (line.note in asked or not named)]

    def is_shown(self, passage: Passage) -> bool:
        """Whether it may go into a packet. A reader with tools can have cited what may not."""
        if passage.line:
            return passage.line.note in self._shown
        return any((one.corpus, one.place) == (passage.corpus, passage.place) for one in (*self._said, *self._commits))

    @cached_property
    def _commits(self) -> list[Passage]:
        corpora = dict.fromkeys(line.note.corpus for line in self.lines)
        return [one for corpus in corpora for one in self.ledger.places.places.passages(corpus, COMMITS).values()]

    @cached_property
    def _said(self) -> list[Passage]:
        named = {"agent": self._memory.agent, "formats": list(AGENT_TRANSCRIPTS), "approved": [*self._approved, ""]}
        rows = self._store.build.warehouse.rows(_SAID, named) if self._store.build else []
        return [Passage(corpus, path, line, text, Period(time, time)) for corpus, path, line, text, time in rows]

    @cached_property
    def related(self) -> dict[Line, list[Related]]:
        of_notes = [Passage.of(line) for note in self._notes for line in note.lines if says_something(line)]
        return related_passages(self.lines, [*of_notes, *self._said, *self._commits]) if self.lines else {}

    @cached_property
    def recent(self) -> list[Passage]:
        """The latest commits and daily notes, the newest first. What ended a status often shares no word with it."""
        dated = [(found[0], note) for note in self._notes if note.role == "history" and (found := find_date(note.path))]
        newest = [note for _, note in sorted(dated, key=lambda pair: pair[0], reverse=True)[:_RECENT_NOTES]]
        lines = [Passage.of(line) for note in newest for line in note.lines if says_something(line)]
        # Scheduled commits differ only in their time.
        commits = {re.sub(r"\d", "", one.text): one for one in self._commits[-10 * _RECENT_COMMITS :]}
        return [*sorted(commits.values(), key=lambda one: -one.number)[:_RECENT_COMMITS], *lines]

    @cached_property
    def _state_files(self) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for row in self._store.sources:
            is_unread = row["reason"] in ("not_memory", "unsupported_format")
            is_small = row["size_bytes"] is not None and row["size_bytes"] <= _LARGEST_STATE_FILE
            if (
                is_unread
                and is_small
                and _STATE_FILE.search(path := row["path"])
                and not _MAY_HOLD_SECRETS.search(path)
            ):
                found.setdefault((row["corpus"], PurePosixPath(path).name), []).append(path)
        return found

    def state(self, line: Line) -> Iterator[Passage]:
        """Yield the lines of the small state files that this line names."""
        corpus = line.note.corpus
        for named in paths_in(line) if self._state_files else ():
            paths = self._state_files.get((corpus, PurePosixPath(named).name), ())
            fitting = [path for path in paths if f"/{named}".endswith(f"/{path}") or path.endswith(f"/{named}")]
            if len(fitting) == 1:
                yield from self.ledger.places.places.passages(corpus, fitting[0]).values()

    def facts(self, line: Line) -> list[str]:
        """What memlens has looked up about the paths and commands that it names."""
        return [*self._memory.facts(line), *self.code.staleness(line)]

    def seen(self, line: Line) -> list[str]:
        """Return hashes of what is known about a line now. Its reading keeps them, so that what is new can be told."""
        return [*(text_hash(one.passage.text) for one in self.related[line]), *self._circumstances(line)]

    def _circumstances(self, line: Line) -> list[str]:
        found = find_date(line.text) if not line.is_dated_entry else None
        has_passed = [f"{found[0]} has passed"] if found and found[0].replace(tzinfo=UTC) < self._memory.now else []
        state, code = ("\n".join(one.text for one in own) for own in (self.state(line), self.code.code(line)))
        return [text_hash(text) for text in (*self._memory.facts(line), *has_passed, state, code) if text]

    @cached_property
    def orders(self) -> list[Passage]:
        """Files such as `HEARTBEAT.md` and `TOOLS.md`, which the agent acts on beside its prompt."""
        notes = (note for note in self._notes if note.gives_orders and note.role != "prompt")
        return [Passage.of(line) for note in notes for line in note.lines if says_something(line)]

    @cached_property
    def due(self) -> dict[Line, list[Passage]]:
        """The lines that are to be read, each with the passages that have appeared since it last was."""
        lines = (line for line in self.lines if not is_too_long(line))
        return {line: news for line in lines if (news := self._news(line)) is not None}

    def _news(self, line: Line) -> list[Passage] | None:
        """Return None if the line need not be read."""
        if not (reading := self.ledger.readings.get(line)):
            return []
        seen = set(json.loads(reading["seen"]))
        best = (one.passage for one in self.related[line][:2] if one.score >= _NEW_EVIDENCE)
        new = [passage for passage in best if text_hash(passage.text) not in seen]
        return new if new or not seen.issuperset(self._circumstances(line)) else None
