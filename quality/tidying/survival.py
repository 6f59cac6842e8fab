"""Whether a new line still says what an old one did, as far as that shows without understanding either."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ...models.terms import terms
from ...models.words import sentences
from ...sources.parsing.times import find_date
from ..notes.model import MARKER, Line, Note
from ..notes.todos import OPEN_BOX, is_open_todo
from ..reading.statements import whole_text
from ..reading.values import invented_values, lower_case_stems

# A word that is wrongly taken for a negation only holds a change back.
_NEGATION = re.compile(
    r"(?<![\w./-])(?:no|not|never|none|nothing|nor|without|avoid|cannot|\w+n['’]t|dont|não|nunca|jamais|sem|sin|nicht|nie|kein\w*"
    r"|ohne|ne|pas|sans|non|niet|geen|не|нет|никогда|нельзя|без)(?![\w/-])|禁止|严禁|ない|ません|금지|[不没沒无無勿别未않❌🚫]",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:.!?](?:\s|$)|[()|，；：。！？、（）→]|\s[—–-]+\s|—")
_WIDE_SENTENCE_END = re.compile(r"(?<=[。！？；])")
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_NUMBER = re.compile(r"(?<![\w.])\d[\d.,:]*\d|(?<![\w.])\d")
_KEPT_SHARE = 0.5


def words_of(line: Line) -> str:
    """Return all of a statement, however long, without its bullet and its bold marks."""
    text = " ".join(whole_text(line).split())
    if line.shape == "code":
        return text
    marker = MARKER.match(text)
    return OPEN_BOX.sub("", text[marker.end() if marker else 0 :].lstrip("# ").replace("**", "")).strip()


def in_context(line: Line) -> str:
    return " ; ".join([words_of(line), *line.context()])


def claims_of(line: Line) -> list[str]:
    """Return the pieces of a statement that can each go to another line."""
    text = words_of(line)
    if line.shape in ("code", "row", "heading"):
        return [text]
    return [part for sentence in sentences(text) for part in _WIDE_SENTENCE_END.split(sentence) if part.strip()]


def code_in(line: Line) -> list[str]:
    return [words_of(line)] if line.shape == "code" else [span.strip() for span in _CODE_SPAN.findall(words_of(line))]


def has_negation(text: str) -> bool:
    return bool(_NEGATION.search(_CODE_SPAN.sub(" ", text)))


def negated_terms(text: str) -> frozenset[str]:
    """Return what follows a negation in its clause, or else what comes before it, as in Japanese."""
    found = frozenset[str]()
    for clause in _CLAUSE_END.split(text):
        if negation := _NEGATION.search(clause):
            found |= terms(_NEGATION.sub(" ", clause[negation.end() :])) or terms(clause[: negation.start()])
    return found


def _is_under_a_negation(line: Line) -> bool:
    """As an item under "Never:" is. A whole sentence above it negates only itself."""
    above = line.context()[:1]
    is_lead_in = not line.parent or line.parent.text.endswith((":", "："))
    return is_lead_in and any(has_negation(text) and len(terms(text)) <= 4 for text in above)


class Survival:
    """`notes` show which capitalised words are ordinary ones."""

    def __init__(self, notes: Sequence[Note]) -> None:
        self._notes = notes

    @cached_property
    def _ordinary(self) -> set[str]:
        return lower_case_stems(note.text for note in self._notes)

    def missing(self, text: str, holders: Iterable[str]) -> list[str]:
        """Return the names, numbers, paths and addresses of `text` that none of `holders` has."""
        holders = list(holders)
        dates = (found[0] for holder in holders if (found := find_date(holder)))
        return invented_values(text, holders, dates, self._ordinary)

    def missing_from_title(self, title: str, holders: Iterable[str]) -> list[str]:
        """In a heading any word may have a capital, so one that the notes also have in lower case is no name."""
        return self.missing(re.sub(r"\s+", " ; ", title), holders)

    def shortfall(self, claim: str, old: Line, new: Line, rivals: frozenset[str] = frozenset()) -> str | None:
        """Say what `new` lacks of this piece of `old`, or return None. `rivals` are the terms of lines merged with it."""
        whole, wanted = in_context(new), terms(claim)
        if lost := self.missing(claim, [whole]):
            return f"loses {quoted(lost)}"
        if len(wanted & terms(whole)) < _KEPT_SHARE * len(wanted):
            return f'keeps under half the words of "{claim[:80]}"'
        if is_open_todo(old) != is_open_todo(new) and claim == claims_of(old)[0]:
            return "is no longer an open to-do" if is_open_todo(old) else "becomes an open to-do"
        if claim in claims_of(new) and _is_under_a_negation(old) == _is_under_a_negation(new):
            return self.lost_context(old, new)
        if not _keeps_negation(claim, old, new):
            return "changes what is negated"
        if _swaps_a_number(claim, terms(in_context(old)), words_of(new), rivals):
            return "gives its number to something else"
        return self.lost_context(old, new)

    def lost_context(self, old: Line, new: Line) -> str | None:
        """A line under a person's name, a lead-in or a table's header means something else without it."""
        if old.context() == new.context():
            return None
        whole, above = in_context(new), old.context()[:1]
        if old.parent and (wanted := terms(old.parent.text)) and 3 * len(wanted & terms(whole)) < len(wanted):
            return f'is cut off from "{old.parent.text[:60]}"'
        names = [name for title in above for name in self.missing_from_title(title, [whole]) if name[0].isalpha()]
        return f"is no longer under {quoted(names)}" if names and not old.parent else None


def _keeps_negation(claim: str, old: Line, new: Line) -> bool:
    text = words_of(new)
    negated = terms(text) if _is_under_a_negation(new) else negated_terms(text)
    was_negated = terms(claim) if _is_under_a_negation(old) else negated_terms(claim)
    if has_negation(claim) or _is_under_a_negation(old):
        kept = was_negated & terms(text)
        is_still_negative = has_negation(text) or _is_under_a_negation(new)
        return is_still_negative and (not was_negated or 3 * len(kept & negated) > 2 * len(kept))
    own = terms(claim) & terms(text)
    return not own or not own <= negated


def _swaps_a_number(claim: str, own: frozenset[str], new_text: str, rivals: frozenset[str]) -> bool:
    """Whether a number now stands only beside the words of another of the merged lines."""
    mine, theirs = own - rivals, rivals - own
    for number in _NUMBER.findall(claim) if mine else ():
        clauses = [terms(one) for one in re.split(r"[,;|，；]\s?", new_text) if number in _NUMBER.findall(one)]
        if clauses and all(clause & theirs and not clause & mine for clause in clauses):
            return True
    return False


def quoted(values: Sequence[str]) -> str:
    return ", ".join(f"`{value[:60]}`" for value in values[:6])
