"""Train the models that judge what people and agents say."""

import random
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from fitting import DATA, fit, fit_against, fit_for_precision, save, vocabulary_of, yes
from public_chats import json_lines
from public_reactions import goemotions
from real_reactions import real_reactions
from sklearn.feature_extraction.text import TfidfVectorizer

from memlens.models.judges import passages
from memlens.models.judges.attribution import Setting, excerpts_about
from memlens.models.judges.exchanges import correction_features, reaction_features
from memlens.models.judges.linear import Linear
from memlens.models.judges.persons import about_features
from memlens.models.judges.utterances import Utterances, gist, opening

UTTERANCES = Utterances(None)


@cache
def exchanges() -> list[dict[str, Any]]:
    rows = [row for path in sorted(DATA.glob("exchanges_*.jsonl")) for row in json_lines(path)]
    random.Random(0).shuffle(rows)
    return rows


def fit_known(name: str, features: Any, labels: list[Any], strength: float, balanced: bool = False) -> dict[str, Any]:
    kept = [number for number, label in enumerate(labels) if label is not None]
    names = [yes(labels[number]) if isinstance(labels[number], bool) else str(labels[number]) for number in kept]
    return fit(name, features[kept], names, list(map(str, kept)), strength, balanced)


def plain_messages(data: Path) -> list[dict[str, str]]:
    """Requests, remarks on oneself and friendly comments, each set after the exchange nearest to it in subject.

    Without them the judge takes any unfamiliar message for a complaint.
    """
    rows = exchanges()
    texts = [row["request"] for row in rows] + [row["text"] for row in json_lines(DATA / "person_sentences.jsonl")]
    texts += [text for text, group in goemotions(data, "train") if group == "positive"][:1000]
    words = TfidfVectorizer(stop_words="english")
    subjects = words.fit_transform([f"{row['request']} {row['answer']}" for row in rows])
    nearness = (words.transform(texts) @ subjects.T).toarray()
    np.fill_diagonal(nearness, 0)  # After its own exchange, a request would be asked again.
    return [rows[nearest] | {"reaction": text} for text, nearest in zip(texts, nearness.argmax(axis=1), strict=True)]


def train_reactions(data: Path) -> None:
    rows = exchanges()
    vocabulary = vocabulary_of([gist(row["reaction"]) for row in rows], 2)
    features, plain = (reaction_features(cases, UTTERANCES, vocabulary) for cases in (rows, plain_messages(data)))
    models = {
        "complains": fit_against(plain, "complains", features, [row["feedback"] == "correction" for row in rows]),
        "dissatisfied": fit_against(plain, "dissatisfied", features, [row["dissatisfied"] for row in rows]),
        "otherwise": fit_known(
            "otherwise", features, [None if r["feedback"] == "correction" else r["feedback"] for r in rows], 6
        ),
    }
    for name in ("repeated", "rework", "about_agent"):
        models[name] = fit_known(name, features, [row[name] for row in rows], 6, balanced=name == "repeated")
    # The vocabulary is that of the invented rows, so the weights hold no word of anybody's real chats.
    real = list(real_reactions(data))
    cases = [reaction.fields for reaction in real]
    by_wording = Linear.from_json(models["complains"])
    models["correction"] = fit_for_precision(
        "correction",
        correction_features(cases, reaction_features(cases, UTTERANCES, vocabulary), by_wording),
        [reaction.is_correction for reaction in real],
        [reaction.conversation_id for reaction in real],
    )
    save("reactions", vocabulary=list(vocabulary), models=models)


def train_sentiment(data: Path) -> None:
    rows, comments = exchanges(), goemotions(data, "train")
    texts = [gist(row["reaction"]) for row in rows] + [gist(text) for text, _ in comments]
    vocabulary = vocabulary_of(texts, 12)
    features = UTTERANCES.features(texts, vocabulary)
    models = {
        name: fit_known(name, features, [row[name] for row in rows], 3, balanced=name != "intensity")
        for name in ("annoyed", "frustrated", "intensity")
    }
    groups = [None] * len(rows) + [group for _, group in comments]
    save(
        "sentiment",
        vocabulary=list(vocabulary),
        models=models | {"sentiment": fit_known("sentiment", features, groups, 1, True)},
    )


def answers() -> list[tuple[str, str]]:
    return [(opening(row["text"]), row["kind"]) for row in json_lines(DATA / "answers.jsonl")]


def train_answers(_: Path) -> None:
    texts, kinds = zip(*answers(), strict=True)
    requests = [gist(row["request"]) for row in exchanges()]
    vocabulary = vocabulary_of([*texts, *requests], 3)
    models = {
        "kind": fit_known("kind", UTTERANCES.features(texts, vocabulary), list(kinds), 5),
        "task": fit_known("task", UTTERANCES.features(requests, vocabulary), [row["task"] for row in exchanges()], 3),
    }
    save("answers", vocabulary=list(vocabulary), models=models)


def train_admissions(_: Path) -> None:
    # The answers in the exchanges admit nothing, and show how rare an admission is.
    rows = answers() + [(opening(row["answer"]), "answers") for row in exchanges()]
    texts = [text for text, _ in rows]
    vocabulary = vocabulary_of(texts, 3)
    model = fit_known("admission", UTTERANCES.features(texts, vocabulary), [kind == "admits" for _, kind in rows], 5)
    save("admissions", vocabulary=list(vocabulary), models={"admission": model})


def train_persons(_: Path) -> None:
    # Requests show how much of what people say tells nothing about them.
    rows = [(row["text"], row["kind"]) for path in sorted(DATA.glob("person_*.jsonl")) for row in json_lines(path)]
    rows += [
        (gist(row["request"]), "none") for row in exchanges() if not re.search(r"(?i)\b(?:my|i|i'm)\b", row["request"])
    ][:400]
    texts, kinds = map(list, zip(*rows, strict=True))
    vocabulary = vocabulary_of(texts, 2)
    words = passages.features(texts, np.empty((len(texts), 0), np.float32), vocabulary)
    models = {
        "tells": fit_known("tells", UTTERANCES.features(texts, vocabulary), kinds, 8),
        "shortlist": fit_known("shortlist", words, kinds, 20),
    }
    save("persons", vocabulary=list(vocabulary), models=models)
    _train_attribution()


def _train_attribution() -> None:
    """Only a line with one candidate sentence says whom that sentence is about."""
    rows = []
    for number, case in enumerate(json_lines(DATA / "people.jsonl")):
        for line in case["lines"]:
            speaker = "person" if line["speaker"] == case["person"] else "other" if line["speaker"] else "agent"
            found = list(excerpts_about(line["text"], Setting([case["person"], *case["aliases"]], speaker)))
            rows += [(one, yes(line["about"]), str(number)) for one in found if len(found) == 1 or not line["about"]]
    own = (row["text"] for row in json_lines(DATA / "person_sentences.jsonl") if row["kind"] != "none")
    rows += [(one, "yes", text) for text in own for one in excerpts_about(text, Setting(["Alex"], "person"))]
    excerpts, labels, groups = zip(*rows, strict=True)
    vocabulary = vocabulary_of([one.masked for one in excerpts], 3)
    model = fit("about", about_features(excerpts, UTTERANCES, vocabulary), labels, groups, 20)
    save("attribution", vocabulary=list(vocabulary), models={"about": model})
