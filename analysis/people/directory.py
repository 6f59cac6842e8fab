"""People: the senders that were found, with what the journal says of merges, names and status laid over them."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from ...store.access import Access
from ...store.errors import UsageError, unknown_choice
from ...store.journal.database import Journal
from ...store.journal.senders import erased_identities
from ...store.queries import Queries
from ...store.tables.people import IDENTITIES, PEOPLE
from ..view import View
from .records import comparable

Row = dict[str, Any]
# A restored person stays paused, so that hints about them never start again unasked.
_STATUS_AFTER = {"pause": "paused", "resume": "active", "delete": "deleted", "restore": "paused"}


def is_label(identity: Row) -> bool:
    """Return whether it is a voice in one recording, known only as "Speaker 2" or the like."""
    return identity["channel"] == "meeting" and (identity["speaker_id"] or "").partition(":")[2] == identity["name"]


@dataclass
class Person:
    person_id: str
    identities: list[Row] = field(default_factory=list)
    given_names: list[str] = field(default_factory=list)
    status: str = "active"

    @cached_property
    def member_ids(self) -> list[str]:
        """Return the person's id, followed by the ids merged into it."""
        return list(dict.fromkeys([self.person_id, *(row["identity_id"] for row in self.identities)]))

    @cached_property
    def names(self) -> list[str]:
        fullest = sorted(
            self.identities,
            key=lambda row: (" " not in (row["name"] or ""), not row["is_from_notes"], -row["messages"]),
        )
        fullest.sort(key=is_label)
        found = [
            *self.given_names,
            *(row["name"] for row in fullest),
            *(name for row in fullest for name in row["aliases"]),
        ]
        return list(filter(None, dict.fromkeys(found)))

    @property
    def is_only_in_notes(self) -> bool:
        return all(row["is_from_notes"] for row in self.identities)

    @property
    def name(self) -> str:
        return self.names[0] if self.names else self.identities[0]["speaker_id"]

    @cached_property
    def agents(self) -> list[str]:
        counts = Counter[str]()
        for row in self.identities:
            counts[row["agent"]] += row["messages"]
        return sorted(counts, key=lambda agent: (-counts[agent], agent))

    def row(self) -> Row:
        senders = [row for row in self.identities if row["corpus"]]
        return {
            "person_id": self.person_id,
            "name": self.name,
            "aliases": self.names[1:],
            "agents": self.agents,
            "channels": sorted({row["channel"] for row in senders} - {None}),
            "messages": sum(row["messages"] for row in senders),
            "last_seen_at": max(filter(None, (row["last_seen_at"] for row in senders)), default=None),
            "is_owner": any(row["is_owner"] for row in senders),
            "is_bot": any(row["is_bot"] for row in senders),
            "is_deactivated": bool(senders) and all(row["is_deactivated"] for row in senders),
            "status": self.status,
        }


def _channels_implied(identities: list[Row]) -> dict[str, str]:
    """Old transcripts often lack the channel. The same id and name on just one channel of that corpus is that sender."""
    known: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for row in identities:
        if row["channel"] and row["speaker_id"]:
            known[row["corpus"], row["speaker_id"], row["name"]].add(row["identity_id"])
    return {
        row["identity_id"]: min(matches)
        for row in identities
        if not row["channel"] and len(matches := known[row["corpus"], row["speaker_id"], row["name"]]) == 1
    }


def _joined_by_notes(identities: list[Row]) -> dict[str, str]:
    """A note that gives somebody's sender ids joins them. An id that is given for two people joins nobody."""
    claimants: dict[tuple[str, str], set[str]] = defaultdict(set)
    for row in identities:
        for sender_id in row["sender_ids"] or ():
            claimants[row["agent"], sender_id].add(row["identity_id"])
    joined: dict[str, str] = {}
    for row in sorted(identities, key=lambda row: -row["messages"]):
        claimed = claimants[row["agent"], comparable(row["speaker_id"])] if row["speaker_id"] else ()
        if len(claimed) == 1 and (busiest := joined.setdefault(min(claimed), row["identity_id"])) != row["identity_id"]:
            joined[row["identity_id"]] = busiest
    return joined


def _with_listed(identities: list[Row], listed: dict[str, Row]) -> list[Row]:
    """Lay a live directory's entries over the senders. Somebody who has sent nothing gets a row of their own."""
    described = ("name", "aliases", "is_bot", "is_deactivated")
    rows = [
        row | {name: listed[row["identity_id"]][name] for name in described} if row["identity_id"] in listed else row
        for row in identities
    ]
    senders, blank = {row["identity_id"] for row in identities}, dict.fromkeys(IDENTITIES.names)
    return rows + [
        blank | entry | {"identity_id": key, "messages": 0} for key, entry in listed.items() if key not in senders
    ]


