"""Choose the few pairs of statements that are worth a judge's time, with no all-pairs step."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...analysis.note_blocks import undated
from ...models.judges import linear
from ...models.judges.claims import in_third_person
from ...models.judges.interface import Answer
from ...models.judges.statements import parse, subjects_differ, word_features
from ...models.sameness import wording
from ...models.words import sentences
from .finding import Row
from .focus import Focus

# A term in more statements than this pairs none of them, which is what keeps the work linear.
_MAX_STATEMENTS_PER_TERM = 48
_NEIGHBOURS = 3
_MIN_SIMILARITY = 0.2
_MIN_PROMISE = 0.2
_ROWS_PER_BLOCK = 4096
_WITHOUT_SUBJECT = re.compile(
    r"[a-z]|\W{0,2}\w+(?: \w+)?\W{0,2}:\W{0,2} |(?:Is|Was|Has|Born|Lives|Works|Likes|Loves|Hates|Prefers|Uses|Owns|Wants|"
    r"Needs|Speaks|Drives|Moved|Based)\b"
)
_PRONOUN = re.compile(r"(?:He|She|They|It|This|That)\b")
# Questions, requests, annotations in brackets, and remarks on something indefinite ("a photo of a dog").
_NOT_A_STATEMENT = re.compile(
    r"\?\W*$|^\W*(?:please|can you|could you|write|give me|tell me|let's|let me|an?)\b|^[\[(][^\])]*[\])]$",
    re.IGNORECASE,
)
_QUESTION_AT_THE_END = re.compile(
    r"(?:,| [-–—]|, (?:and|so|but)) +(?:do|can|could|would|what|how|any|is there)\b[^?]*\?\W*$"
)
_ABOUT_THE_SPEAKER = re.compile(r"\b(?:i|my|me|we|our)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Said:
    text: str
    chunk: Row
    is_whole_chunk: bool

    @property
    def voice(self) -> str | None:
        """Whose "I" it is, if it has one. Empty when that person has no name."""
        return (self.chunk["speaker"] or "") if _ABOUT_THE_SPEAKER.search(self.text) else None


Judged = tuple[Said, Said, Answer]


def with_subject(chunk: Row, text: str) -> str:
    """ "Lives in Porto" is about whoever its heading, or else its file, is about."""
    if chunk["kind"] != "note" or not _WITHOUT_SUBJECT.match(text):
        return text
    subject = undated(chunk["context"].rpartition(" > ")[2]) or undated(chunk["file_name"].rpartition(".")[0])
    if not subject or subject.isupper():
        return text
    return f"{subject} {text[0].lower()}{text[1:]}" if text[0].isalpha() else f"{subject} {text}"


def statements_in(chunks: Iterable[Row]) -> list[Said]:
    """Of several with the same words, the newest stands for all."""
    found: dict[object, Said] = {}
    for chunk in sorted(chunks, key=lambda row: row["event_time"]):
        parts = sentences(chunk["text"])
        for number, part in enumerate(_QUESTION_AT_THE_END.sub(".", part[:400]).lstrip("-• ") for part in parts):
            # Out of its context, nobody can tell who "he" is.
            is_unresolved = _PRONOUN.match(part) and not _ABOUT_THE_SPEAKER.search(part)
            if part and not is_unresolved and not _NOT_A_STATEMENT.search(part):
                said = Said(part if number else with_subject(chunk, part), chunk, len(parts) == 1)
                parsed = parse(said.text)
                # Most of a chat is reaction. A fact in one is about the speaker, a name or a number.
                is_fact = chunk["kind"] == "note" or parsed.is_first_person or parsed.names or parsed.numbers
                if is_fact and len(parsed.stems) >= 2:
                    found[chunk["agent"], said.voice, wording(said.text).words] = said
    return list(found.values())


def promising_pairs(
    statements: Sequence[Said], token_budget: int, focus: Focus | None = None
) -> list[tuple[Said, Said]]:
    """Older first within a pair, and the most promising pairs first."""
    pairs = [
        (older, newer)
        for first, second in _sharing_rare_terms(statements)
        if not focus or focus.wants(statements[first].chunk["chunk_id"], statements[second].chunk["chunk_id"])
        for older, newer in [_in_one_voice(*sorted((statements[first], statements[second]), key=_moment))]
        if _could_conflict(older, newer)
    ]
    if not pairs:
        return []
    model = linear.model("statements", "shortlist")
    features = np.array([word_features(older.text, newer.text) for older, newer in pairs], float)
    promise = 1 - linear.softmax(model.logits(features))[:, model.classes.index("compatible")]
    order = [at for at in np.argsort(-promise, kind="stable") if promise[at] >= _MIN_PROMISE]
    # About four characters make a token.
    spent = np.cumsum([(len(pairs[at][0].text) + len(pairs[at][1].text)) / 4 + 3 for at in order])
    return [pairs[at] for at, tokens in zip(order, spent, strict=True) if tokens <= token_budget]


def _moment(said: Said) -> tuple[object, ...]:
    """A file's time says when it was last touched, not when a line was written, so undated counts as older."""
    chunk = said.chunk
    return chunk["event_time_basis"] != "mtime", chunk["event_time"], chunk["path"], chunk["position"]


