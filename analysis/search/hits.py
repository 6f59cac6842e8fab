"""Turn ranked candidates into hits: repeats collapsed, messages grown to their turn, all within a budget."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import Any

import polars as pl

from ...models.sameness import is_repeat, wording
from ...sources.openclaw.note_noise import PROMOTION_TAG
from ...sources.writing.curated import item_id_of
from ..citations import cite, spoken
from ..view import View
from .chunk_rows import ChunkRows
from .filters import Filters
from .outdated import outdated_chunks
from .passages import needs_its_surroundings, passage_around
from .ranking import Candidate, Outdated

GROWTH_TOKENS = 500
_PLACES_SHOWN = 20
# A second message of the same turn is listed as a match only when it is nearly as good as the first.
_MATCH_MARGIN = 1.5
_FRAME_COLUMNS: dict[str, Any] = {
    "score": pl.Float64,
    **dict.fromkeys(("citation", "context", "text", "superseded_by"), pl.String),
    "event_time": pl.Datetime("us", "UTC"),
    **dict.fromkeys(("event_time_basis", "corpus", "agent", "path"), pl.String),
    **dict.fromkeys(("start_line", "end_line"), pl.Int64),
    **dict.fromkeys(("chunk_id", "conversation_id", "item_id"), pl.String),
    **dict.fromkeys(("message_ids", "also_in"), pl.List(pl.String)),
    "is_related": pl.Boolean,
}


@dataclass(frozen=True)
class Hit:
    chunk_id: str
    corpus: str
    path: str
    start_line: int
    end_line: int
    text: str
    score: float
    """From 0 to 1, and comparable across queries."""
    event_time: datetime
    event_time_basis: str
    """Where that time came from. `mtime` means that the text is undated, and this is its file's time."""
    message_ids: list[str]
    """The source's ids of the messages that matched, best first. Those added as context are not listed."""
    citation: str
    agent: str
    context: str
    """The heading path or the speaker."""
    conversation_id: str | None = None
    also_in: list[str] = field(default_factory=list)
    """Citations of other places that say the same."""
    is_related: bool = False
    """Appended for sharing a topic with the hits, not for matching."""
    explanation: dict[str, float] | None = None
    """With `explain`: parts whose sum is the logit of `score`."""
    item_id: str | None = None
    """The card or claim that it is."""
    entities: list[dict[str, str]] = field(default_factory=list)
    """With `entities`: the `entity_id`, `type` and `name` of each one that it names or links to."""
    superseded_by: str | None = None
    """The citation of a later line that replaced one of its lines."""
    outdated: list[Outdated] = field(default_factory=list)
    """Its lines that a verdict, a decision or a rule has outdated, each with what replaced it."""


