"""Senders who are likely the same person, and identities that lack something."""

import unicodedata
from collections import defaultdict
from itertools import combinations
from typing import Any

from ...models.words import WORD
from ...store.hashing import digest
from ..view import View
from .directory import Directory, Person, is_label

MAX_OPEN_TODOS = 1000
_MAX_ALIKE = 6
"""A name that more people share says nothing about any two of them."""


def _spelling(name: str) -> str:
    plain = "".join(
        letter for letter in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(letter)
    )
    return " ".join(WORD.findall(plain))


def _places(person: Person) -> set[object]:
    """Where one id is one person, so that two ids are two people."""
    return {(row["channel"], row["account"]) for row in person.identities if row["speaker_id"] and row["channel"]}


def proposal_key(one: str, other: str) -> str:
    return " ".join(sorted((one, other)))


def merge_proposals(directory: Directory) -> list[dict[str, Any]]:
    sharing: dict[tuple[float, str], dict[str, Person]] = defaultdict(dict)
    for person in directory.people.values():
        if person.status == "deleted" or person.row()["is_bot"] or all(map(is_label, person.identities)):
            continue
        names = [name for name in map(_spelling, person.names) if name]
        clues = [(0.85 if " " in name else 0.5, f'Both are called "{name}".') for name in names]
        clues += [(0.35, f'Both have the first name "{name.split()[0]}".') for name in names[:1]]
        clues += [
            (0.9, f"Both have the sender id {row['speaker_id']}.") for row in person.identities if row["speaker_id"]
        ]
        if person.row()["is_owner"]:
            clues.append((0.6, "Both own the agent."))
        for clue in clues:
            sharing[clue][person.person_id] = person
    found: dict[str, dict[str, Any]] = {}
    for (confidence, reason), people in sorted(sharing.items(), reverse=True):
        for pair in combinations(people.values(), 2) if len(people) <= _MAX_ALIKE else ():
            keep, other = sorted(pair, key=lambda person: (-person.row()["messages"], person.person_id))
            key, surnames = (
                proposal_key(keep.person_id, other.person_id),
                {_spelling(p.name).partition(" ")[2] for p in pair},
            )
            are_distinct = _places(keep) & _places(other) or (confidence < 0.85 and len(surnames - {""}) > 1)
            if key not in directory.settled and not are_distinct:
                described = {
                    "person_id": keep.person_id,
                    "name": keep.name,
                    "other_id": other.person_id,
                    "other_name": other.name,
                }
                found.setdefault(key, described | {"confidence": confidence, "reason": reason})
    return list(found.values())


def identity_todos(view: View, directory: Directory) -> tuple[list[dict[str, Any]], int]:
    """The open ones, those with most messages first, and how many more there are."""
    with_ids = set(view.frame("select distinct corpus from identities where speaker_id is not null")["corpus"])
    found: list[tuple[int, str, str, str | None, str]] = []
    for person in directory.people.values():
        row, senders = person.row(), [identity for identity in person.identities if identity["messages"]]
        if not senders or row["is_bot"] or person.status == "deleted":
            continue
        lacks = {
            "no_name": (not person.names, f"Sender {person.name} has no name. Give one with `memlens people rename`."),
            "no_id": (
                all(not one["speaker_id"] and one["corpus"] in with_ids for one in senders),
                f"{person.name} has no sender id, so a host cannot ask for their blurb by it. Merge them with a sender who has one.",
            ),
            "no_channel": (
                all(one["speaker_id"] and not one["channel"] for one in senders),
                f"{person.name} has an id but no channel, so it holds in one corpus only. Merge them if they are known elsewhere.",
            ),
        }
        found += [
            (row["messages"], kind, person.person_id, person.person_id, text)
            for kind, (is_so, text) in lacks.items()
            if is_so
        ]
    unnamed = view.frame(
        """select corpus, count(*) from messages
        where role = 'user' and not is_machine and speaker is null and speaker_id is null group by 1"""
    )
    found += [
        (count, "no_sender", corpus, None, f"{count:,} messages in {corpus} name no sender.")
        for corpus, count in unnamed.rows()
    ]
    todos = [
        {"todo_id": todo_id, "kind": kind, "person_id": person_id, "messages": messages, "detail": text}
        for messages, kind, subject, person_id, text in sorted(found, key=lambda todo: (-todo[0], *todo[1:3]))
        if (todo_id := "t" + digest(kind, subject)[:9]) not in directory.settled
    ]
    return todos[:MAX_OPEN_TODOS], max(0, len(todos) - MAX_OPEN_TODOS)
