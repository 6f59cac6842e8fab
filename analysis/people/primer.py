"""Retrieve candidates for each question about a person, grade them all, and keep the best."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import prod
from typing import Any

import numpy as np
import polars as pl

from ...models.encoder import Encoder
from ...models.judges.attribution import Excerpt, Setting, excerpts_about
from ...models.judges.interface import Answers
from ...models.judges.panel import Panel
from ...models.judges.persons import ABOUT_AN_EXCERPT, excerpt_case, promise
from ...models.judges.ties import COLLEAGUES, KIN
from ...store.access import literals
from ...store.tables.people import QUESTIONS
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..search.hits import citation_of
from ..view import View
from .mentions import Subject
from .names import ROLE
from .statements import as_statement, conflicts, tells_of_an_end

Row = dict[str, Any]
_LONGEST_EXCERPT, _SURELY_ABOUT_THEM = 400, 0.7
CANDIDATES, KEPT, DOUBTS = 30, 3, 3
_SELECTED_FROM, _DOUBTFUL_FROM, _PROMISING_FROM = 0.32, 0.12, 0.11
# How each question is put to the vectors, and the words that an answer tends to have.
_ASKED = {
    "role": (
        "What is their job title, and which organisation do they work for?",
        rf"i'm (?:an?|the)|i am (?:an?|the)|is (?:an?|the|our)|work(?:s|ed|ing)? (?:at|for|as)|job|role|joined|runs?|leads?|{COLLEAGUES}",
    ),
    "background": (
        "Where do they live and come from, what did they study, and who is in their family?",
        rf"lives?|based|born|grew up|moved|stud(?:ied|ying)|degree|speaks?|originally|married|{KIN}",
    ),
    "relationship": (
        "How do they relate to the assistant {agent}: do they own it, run it, or use it?",
        r"owner|owns?|set (?:you|me|\w+) up|operat\w+|admin\w*|approv\w+|works? for|reports? to|your|assistant|maintains?",
    ),
    "preference": (
        "What do they prefer, like and dislike?",
        r"prefers?|likes?|loves?|hates?|favou?rite|always|never|rather|can't stand|dislikes?",
    ),
}
_FROM_THE_CHUNK = ("scope", "corpus", "path", "speaker", "event_time", "event_time_basis")
_NAMES_A_ROLE = re.compile(
    rf"(?i)\b(?:{ROLE}|(?:is|was|as|now) (?:an?|the|our)|work(?:s|ed|ing)? (?:at|for|as|in)|joined|left|runs|leads|heads|manages|owns"
    r"|teaches|chairs|handles|oversees|looks after|in charge|promoted|(?:co-?)?founded|reports to|job|role)\b"
    # A log is in the past tense. What somebody does for a named employer is in the present.
    r"|(?-i:\b[A-Z]\w+ [a-z]+(?<!wa)s (?:[\w-]+ ){0,4}(?:at|for) (?:the )?[A-Z])"
)
_DOUBTS = {
    "about": "It may be about somebody else.",
    "outright": "It is not stated outright.",
    "lasting": "It may not last.",
    "tells": "It may not answer the question.",
}


@dataclass(frozen=True)
class Candidate:
    subject: Subject
    chunk_id: str
    served_as: str
    setting: Setting
    excerpt: Excerpt


@dataclass(frozen=True)
class Primer:
    evidence: list[Row]
    doubts: list[Row]
    coverage: list[Row]


@cache
def _question_vectors(encoder: Encoder, agent_name: str) -> dict[str, np.ndarray]:
    texts = [question.format(agent=agent_name) for question, _ in _ASKED.values()]
    return dict(zip(_ASKED, encoder.embed_queries(texts), strict=True))


def _retrieve(view: View, subjects: Sequence[Subject], questions: Sequence[str]) -> list[pl.DataFrame]:
    """For each subject, the chunks that are among the best for any question. The vectors are the stored ones."""
    from ...store.warehouse.index import load_vectors

    if not (filled := [subject.chunks["served_as"] for subject in subjects if len(subject.chunks)]):
        return [subject.chunks for subject in subjects]
    ids, asked = pl.concat(filled).unique(), _question_vectors(view.encoder, subjects[0].agent_name)
    cosines = load_vectors(view.index, ids.to_list(), np.array([asked[question] for question in questions]).T)
    nearness = pl.DataFrame({"served_as": ids, **{f"near_{name}": cosines[:, at] for at, name in enumerate(questions)}})

    def is_best(question: str) -> pl.Expr:
        near, has_cue = pl.col(f"near_{question}"), pl.col("text").str.contains(rf"(?i)\b(?:{_ASKED[question][1]})\b")
        return ((near - near.mean()) / (near.std() + 1e-6) + 2 * has_cue).rank("ordinal", descending=True) <= CANDIDATES

    wanted = pl.any_horizontal(map(is_best, questions))
    return [
        chunks.join(nearness, on="served_as").sort("chunk_id").filter(wanted)
        for chunks in (subject.chunks for subject in subjects)
    ]


def prime(
    view: View, panel: Panel, subjects: Sequence[Subject], questions: Sequence[str] = QUESTIONS, kept: int = KEPT
) -> list[Primer]:
    """The subjects belong to one agent. Every candidate is graded against every question."""
    retrieved = _retrieve(view, subjects, questions)
    nearest = [{name: _nearest(chunks, name) for name in questions} for chunks in retrieved]
    candidates = [
        Candidate(subject, chunk["chunk_id"], chunk["served_as"], setting, excerpt)
        for subject, chunks in zip(subjects, retrieved, strict=True)
        for chunk in chunks.iter_rows(named=True)
        for setting in [subject.setting(chunk)]
        for excerpt in excerpts_about(chunk["text"], setting)
    ]
    chances = promise([candidate.excerpt for candidate in candidates]) if candidates else []
    candidates = [
        c for c, chance in zip(candidates, chances, strict=True) if max(chance[q] for q in questions) >= _PROMISING_FROM
    ]
    quoted = {c.chunk_id for c in candidates} | {record["block_id"] for one in subjects for record in one.records}
    quoted |= {block_id for own in nearest for ids in own.values() for block_id in ids}
    chunks = {row["chunk_id"]: row for row in view.rows(f"from {ACCEPTED_BLOCKS} where chunk_id in {literals(quoted)}")}
    cases = [
        excerpt_case(chunks[c.chunk_id]["text"], c.excerpt, c.setting, chunks[c.chunk_id]["corpus"]) for c in candidates
    ]
    graded: dict[int, list[tuple[Candidate, Answers]]] = {id(subject): [] for subject in subjects}
    for candidate, answers in zip(candidates, panel.ask(ABOUT_AN_EXCERPT, cases), strict=True):
        graded[id(candidate.subject)].append((candidate, answers))
    return [_select(one, graded[id(one)], chunks, near, kept) for one, near in zip(subjects, nearest, strict=True)]


def _nearest(chunks: pl.DataFrame, question: str) -> list[str]:
    return chunks.sort(f"near_{question}", descending=True)["chunk_id"].head(DOUBTS).to_list() if len(chunks) else []


def _select(
    subject: Subject,
    graded: Sequence[tuple[Candidate, Answers]],
    chunks: Mapping[str, Row],
    nearest: Mapping[str, Sequence[str]],
    kept: int,
) -> Primer:
    primer, keys = Primer([], [], []), {"person_id": subject.person.person_id, "agent": subject.agent}
    problem = next((answers["about"].problem for _, answers in graded if answers["about"].problem), None)
    for question, near in nearest.items():
        rows: list[dict[str, Any]] = [
            keys | _row(one, answers, chunks[one.chunk_id], question)
            for one, answers in graded
            if answers["about"].probabilities
        ]
        recorded = [
            keys | _recorded_row(record, chunks[record["block_id"]])
            for record in subject.records
            if record["question"] == question and record["block_id"] in chunks
        ]
        rows = recorded + [row for row in rows if not any(_is_same_words(row, one) for one in recorded)]
        # Copies are not corroboration, so the best stands for them all.
        distinct = {
            row["excerpt"].casefold(): row for row in sorted(rows, key=lambda row: (row["score"], row["event_time"]))
        }
        rows = sorted(distinct.values(), key=lambda row: (-row["score"], row["block_id"]))
        sure = [row for row in rows if not row["doubt"]][: 4 * kept]
        for older, newer in combinations(
            sorted(sure, key=lambda row: (row["event_time_basis"] != "mtime", row["event_time"])), 2
        ):
            if conflicts(question, older["own_words"], newer["own_words"]):
                older["superseded_by"], older["score"] = newer["citation"], min(older["score"], newer["score"] - 0.001)
                older["has_ended"] = True
        chosen = sorted(sure, key=lambda row: (row["has_ended"], -row["score"]))[:kept]
        doubts = [row for row in rows if row["doubt"] and row["score"] >= _DOUBTFUL_FROM][:DOUBTS]
        # With nothing sure, plain vector search finds more than the judge does, and a reader can sort that out.
        shown = {row["block_id"] for row in doubts}
        others = [
            keys | _near_row(chunks[one], question) for one in near if not chosen and one in chunks and one not in shown
        ]
        for target, found in ((primer.evidence, chosen), (primer.doubts, [*doubts, *others][:DOUBTS])):
            target += [row | {"rank": rank} for rank, row in enumerate(found, 1)]
        has_conflict = any(row["superseded_by"] for row in chosen)
        coverage = "evidence_found" if chosen and not has_conflict else "uncertain" if chosen or doubts else "unknown"
        primer.coverage.append(
            keys | {"question": question, "coverage": coverage, "has_conflict": has_conflict, "problem": problem}
        )
    return primer


def _is_same_words(one: Row, other: Row) -> bool:
    is_within = one["excerpt"] in other["excerpt"] or other["excerpt"] in one["excerpt"]
    return one["block_id"] == other["block_id"] and is_within


def _recorded_row(record: Row, block: Row) -> Row:
    return {
        **{name: block[name] for name in _FROM_THE_CHUNK},
        **{name: record[name] for name in ("block_id", "question", "excerpt", "statement", "score")},
        **dict.fromkeys(("message_id", "superseded_by", "doubt")),
        "chunk_id": block["served_as"],
        "own_words": record["statement"],
        "citation": citation_of(block),
        "basis": "observed" if record["is_own"] else "reported",
        "has_ended": record["has_ended"],
        "judge": record["reader"] or "record",
    }


def _near_row(block: Row, question: str) -> Row:
    record = {
        "block_id": block["chunk_id"],
        "question": question,
        "excerpt": block["text"][:_LONGEST_EXCERPT],
        "score": 0,
    }
    blank = {"statement": None, "is_own": False, "has_ended": False, "reader": "vectors"}
    found = {"doubt": "It is only near the question.", "message_id": next(iter(block["message_ids"]), None)}
    return _recorded_row(record | blank, block) | found


def _row(candidate: Candidate, answers: Answers, chunk: Row, question: str) -> Row:
    setting, tells = candidate.setting, answers["tells"].probabilities
    grades = {name: answers[name].probabilities["yes"] for name in ("about", "outright", "lasting")}
    # One sentence can give both a job and a home. Only what tells nothing counts against each.
    grades["tells"] = tells[question] / max(
        tells[question] + tells["none"] + tells["preference"] * (question != "preference"), 1e-9
    )
    grades["tells"] *= min(1, tells[question] / max(tells.values()) * 1.5)
    # The judge learnt from chats, and takes a log's "Ben added the docs" for his job.
    if chunk["kind"] == "note" and question == "role" and not _NAMES_A_ROLE.search(candidate.excerpt.text):
        grades["tells"] = min(grades["tells"], 0.4)
    score, weakest = prod(grades.values()), min(grades, key=grades.__getitem__)
    is_sure = score >= _SELECTED_FROM and grades[weakest] >= 0.5 and grades["about"] >= _SURELY_ABOUT_THEM
    own_words = candidate.excerpt.text
    return {
        **{name: chunk[name] for name in _FROM_THE_CHUNK},
        "chunk_id": candidate.served_as,
        "block_id": candidate.chunk_id,
        "question": question,
        "excerpt": candidate.excerpt.text,
        "own_words": own_words,
        "score": round(score, 3),
        "citation": citation_of(chunk),
        "message_id": next(iter(chunk["message_ids"]), None),
        "basis": "observed" if setting.speaker == "person" else "reported",
        "statement": as_statement(own_words, setting.names[0], setting.agent_name, setting.speaker, setting.addressee),
        "superseded_by": None,
        "has_ended": question == "role" and tells_of_an_end(own_words),
        "doubt": None if is_sure else _DOUBTS[weakest],
        "judge": answers["about"].judge,
    }
