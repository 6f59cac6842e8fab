"""Combine the passes over one exchange. No model is involved."""

from typing import Any

from ...models.judges.interface import Answer, Answers
from ...store.journal.cases import CaseReading

_NOT_ASKED = Answer("", {})
_READERS_CONFIDENCE = 0.9


def combine(answers: Answers) -> dict[str, Any]:
    """The columns of `response_audits`, from the answers of whichever passes were made."""

    def said(name: str) -> Answer:
        return answers.get(name, _NOT_ASKED)

    feedback, intensity = said("feedback").value or "unknown", said("intensity").value
    is_dissatisfied = said("dissatisfied").is_so
    if said("dissatisfied").is_abstention and feedback == "correction":
        is_dissatisfied = True  # A correction settles the doubt.
    is_faulted = feedback == "correction" or is_dissatisfied
    is_complaint = is_faulted or said("sentiment").value == "negative"
    is_about_agent = said("about_agent").is_so if is_complaint else None
    outcome, basis, answer = _outcome(answers, is_about_agent)

    def aimed_at_agent(name: str) -> bool | None:
        """Anger at something else, or a strong word in a happy message, is not held against the agent."""
        return said(name).is_so and (is_about_agent is not False and bool(is_complaint))

    return {
        "outcome": outcome,
        "basis": basis,
        "confidence": answer.confidence,
        "delivery": said("delivery").value or "unknown",
        "task": said("task").value,
        "feedback": feedback,
        "feedback_confidence": said("feedback").confidence,
        "is_dissatisfied": is_dissatisfied and is_about_agent is not False,
        "is_repeated": said("repeated").is_so,
        "is_rework": aimed_at_agent("rework"),
        "is_about_agent": is_about_agent,
        "sentiment": said("sentiment").value,
        "is_annoyed": aimed_at_agent("annoyed"),
        "is_frustrated": aimed_at_agent("frustrated"),
        "intensity": None
        if intensity is None
        else int(intensity) * (is_about_agent is not False and bool(is_complaint)),
        "is_admitted": said("admission").is_so,
    }


def with_reading(answers: Answers, reading: CaseReading) -> Answers:
    """Return the answers with a reader's in place of the local judge's, on what the reader was asked."""

    def sure(value: str) -> Answer:
        return Answer(reading.reader, {value: _READERS_CONFIDENCE})

    is_correction = any(one["is_correction"] for one in reading.verdicts)
    read = {"repeated": sure("yes" if any(one["is_repeated"] for one in reading.verdicts) else "no")}
    if is_correction:
        return answers | read | {"feedback": sure("correction"), "about_agent": sure("yes")}
    is_settled = answers.get("feedback", _NOT_ASKED).value not in (None, "correction")
    return answers | read | ({} if is_settled else {"feedback": sure("continuation")})


def _outcome(answers: Answers, is_about_agent: bool | None) -> tuple[str, str, Answer]:
    """A concrete shortfall outweighs praise, and silence is never success."""
    delivery, feedback, admission = (answers.get(name, _NOT_ASKED) for name in ("delivery", "feedback", "admission"))
    if feedback.value == "correction" and is_about_agent is not False:
        return "shortfall", "correction", feedback
    if delivery.value == "shortfall":
        return "shortfall", "answer", delivery
    if admission.is_so:
        return "shortfall", "admission", admission
    # The pass that is missing might have found a shortfall.
    if any(answers[name].status == "unavailable" for name in answers.keys() & {"delivery", "feedback", "admission"}):
        return "unknown", "unavailable", _NOT_ASKED
    if feedback is _NOT_ASKED:
        return "unknown", "silence", _NOT_ASKED
    if feedback.value == "acceptance":
        return "success", "acceptance", feedback
    if delivery.value == "delivered" and feedback.value == "continuation":
        return "success", "answer", delivery
    return "unknown", "no_verdict", _NOT_ASKED
