"""Take a reader's answer to one packet: check it, and write what holds to the journal."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from ...store.cleaning.expunged import Expunged, entry_for
from ...store.hashing import digest
from ...store.journal.database import Journal
from ...store.journal.readings import is_dismissed, record_reading
from ..linter.rows import pattern_key
from ..notes.model import Line, Note
from .answers import Answer, Claim, first_fault, unfenced
from .checking import Checker, RejectedError, flat
from .ledger import Ledger, Verdict, marks, secret_place
from .places import Passage
from .statements import statements

Manifest = Mapping[str, Mapping[str, Any]]


@dataclass
class Outcome:
    """What a packet's answer came to."""

    packet: str
    reader: str = ""
    problem: str | None = None
    """Why none of it could be used."""
    verdicts: list[Verdict] = field(default_factory=list)
    secrets: dict[int, str] = field(default_factory=dict, repr=False)
    """What to redact, by the number of its verdict."""
    rejections: list[dict[str, Any]] = field(default_factory=list)
    read: set[Line] = field(default_factory=set)
    cases_read: int = 0
    case_verdicts: int = 0
    """Those two are for a packet about conversations, people or topics."""

    @property
    def faults(self) -> list[str]:
        return (
            [self.problem]
            if self.problem
            else [f"Verdict {one['verdict']}: {one['reason']}" for one in self.rejections]
        )


def check_answer(
    name: str, text: str, manifest: Manifest, ledger: Ledger, checker: Checker, reader: str = ""
) -> Outcome:
    """A line counts as read only if the answer is whole, and nothing that it said of that line was rejected."""
    try:
        answer = Answer.model_validate_json(unfenced(text))
    except ValidationError as error:
        return Outcome(name, problem=f"It is not an answer in the packet's form ({first_fault(error)}).")
    outcome = Outcome(name, reader or flat(answer.reader))
    asked = {line: manifest[key] for line, key in ledger.keys.items() if key in manifest}
    doubted = set[Line]() if answer.complete else set(asked)
    for number, given in enumerate(answer.verdicts, 1):
        try:
            claim = Claim.model_validate(given)
            verdict = checker.checked(claim, outcome.reader)
            if claim.verdict == "secret":
                outcome.secrets[len(outcome.verdicts)] = checker.secret_text(claim, verdict)
            outcome.verdicts.append(verdict)
        except (ValidationError, RejectedError) as error:
            reason = f"It is malformed ({first_fault(error)})." if isinstance(error, ValidationError) else str(error)
            named = given if isinstance(given, dict) else {}
            place = {"path": str(named.get("path"))[:200], "line": str(named.get("line"))[:20]}
            outcome.rejections.append({"packet": name, "verdict": number, **place, "reason": reason})
            doubted |= _meant(named, asked, ledger)
    outcome.read = (asked.keys() - doubted) | {line for verdict in outcome.verdicts for line in verdict.lines}
    return outcome


def _meant(given: Mapping[str, Any], asked: Mapping[Line, Mapping[str, Any]], ledger: Ledger) -> set[Line]:
    """Return the lines that a rejected verdict may have been about. If it does not say, that is all of them."""
    path, first, quote = given.get("path"), given.get("line"), flat(str(given.get("quote") or "\0"))
    if not isinstance(first, int) or not isinstance(path, str):
        return set(asked)
    last = max(first, given["end_line"]) if isinstance(given.get("end_line"), int) else first
    at_place = {
        line
        for line, then in asked.items()
        if then["path"] == path and then["line"] <= last and first <= then["line"] + len(line.wrapped)
    }
    meant = at_place | {line for line in asked if quote in flat(Passage.of(line).text)}
    return meant if meant or any(line.note.path == path for line in ledger.keys) else set(asked)


def record(
    journal: Journal, outcomes: Sequence[tuple[Outcome, Manifest]], ledger: Ledger, notes: Sequence[Note]
) -> None:
    """Keys and hashes are those that the lines will have once the secrets that the reader noticed are redacted."""
    noticed = [row for outcome, _ in outcomes for row in _noticed(outcome) if not is_dismissed(journal, row)]
    clean = Expunged(noticed).text
    keys = statements(notes, clean) if noticed else ledger.keys
    against = {line: [one.verdict_id for one in own] for line, own in ledger.against.items()}
    seen = {line: json.loads(row["seen"]) for line, row in ledger.readings.items()}
    for outcome, manifest in outcomes:
        for line in (line for line in outcome.read if ledger.keys[line] in manifest):
            against[line] = []
            seen[line] = list(dict.fromkeys([*manifest[ledger.keys[line]]["seen"], *seen.get(line, ())]))[:40]
    verdicts, readers = {}, {}
    for outcome, _ in outcomes:
        readers |= dict.fromkeys(outcome.read, outcome.reader)
        for verdict in outcome.verdicts:
            row = _verdict_row(verdict, keys, clean)
            verdicts[row["verdict_id"]] = row
            for line in verdict.lines:
                against[line] = list(dict.fromkeys([*against.get(line, ()), row["verdict_id"]]))
    readings = [
        {"line_key": keys[line], "reader": reader}
        | {"seen": json.dumps(seen.get(line, [])), "verdict_ids": json.dumps(against.get(line, []))}
        for line, reader in readers.items()
    ]
    record_reading(journal, ledger.agent, readings, list(verdicts.values()), noticed)


def _verdict_id(verdict: Verdict, keys: Mapping[Line, str]) -> str:
    return digest(verdict.verdict, [keys[line] for line in verdict.lines])[:16]


def _noticed(outcome: Outcome) -> list[dict[str, Any]]:
    """Each is tied to its finding, so that dismissing that lifts the redaction."""
    rows = []
    for number, text in outcome.secrets.items():
        verdict, entry = outcome.verdicts[number], entry_for(text)
        note = verdict.lines[0].note
        rows.append(entry | {"content_key": pattern_key("secret", secret_place(verdict), note.agent, note.scope)})
    return rows


def _verdict_row(verdict: Verdict, keys: Mapping[Line, str], clean: Callable[[str], str]) -> dict[str, Any]:
    return {
        "verdict_id": _verdict_id(verdict, keys),
        "line_keys": json.dumps([keys[line] for line in verdict.lines]),
        "lines": json.dumps([marks(Passage.of(line), clean) for line in verdict.lines]),
        "evidence": json.dumps([marks(passage, clean) for passage in verdict.evidence]),
        "verdict": verdict.verdict,
        "confidence": verdict.confidence,
        "reader": verdict.reader,
        "why": clean(verdict.why),
        "subject": clean(verdict.subject),
        "rewrite": verdict.rewrite and clean(verdict.rewrite),
    }