class Directory:
    def __init__(self, database: Queries, journal: Journal, access: Access | None = None) -> None:
        access = access or Access()
        identities = database.frame("from identities order by identity_id, agent, corpus, scope").to_dicts()
        self.merged_into = _joined_by_notes(identities) | _channels_implied(identities)
        self.settled: set[str] = set()
        """The proposals that were rejected and the to-dos that were closed."""
        names: dict[str, list[str]] = {}
        listed: dict[str, Row] = {}
        statuses: dict[str, tuple[int, str]] = {}
        for number, event in enumerate(journal.rows("select person_id, event, detail from person_events order by id")):
            person_id, kind, detail = event["person_id"], event["event"], json.loads(event["detail"])
            if kind == "add" and access.sees(detail):
                blank = dict.fromkeys(IDENTITIES.names)
                for row in identities:
                    if row["is_from_notes"] and row["name"] in (detail["name"], *detail["aliases"]):
                        self.merged_into.setdefault(row["identity_id"], person_id)
                identities.append(blank | detail | {"identity_id": person_id, "messages": 0})
            elif kind == "name" and access.audience == "owner":
                names[person_id] = detail
            elif kind == "merge":
                self.merged_into[person_id] = detail
            elif kind == "speaker" and detail["person_id"]:
                self.merged_into[person_id] = detail["person_id"]
            elif kind == "listed" and access.sees(detail):
                listed[person_id] = detail
            elif kind in ("unmerge", "speaker"):
                self.merged_into.pop(person_id, None)
            elif kind == "settle":
                self.settled.add(detail)
            elif kind in _STATUS_AFTER:
                statuses[person_id] = (number, _STATUS_AFTER[kind])
        identities = _with_listed(identities, listed)
        self.people: dict[str, Person] = {}
        erased = erased_identities(journal)
        for row in (row for row in identities if row["identity_id"] not in erased):
            root = self.root(row["identity_id"])
            self.people.setdefault(root, Person(root)).identities.append(row)
        for person in self.people.values():
            person.given_names = next((names[member] for member in person.member_ids if member in names), [])
            # The latest word on any of them holds, so that a merge never ends a pause by itself.
            person.status = max(statuses.get(member, (-1, "active")) for member in person.member_ids)[1]
        if access.audience != "owner":
            self.people = {key: person for key, person in self.people.items() if person.status != "deleted"}

    def root(self, person_id: str) -> str:
        seen = {person_id}
        while (parent := self.merged_into.get(person_id)) and parent not in seen:
            seen.add(person_id := parent)
        return person_id

    def frame(self) -> pl.DataFrame:
        rows = pl.DataFrame([person.row() for person in self.people.values()], PEOPLE.polars_schema)
        return rows.sort("messages", "name", "person_id", descending=[True, False, False])

    def find(self, given: str, may_be_deleted: bool = False) -> Person:
        """By id, or by a name that only one person has."""
        wanted = " ".join(given.casefold().split())
        found = [person] if (person := self.people.get(self.root(given))) else []
        found = found or [p for p in self.people.values() if wanted in (name.casefold() for name in (p.name, *p.names))]
        found = found or [p for p in self.people.values() if [wanted] == p.name.casefold().split()[:1]]
        if not found:
            raise unknown_choice("person", given, [person.name for person in self.people.values()])
        found = [person for person in found if person.status != "deleted"] or found
        found = [person for person in found if not person.is_only_in_notes] or found
        if len(found) > 1:
            listed = ", ".join(
                f"{p.person_id} ({p.name}, {'/'.join(p.row()['channels']) or 'no channel'})" for p in found[:6]
            )
            raise UsageError(
                f"{len(found)} people are called {given!r}. Use an id: {listed}. `memlens people merge` joins two."
            )
        if found[0].status == "deleted" and not may_be_deleted:
            raise UsageError(
                f"{found[0].name} is deleted. `memlens people restore {found[0].person_id}` brings them back."
            )
        return found[0]

    def sender(self, sender_id: str, channel: str | None, account: str | None) -> Person | None:
        """Never by name, which anybody can take. A part that is not given must not leave a choice."""
        if person := self.people.get(self.root(sender_id)):
            return person
        found = {
            person.person_id: person
            for person, row in self._by_sender_id.get(sender_id, ())
            if channel in (None, row["channel"]) and account in (None, row["account"])
        }
        return next(iter(found.values())) if len(found) == 1 else None

    @cached_property
    def _by_sender_id(self) -> dict[str, list[tuple[Person, Row]]]:
        found = defaultdict(list)
        for person in self.people.values():
            for row in person.identities:
                found[row["speaker_id"]].append((person, row))
        return found


def visible_people(view: View) -> Directory:
    """For `View.derived`. From then on the table `people` has the journal's latest word."""
    directory = Directory(view, Journal(view.home), view.access)
    view.stand_in(PEOPLE.name, directory.frame())
    return directory
