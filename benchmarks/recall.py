"""Retrieval quality on LoCoMo and LongMemEval, through the whole pipeline and `Memory.search`."""

import random
import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import Any

import polars as pl
from harness import arguments, memlens, report
from public_chats import hidden_id, longmemeval, longmemeval_time, write_locomo, write_longmemeval
from sklearn.metrics import roc_auc_score

from memlens.analysis.search import RELEVANT_SCORE, engine
from memlens.analysis.search.filters import build_filters
from memlens.query import Hit, Memory
from memlens.query.memory import reader_of
from memlens.store.settings.declared import Mood

TUNED_ON = 3
"""The ranking weights were fitted on this many of the first conversations."""
Search = Callable[[Memory, str], Sequence[Hit]]


def built(options: Namespace, name: str) -> Path:
    memlens(options.work / f"{name}-home", "run", options.work / name, "--job", "index")
    return options.work / f"{name}-home"


def locomo_questions(options: Namespace) -> list[tuple[Memory, bool, str, set[str]]]:
    samples = sorted(write_locomo(options.data, options.work / "locomo"), key=lambda sample: sample["sample_id"])
    home, asked = built(options, "locomo"), []
    for number, sample in enumerate(samples):
        memory = Memory(home, agent=sample["sample_id"])
        for item in sample["qa"]:
            if item["category"] < 5 and (gold := set(re.findall(r"D\d+:\d+", " ".join(item["evidence"])))):
                asked.append((memory, number >= TUNED_ON, item["question"], gold))
    return asked


def recall(name: str, asked: Sequence[tuple[Memory, bool, str, set[str]]], search: Search) -> None:
    found = [
        (list(dict.fromkeys(i for hit in search(m, q) for i in hit.message_ids)), gold, held)
        for m, held, q, gold in asked
    ]

    def at(k: int, held_out: bool = False) -> float:
        return mean(len(gold.intersection(ids[:k])) / len(gold) for ids, gold, held in found if held or not held_out)

    report(name, questions=len(found), r5=at(5), r10=at(10), r10_held_out=at(10, held_out=True))


def without(*parts: str, rerank: bool = False) -> Search:
    def search(memory: Memory, question: str) -> Sequence[Hit]:
        view = reader_of(memory).view()
        return engine.search(
            view, engine.Request(question, 10, filters=build_filters(view), rerank=rerank, without=parts)
        )[0]

    return search


def on_locomo(options: Namespace) -> None:
    recall("default", locomo_questions(options), lambda memory, question: memory.search(question, k=10))


def mood(options: Namespace) -> None:
    """LoCoMo has no agent to react to, so each session is given a strong mood at random, and each question is asked in one."""
    asked = locomo_questions(options)[::3]
    recall("no mood boost", asked, without())
    for memory in {memory for memory, *_ in asked}:
        view, draw = reader_of(memory).view(), random.Random(0)
        view.settings = view.settings.model_copy(update={"mood": Mood(enabled=True, boosts_search=True)})
        sessions = view.frame(
            "select agent, min(event_time) from chunks group by agent, document_id order by all"
        ).rows()
        rows = [
            (agent, at, draw.choice((-0.7, 0.7)), "") for agent, at in (*sessions, (sessions[0][0], datetime.now(UTC)))
        ]
        view.stand_in("moods", pl.DataFrame(rows, ["agent", "felt_at", "mood", "exchange_id"], orient="row"))
    recall("with the mood boost", asked, without())


def parts(options: Namespace) -> None:
    asked = locomo_questions(options)
    for mode in ("vector", "keyword"):
        recall(f"{mode} only", asked, lambda memory, question, mode=mode: _one_retriever(memory, question, mode))
    remaining = ["neighbours", "document", "speaker", "period", "length", "recency", "variety"]
    recall("fused", asked, without(*remaining, "refinement"))
    while remaining:
        added = remaining.pop(0)
        recall(f"+ {added}", asked, without(*remaining, "refinement"))
    misspelt = [(memory, held, _misspelt(question), gold) for memory, held, question, gold in asked[::2]]
    recall("misspelt questions, no refinement", misspelt, without("refinement"))
    recall("misspelt questions", misspelt, without())


def _one_retriever(memory: Memory, question: str, mode: str) -> Sequence[Hit]:
    view = reader_of(memory).view()
    return engine.search(
        view, engine.Request(question, 10, filters=build_filters(view), mode=mode, without=("period", "exact"))
    )[0]


def _misspelt(question: str) -> str:
    """Each of the two longest words loses a letter."""
    for word in sorted(re.findall(r"[A-Za-z]{5,}", question), key=len)[-2:]:
        at = random.Random(word).randrange(1, len(word) - 1)
        question = question.replace(word, word[:at] + word[at + 1 :])
    return question


def on_longmemeval(options: Namespace) -> None:
    questions = longmemeval(options.data)
    write_longmemeval(questions, options.work / "longmemeval")
    home = built(options, "longmemeval")
    for mode in ("hybrid", "vector", "keyword"):
        results: list[tuple[set[str], list[Any]]] = []
        for item in questions:
            memory = Memory(home, agent=item["question_id"])
            hits = memory.search(
                item["question"], k=30, mode=mode, as_of=longmemeval_time(item["question_date"]).date()
            )
            results.append((set(map(hidden_id, item["answer_session_ids"])), [hit.conversation_id for hit in hits]))
        top_chats = [gold <= set(list(dict.fromkeys(chats))[:5]) for gold, chats in results]
        top_hits = mean(gold <= set(chats[:5]) for gold, chats in results)
        report(
            f"longmemeval {mode}",
            top_5_chats=mean(top_chats),
            held_out=mean(top_chats[1::2]),
            top_5_hits=top_hits,
        )


def scores(options: Namespace) -> None:
    """Each question is put to its own conversation and to that of two other people."""
    asked = [item for item in locomo_questions(options) if item[1]][::2]
    memories = list({id(memory): memory for memory, *_ in asked}.values())
    own = [memory.search(question, k=1)[0].score for memory, _, question, _ in asked]
    other = [memories[memories.index(memory) - 1].search(question, k=1)[0].score for memory, _, question, _ in asked]
    report(
        "scores",
        auroc=roc_auc_score([1] * len(own) + [0] * len(other), own + other),
        answerable_kept=mean(score >= RELEVANT_SCORE for score in own),
        unanswerable_dropped=mean(score < RELEVANT_SCORE for score in other),
    )


if __name__ == "__main__":
    chosen = {"locomo": on_locomo, "parts": parts, "longmemeval": on_longmemeval, "scores": scores, "mood": mood}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
