"""Check one change: each old statement lives on in a new line or a note, or goes under a finding, and nothing is made up."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...models.terms import is_wide, terms
from ..notes.hosts import reaches_all_who_get
from ..notes.model import Line, Note
from ..notes.parsing import note_from_text
from ..notes.runs import fences
from ..reading.checking import HIDDEN, RejectedError
from ..reading.statements import says_something
from .changes import Change, Place
from .corrections import Correction, is_more_private
from .must_stay import must_stay
from .prompt import Prompt
from .survival import claims_of, code_in, has_negation, in_context, negated_terms, quoted, words_of

# A pointer or a new heading needs a few words of its own. More would be a new statement.
_NEW_WORDS, _NEW_WORDS_OF_A_POINTER, _NEW_SHARE = 4, 7, 0.4
_FAULTS_TOLD = 20


class HeldError(RejectedError):
    """The change loses nothing, but only the owner may allow it."""


@dataclass(frozen=True)
class Fate:
    line: Line
    fate: Literal["merged", "moved", "corrected", "dropped"]
    new_line: Line | None = None
    correction: Correction | None = None


@dataclass
class Account:
    prompt: Prompt
    change: Change
    written: Sequence[Line]
    """Its text, as it stands in the new file."""
    corrections: Sequence[Correction]
    """Those that lie wholly within it."""
    is_accepted: bool = False
    _faults: list[str] = field(default_factory=list)

    @property
    def corrected(self) -> dict[Place, Correction]:
        sure = (one for one in self.corrections if one.is_sure and not one.held_because)
        return {(one.note, number): one for one in sure for number in one.numbers}

    @property
    def _said(self) -> list[Line]:
        return list(filter(says_something, self.written))

    def fates(self) -> list[Fate]:
        """Raises RejectedError with all that is wrong, so that one more try can mend it."""
        old, corrected, fates, held = list(filter(says_something, self.change.lines())), self.corrected, [], []
        for line in old:
            if correction := corrected.get((line.note, line.number)):
                fates.append(self._under_correction(line, correction))
            elif self.change.move_to:
                fates.append(Fate(line, "moved"))
                fault = self._claimant(line, must_stay(line), old)[1]
                held += [f"{line.place} {fault}."] if fault else []
            else:
                new_line, fault = self._claimant(line, claims_of(line), old)
                fates.append(Fate(line, "merged", new_line))
                self._faults += [f"{line.place} {fault}."] if fault else []
        self._require_nothing_new(old)
        if self._faults:
            raise RejectedError(" ".join(self._faults[:_FAULTS_TOLD]))
        if held and not self.is_accepted:
            raise HeldError(f"A rule, or who the owner is, would leave the prompt. {' '.join(held[:_FAULTS_TOLD])}")
        return fates

    def _under_correction(self, line: Line, correction: Correction) -> Fate:
        if not correction.text:
            return Fate(line, "dropped", correction=correction)
        is_whole = self.change.text == correction.text
        if line.number == next(
            one.number for one in line.note.lines if one.number in correction.numbers and says_something(one)
        ):
            for right in [] if is_whole else _statements_of(correction):
                claims = must_stay(right) if self.change.move_to else claims_of(right)
                if fault := self._claimant(right, claims, [])[1]:
                    self._faults.append(f"The correction of {line.place} {fault}.")
        return Fate(line, "corrected", correction=correction)

    def _claimant(self, line: Line, claims: Sequence[str], merged: Sequence[Line]) -> tuple[Line | None, str | None]:
        """Return the new line that takes over its first piece, and what is lost of any piece."""
        survival, said = self.prompt.survival, self._said
        everything = [in_context(one) for one in self.written]
        if not claims:
            return None, None
        if line.shape == "heading":
            # What stands under it is checked for its names, and here only its numbers are left.
            lost = [value for value in survival.missing_from_title(line.text, everything) if not value.isalpha()]
            return next(iter(said), None), f"loses {quoted(lost)}" if lost else None
        if _is_fence(line) or (line.shape == "row" and not line.parent):
            return next(iter(said), None), None
        first, rivals = None, frozenset().union(*(terms(one.text) for one in merged if one is not line))
        for claim in claims:
            wanted = terms(claim)
            ranked = sorted(
                said, key=lambda one: -len(wanted & terms(words_of(one))) - len(wanted & terms(in_context(one)))
            )
            faults = (survival.shortfall(claim, line, one, rivals) for one in ranked)
            found = next((one for one, fault in zip(ranked, faults, strict=True) if not fault), None)
            if not found:
                return None, survival.shortfall(claim, line, ranked[0], rivals) if ranked else "is in no new line"
            first = first or found
        lost = [code for code in code_in(line) if not any(code in text for text in everything)]
        is_whole = len(claims) == len(claims_of(line))
        return first, f"loses {quoted(lost)}" if lost and is_whole else None

    def _require_nothing_new(self, old: Sequence[Line]) -> None:
        change, survival = self.change, self.prompt.survival
        sources = [*self._open_sources(old), change.move_to]
        known, flat = terms(" ".join(sources)), " ".join(" ".join(sources).split())
        was_negated = terms(" ".join(text for text in sources if has_negation(text)))
        private = self._private_terms() - known
        if any(mark not in "".join(line.raw for line in change.lines()) for mark in HIDDEN.findall(change.text)):
            self._faults.append("Its text has a comment or hidden characters.")
        for line in self._said:
            text, is_title = words_of(line), line.shape == "heading" or (line.shape == "row" and not line.parent)
            own = terms(text)
            allowed = _NEW_WORDS_OF_A_POINTER if change.move_to and change.move_to in text else _NEW_WORDS
            invented = (survival.missing_from_title if is_title else survival.missing)(text, sources)
            invented += [code for code in code_in(line) if code not in flat and not _is_fence(line)]
            if invented and not _is_fence(line):
                self._faults.append(f"Its text has {quoted(invented)}, which the lines that it replaces lack.")
            elif _count_new(own - known, flat) > max(allowed, _NEW_SHARE * len(own)):
                self._faults.append(f'"{text[:60]}" is mostly new words. Use those of the old lines.')
            elif (negated := negated_terms(text)) and negated.isdisjoint(was_negated):
                self._faults.append(f'"{text[:60]}" has a negation that the old lines lack.')
            elif not own.isdisjoint(private):
                self._faults.append(f'"{text[:60]}" has words of a file that fewer people are given.')

    def _open_sources(self, old: Sequence[Line]) -> list[str]:
        """Return the texts that its text may draw on: none that the readers of its file could not already know."""
        target = self.change.note
        sources = [in_context(line) for line in old if reaches_all_who_get(line.note, target)]
        for one in self.corrections:
            if not one.held_because and reaches_all_who_get(one.note, target):
                cited = [passage for passage in one.evidence if not is_more_private(passage, target)]
                sources += [one.text or "", *(in_context(one.line) if one.line else one.text for one in cited)]
                sources += [f"{passage.path} {passage.written}" for passage in cited]
        return sources

    def _private_terms(self) -> frozenset[str]:
        """Return the words that only this change's more private lines have."""
        narrower = (line for line in self.change.lines() if not reaches_all_who_get(line.note, self.change.note))
        return terms(" ".join(map(words_of, narrower)))


