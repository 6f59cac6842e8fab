"""A status such as "blocked" or an open box, left behind after the thing was done."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ....models.terms import terms
from ..notes import Line
from ..statements import LineIndex
from ..todos import OPEN_BOX, TICKED_BOX, is_open_todo
from .replacement import Replacement, clauses, is_known_to_follow, may_follow, numbers

_PENDING = re.compile(
    r"(?<![`\"'_])\b(?:blocked|pending|waiting|awaiting|in[ -]progress|wip|not yet|(?<!to )to ?do|tbd|planned|upcoming"
    r"|not (?:started|done|implemented|configured|set up|available|found|working|built|deployed|merged|installed|supported)"
    r"|still (?:needs?|open|missing)|to be \w+ed|needs? to|unresolved|(?:is|are|currently) (?:broken|down|failing|missing)"
    r"|no \w+ (?:found|yet)|pendente|aguardando|bloqueado|em andamento)\b(?![`\"'_])"
    r"|^\W*(?:next(?: steps?| up)?|plan|remaining)\b ?[:：]|[⏳🚧🔄🔜]|待(?:办|定|完成|处理|确认|ち)|未(?:完成|実装|着手|対応)|进行中|予定",
    re.IGNORECASE,
)
_PENDING_HEADING = re.compile(
    r"\b(?:next|to[ -]?dos?|pending|in[ -]progress|blocked|blockers?|planned|upcoming|backlog|remaining|open"
    r"|known (?:issues|bugs)|priorit(?:y|ies)|left to|current (?:focus|work|tasks?)|active (?:tasks?|work)|waiting|roadmap"
    r"|future|pend[êe]ncias|pr[óo]ximos)\b|待办|下一步|未実装|今後|予定",
    re.IGNORECASE,
)
_DONE = re.compile(
    r"\b(?:done|completed?|finished|shipped|merged|deployed|fixed|resolved|closed|implemented|launched|released|published"
    r"|landed|unblocked|configured|installed|built|approved|sent|paid|signed|booked|submitted|renewed|delivered|received"
    r"|arrived|cancell?ed|(?:is|are|now|went) (?:live|working|up)|now works|conclu[íi]d[oa]|resolvido|feito)\b"
    r"|[✅✔✓☑]|\[[xX]\]|已(?:完成|修复|解决|上线|部署)|完了|実装済",
    re.IGNORECASE,
)
_NOT_DONE = re.compile(
    r"\b(?:not|no|never|until|once|when|if|before|after|will|would|should|must|can|to be|needs?|partially|almost"
    r"|un(?!blocked)\w+ed)\b|n['’]t\b|\?|❌",
    re.IGNORECASE,
)
# A procedure or a state machine speaks of "pending" without anything being so.
_IN_GENERAL = re.compile(
    r"\b(?:if|when|whenever|unless|while|never|always|do not|don['’]t|any|every|each)\b|→", re.IGNORECASE
)
_LEADING_SUBJECT = re.compile(r"(?P<subject>.{3,70}?)(?:: | [—–-] |[：（]| \(| (?:is|are|was|were|has|have) |$)")
_SAID_OF_ANY_TASK = terms(
    "add build implement create fix set setup finish write make get need high medium low priority status next step yet"
)
_TICKET = re.compile(r"[\w/.-]*[#!]\d+")
_LEAST_SHARE, _LEAST_WEIGHT = 0.35, 7


@dataclass(frozen=True)
class _Task:
    line: Line
    subject: frozenset[str]
    """The terms that it leads with."""
    terms: frozenset[str]
    says_it_is_pending: bool
    """Otherwise only its heading does."""


def finished_tasks(standing: Sequence[Line], index: LineIndex) -> Iterator[Replacement]:
    for task in filter(None, map(_task, standing)):
        old = task.line
        for new in index.like(task.terms, 30):
            # In one list, a ticked item beside an open one is another task, unless it was added later.
            if may_follow(new, old) and (new.section is not old.section or new.written.is_after(old.written)):
                yield from filter(None, (_finished_by(task, new, clause, index) for clause in _done_clauses(new)))


def _task(line: Line) -> _Task | None:
    says_so = _is_pending(line)
    is_listed = line.shape == "item" and any(_PENDING_HEADING.search(above[:60]) for above in line.context()[:2])
    if not (says_so or (is_listed and not _DONE.search(line.text))):
        return None
    if any("checklist" in above.lower() for above in (line.note.name, *line.context())):
        return None
    whole = _task_terms(line.text)
    # "Status: blocked" is about what its heading names.
    subject = _leading_terms(line.text) or whole or _task_terms(" ".join(line.context()[:1]))
    return _Task(line, subject, whole | subject, says_so)


def _is_pending(line: Line) -> bool:
    if TICKED_BOX.match(line.text):
        return False
    return is_open_todo(line) or any(_PENDING.search(one) and not _IN_GENERAL.search(one) for one in clauses(line.text))


def _done_clauses(line: Line) -> list[str]:
    if TICKED_BOX.match(line.text):
        return [line.text]
    is_listed = line.shape == "item" and any(len(above) < 40 and _DONE.search(above) for above in line.context()[:1])
    done = [one for one in clauses(line.text) if (is_listed or _DONE.search(one)) and not _NOT_DONE.search(one)]
    return done if done and not _is_pending(line) else []


@lru_cache(maxsize=20_000)
def _task_terms(text: str) -> frozenset[str]:
    return terms(_DONE.sub(" ", _PENDING.sub(" ", OPEN_BOX.sub("", text)))) - _SAID_OF_ANY_TASK


def _leading_subject(text: str) -> str:
    match = _LEADING_SUBJECT.match(TICKED_BOX.sub("", OPEN_BOX.sub("", text)).strip())
    return match["subject"] if match else ""


def _leading_terms(text: str) -> frozenset[str]:
    return _task_terms(_leading_subject(text))


def _finished_by(task: _Task, new: Line, clause: str, index: LineIndex) -> Replacement | None:
    old, done = task.line, _task_terms(clause)
    tickets, done_tickets = set(_TICKET.findall(old.text)), set(_TICKET.findall(clause))
    # A line that the old one holds whole only tells the part that was already done.
    if (tickets and done_tickets and not tickets & done_tickets) or (_DONE.search(old.text) and done <= task.terms):
        return None
    named, covered, about_it = (
        index.share(task.subject, done),
        index.share(task.terms, done),
        index.share(done, task.terms),
    )
    # "Billing: blocked" and "Billing is live" lead with the same subject, however short it is.
    leads_with_it = task.says_it_is_pending and bool(task.subject) and _leading_terms(clause) == task.subject
    if not leads_with_it and (max(named, covered) < _LEAST_SHARE or index.weight(task.terms & done) < _LEAST_WEIGHT):
        return None
    is_same_task = named == 1 and len(task.subject) >= 2 and (about_it >= 0.6 or leads_with_it)
    has_same_numbers = numbers(_leading_subject(old.text)) <= numbers(clause)
    if (
        is_same_task
        and has_same_numbers
        and is_known_to_follow(new, old)
        and (task.says_it_is_pending or covered >= 0.75)
    ):
        return Replacement(old, new, "status", "task_done", 0.9, is_sure=True, is_ordered_by_wording=True)
    signs = 0.08 * new.written.is_after(old.written) + 0.05 * task.says_it_is_pending
    confidence = 0.35 + 0.2 * max(named, covered) + 0.1 * about_it + signs
    return Replacement(old, new, "status", "task_maybe_done", confidence, is_ordered_by_wording=True)
