"""What a rewrite of a note took out of memory altogether, whoever made it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from ...models.terms import TermIndex, terms
from ..fixes.diffs import ARCHIVE
from ..notes.model import Line, Note
from ..notes.templates import line_hash, template_lines
from ..reading.statements import says_something
from .survival import Survival, claims_of, in_context, words_of

# One or two lines that go were most likely meant to.
FEWEST_LOST = 3

_COMPARED, _FEWEST_TERMS = 6, 3
_REWORDED_FROM, _IN_PLACE_FROM = 0.5, 0.5
# A loss is sure if no line has this share of its words, the new lines together have little more, and some words are nowhere.
_MOST_IN_A_LINE, _MOST_IN_NEW_LINES, _LEAST_VANISHED = 0.3, 0.35, 0.2
_PATH_OR_ADDRESS = re.compile(r"[a-zA-Z]{2}[\w-]*[/@][\w.-]*[./]\w|[a-zA-Z]{2}\.[a-z]{2,4}$")


@dataclass(frozen=True)
class Loss:
    line: Line
    """In the note as it was."""
    values: Sequence[str] = ()
    """The paths and addresses that are lost, where the rest of the line lives on."""
    is_sure: bool = True
    """False if enough of its words remain that it may have been reworded."""


class Losses:
    """`notes` are all of an agent's, as they are now."""

    def __init__(self, notes: Sequence[Note]) -> None:
        self._notes, self._survival = notes, Survival(notes)

    @cached_property
    def _text(self) -> str:
        return _flat("\n".join(note.text for note in self._notes))

    @cached_property
    def _index(self) -> TermIndex[Line]:
        return TermIndex([line for note in self._notes for line in note.lines if says_something(line)])

    def between(self, before: Note, now: Note | None) -> list[Loss]:
        """A line that was reworded, moved to another note, changed in place or archived by a patch is no loss."""
        own = [line for line in (now.lines if now else ()) if says_something(line)]
        staying, earlier = {line.text for line in own}, {line.text for line in before.lines}
        gone = [line for line in before.lines if _is_worth_keeping(line) and line.text not in staying]
        added = [line for line in own if line.text not in earlier]
        archived = _flat("\n".join(_archives(before))) if gone else ""
        nowhere = (line for line in gone if not any(_flat(words_of(line)) in text for text in (self._text, archived)))
        return [loss for line in nowhere if not _is_changed_in_place(line, added) and (loss := self._loss(line, added))]

    def _loss(self, line: Line, added: Sequence[Line]) -> Loss | None:
        wanted = terms(words_of(line))
        nearest = sorted(added, key=lambda one: -len(wanted & self._index.terms.get(one, frozenset())))[:_COMPARED]
        claims = [claim for claim in claims_of(line) if len(terms(claim)) >= _FEWEST_TERMS] or [words_of(line)]
        kept = [claim for claim in claims if self._lives_on(claim, nearest)]
        if 3 * len(kept) < len(claims):
            return Loss(line, is_sure=self._left_no_trace(wanted, added))
        exact = filter(_PATH_OR_ADDRESS.search, self._survival.missing(words_of(line), map(in_context, nearest)))
        lost = [value for value in exact if _flat(value.rpartition("/")[2]) not in self._text]
        return Loss(line, lost) if lost else None

    def _left_no_trace(self, wanted: frozenset[str], added: Sequence[Line]) -> bool:
        index = self._index
        shares = (index.share(wanted, terms(in_context(one))) for one in index.like(wanted, 2 * _COMPARED))
        vanished = frozenset(term for term in wanted if not index.holding(term))
        return (
            index.share(wanted, vanished) >= _LEAST_VANISHED
            and index.share(wanted, terms(" ".join(line.text for line in added))) < _MOST_IN_NEW_LINES
            and all(share < _MOST_IN_A_LINE for share in shares)
        )

    def _lives_on(self, claim: str, nearest: Sequence[Line]) -> bool:
        wanted = terms(claim)
        holders = (terms(in_context(one)) for one in (*nearest, *self._index.like(wanted, _COMPARED)))
        return any(self._index.share(wanted, held) >= _REWORDED_FROM for held in holders)


def _flat(text: str) -> str:
    return " ".join(text.replace("**", "").casefold().split())


def _is_worth_keeping(line: Line) -> bool:
    """A lead-in or a table's header says nothing alone, and a struck line was given up already."""
    is_frame = line.text.endswith((":", "：")) or (line.shape == "row" and not line.parent)
    is_content = line.shape in ("item", "row", "text") and not is_frame and len(terms(line.text)) >= 2
    return (
        is_content
        and says_something(line)
        and not line.is_marked_outdated
        and line_hash(line.text) not in template_lines()
    )


def _is_changed_in_place(line: Line, added: Iterable[Line]) -> bool:
    """Whether a new line is about the same thing and gives another value."""
    key = _key(line)
    for new in added:
        is_same_field = key and (key == _key(new) or (terms(key) and terms(key) <= terms(_key(new))))
        if is_same_field and not terms(" ".join(line.context()[:1])).isdisjoint(terms(in_context(new))):
            return True
        words = SequenceMatcher(None, _tokens(line), _tokens(new), autojunk=False)
        if words.quick_ratio() >= _IN_PLACE_FROM and words.ratio() >= _IN_PLACE_FROM:
            tags = {tag for tag, *_ in words.get_opcodes()}
            if "replace" in tags and "delete" not in tags:
                return True
    return False


def _key(line: Line) -> str:
    field = line.key_and_value
    return (
        (line.text.strip("| ").partition("|")[0] if line.shape == "row" else field[0] if field else "")
        .strip()
        .casefold()
    )


def _tokens(line: Line) -> list[str]:
    return re.findall(r"[\u2e80-\uffff]|[^\W\u2e80-\uffff]+", line.text.casefold())


def _archives(note: Note) -> Iterator[str]:
    """What `memlens apply` took out was shown to the owner, and can be taken back."""
    name = Path(note.path)
    for file in (note.root / ARCHIVE / name.parent).glob("*.txt") if note.root else ():
        if file.name.startswith(name.name) and file.is_file():
            yield file.read_text("utf-8", errors="replace")
