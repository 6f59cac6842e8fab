"""The journal's verdicts and readings, laid over the notes as they are now."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ...store.journal.database import Journal
from ..notes.model import Line, Note
from .places import Passage, Places, text_hash
from .statements import is_withheld, statements

NOTHING_FOUND = "nothing_found"


@dataclass(frozen=True)
class Verdict:
    """What a reader said of some lines, after its quotations were checked."""

    verdict: str
    confidence: str
    lines: Sequence[Line]
    evidence: Sequence[Passage]
    reader: str
    why: str = ""
    subject: str = ""
    rewrite: str | None = None
    """Empty removes the lines, and None leaves the wording to the owner."""
    verdict_id: str = ""
    read_at: datetime | None = None


class AgentPlaces:
    """`Places`, with each line of this agent's notes given its date, and the blocked ones left out."""

    def __init__(self, places: Places, notes: Sequence[Note]) -> None:
        self.places = places
        self._notes = {(note.corpus, note.path): note for note in notes if note.text}
        self._lines: dict[Note, dict[int, Line]] = {}
        self.corpora = list(dict.fromkeys(note.corpus for note in notes))

    def at(self, corpus: str, path: str, number: int) -> Passage | None:
        """In a note, it is the whole statement that the line is part of."""
        if not (note := self._notes.get((corpus, path))):
            return self.places.passages(corpus, path).get(number)
        if note not in self._lines:
            whole = (line for line in note.lines if line.shape != "wrapped" and not is_withheld(line))
            self._lines[note] = {part.number: line for line in whole for part in (line, *line.wrapped)}
        line = self._lines[note].get(number)
        return Passage.of(line) if line else None

    def find(self, mark: dict[str, Any]) -> Passage | None:
        """Return the passage that `marks` made this of, wherever in its file it has moved to."""
        numbers = self.places.numbers(mark["corpus"], mark["path"]).get(mark["hash"], ())
        nearest = min(numbers, key=lambda number: abs(number - mark["line"]), default=None)
        return self.at(mark["corpus"], mark["path"], nearest) if nearest is not None else None


def marks(passage: Passage, clean: Callable[[str], str]) -> list[dict[str, Any]]:
    """How the journal knows each line of a passage without holding its words."""
    line = passage.line
    parts = [(one.number, one.raw) for one in (line, *line.wrapped)] if line else [(passage.number, passage.text)]
    place = {"corpus": passage.corpus, "path": passage.path}
    return [place | {"line": number, "hash": text_hash(clean(text))} for number, text in parts]


class Ledger:
    """One agent's. A reading counts only while the lines and the evidence of each verdict that it gave still stand."""

    def __init__(self, journal: Journal, places: Places, agent: str, notes: Sequence[Note]) -> None:
        self.agent, self.places, self.keys = agent, AgentPlaces(places, notes), statements(notes)
        by_key = {key: line for line, key in self.keys.items()}
        rows = journal.rows("select * from verdicts where agent = ? order by rowid", agent)
        standing = {row["verdict_id"]: verdict for row in rows if (verdict := self._standing(row, by_key))}
        self.readings: dict[Line, dict[str, Any]] = {}
        self.against: dict[Line, list[Verdict]] = {}
        for row in journal.rows("select * from readings where agent = ?", agent):
            given = json.loads(row["verdict_ids"])
            if (line := by_key.get(row["line_key"])) and standing.keys() >= set(given):
                self.readings[line] = row
                self.against |= {line: [standing[one] for one in given]} if given else {}
        self.verdicts = list({one.verdict_id: one for own in self.against.values() for one in own}.values())

    def _standing(self, row: dict[str, Any], by_key: dict[str, Line]) -> Verdict | None:
        lines = [by_key.get(key) for key in json.loads(row["line_keys"])]
        evidence = [self.places.find(own[0]) for own in json.loads(row["evidence"])]
        if None in lines or None in evidence:
            return None
        words = {name: row[name] for name in ("verdict", "confidence", "reader", "why", "subject", "rewrite")}
        return Verdict(
            lines=list(filter(None, lines)),
            evidence=list(filter(None, evidence)),
            verdict_id=row["verdict_id"],
            read_at=datetime.fromisoformat(row["at"]),
            **words,
        )

    def standing_line_rows(self) -> Iterator[dict[str, Any]]:
        for line, key in self.keys.items():
            reading, against = self.readings.get(line), self.against.get(line)
            yield _place([line]) | {
                "line_key": key,
                "role": line.note.role,
                "text": Passage.of(line).text,
                "written_at": line.written.moment,
                "verdict": against[0].verdict if against else NOTHING_FOUND if reading else None,
                "read_at": reading and datetime.fromisoformat(reading["at"]),
                "reader": reading and reading["reader"],
            }

    def verdict_rows(self) -> Iterator[dict[str, Any]]:
        for one in self.verdicts:
            names = ("verdict_id", "verdict", "confidence", "why", "subject", "rewrite", "reader", "read_at")
            cited = [f"{passage.corpus}:{passage.place}" for passage in one.evidence]
            # Its words may repeat those of its evidence.
            yield (
                _place(one.lines)
                | {name: getattr(one, name) for name in names}
                | {"evidence": cited, "scope": "private"}
            )


def _place(lines: Sequence[Line]) -> dict[str, Any]:
    note = lines[0].note
    place = {name: getattr(note, name) for name in ("document_id", "corpus", "agent", "scope", "path")}
    return place | {"start_line": lines[0].number, "end_line": lines[-1].last_number}


def secret_place(verdict: Verdict) -> object:
    """Names a secret's finding by what redaction leaves as it is."""
    line = verdict.lines[0]
    return line.note.corpus, line.note.path, line.section.titles(), [*line.section.lines()].index(line)
