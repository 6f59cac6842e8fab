"""Put leads, with the lines around them, to a remote judge. One that it confirms becomes sure."""

from collections.abc import Sequence
from dataclasses import replace

from ...models.judges.interface import Case
from ...models.judges.panel import Panel
from ...models.judges.questions import IS_RIGHT
from ...store.settings.declared import JudgedFeature
from ...store.stages import Build
from ..linter.rows import Rows
from ..linter.rule import Finding, Rule
from ..linter.running import Raised
from ..notes.model import Line

_LINES_AROUND, _PLACES_SHOWN, _CHARACTERS_OF_A_LINE = 3, 3, 400
# What is left of a lead's confidence, and so of its place in the queue, when the judge says that it is wrong.
_DOUBTED = 0.2


def lead_panel(build: Build) -> Panel:
    approved = JudgedFeature(remote_corpora=build.settings.audit.second_opinion_corpora, remote_cases="all")
    return Panel(build.home, build.settings, approved)


def with_second_opinions(raised: Sequence[Raised], rows: Rows, panel: Panel, decided: frozenset[str]) -> list[Raised]:
    """The most harmful leads are sent first. Answers are kept, so each run's budget goes further down the list."""
    judged = list(raised)
    if not panel.remote:
        return judged
    # Responses and dossiers quote people, and have approvals of their own.
    leads = {
        at: rows.row(*one)
        for at, one in enumerate(raised)
        if one.rule.tier == "lead" and (one.finding.lines or one.finding.chunks)
    }
    chosen = sorted(
        (at for at, row in leads.items() if row["content_key"] not in decided), key=lambda at: -leads[at]["harm"]
    )
    for at, answers in zip(
        chosen, panel.ask_remote_only([IS_RIGHT], [_case(*raised[at]) for at in chosen]), strict=True
    ):
        (rule, finding), answer = raised[at], answers.get(IS_RIGHT.name)
        if answer and answer.is_so:
            judged[at] = Raised(
                replace(rule, tier="sure"), replace(finding, confidence=answer.confidence, judge=answer.judge)
            )
        elif answer and answer.is_so is False:
            details = {**finding.details, "doubted_by": answer.judge}
            judged[at] = Raised(rule, replace(finding, confidence=_DOUBTED * leads[at]["confidence"], details=details))
    return judged


def _case(rule: Rule, finding: Finding) -> Case:
    shown = [*finding.lines[:_PLACES_SHOWN], *finding.others[:_PLACES_SHOWN]]
    context = [*map(_in_context, shown), *(f"{c['path']} > {c['context']}\n{c['text']}" for c in finding.chunks)]
    corpora = {line.note.corpus for line in (*finding.lines, *finding.others)} | {
        chunk["corpus"] for chunk in finding.chunks
    }
    claim = f"{rule.kind}: {finding.cause}\n{finding.evidence}\nSuggested fix: {finding.suggested_fix}"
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
