"""The judges of one feature: the local one, then the remote one for the cases that it is approved for."""

import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from ...store.errors import UsageError, require_choice
from ...store.hashing import digest
from ...store.home import Home
from ...store.settings.declared import CURATED, SKILLS_SUFFIX, JudgedFeature, Settings
from ...store.warehouse.judgments import JudgmentCache
from ..onnx.cluster import batch_size
from ..remote.endpoint import UnavailableError, is_approved
from .interface import Answer, Answers, Case, Judge, Question
from .local import Lesson, LocalJudge
from .remote import REMOTE_JUDGES

_FAILURES_BEFORE_GIVING_UP = 3
_CASES_PER_SAVE = 256


@dataclass
class Panel:
    home: Home
    settings: Settings
    feature: JudgedFeature
    lessons: Sequence[Lesson] = ()
    writes_cache: bool = True
    outbox: list[dict[str, Any]] | None = None
    """For a dry run: what would be sent is appended here, and nothing is sent."""
    counts: Counter[str] = field(default_factory=Counter)
    problem: str | None = None
    """Why the last unavailable answer was."""

    def __post_init__(self) -> None:
        self.local = LocalJudge(self.home, self.settings.embedding.threads, self.lessons)
        self.remote: Judge | None = None
        self._cache, self._lock, self._failures = JudgmentCache(self.home), threading.Lock(), 0
        self._approved: list[str] = getattr(self.settings.remote, self.feature)
        self._cases = "all" if self.feature in self.settings.remote.every_case else "abstained"
        if self._approved:
            setting, corpora = f"remote.{self.feature}", ["*", CURATED, *self.settings.corpora]
            for name in self._approved:
                require_choice(f"corpus in {setting}", name.removesuffix(SKILLS_SUFFIX), corpora)
            if self.settings.judge.kind == "none":
                raise UsageError(f"{setting} is set, but there is no remote judge. Set `judge.kind`.")
            self.remote = REMOTE_JUDGES[self.settings.judge.kind](self.settings.judge, self.home.root)

    def version(self, questions: Sequence[Question]) -> object:
        remote = self.remote and (self.remote.version(questions), self._approved, self._cases)
        return self.local.version(questions), remote

    @property
    def is_unfinished(self) -> bool:
        """Whether another run could answer more."""
        return bool(self.counts["unavailable"] or self.counts["postponed"])

    def ask(self, questions: Sequence[Question], cases: Sequence[Case]) -> list[Answers]:
        """Never raises for a judge's failure: those answers are unavailable.

        A case past the run's budget keeps its local answer, with `problem` set.
        """
        answers = self._ask_locally(questions, cases)
        chosen = [number for number, case in enumerate(cases) if self.remote and self._goes_out(case, answers[number])]
        found = self._consult(questions, [cases[number] for number in chosen], [answers[number] for number in chosen])
        for number, answer in zip(chosen, found, strict=True):
            answers[number] = answer
        self.counts.update(next(iter(answer.values())).status for answer in answers)
        return answers

    def _consult(self, questions: Sequence[Question], cases: Sequence[Case], local: Sequence[Answers]) -> list[Answers]:
        if not (remote := self.remote):
            return []
        keys = _keys(remote, questions, cases)
        known = self._cache.get(keys)

        def consult(case: Case, key: str, fallback: Answers) -> Answers:
            if key in known:
                return _restored(remote, questions, known[key])
            return self._ask_remotely(remote, questions, case, key, fallback)

        with ThreadPoolExecutor(self.settings.judge.concurrency if self.outbox is None else 1) as pool:
            return list(pool.map(consult, cases, keys, local))

    def _goes_out(self, case: Case, local: Answers) -> bool:
        is_wanted = self._cases == "all" or any(answer.status != "answered" for answer in local.values())
        return is_wanted and bool(case.corpora) and is_approved(case.corpora, self._approved)

    def _ask_locally(self, questions: Sequence[Question], cases: Sequence[Case]) -> list[Answers]:
        # With its vector at hand, a case is answered faster than it is looked up.
        has_vectors = all(case.vector is not None for case in cases)
        keys = [""] * len(cases) if has_vectors else _keys(self.local, questions, cases)
        known = self._cache.get(list(filter(None, keys)))
        answers = [_restored(self.local, questions, known[key]) if key in known else {} for key in keys]
        pending = [number for number, answer in enumerate(answers) if not answer]
        step = batch_size(_CASES_PER_SAVE) if pending and any(keys) else len(cases) + 1
        for start in range(0, len(pending), step):
            batch = pending[start : start + step]
            try:
                found = self.local.ask(questions, [cases[number] for number in batch])
            except UnavailableError as error:
                return [answer or self._unavailable(self.local, questions, error) for answer in answers]
            for number, answer in zip(batch, found, strict=True):
                answers[number] = answer
            self._remember({keys[number]: answers[number] for number in batch if keys[number]})
        return answers

    def _ask_remotely(
        self, remote: Judge, questions: Sequence[Question], case: Case, key: str, local: Answers
    ) -> Answers:
        with self._lock:
            if self._failures >= _FAILURES_BEFORE_GIVING_UP:
                return self._unavailable(remote, questions, self.problem, was_tried=False)
            if self.counts["sent"] >= self.settings.judge.max_calls:
                self.counts["postponed"] += 1
                return {
                    name: Answer(a.judge, a.probabilities, a.is_abstention, "postponed") for name, a in local.items()
                }
            self.counts["sent"] += 1
        if self.outbox is not None:
            self.outbox.append(
                {"corpora": sorted(case.corpora), "questions": [q.name for q in questions], "case": dict(case.fields)}
            )
            return local
        try:
            (answers,) = remote.ask(questions, [case])
        except UnavailableError as error:
            with self._lock:
                self._failures += 1
                return self._unavailable(remote, questions, error)
        self._failures = 0
        self._remember({key: answers})
        return answers

    def _unavailable(
        self, judge: Judge, questions: Sequence[Question], problem: object, was_tried: bool = True
    ) -> Answers:
        self.problem = str(problem)
        answer = Answer(judge.version(questions), {}, problem=self.problem, was_tried=was_tried)
        return {question.name: answer for question in questions}

    def _remember(self, entries: dict[str, Answers]) -> None:
        if entries and self.writes_cache:
            self._cache.put(
                {key: {name: dict(a.probabilities) for name, a in found.items()} for key, found in entries.items()}
            )


def _keys(judge: Judge, questions: Sequence[Question], cases: Sequence[Case]) -> list[str]:
    asked = digest(judge.version(questions), questions)
    return [digest(asked, dict(case.fields)) for case in cases]


def _restored(judge: Judge, questions: Sequence[Question], stored: dict[str, dict[str, float]]) -> Answers:
    version = judge.version(questions)
    return {question.name: Answer.to(question, version, stored[question.name]) for question in questions}
