"""The default judge: rules, an NLI cross-encoder and logistic models. Nothing leaves the machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress

import numpy as np

from ...store.errors import MemlensError
from ...store.hashing import digest
from ...store.home import Home
from ...store.settings.declared import Settings
from ..encoder import Encoder
from ..remote.endpoint import UnavailableError
from ..words import is_english
from . import claims, exchanges, linear, passages, persons, statements
from .interface import Answer, Answers, Case, Question
from .questions import ABOUT_A_PASSAGE, RELATION, SUPPORT
from .response_questions import ABOUT_A_REACTION, ABOUT_AN_ANSWER, ABOUT_SENTIMENT, ADMISSION
from .utterances import Utterances

FEATURES_VERSION = 2
# Each set of questions has weights and a version of its own, so that retraining one redoes only its judgments.
_QUESTIONS = {
    "passages": ABOUT_A_PASSAGE,
    "statements": [RELATION],
    "claims": [SUPPORT],
    "answers": ABOUT_AN_ANSWER,
    "reactions": ABOUT_A_REACTION,
    "sentiment": ABOUT_SENTIMENT,
    "admissions": [ADMISSION],
    "persons": persons.ABOUT_AN_EXCERPT,
}
_WEIGHTS_FOR = {question.name: weights for weights, questions in _QUESTIONS.items() for question in questions}
_ABOUT_MESSAGES = {
    "answers": exchanges.judge_answers,
    "reactions": exchanges.judge_reactions,
    "sentiment": exchanges.judge_sentiment,
    "admissions": exchanges.judge_admissions,
    "persons": persons.judge_excerpts,
}
_RULE_LOGIT = 3.5
# A reviewed passage moves the answer for one this similar, and decides it for an identical one.
_SIMILAR_FROM, _LESSON_LOGIT = 0.9, 9.0


@dataclass(frozen=True)
class Lesson:
    """A person's answer to a yes/no question about a passage."""

    question: str
    passage: str
    is_so: bool


@cache
def _weights_digest(name: str) -> str:
    return digest(FEATURES_VERSION, (linear.WEIGHTS / f"{name}.json").read_text(encoding="utf-8"))[:8]


class LocalJudge:
    def __init__(self, home: Home, threads: int | None = None, lessons: Sequence[Lesson] = ()) -> None:
        self._home, self._threads, self._lessons = home, threads, lessons
        self._taught = f"+{digest(lessons)[:6]}" if lessons else ""

    def version(self, questions: Sequence[Question]) -> str:
        return f"local-{_weights_digest(_WEIGHTS_FOR[questions[0].name])}{self._taught}"

    @cached_property
    def utterances(self) -> Utterances:
        return Utterances(self._threads)

    @cached_property
    def encoder(self) -> Encoder:
        """The models were trained on the default encoder's vectors, whichever one the index uses."""
        return Encoder.from_settings(self._home, Settings())

    def ask(self, questions: Sequence[Question], cases: Sequence[Case]) -> list[Answers]:
        if not cases:
            return []
        try:
            columns = self._probabilities(questions, cases)
        except MemlensError as error:
            raise UnavailableError(str(error)) from None
        version = self.version(questions)
        return [
            {question.name: Answer.to(question, version, found) for question, found in zip(questions, row, strict=True)}
            for row in zip(*columns, strict=True)
        ]

    def _probabilities(self, questions: Sequence[Question], cases: Sequence[Case]) -> list[list[dict[str, float]]]:
        if list(questions) == [RELATION]:
            pairs = [(case.fields["older"], case.fields["newer"]) for case in cases]
            return [
                linear.model("statements", "relation").probabilities(
                    statements.relation_features(pairs, self.encoder, self._threads)
                )
            ]
        if list(questions) == [SUPPORT]:
            pairs = [(case.fields["claim"], case.fields["evidence"]) for case in cases]
            return [linear.model("claims", "support").probabilities(claims.support_features(pairs, self._threads))]
        weights = _WEIGHTS_FOR[questions[0].name]
        if weights == "passages":
            return self._about_passages(questions, cases)
        found = _ABOUT_MESSAGES[weights]([case.fields for case in cases], self.utterances)
        return [found[question.name] for question in questions]

    def _about_passages(self, questions: Sequence[Question], cases: Sequence[Case]) -> list[list[dict[str, float]]]:
        texts = [case.fields["passage"] for case in cases]
        has_vectors = all(case.vector is not None for case in cases)
        is_foreign = np.array([not is_english(text) for text in texts])
        vectors = np.array([case.vector for case in cases]) if has_vectors else self._vectors(texts, ~is_foreign)
        features = passages.features(texts, vectors, linear.vocabulary("passages"))
        ruled = list(map(passages.ruled_answers, texts))
        columns = []
        for question in questions:
            model = linear.model("passages", question.name)
            logits = model.logits(features)
            for row, answers in zip(logits, ruled, strict=True):
                if question.name in answers:
                    chosen = model.classes.index(answers[question.name])
                    row[chosen] = max(row[chosen], np.delete(row, chosen).max() + _RULE_LOGIT)
            if any(lesson.question == question.name for lesson in self._lessons):
                logits[:, model.classes.index("yes")] += self._learned_shift(question.name, vectors)
            logits[is_foreign] = 0  # The models know only English, so they abstain.
            columns.append(model.from_logits(logits))
        return columns

    def _vectors(self, texts: Sequence[str], is_wanted: np.ndarray) -> np.ndarray:
        """The others get zeros."""
        vectors = np.zeros((len(texts), self.encoder.dimension), np.float32)
        if is_wanted.any():
            vectors[is_wanted] = self.encoder.embed_passages(list(compress(texts, is_wanted)), self._threads)
        return vectors

    @cached_property
    def _lesson_vectors(self) -> np.ndarray:
        return self.encoder.embed_passages([lesson.passage for lesson in self._lessons], self._threads)

    def _learned_shift(self, question: str, vectors: np.ndarray) -> np.ndarray:
        signs = np.array([(lesson.question == question) * (1 if lesson.is_so else -1) for lesson in self._lessons])
        pulls = np.clip((vectors @ self._lesson_vectors.T - _SIMILAR_FROM) / (1 - _SIMILAR_FROM), 0, 1) * signs
        return _LESSON_LOGIT * (pulls.max(axis=1).clip(min=0) + pulls.min(axis=1).clip(max=0))
