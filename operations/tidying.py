"""Make the packets for tidying, take a reader's answers, and draft the patch from the files as they are now."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..quality.linter.agent_notes import AgentNotes
from ..quality.notes.model import Note
from ..quality.notes.store import NoteStore
from ..quality.reading.ledger import Ledger
from ..quality.tidying.changes import Change
from ..quality.tidying.packets import tidy_packets
from ..quality.tidying.plan import Plan
from ..quality.tidying.prompt import Prompt
from ..quality.tidying.result import Tidied, tidied
from ..quality.tidying.stored import change_row, stored_changes
from ..quality.tidying.taking import Answered, read_answer
from ..store.cleaning.expunged import Cleaner
from ..store.errors import UsageError
from ..store.hashing import digest
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.journal.readings import packet_named
from ..store.journal.tidyings import choices, choose, record_changes
from .verifying import UNKNOWN_PACKET, Due, evidence_for, read_sources, within_budget


def _plan(journal: Journal, memory: AgentNotes, ledger: Ledger, paths: Sequence[Path]) -> Plan:
    memory.verdicts, kept = ledger.verdicts, choices(journal, "kept")
    places = {(line.note, line.number) for line, key in ledger.keys.items() if key in kept}
    return Plan(Prompt(memory, journal, Cleaner.load(journal).text, paths), choices(journal, "accepted"), places)


@contextmanager
def _plans(home: Home, paths: Sequence[Path] = ()) -> Iterator[tuple[NoteStore, Iterator[tuple[Plan, Ledger]]]]:
    with read_sources(home, paths) as (store, agents):
        yield store, ((_plan(Journal(home), memory, ledger, paths), ledger) for memory, ledger in agents)


def _version(document_id: str, text: str) -> str:
    return digest(document_id, text.split())


def find_untidy(home: Home, paths: Sequence[Path], packet_tokens: int, max_tokens: int | None) -> Due:
    """A file that is as a reader left it is not sent again."""
    packets, tidy, unread = [], choices(Journal(home), "tidy"), 0
    with _plans(home, paths) as (store, plans):
        for plan, ledger in plans:
            prompt, evidence = plan.prompt, evidence_for(store, plan.prompt.memory, ledger, paths)
            approved = {line.note for line in evidence.lines}
            due = [one for one in prompt.files if one in approved and _version(one.document_id, one.text) not in tidy]
            shown = {passage for one in plan.corrections for passage in one.evidence if evidence.is_shown(passage)}
            packets += tidy_packets(prompt, due, plan.corrections, shown, packet_tokens)
            unread += sum(line.note in due and line not in ledger.readings for line in ledger.keys)
    return Due(*within_budget(packets, max_tokens), unverified_lines=unread)


def take_changes(home: Home, answers: Mapping[str, str], reader: str = "") -> list[Answered]:
    """Check each answer, and keep the changes that pass or that wait for the owner."""
    journal, outcomes = Journal(home), {}
    manifests = {name: found for name in answers if (found := packet_named(journal, name))}
    with _plans(home) as (_, plans):
        for plan, _ in plans:
            own = {name: files for name, (agent, files) in manifests.items() if agent == plan.prompt.memory.agent}
            read = [read_answer(name, answers[name], files, plan.prompt, reader) for name, files in own.items()]
            if usable := [one for one in read if not one.problem]:
                _keep(journal, plan, usable, {name: own[name] for name in (one.packet for one in usable)})
            outcomes |= {one.packet: one for one in read}
    return [outcomes.get(name) or Answered(name, problem=UNKNOWN_PACKET) for name in answers]


def _keep(journal: Journal, plan: Plan, answers: Sequence[Answered], manifests: Mapping[str, Mapping]) -> None:
    proposed = [change for answer in answers for change in answer.changes.values()]
    places, earlier = {place for one in proposed for place in one.places}, list(stored_changes(journal, plan.prompt))
    of_these = {row["change_id"] for row in journal.rows("select * from tidy_changes") if row["packet"] in manifests}
    others = [one for one in earlier if one.places.isdisjoint(places) and one.change_id not in of_these]
    plan.settle([*proposed, *others])
    for answer in answers:
        rows = []
        for number, change in answer.changes.items():
            if error := plan.refused.get(change.change_id):
                answer.reject(number, str(error))
            if not error or change.change_id in plan.held:
                rows.append(change_row(plan.prompt, change, plan.corrections, answer.reader))
        record_changes(journal, answer.packet, rows, [one.change_id for one in earlier if one not in others])
    choose(journal, "tidy", [_version(note.document_id, text) for note, text in _finished(plan, answers, manifests)])


def _finished(plan: Plan, answers: Sequence[Answered], manifests: Mapping[str, Mapping]) -> Iterator[tuple[Note, str]]:
    """Yield each file that the reader has seen to its end, as it will be. One whose changes all failed is not tidy."""
    for note in plan.prompt.files:
        own = [one for one in answers if note.document_id in manifests[one.packet]]
        parts = [manifests[one.packet][note.document_id] for one in own]
        free = (line.number for line in note.lines if line.number not in plan.prompt.fixed[note])
        is_seen = all(any(part["first"] <= number <= part["last"] for part in parts) for number in free)
        is_changed = any(change.note is note and change.change_id.startswith("t") for change in plan.fates)
        if is_seen and (is_changed or not any(one.rejections for one in own)):
            yield note, plan.composed[note].note.text


def draft(
    home: Home,
    paths: Sequence[Path] = (),
    keep: Collection[str] = (),
    accept: Collection[str] = (),
    reset: bool = False,
    agent: str | None = None,
    preferred_root: Path | None = None,
) -> Tidied:
    """`keep` names lines as PATH:LINE, and `accept` the changes that wait. Both are remembered, until `reset`."""
    journal = Journal(home)
    for choice in ("kept", "accepted") if reset else ():
        choose(journal, choice, choices(journal, choice), is_chosen=False)
    result = _drafted(home, paths, agent, preferred_root)
    if not (keep or accept):
        return result
    keys = [_key_of(place, result) for place in keep]
    if unknown := set(accept) - {row["id"] for row in result.held} - choices(journal, "accepted"):
        raise UsageError(f"No change that waits for you has the id {min(unknown)}. `memlens tidy` lists them.")
    choose(journal, "kept", keys)
    choose(journal, "accepted", accept)
    return _drafted(home, paths, agent, preferred_root)


def _key_of(place: str, result: Tidied) -> str:
    path, _, number = place.rpartition(":")
    rows = [row for row in result.account if str(row["line"]) == number and f"/{row['path']}".endswith(f"/{path}")]
    if len(rows) != 1:
        raise UsageError(f"{place} is not one statement of a prompt file. Write it as the list does: PATH:LINE.")
    return rows[0]["line_key"]


def _drafted(home: Home, paths: Sequence[Path], agent: str | None, preferred_root: Path | None) -> Tidied:
    settled: dict[Plan, list[Change]] = {}
    with _plans(home, paths) as (_, plans):
        for plan in (plan for plan, _ in plans if agent in (None, plan.prompt.memory.agent)):
            proposed = list(stored_changes(Journal(home), plan.prompt))
            settled[plan.settle(proposed)] = proposed
    return tidied(settled, preferred_root)