class Hits(list[Hit]):
    """A list of hits, with anything that the caller should know about how it was made."""

    def __init__(self, hits: Iterable[Hit] = (), notices: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.notices = list(notices)

    def to_frame(self) -> pl.DataFrame:
        """Return one row for each hit, with every field but `explanation`, `entities` and `outdated`."""
        return pl.DataFrame([{name: getattr(hit, name) for name in _FRAME_COLUMNS} for hit in self], _FRAME_COLUMNS)


def citation_of(row: Mapping[str, Any]) -> str:
    return cite(row["corpus"], row["path"], row["start_line"], row["end_line"])


def collapse(candidates: Sequence[Candidate], limit: int) -> list[Candidate]:
    """The best `limit` distinct candidates, each carrying its repeats."""
    kept: list[Candidate] = []
    by_opening: dict[object, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        row, words = candidate.row, wording(candidate.row["text"]).words
        # "Yes" and "lives in Porto" mean different things in different places.
        key = (row["agent"], row["speaker"], row["context"] if len(words) < 4 else words[0])
        original = next((other for other in by_opening[key] if is_repeat(other.row["text"], row["text"])), None)
        if original:
            original.repeats.append(row)
        elif len(kept) < limit:
            kept.append(candidate)
            by_opening[key].append(candidate)
    return kept


def plain_hit(candidate: Candidate, explain: bool) -> Hit:
    row = candidate.row
    place = ("chunk_id", "corpus", "agent", "path", "start_line", "end_line", "conversation_id")
    return Hit(
        **{name: row[name] for name in (*place, "text", "context", "event_time", "event_time_basis")},
        score=round(candidate.score, 6),
        message_ids=list(row["message_ids"]),
        citation=citation_of(row),
        also_in=list(dict.fromkeys(map(citation_of, candidate.repeats)))[:_PLACES_SHOWN],
        explanation=dict(candidate.parts) if explain else None,
        item_id=item_id_of(row),
        superseded_by=next((one.replaced_by for one in candidate.outdated if one.replaced_by), None),
        outdated=candidate.outdated,
    )


def build_hits(view: View, candidates: Sequence[Candidate], filters: Filters, k: int, explain: bool) -> list[Hit]:
    hits: list[Hit] = []
    holders: dict[tuple[str, int], tuple[Hit, float]] = {}
    shown: set[str] = set()
    # A replaced line is a hit of its own, which says so, and a repeat is cited and not shown again.
    kept_out = outdated_chunks(view)
    kept_out |= {repeat["chunk_id"] for candidate in candidates for repeat in candidate.repeats}
    for candidate in candidates:
        row = candidate.row
        if row["chunk_id"] in shown:
            continue
        if held := holders.get((row["document_id"], row["message_position"])):
            hit, best = held
            if best - candidate.logit < _MATCH_MARGIN and row["message_ids"][0] not in hit.message_ids:
                hit.message_ids.extend(row["message_ids"])
            continue
        hit = plain_hit(candidate, explain)
        if row["kind"] == "conversation" and (messages := _growth(row, _turn(view, row, filters))):
            lines = [message[end] for message in messages for end in ("start_line", "end_line")]
            text = messages[0]["text"] if len(messages) == 1 else "\n\n".join(map(spoken, messages))
            citation = cite(hit.corpus, hit.path, min(lines), max(lines))
            hit = replace(hit, text=text, start_line=min(lines), end_line=max(lines), citation=citation)
            holders |= {(row["document_id"], m["position"]): (hit, candidate.logit) for m in messages}
        elif row["kind"] == "note" and needs_its_surroundings(row) and not (hit.item_id or hit.outdated):
            passage = passage_around(view, row, filters, shown | kept_out)
            (first, last), text = passage.lines, passage.text
            hit = replace(
                hit, text=text, start_line=first, end_line=last, citation=cite(hit.corpus, hit.path, first, last)
            )
            shown.update(chunk["chunk_id"] for chunk in passage.chunks)
        shown.add(row["chunk_id"])
        if "[score=" in hit.text:
            hit = replace(hit, text=PROMOTION_TAG.sub("", hit.text))
        hits.append(hit)
        if len(hits) == k:
            break
    return hits


def _turn(view: View, row: Mapping[str, Any], filters: Filters) -> list[dict[str, Any]]:
    """The messages of a chunk's turn. One that is later than the search's end, or blocked in part, is left out."""
    messages = []
    chunks = view.derived(ChunkRows).of_turns([(row["document_id"], row["turn"])])
    for position, group in groupby(chunks, lambda chunk: chunk["message_position"]):
        pieces = list(group)
        if len(pieces) == pieces[0]["piece_count"] and Filters({}, until=filters.until).passes(pieces[0]):
            text = "".join(piece["leading_space"] + piece["text"] for piece in pieces)
            tokens = sum(piece["token_count"] for piece in pieces)
            messages.append(pieces[0] | {"position": position, "text": text, "tokens": tokens})
    return messages


def _growth(row: Mapping[str, Any], turn: list[dict[str, Any]]) -> list[dict[str, Any]]:
    own = [message for message in turn if message["position"] == row["message_position"]]
    return next((group for group in (turn, own) if own and sum(m["tokens"] for m in group) <= GROWTH_TOKENS), [])


def within_budget(hits: Sequence[Hit], max_characters: int) -> Hits:
    """Whole hits only. One that does not fit gives its room to those after it."""
    kept, left_out, room = Hits(), [], max_characters
    for hit in hits:
        if len(hit.text) <= room:
            kept.append(hit)
            room -= len(hit.text)
        else:
            left_out.append(hit.citation)
    if left_out:
        named = ", ".join(left_out[:5]) + (", ..." if len(left_out) > 5 else "")
        kept.notices.append(f"{len(left_out)} hit(s) left out to stay within {max_characters:,} characters: {named}")
    return kept
