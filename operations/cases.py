"""Make the packets about conversations, people and topics from the last whole run, and take their answers."""

from collections.abc import Collection, Mapping

from ..analysis.view import View
from ..quality.cases.causes import CAUSES
from ..quality.cases.chats import CHATS
from ..quality.cases.packing import Scope
from ..quality.cases.people import PEOPLE
from ..quality.cases.topics import TOPICS
from ..quality.reading.packets import Packet, subject_of
from ..quality.reading.taking import Outcome
from ..store.access import Access
from ..store.home import Home
from ..store.journal.cases import case_readings, record_cases
from ..store.journal.database import Journal
from ..store.journal.readings import packet_named
from ..store.settings.file import load_settings
from ..store.warehouse import snapshots

READINGS = {one.subject: one for one in (CAUSES, PEOPLE, TOPICS, CHATS)}


def _published(home: Home) -> View | None:
    if not (snapshots.published(home) and (snapshot := snapshots.current(home)).is_whole):
        return None
    return View.of_snapshot(home, load_settings(home), Access(), snapshot, with_curated=False)


def due_cases(home: Home, subjects: Collection[str], named: Collection[str], packet_tokens: int) -> list[Packet]:
    """`named` holds the corpora that the owner named. Without any, those with prompt files or the agent's transcripts may be sent."""
    packets: list[Packet] = []
    wanted = [READINGS[subject] for subject in subjects]
    if wanted and (view := _published(home)):
        for reading in wanted:
            read = case_readings(Journal(home), reading.subject)
            due = {case.key: case for case in reading.cases(view, _scope(view, named)) if case.key not in read}
            packets += reading.packets(due.values(), packet_tokens)
    return packets


def _scope(view: View, named: Collection[str]) -> Scope:
    listed = view.settings.remote.reading
    approved = {name for name in named or view.settings.corpora if name in listed or "*" in listed}
    query = "select corpus from prompt_files union select corpus from messages where role = 'assistant'"
    return Scope({*approved, *(named or view.frame(query)["corpus"])}, approved)


def take_cases(home: Home, answers: Mapping[str, str], reader: str) -> dict[str, Outcome]:
    journal, outcomes = Journal(home), {}
    manifests = {name: found[1] for name in answers if (found := packet_named(journal, name))}
    if view := _published(home):
        for subject in dict.fromkeys(map(subject_of, manifests)):
            reading = READINGS[subject]
            # A case counts only if it was handed out, and so approved.
            cases = {case.key: case for case in reading.cases(view, _scope(view, view.settings.corpora))}
            for name in (name for name in manifests if subject_of(name) == subject):
                outcomes[name], read = reading.take(name, answers[name], manifests[name], cases)
                record_cases(journal, reading.subject, reader or outcomes[name].reader, read)
    return outcomes
