"""One agent's notes as lines, found by their words or by their fingerprints."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ...models.terms import TermIndex, terms
from ...sources.tools.memory_files import fingerprint
from ...store.queries import Queries
from ...store.warehouse.packs import ACCEPTED_BLOCKS, TEXT_KEY
from ..citations import cite

SAVED_FROM = 0.6
"""The share of a rule's terms that a note must hold."""

_BLOCKS = f"""select document_id, corpus, path, start_line, text, if(event_time_basis = 'mtime', null, event_time), {TEXT_KEY}
    from {ACCEPTED_BLOCKS} where kind = 'note' and agent = ? order by corpus, path, position"""
# These say that something is a rule, and not what the rule is.
_OF_ANY_RULE = terms(
    "always never ever remember forget please make sure want need use let add update rule something now future forward going "
    "time every whenever must keep mind note claude.md agents.md memory.md prefer stop anymore yeah okay"
)
_LEAST_TERMS = 2


@dataclass(frozen=True, eq=False)
class NoteLine:
    document_id: str
    citation: str
    number: int
    text: str
    written_at: datetime | None
    text_key: str
    """That of its block among the sightings."""


def rule_terms(text: str) -> frozenset[str]:
    return terms(text) - _OF_ANY_RULE


class NoteLines:
    def __init__(self, database: Queries, agent: str) -> None:
        self._database, self._agent = database, agent

    @cached_property
    def lines(self) -> list[NoteLine]:
        return [
            NoteLine(document_id, cite(corpus, path, number, number), number, line, written_at, text_key)
            for document_id, corpus, path, start, text, written_at, text_key in self._database.frame(
                _BLOCKS, [self._agent]
            ).rows()
            for number, line in enumerate(text.split("\n"), start)
            if line.strip()
        ]

    @cached_property
    def index(self) -> TermIndex[NoteLine]:
        return TermIndex(self.lines)

    @cached_property
    def by_fingerprint(self) -> dict[str | None, NoteLine]:
        return {fingerprint(line.text): line for line in self.lines}

    def nearest(self, text: str) -> tuple[NoteLine | None, float]:
        """Return the line that holds most of a rule's terms, and the share of their weight that it holds."""
        wanted = rule_terms(text)
        found = [
            line
            for line in self.index.like(wanted, 5)
            if len(wanted & self.index.terms[line]) >= min(_LEAST_TERMS, len(wanted))
        ]
        shares = {line: self.index.share(wanted, self.index.terms[line]) for line in found}
        best = max(shares, key=shares.__getitem__, default=None)
        return best, shares[best] if best else 0