def _count_new(unknown: Collection[str], sources: str) -> int:
    """Chinese and Japanese terms are pairs of characters, and a change of order makes new pairs of old ones."""
    return sum(not (is_wide(term) and set(term) <= set(sources)) for term in unknown)


def _is_fence(line: Line) -> bool:
    return line.shape == "code" and line.text.startswith(("```", "~~~"))


def _statements_of(correction: Correction) -> list[Line]:
    """Return a correction's lines as they would stand in the old file, under its headings."""
    note, numbers, source = correction.note, correction.numbers, correction.note.text.split("\n")
    new = (correction.text or "").split("\n")
    parsed = note_from_text(note.location, "\n".join([*source[: numbers.start - 1], *new, *source[numbers.stop - 1 :]]))
    return [one for one in parsed.lines if 0 <= one.number - numbers.start < len(new) and says_something(one)]


def require_well_formed(prompt: Prompt, change: Change, taken: Collection[Place]) -> None:
    """Raise RejectedError if it cannot be made, whatever its text says."""
    places = change.places
    if len(places) < sum(len(numbers) for _, numbers in change.runs) or not places.isdisjoint(taken):
        raise RejectedError("It names a line twice, or one that an earlier change has.")
    for note in dict.fromkeys(note for note, _ in change.runs):
        numbers = {number for own, number in places if own is note}
        if fixed := sorted(numbers & prompt.fixed[note]):
            raise RejectedError(f"{note.path}:{fixed[0]} cannot change. Leave the lines marked `=` out of its range.")
        for whole in (*fences(note), *([line, *line.wrapped] for line in note.lines if line.wrapped)):
            if 0 < sum(line.number in numbers for line in whole) < len(whole):
                raise RejectedError(
                    f"It takes a part of {note.path}:{whole[0].number}-{whole[-1].number}. Take all or none."
                )
        if not reaches_all_who_get(change.note, note):
            raise RejectedError(f"Some who are given {note.path} are not given {change.note.path}.")
        if change.move_to and note is not change.note:
            raise RejectedError("A move takes lines of one file only.")


def disturbed(prompt: Prompt, before: Note, kept: Mapping[int, Line]) -> tuple[Line, str] | None:
    """Return the first line that stays and would mean something else, with what happens to it."""
    for old in before.lines:
        if not (new := kept.get(old.number)) or (old.shape, old.context()) == (new.shape, new.context()):
            continue
        shapes = {old.shape, new.shape}
        if len(shapes) > 1 and not shapes <= {"text", "wrapped", "layout"} and not shapes <= {"item", "layout"}:
            return old, "would be read as another kind of text"
        if not says_something(old) or not says_something(new) or old.marked_block:
            continue
        above, now_above = (line.context()[old.shape == "heading" :][:1] for line in (old, new))
        if old.shape == "row" and above != now_above:
            return old, "would lose its table's header"
        if above != now_above and (was := terms(" ".join(above))) and was.isdisjoint(terms(" ".join(new.context()))):
            return old, f'would no longer stand under "{above[0][:60]}"'
        if above != now_above and any(map(has_negation, above)) != any(map(has_negation, now_above)):
            return old, "would change what is negated"
        if fault := prompt.survival.lost_context(old, new):
            return old, fault
    return None
