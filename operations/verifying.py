"""Make the packets that are due, and take a reader's answers. Neither needs a model of memlens's own, or a run."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ..quality.audits.linting import agents_notes
from ..quality.linter.agent_notes import AgentNotes
from ..quality.notes.store import NoteStore
from ..quality.reading.checking import Checker
from ..quality.reading.ledger import Ledger
from ..quality.reading.packets import Packet, due_packets, subject_of
from ..quality.reading.places import Places
from ..quality.reading.taking import Outcome, check_answer, record
from ..sources.history.git import asking_once
from ..store.errors import UsageError
from ..store.hashing import digest
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.journal.readings import packet_named, record_packets
from ..store.settings.corpus import Corpus
from ..store.settings.file import load_settings, resolve_path, split_glob
from .afresh import read_afresh

if TYPE_CHECKING:
    from ..quality.reading.evidence import Evidence

UNKNOWN_PACKET = "This home has no such packet from the last 30 days, or its agent's notes are gone."
_OF_NOTES = ("prompt", "curated")
OF_CASES = ("causes", "people", "topics", "chats")
"""In the order in which a budget is spent on them. Conversations have no end, so they come last."""
ROLES = (*_OF_NOTES, *OF_CASES)


@dataclass(frozen=True)
class Due:
    packets: dict[str, Packet]
    """By name, the most harmful first."""
    waiting_lines: int = 0
    """Those that are due, and past the budget."""
    unapproved: Sequence[str] = ()
    """Corpora with standing notes that were left out."""
    unverified_lines: int = 0
    """Of the files that are to be tidied."""


def root_of(home: Home, corpus: Corpus) -> Path:
    return resolve_path(home, corpus.path).resolve()


@contextmanager
def read_sources(
    home: Home, paths: Sequence[Path] = ()
) -> Iterator[tuple[NoteStore, Iterator[tuple[AgentNotes, Ledger]]]]:
    """The files are read again each time, since a verdict counts only against them as they are now."""
    settings, journal = load_settings(home), Journal(home)
    if not settings.corpora:
        raise UsageError("There is no corpus yet. Name the agent's folder: `memlens verify PATH --packets DIR`.")
    roots = {name: root_of(home, corpus) for name, corpus in settings.corpora.items()}
    chosen = {
        name: corpus
        for name, corpus in settings.corpora.items()
        if not paths or any(path.is_relative_to(roots[name]) or roots[name].is_relative_to(path) for path in paths)
    }
    with asking_once(), read_afresh(home, settings.model_copy(update={"corpora": chosen}), journal) as store:
        places, agents = Places(store), agents_notes(store, datetime.now(UTC))
        yield store, ((memory, Ledger(journal, places, memory.agent, memory.notes)) for memory in agents)


def evidence_for(store: NoteStore, memory: AgentNotes, ledger: Ledger, paths: Sequence[Path]) -> "Evidence":
    """Naming `paths` approves the notes in them, and leaves all others unchecked."""
    from ..quality.reading.evidence import Evidence

    listed = store.settings.remote.reading
    approved = [name for name in store.settings.corpora if name in listed or "*" in listed]
    return Evidence(store, memory, ledger, approved, [split_glob(path)[0] for path in paths])


def find_due(
    home: Home,
    paths: Sequence[Path],
    packet_tokens: int,
    max_tokens: int | None,
    roles: Sequence[str] = ROLES,
) -> Due:
    packets: list[Packet] = []
    unapproved: set[str] = set()
    for own, left_out in _due_notes(home, paths, packet_tokens, roles) if set(roles) & set(_OF_NOTES) else ():
        packets += own
        unapproved |= left_out
    packets.sort(key=lambda one: one.role != "prompt")
    # A path inside a corpus asks for those notes alone.
    named = [
        name
        for name, corpus in load_settings(home).corpora.items()
        if any(map(root_of(home, corpus).is_relative_to, paths))
    ]
    subjects = [subject for subject in OF_CASES if subject in roles]
    if subjects and (named or not paths) and home.snapshot_pointer.exists():
        from .cases import due_cases  # It loads DuckDB and Polars, after which notes are parsed on one core only.

        packets += due_cases(home, subjects, named, packet_tokens)
    return Due(*within_budget(packets, max_tokens), sorted(unapproved))


def _due_notes(
    home: Home, paths: Sequence[Path], packet_tokens: int, roles: Sequence[str]
) -> Iterator[tuple[list[Packet], set[str]]]:
    """Yield each agent's packets, and its corpora that were left out."""
    with read_sources(home, paths) as (store, agents):
        for memory, ledger in agents:
            evidence = evidence_for(store, memory, ledger, paths)
            own = [
                one
                for role in _OF_NOTES
                if role in roles
                for one in due_packets(evidence, role, packet_tokens, memory.now)
            ]
            yield own, set() if paths else {line.note.corpus for line in ledger.keys.keys() - evidence.lines}


def within_budget(packets: Sequence[Packet], max_tokens: int | None) -> tuple[dict[str, Packet], int]:
    """Return those that fit, by name, and the number of lines in the others."""
    chosen, tokens, waiting = {}, 0, 0
    for packet in packets:
        if max_tokens is not None and tokens + packet.tokens > max_tokens:
            waiting += packet.line_count
            continue
        tokens += packet.tokens
        chosen[
            f"{len(chosen) + 1:03}-{packet.role.replace('curated', 'notes')}-{digest(packet.text, packet.lines)[:8]}"
        ] = packet
    return chosen, waiting


def hand_out(home: Home, packets: Mapping[str, Packet]) -> None:
    """Note which lines each packet holds, so that its answer can count for no others."""
    rows = [{"name": name, "agent": one.agent, "lines": json.dumps(one.lines)} for name, one in packets.items()]
    if rows:
        record_packets(Journal(home), rows)


def take_answers(home: Home, answers: Mapping[str, str], reader: str = "") -> list[Outcome]:
    """`answers` has the text of each by its packet's name. `reader` overrides the name that an answer gives."""
    of_cases = {name: text for name, text in answers.items() if subject_of(name) in OF_CASES}
    of_notes = {name: text for name, text in answers.items() if name not in of_cases}
    outcomes = _take_notes(home, of_notes, reader) if of_notes else {}
    if of_cases:
        from .cases import take_cases

        outcomes |= take_cases(home, of_cases, reader)
    return [outcomes.get(name) or Outcome(name, problem=UNKNOWN_PACKET) for name in answers]


def _take_notes(home: Home, answers: Mapping[str, str], reader: str) -> dict[str, Outcome]:
    journal = Journal(home)
    manifests = {name: found for name in answers if (found := packet_named(journal, name))}
    outcomes: dict[str, Outcome] = {}
    with read_sources(home) as (store, agents):
        for memory, ledger in agents:
            corpora = sorted({row["corpus"] for row in store.sources if row["agent"] == memory.agent})
            checker = Checker(ledger, memory.notes, corpora, memory.facts)
            own = [
                (check_answer(name, answers[name], lines, ledger, checker, reader), lines)
                for name, (agent, lines) in manifests.items()
                if agent == memory.agent
            ]
            if own:
                record(journal, own, ledger, memory.notes)
            outcomes |= {outcome.packet: outcome for outcome, _ in own}
    return outcomes