def _in_one_voice(older: Said, newer: Said) -> tuple[Said, Said]:
    """Beside a note about Ana, Ana's "I moved" is read as "Ana moved"."""
    if (older.voice is None) == (newer.voice is None):
        return older, newer
    first, second = (
        replace(said, text=in_third_person(said.text, said.voice)) if said.voice else said for said in (older, newer)
    )
    return first, second


def _could_conflict(older: Said, newer: Said) -> bool:
    if older.chunk["chunk_id"] == newer.chunk["chunk_id"]:
        return False
    if None not in (older.voice, newer.voice) and older.voice != newer.voice:
        return False
    first, second = parse(older.text), parse(newer.text)
    shared = len(first.stems & second.stems)
    return not subjects_differ(first, second) and (
        shared >= 2 or 2 * shared >= max(len(first.stems), len(second.stems))
    )


def _sharing_rare_terms(statements: Sequence[Said]) -> Iterator[tuple[int, int]]:
    from scipy import sparse

    numbers: dict[tuple[str, object], int] = {}
    columns, ends = [], [0]
    for said in statements:
        parsed, agent = parse(said.text), said.chunk["agent"]
        # Word pairs still link "Ana lives ..." when Ana is in thousands of statements.
        columns += [
            numbers.setdefault((agent, term), len(numbers)) for term in (*sorted(parsed.stems), *sorted(parsed.pairs))
        ]
        ends.append(len(columns))
    if not columns:
        return
    counts, is_word = np.bincount(columns), np.array([isinstance(term, str) for _, term in numbers])
    weights = np.log1p(1000 / np.minimum(counts, 500)) * np.where(is_word, 1, 0.5)
    matrix: Any = sparse.csr_array((weights[columns], columns, ends), shape=(len(statements), len(numbers)))
    matrix = matrix.multiply(1 / np.sqrt(matrix.power(2).sum(axis=1))[:, None]).tocsr()
    rare: Any = matrix[:, np.flatnonzero((counts > 1) & (counts <= _MAX_STATEMENTS_PER_TERM))].tocsr()
    documents = np.unique([said.chunk["document_id"] for said in statements], return_inverse=True)[1]
    by_term, found = rare.T.tocsr(), set()
    for start in range(0, len(statements), _ROWS_PER_BLOCK):
        block = rare[start : start + _ROWS_PER_BLOCK] @ by_term
        block.data[block.data < _MIN_SIMILARITY] = 0
        block.eliminate_zeros()
        for row in range(block.shape[0]):
            span = slice(block.indptr[row], block.indptr[row + 1])
            others = block.indices[span][np.argsort(-block.data[span], kind="stable")]
            # Chosen apart, or a statement's own chat would fill every place.
            is_near = documents[others] == documents[start + row]
            for other in (*others[is_near][:_NEIGHBOURS].tolist(), *others[~is_near][:_NEIGHBOURS].tolist()):
                found.add((min(start + row, other), max(start + row, other)))
    yield from sorted(pair for pair in found if pair[0] != pair[1])
