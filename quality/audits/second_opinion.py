"""Put leads, with the lines around them, to a remote judge. One that it confirms becomes sure."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ...models.judges.interface import Case
from ...models.judges.panel import Panel
from ...models.judges.questions import IS_RIGHT
from ...store.settings.declared import JudgedFeature
from ...store.stages import Build
from .finding import Finding
from .notes import Line

_LINES_AROUND, _PLACES_SHOWN, _CHARACTERS_OF_A_LINE = 3, 3, 400
# What is left of a lead's confidence, and so of its place in the queue, when the judge says that it is wrong.
_DOUBTED = 0.2


def lead_panel(build: Build) -> Panel:
    approved = JudgedFeature(remote_corpora=build.settings.audit.second_opinion_corpora, remote_cases="all")
    return Panel(build.home, build.settings, approved)


def with_second_opinions(
    findings: Sequence[Finding], panel: Panel, decided: frozenset[str], now: datetime
) -> list[Finding]:
    """The most harmful leads are sent first. Answers are kept, so each run's budget goes further down the list."""
    if not panel.remote:
        return list(findings)
    rows = {at: finding.row(now) for at, finding in enumerate(findings) if _can_be_judged(finding)}
    chosen = sorted(
        (at for at, row in rows.items() if row["content_key"] not in decided), key=lambda at: -rows[at]["harm"]
    )
    judged = list(findings)
    for at, answers in zip(
        chosen, panel.ask_remote_only([IS_RIGHT], [_case(findings[at]) for at in chosen]), strict=True
    ):
        answer = answers.get(IS_RIGHT.name)
        if answer and answer.is_so:
            judged[at] = replace(findings[at], is_sure=True, confidence=answer.confidence, judge=answer.judge)
        elif answer and answer.is_so is False:
            details = {**findings[at].details, "doubted_by": answer.judge}
            judged[at] = replace(findings[at], confidence=_DOUBTED * findings[at].confidence, details=details)
    return judged


def _can_be_judged(finding: Finding) -> bool:
    """Responses and dossiers quote people, and have approvals of their own."""
    return not finding.is_sure and bool(finding.lines or finding.chunks) and finding.kind != "undated"


def _case(finding: Finding) -> Case:
    shown = [*finding.lines[:_PLACES_SHOWN], *finding.others[:_PLACES_SHOWN]]
    context = [*map(_in_context, shown), *(f"{c['path']} > {c['context']}\n{c['text']}" for c in finding.chunks)]
    corpora = {line.note.corpus for line in (*finding.lines, *finding.others)} | {
        chunk["corpus"] for chunk in finding.chunks
    }
    claim = f"{finding.kind}: {finding.cause}\n{finding.evidence}\nSuggested fix: {finding.suggested_fix}"
    return Case({"finding": claim, "context": "\n\n".join(context)}, frozenset(corpora))


def _in_context(line: Line) -> str:
    """A message goes alone, and a blocked neighbour stays behind."""
    body = line.section.body if line.note.text and line in line.section.body else [line]
    at = body.index(line)
    near = [
        one
        for one in body[max(0, at - _LINES_AROUND) : at + _LINES_AROUND + 1]
        if not any(b.reasons for b in one.blocks)
    ]
    title = " > ".join([line.note.path, *reversed(line.section.titles())])
    return "\n".join(
        [f"{title} ({line.written})", *(f"{one.number}: {one.raw[:_CHARACTERS_OF_A_LINE]}" for one in near)]
    )
