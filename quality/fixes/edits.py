"""An edit as a rule makes it, from lines, and as it is stored, from anchors."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from ...store.hashing import digest
from ..notes.model import Line, Note, spans
from ..notes.runs import movable
from .anchors import Anchor

Action = Literal["remove", "replace", "swap", "append"]


@dataclass(frozen=True)
class Edit:
    """A change to some lines that follow one another in one note."""

    action: Action
    """`remove` takes the lines out, and `replace` puts `text` in their place. `swap` changes only some words of them.
    `append` adds `text` at the end of their note."""
    lines: Sequence[Line]
    text: str = ""
    swaps: Sequence[tuple[str, str]] = ()
    """Pairs of a word or path and what takes its place."""
    keeps: Sequence[Line] = ()
    """The copies that make these lines spare. The edit is made only while they stand."""
    is_safe: bool = True
    """False holds this one back for review, where the rule's other edits are safe."""


@dataclass(frozen=True)
class StoredEdit:
    action: Action
    anchor: Anchor
    text: str = ""
    swaps: Sequence[Sequence[str]] = ()
    keeps: Sequence[Anchor] = ()
    is_safe: bool = False
    is_own: bool = False
    """Whether the reviewer wrote it."""

    @property
    def edit_id(self) -> str:
        # An appended line goes at the end, whatever stands there by then.
        place = self.anchor.document_id if self.action == "append" else asdict(self.anchor)
        return digest(self.action, place, self.text, self.swaps)[:12]


def to_json(edits: Iterable[StoredEdit]) -> str:
    return json.dumps(list(edits), default=vars, ensure_ascii=False)


def from_json(text: str | None) -> list[StoredEdit]:
    return [
        StoredEdit(**one | {"anchor": Anchor(**one["anchor"]), "keeps": [Anchor(**kept) for kept in one["keeps"]]})
        for one in json.loads(text or "[]")
    ]


def removable(lines: Iterable[Line]) -> list[Line]:
    """Return those that can go without harm to a list, a table or a to-do that stays, and the layout that goes with them."""
    by_note: dict[Note, set[Line]] = defaultdict(set)
    for line in lines:
        by_note[line.note].add(line)
    return [line for note, wanted in by_note.items() for line in movable(note, wanted)]


def removals(lines: Sequence[Line], kept: Mapping[Line, Line] | None = None, is_safe: bool = True) -> list[Edit]:
    """Return an edit for each run of these lines. `kept` gives the copy that stays, for each line that has one."""
    at_number = {(line.note, line.number): line for line in lines}
    edits = []
    for note, first, last in spans(lines):
        run = [at_number[note, number] for number in range(first, last + 1) if (note, number) in at_number]
        keeps = dict.fromkeys(kept[line] for line in run if kept and line in kept)
        edits.append(Edit("remove", run, keeps=list(keeps), is_safe=is_safe))
    return edits
