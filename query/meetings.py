"""`Memory.meetings`: who the speakers of each recording are."""

import json
from collections import Counter
from typing import Any

import polars as pl

from ..analysis.people.directory import visible_people
from ..analysis.people.speakers import proposed_names, recordings
from ..analysis.view import View
from ..store.errors import UsageError, unknown_choice
from ..store.journal.database import Journal, timestamp
from ..store.journal.senders import identity_id
from .people import People
from .reader import Reader

_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("recording", "label", "person_id", "name", "proposed_name"), pl.String),
    "confidence": pl.Float64,
    "evidence": pl.List(pl.String),
    "turns": pl.Int64,
}


class Meetings:
    """For the owner only. A `recording` is its transcript's path, with or without the corpus."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def _labels(self, view: View) -> list[dict[str, Any]]:
        view.access.require_owner("name speakers")
        directory, rows = view.derived(visible_people), []
        for turns in recordings(view):
            proposed, counts = proposed_names(turns), Counter(turn["speaker_id"] for turn in turns)
            for speaker_id, turn in {turn["speaker_id"]: turn for turn in turns if turn["speaker_id"]}.items():
                own_id = identity_id(turn) or ""
                person = directory.people.get(directory.root(own_id)) if own_id in directory.merged_into else None
                proposal = {} if person else proposed.get(speaker_id, {})
                row = {"recording": f"{turn['corpus']}:{turn['path']}", "label": speaker_id.partition(":")[2]}
                row |= {
                    "person_id": person and person.person_id,
                    "name": person and person.name,
                    "turns": counts[speaker_id],
                }
                row |= {"proposed_name": proposal.get("name"), "confidence": proposal.get("confidence")}
                rows.append(row | {"evidence": proposal.get("evidence", []), "turn": turn, "identity_id": own_id})
        return rows

    def speakers(self) -> pl.DataFrame:
        """Return each label, such as "Speaker 2", with the person that you gave it or a proposal and its evidence."""
        return pl.DataFrame(
            [{name: row[name] for name in _COLUMNS} for row in self._reader.read(self._labels)], _COLUMNS
        )

    def name_speaker(self, recording: str, label: str, person: str | None) -> str | None:
        """Say who a label is in that recording, and return their id. None takes it back.

        A name that nobody has adds a person. The messages have the name from the next run.
        """
        view = self._reader.view()
        labels = self._labels(view)
        own = [
            row
            for row in labels
            if recording in (row["recording"], row["turn"]["path"], row["turn"]["path"].rpartition("/")[2])
        ]
        if not own:
            raise unknown_choice("recording", recording, {row["recording"] for row in labels})
        if len({row["recording"] for row in own}) > 1:
            raise UsageError(f"Several recordings are called {recording!r}. Write it as {own[0]['recording']}.")
        row = next((row for row in own if row["label"].casefold() == label.casefold()), None)
        if not row:
            raise unknown_choice("speaker", label, [row["label"] for row in own])
        person_id, name = self._person(view, person) if person else (None, None)
        turn = row["turn"]
        detail = {"corpus": turn["corpus"], "path": turn["path"].partition("#")[0], "speaker_id": turn["speaker_id"]}
        event = {"at": timestamp(), "person_id": row["identity_id"], "event": "speaker"}
        Journal(view.home).add(
            "person_events", event | {"detail": json.dumps(detail | {"person_id": person_id, "name": name})}
        )
        return person_id

    def _person(self, view: View, given: str) -> tuple[str, str]:
        directory = view.derived(visible_people)
        try:
            found = directory.find(given)
        except UsageError as error:
            if not str(error).startswith("Unknown person"):
                raise
            return People(self._reader).add(given), " ".join(given.split())
        return found.person_id, found.name
