"""Check one verdict against the notes as they are now. Nothing that a reader says is taken on trust."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from ...sources.parsing.times import find_date
from ..notes.model import Line, Note
from .answers import Claim, Quotation
from .ledger import Ledger, Verdict
from .places import Passage
from .values import invented_values, lower_case_stems

_NEED_EVIDENCE = ("outdated", "conflict", "repeat")
_MOST_LINES, _SHORTEST_QUOTE = 200, 4
_LONGEST_WHY, _LONGEST_SUBJECT = 400, 80
_SHORTEST_SECRET, _MOST_COPIES_OF_A_SECRET = 6, 30
HIDDEN = re.compile(r"<!--|[\x00-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_LIKE_A_CREDENTIAL = re.compile(r"[^\s`\"'*]*(?:\d[^\s`\"'*]*[a-zA-Z]|[a-zA-Z][^\s`\"'*]*\d)[^\s`\"'*.,;)]*")


class RejectedError(Exception):
    """Its text tells the reader what to mend."""


def flat(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


class Checker:
    """`facts` gives what memlens told the reader about a line, on which a rewrite may draw."""

    def __init__(
        self, ledger: Ledger, notes: Sequence[Note], corpora: Sequence[str], facts: Callable[[Line], Sequence[str]]
    ) -> None:
        self._ledger, self._notes, self._facts = ledger, notes, facts
        self._corpora = list(dict.fromkeys([*ledger.places.corpora, *corpora]))

    def checked(self, claim: Claim, reader: str) -> Verdict:
        """Raises RejectedError."""
        own = self._quoted(claim, "The quotation")
        lines = [passage.line for passage in own if passage.line in self._ledger.keys and passage.line]
        if not lines:
            raise RejectedError("It is no statement of a prompt file or a standing note.")
        confidence = "high" if claim.confidence == "high" else "medium"
        if claim.verdict == "secret":
            # Its words could repeat the secret.
            return Verdict("secret", confidence, lines, [], reader)
        evidence = self._evidence(claim, lines)
        why, subject = flat(claim.why or "")[:_LONGEST_WHY], flat(claim.subject or "")[:_LONGEST_SUBJECT]
        verdict = Verdict(claim.verdict, confidence, lines, evidence, reader, why, subject)
        return verdict if claim.rewrite is None else replace(verdict, rewrite=self._rewrite(claim, own, verdict))

    def _quoted(self, quotation: Quotation, what: str) -> list[Passage]:
        first, last = quotation.line, quotation.end_line or quotation.line
        if not 0 <= last - first < _MOST_LINES:
            raise RejectedError(f"{what} has an end_line before its line, or more than {_MOST_LINES} lines after.")
        quote = flat(quotation.quote)
        # Two corpora of one agent can have the same path.
        for corpus in self._corpora:
            found = (self._ledger.places.at(corpus, quotation.path, number) for number in range(first, last + 1))
            passages = list({passage.number: passage for passage in found if passage}.values())
            text = flat("\n".join(passage.text for passage in passages))
            if quote and quote in text:
                # In bytes, since two characters of Chinese are a word.
                if len(quote.encode()) < min(_SHORTEST_QUOTE, len(passages[0].text.strip(" -*#"))):
                    raise RejectedError(f"{what} is too short. Copy a few words of that line exactly.")
                return passages
        raise RejectedError(
            f"{what} does not stand at {quotation.path}:{first}. Copy a few words of that line exactly."
        )

    def _evidence(self, claim: Claim, lines: Sequence[Line]) -> list[Passage]:
        cited = [passage for one in claim.evidence or () for passage in self._quoted(one, "Its evidence")]
        evidence = list({(one.corpus, one.place): one for one in cited if one.line not in lines}.values())
        if claim.verdict in _NEED_EVIDENCE and not evidence:
            raise RejectedError(f"`{claim.verdict}` needs evidence from another line.")
        if claim.verdict == "outdated":
            # Of a range, the oldest line counts: a later edit to another does not make it true.
            later = [one for one in evidence if not all(line.written.is_after(one.written) for line in lines)]
            if not later:
                dates = f"({evidence[0].written}) is older than the line ({lines[0].written})"
                raise RejectedError(f"Its evidence {dates}, so it cannot outdate it. It may be a `conflict`.")
            return later + [one for one in evidence if one not in later]
        if claim.verdict == "repeat" and not any(one.line and one.line.note.is_standing for one in evidence):
            raise RejectedError("A `repeat` needs a copy in a prompt file or a standing note.")
        return evidence

    def _rewrite(self, claim: Claim, own: Sequence[Passage], verdict: Verdict) -> str | None:
        rewrite = (claim.rewrite or "").replace("\r\n", "\n").strip("\n")
        first, last, before = claim.line, claim.end_line or claim.line, "\n".join(one.text for one in own)
        if any(hidden not in before for hidden in HIDDEN.findall(rewrite)):
            raise RejectedError("Its rewrite has a comment or hidden characters.")
        passages = [*own, *verdict.evidence]
        context = [text for one in passages if one.line for text in one.line.context()]
        sources = [*(one.text for one in passages), *(one.path for one in passages), *context]
        sources += [fact for line in verdict.lines for fact in self._facts(line)]
        dates = [*(one.written.earliest for one in passages), *map(_date_in, sources)]
        if invented := invented_values(rewrite, sources, filter(None, dates), self._lower_case_words):
            listed = ", ".join(f"`{value[:60]}`" for value in invented[:8])
            raise RejectedError(f"Its rewrite has {listed}, which neither the line nor its evidence has.")
        start, end = verdict.lines[0], verdict.lines[-1]
        source = start.note.text.split("\n")
        # An edit replaces whole statements, so it keeps what the reader left out of a wrapped one.
        parts = [*source[start.number - 1 : first - 1], *filter(str.strip, [rewrite]), *source[last : end.last_number]]
        text = "\n".join(_without_layout(parts, own, start, end))
        shown = {part.number for one in own if one.line for part in (one.line, *one.line.wrapped)}
        has_unseen = any(line.number not in shown for line in start.note.lines if first <= line.number <= last)
        return None if has_unseen or flat(text) == flat(before) else text

    @cached_property
    def _lower_case_words(self) -> set[str]:
        return lower_case_stems(note.text for note in self._notes)

    def secret_text(self, claim: Claim, verdict: Verdict) -> str:
        """Return what to redact. A short or common value goes with the rest of its line, so that other text is spared."""
        quote, whole = flat(claim.quote), flat("\n".join(Passage.of(line).text for line in verdict.lines))
        likeliest = max(_LIKE_A_CREDENTIAL.findall(quote), key=len, default="")
        for text in (flat(claim.value or "") or likeliest, quote, whole):
            is_rare = sum(note.text.count(text) for note in self._notes) <= _MOST_COPIES_OF_A_SECRET
            if len(text) >= _SHORTEST_SECRET and text in whole and is_rare and "[REDACTED" not in text:
                return text
        raise RejectedError("It names no secret that is still to be redacted. Put the secret itself in `value`.")


def _without_layout(parts: list[str], own: Sequence[Passage], start: Line, end: Line) -> list[str]:
    """A fence or a table's rule at either end of the range stays in the file, so the rewrite must not bring another."""
    lines = "\n".join(parts).split("\n")
    ahead = [one.text.strip() for one in own if one.number < start.number]
    behind = [one.text.strip() for one in own if one.number > end.number]
    while ahead and lines and lines[0].strip() in (*ahead, ""):
        lines.pop(0)
    while behind and lines and lines[-1].strip() in (*behind, ""):
        lines.pop()
    return lines


def _date_in(text: str) -> datetime | None:
    found = find_date(text)
    return found[0].replace(tzinfo=UTC) if found else None
