"""Turn a reader's answer into changes of the files as they are now."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from pydantic import ValidationError

from ...store.hashing import digest
from ..notes.model import Note
from ..reading.answers import first_fault, unfenced
from ..reading.checking import RejectedError, flat
from ..reading.taking import Manifest
from .changes import Change, Proposal, TidyAnswer
from .packets import line_hashes
from .prompt import Prompt

_RANGE = re.compile(r"(?P<path>.+):(?P<first>\d{1,7})(?:[-–](?P<last>\d{1,7}))?")


@dataclass
class Answered:
    """What a packet's answer came to."""

    packet: str
    reader: str = ""
    problem: str | None = None
    """Why none of it could be used."""
    changes: dict[int, Change] = field(default_factory=dict)
    """By their numbers in the answer."""
    rejections: list[dict[str, Any]] = field(default_factory=list)

    def reject(self, number: int, reason: str) -> None:
        self.rejections.append({"packet": self.packet, "change": number, "reason": reason})

    @property
    def faults(self) -> list[str]:
        return (
            [self.problem] if self.problem else [f"Change {one['change']}: {one['reason']}" for one in self.rejections]
        )


def read_answer(name: str, text: str, manifest: Manifest, prompt: Prompt, reader: str = "") -> Answered:
    try:
        answer = TidyAnswer.model_validate_json(unfenced(text))
    except ValidationError as error:
        return Answered(name, problem=f"It is not an answer in the packet's form ({first_fault(error)}).")
    answered = Answered(name, reader or flat(answer.reader))
    notes = {note: manifest[note.document_id] for note in prompt.files if note.document_id in manifest}
    numbers = {note: _numbers_now(note, then) for note, then in notes.items()}
    for number, given in enumerate(answer.changes, 1):
        try:
            proposal = Proposal.model_validate(given)
            runs = list(_runs(proposal, numbers))
        except ValidationError as error:
            answered.reject(number, f"It is malformed ({first_fault(error)}).")
        except RejectedError as error:
            answered.reject(number, str(error))
        else:
            new_text = "\n".join((proposal.text or "").splitlines()).strip("\n")
            change_id = f"t{digest(name, proposal.model_dump())[:7]}"
            answered.changes[number] = Change(change_id, runs, new_text, proposal.move_to or "")
    return answered


def _numbers_now(note: Note, then: Mapping[str, Any]) -> dict[int, int]:
    """Return where each line of the packet is now, with the blank lines around its part of the file."""
    old, source = then["hashes"], note.text.split("\n")
    blocks = SequenceMatcher(None, old, line_hashes(note), autojunk=False).get_matching_blocks()
    found = {was + step: now + step for was, now, size in blocks for step in range(1, size + 1)}
    return {
        was: now for was, now in found.items() if then["first"] <= was <= then["last"] or not source[now - 1].strip()
    }


def _runs(proposal: Proposal, numbers: Mapping[Note, Mapping[int, int]]) -> Iterator[tuple[Note, range]]:
    for written in proposal.lines:
        match = _RANGE.fullmatch(written.strip())
        notes = [note for note in numbers if match and note.path == match["path"]]
        if not match or len(notes) != 1:
            raise RejectedError("Each of its `lines` must be like MEMORY.md:12-15, in one file of the packet.")
        note, first, last = notes[0], int(match["first"]), int(match["last"] or match["first"])
        now, filled = numbers[note], [line.number for line in note.lines]
        start = now.get(first, 0)
        is_as_it_was = start and all(now.get(was) == start + was - first for was in range(first, last + 1))
        inside = [number for number in filled if start <= number <= start + last - first]
        if not (is_as_it_was and inside):
            raise RejectedError(f"{note.path}:{first}-{last} is not in the packet, is blank, or has changed since.")
        # The blank lines at its ends stay, so that the new text is set off as the old was.
        yield note, range(inside[0], inside[-1] + 1)
