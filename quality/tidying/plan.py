"""Decide which changes are made. One that fails leaves its lines as they were, and the others are checked again without it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..fixes.source_files import NotEditableError
from ..notes.model import Note, spans
from ..notes.runs import context_lines, left_bare
from ..reading.checking import RejectedError
from .account import Account, Fate, HeldError, disturbed, require_well_formed
from .changes import Change, Place
from .composing import Composed, compose, moved_text
from .corrections import Correction
from .must_stay import must_stay
from .prompt import Prompt


@dataclass(eq=False)
class Plan:
    """`accepted` holds the ids of the changes and findings that the owner allowed, and `kept` the lines that they keep."""

    prompt: Prompt
    accepted: Collection[str] = ()
    kept: Collection[Place] = ()
    fates: dict[Change, list[Fate]] = field(default_factory=dict)
    """Of the changes that are made."""
    refused: dict[str, RejectedError] = field(default_factory=dict)
    """By the change's id."""
    composed: dict[Note, Composed] = field(default_factory=dict)
    moved: dict[Change, tuple[Note, str]] = field(default_factory=dict)
    """The note that each move goes to, and the text that it adds."""

    def __post_init__(self) -> None:
        self.corrections = self.prompt.corrections(self.accepted, self.kept)

    def settle(self, proposed: Sequence[Change]) -> "Plan":
        changes: list[Change] = []
        for change in filter(None, map(self._without_kept, proposed)):
            try:
                require_well_formed(self.prompt, change, {place for one in changes for place in one.places})
                changes.append(change)
            except RejectedError as error:
                self.refused[change.change_id] = error
        while True:
            live = [one for one in changes if one.change_id not in self.refused]
            count = len(self.refused)
            self._try([*live, *self._untouched_corrections(live)])
            if len(self.refused) == count:
                return self

    def _without_kept(self, change: Change) -> Change | None:
        """A line that the owner keeps stays where it is, with what it stands under."""
        lines = [line for line in change.lines() if (line.note, line.number) in self.kept]
        staying = {
            (one.note, part.number)
            for line in lines
            for one in (line, *context_lines(line))
            for part in (one, *one.wrapped)
        }
        if not lines:
            return change
        going = [line for line in change.lines() if (line.note, line.number) not in staying and line.shape != "wrapped"]
        runs = [(note, range(first, last + 1)) for note, first, last in spans(going)]
        still_there = {line.raw for line in change.lines() if line.shape == "heading" and line not in going}
        text = "\n".join(raw for raw in change.text.split("\n") if raw not in still_there).strip("\n")
        return replace(change, runs=runs, text=text) if runs and runs[0][0] is change.note else None

    def _untouched_corrections(self, changes: Sequence[Change]) -> Iterator[Change]:
        """These are made even if the reader wrote nothing."""
        taken = {place for change in changes for place in change.places}
        for one in self.corrections:
            is_free = all((one.note, number) not in taken for number in one.numbers)
            change = Change(_id_of(one), [(one.note, one.numbers)], one.text or "")
            is_due = one.is_sure and not one.held_because and one.text is not None
            if is_due and is_free and change.change_id not in self.refused:
                yield self._with_bare_heading(change, taken)

    def _with_bare_heading(self, change: Change, taken: Collection[Place]) -> Change:
        bare = [] if change.text else left_bare(change.note, list(change.lines()))
        barred = {*taken, *self.kept, *((change.note, number) for number in self.prompt.fixed[change.note])}
        free = [line for line in bare if line.shape == "heading" and (line.note, line.number) not in barred]
        plain = [line for line in free if not any(map(str.isdigit, line.text))]
        return replace(change, runs=[*change.runs, *((one.note, range(one.number, one.number + 1)) for one in plain)])

    def _try(self, changes: Sequence[Change]) -> None:
        self.composed = {note: compose(note, changes) for note in self.prompt.files}
        self.fates, self.moved, count = {}, {}, len(self.refused)
        for change in changes:
            try:
                self._account_for(change)
            except (RejectedError, NotEditableError) as error:
                self.refused[change.change_id] = (
                    error if isinstance(error, RejectedError) else RejectedError(str(error))
                )
        # These depend on the other changes, so they wait until each of those holds by itself.
        for check in (self._check_neighbours, self._check_copies, self._check_pointers):
            if len(self.refused) == count:
                check()

    def _account_for(self, change: Change) -> None:
        places = change.places
        within = [one for one in self.corrections if all((one.note, number) in places for number in one.numbers)]
        written = self.composed[change.note].written.get(change, [])
        account = Account(self.prompt, change, written, within, change.change_id in self.accepted)
        target = self.prompt.note_for(change.note, change.move_to) if change.move_to else None
        self.prompt.files[change.note].encoded(change.text)
        fates = account.fates()
        size = sum(len(line.raw) + 1 for line in change.lines())
        if len(change.text) + 1 >= size and not within:
            raise RejectedError("It shortens nothing and corrects nothing.")
        if target:
            text = moved_text(change, account.corrected)
            if target.text:
                self.prompt.open(target).require_appendable(text)
            self.moved[change] = target, text
        self.fates[change] = fates

    def _check_neighbours(self) -> None:
        for note, composed in self.composed.items():
            if found := disturbed(self.prompt, self.prompt.files[note].note, composed.kept):
                line, fault = found
                above = {number: change for change in self.fates for own, number in change.places if own is note}
                causes = [one.number for one in context_lines(line) if one.number in above]
                nearest = min(above, key=lambda number: (number > line.number, abs(number - line.number)))
                error = RejectedError(f"{note.path}:{line.number} stays, and {fault}.")
                self.refused[above[causes[0] if causes else nearest].change_id] = error

    def _check_copies(self) -> None:
        """Of two lines that each repeat the other, one must stay."""
        fates = {fate.line: fate for own in self.fates.values() for fate in own}
        for change, own in self.fates.items():
            for fate in own:
                copies = fate.correction.keeps if fate.correction else ()
                gone = ("dropped", "moved") if copies and must_stay(fate.line) else ("dropped",)
                if any(fates[copy].fate in gone for copy in copies if copy in fates):
                    self.refused[change.change_id] = RejectedError(
                        f"The copy of {fate.line.place} leaves the prompt too."
                    )
                    return

    def _check_pointers(self) -> None:
        for change in self.moved:
            if change.move_to not in self.composed[change.note].note.text:
                self.refused[change.change_id] = RejectedError(f"No line of {change.note.path} names {change.move_to}.")

    @property
    def held(self) -> dict[str, str]:
        """Why each change that waits for the owner does, by its id."""
        return {name: str(error) for name, error in self.refused.items() if isinstance(error, HeldError)}


def _id_of(correction: Correction) -> str:
    return f"{correction.finding_id}:{correction.note.document_id}:{correction.numbers.start}"
