"""Put many cases into a packet, and check the verdicts that come back. Each subject says only what is its own."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictInt, ValidationError

from ...analysis.view import View
from ...store.journal.cases import Subject, Verdicts
from ..notes.budget import estimate_tokens
from ..reading.answers import Answer, first_fault, strict_object, unfenced
from ..reading.checking import HIDDEN, RejectedError, flat
from ..reading.packets import Packet
from ..reading.taking import Outcome
from ..reading.values import invented_values, lower_case_stems

_CASES_SHARE = 0.75
# Past this many a reader starts to skim.
_MOST_CASES = 150
Sentence = Annotated[str, Field(max_length=600)] | None


@dataclass(frozen=True)
class Case:
    key: str
    agent: str
    heading: str
    """Cases that follow one another under one heading share it."""
    lines: Sequence[tuple[str, str]]
    """Each quoted text with its label."""
    quotable: str
    """What a verdict's `quote` must be taken from."""
    files: Sequence[str]
    """As `corpus:path`."""
    facts: Mapping[str, Any] = field(default_factory=dict)

    def text(self, number: int) -> str:
        """Each text takes one line, so that none can pass for the packet's own."""
        return "\n".join([f"### Case {number}", *(f"{flat(label)}|{flat(text)}" for label, text in self.lines)])

    def own_words(self, text: str | None, what: str) -> str | None:
        """Return a reader's sentence on one line. Raises RejectedError if it has a value that the case lacks."""
        sources = [self.heading, *(part for line in self.lines for part in line)]
        if HIDDEN.search(text := flat(text or "")):
            raise RejectedError(f"Its `{what}` has a comment or hidden characters.")
        # A sentence may open with any word.
        ordinary = lower_case_stems([*sources, *(word.lower() for word in re.findall(r"(?:^\W*|[.;:!?] )(\w+)", text))])
        if invented := invented_values(text, sources, (), ordinary):
            raise RejectedError(
                f"Its `{what}` has {', '.join(f'`{one[:60]}`' for one in invented[:6])}, which the case lacks."
            )
        return text or None


class CaseVerdict(BaseModel):
    case: StrictInt
    quote: Annotated[str, Field(max_length=5000)]


@dataclass(frozen=True)
class Scope:
    """What may be sent."""

    own: Collection[str]
    """The corpora whose notes and agent's transcripts may."""
    approved: Collection[str]
    """Those of which everything may."""


@dataclass(frozen=True)
class Reading:
    subject: Subject
    form: type[CaseVerdict]
    cases: Callable[[View, Scope], Iterable[Case]]
    """All of them, read or not, the most useful first."""
    checked: Callable[[Any, Case], dict[str, Any]]
    """Returns what is kept of a verdict. Raises RejectedError."""

    @property
    def schema(self) -> dict[str, Any]:
        """For services that hold a reply to a schema. They take no optional keys and no lengths."""

        def bare(node: Any) -> Any:
            if isinstance(node, dict):
                return {key: bare(value) for key, value in node.items() if key in ("type", "enum", "anyOf")}
            return list(map(bare, node)) if isinstance(node, list) else node

        fields = {name: bare(one) for name, one in self.form.model_json_schema()["properties"].items()}
        verdicts = {"type": "array", "items": strict_object(**fields)}
        return strict_object(reader={"type": "string"}, verdicts=verdicts, complete={"type": "boolean"})

    def packets(self, due: Iterable[Case], budget: int) -> Iterator[Packet]:
        texts = ((files("memlens.quality.cases") / f"{name}.md").read_text("utf-8") for name in (self.subject, "form"))
        task = "\n".join(texts)
        room, held, used = int(budget * _CASES_SHARE) - estimate_tokens(task), dict[str, list[Case]](), dict[str, int]()
        for case in due:
            size, own = estimate_tokens(case.text(100) + case.heading), held.setdefault(case.agent, [])
            if own and (used[case.agent] + size > room or len(own) == _MOST_CASES):
                yield self._packet(task, own)
                own.clear()
            used[case.agent] = size + (used[case.agent] if own else 0)
            own.append(case)
        yield from (self._packet(task, own) for own in held.values())

    def _packet(self, task: str, cases: Sequence[Case]) -> Packet:
        parts, heading = [task, "# The cases"], ""
        for number, case in enumerate(cases, 1):
            parts += [f"## {flat(case.heading)}"] if case.heading != heading else []
            parts.append(case.text(number))
            heading = case.heading
        text = "\n\n".join([*parts, "# End of the cases\n\nAnswer with the JSON object.\n"])
        manifest: dict[str, dict[str, object]] = {case.key: {"case": number} for number, case in enumerate(cases, 1)}
        quoted = list(dict.fromkeys(file for case in cases for file in case.files))
        return Packet(cases[0].agent, self.subject, text, manifest, quoted, len(cases))

    def take(
        self, name: str, text: str, manifest: Mapping[str, Mapping[str, int]], cases: Mapping[str, Case]
    ) -> tuple[Outcome, dict[str, Verdicts]]:
        """Return also the verdicts of each case that counts as read. One with a rejected verdict does not."""
        try:
            answer = Answer.model_validate_json(unfenced(text))
        except ValidationError as error:
            return Outcome(name, problem=f"It is not an answer in the packet's form ({first_fault(error)})."), {}
        numbered = {place["case"]: cases[key] for key, place in manifest.items() if key in cases}
        outcome, kept, spoiled = Outcome(name, flat(answer.reader)), dict[str, Verdicts](), set[str]()
        is_whole = answer.complete
        for number, given in enumerate(answer.verdicts, 1):
            at = given.get("case") if isinstance(given, dict) else None
            case = numbered.get(at) if isinstance(at, int) else None
            try:
                verdict = self._checked(given, case)
                kept.setdefault(case.key if case else "", []).append(verdict)
            except RejectedError as error:
                place = {"path": "case", "line": at if case else None}
                outcome.rejections.append({"packet": name, "verdict": number, **place, "reason": str(error)})
                spoiled |= {case.key} if case else set()
                is_whole = is_whole and bool(case)
        read = {case.key: kept.get(case.key, []) for case in numbered.values() if is_whole or case.key in kept}
        read = {key: own for key, own in read.items() if key not in spoiled}
        outcome.cases_read, outcome.case_verdicts = len(read), sum(map(len, read.values()))
        return outcome, read

    def _checked(self, given: object, case: Case | None) -> dict[str, Any]:
        try:
            verdict = self.form.model_validate(given)
        except ValidationError as error:
            raise RejectedError(f"It is malformed ({first_fault(error)}).") from None
        if not case:
            raise RejectedError("Its case is not in the packet, or has changed since.")
        if not flat(verdict.quote) or flat(verdict.quote) not in flat(case.quotable):
            raise RejectedError(f"Its quotation is not in case {verdict.case}. Copy a few words exactly.")
        return self.checked(verdict, case)


def clipped(text: str, head: int, tail: int = 0) -> str:
    """People and agents put what matters at the ends of a long text."""
    text = " ".join(text.split())
    return text if len(text) <= head + tail + 3 else f"{text[:head]} … {text[len(text) - tail :]}".strip()
