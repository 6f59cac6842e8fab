"""Choose what each packet holds: the lines that are due, by subject, and the best evidence that there is room for."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, groupby

from ..notes.budget import estimate_tokens
from ..notes.model import Line
from .evidence import Evidence
from .places import Passage
from .rendering import render, task, tokens_of, with_context
from .statements import is_withheld

# Shares of a packet's budget: what is kept free for the answer, and the most that the lines to check may take of the rest.
_ANSWER_SHARE, _LINES_SHARE = 0.2, 0.6
# A reading costs at most three times the files read. The prompt harms most, so it gets what the notes' packets leave of that.
_EVIDENCE_PER_TOKEN, _EVIDENCE_PER_TOKEN_OF_NOTES, _LEFT_FOR_THE_PROMPT = 1.6, 0.7, 0.8
_TOKENS_OF_A_FILES_HEADING = 20
_CODE_SHARE = 0.8
_WORTH_SHOWING, _STRONG = 0.15, 0.25
_RECENT_SHARE = 0.25


@dataclass(frozen=True)
class Packet:
    agent: str
    role: str
    text: str
    lines: dict[str, dict[str, object]]
    """What an answer may speak of. For verifying, by key: each line's `path` and `line`, and hashes of what was `seen`."""
    files: list[str]
    """Every file that it quotes, as `corpus:path`."""
    line_count: int

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)


def subject_of(packet: str) -> str:
    """Return the middle of a packet's name, which says what it asks about."""
    return packet.partition("-")[2].partition("-")[0]


@dataclass
class _Shown:
    """The passages of one packet, each once."""

    passages: dict[tuple[str, str, int], Passage] = field(default_factory=dict)
    files: set[tuple[str, str]] = field(default_factory=set)
    tokens: int = 0

    def add(self, passages: Iterable[Passage], is_evidence: bool, limit: float = float("inf")) -> None:
        """Each comes with its context, or is passed over if there is no room for that."""
        for passage in passages:
            group = (one for one in with_context(passage) if not (one.line and is_withheld(one.line)))
            new = {place: one for one in group if (place := (one.corpus, one.path, one.number)) not in self.passages}
            cost = sum(tokens_of(one, is_evidence) for one in new.values())
            cost += _TOKENS_OF_A_FILES_HEADING * ((passage.corpus, passage.path) not in self.files)
            if new and self.tokens + cost <= limit:
                self.passages |= new
                self.files.add((passage.corpus, passage.path))
                self.tokens += cost


def due_packets(evidence: Evidence, role: str, budget: int, now: datetime) -> Iterator[Packet]:
    """Yield the packets for one agent's prompt files, or for its curated notes. The most harmful come first."""
    due = {line: news for line, news in evidence.due.items() if line.note.role == role}
    share = _EVIDENCE_PER_TOKEN_OF_NOTES
    if role == "prompt" and due and _is_first_reading(evidence):
        of_notes = _size([line for line in evidence.due if line not in due])
        share = _EVIDENCE_PER_TOKEN + _LEFT_FOR_THE_PROMPT * of_notes / _size(list(due))
    room = int(budget * (1 - _ANSWER_SHARE)) - estimate_tokens(task(now))
    order = sorted(due, key=lambda line: (not line.note.gives_orders, line.note.name != "MEMORY.md"))
    for own in _by_subject(order, evidence, int(room * _LINES_SHARE)):
        yield _packet(evidence, role, {line: due[line] for line in own}, room, share, now)


def _is_first_reading(evidence: Evidence) -> bool:
    """Whether most of the prompt is unread. A line that is new since a reading has little after it that could outdate it."""
    are_read = [line in evidence.ledger.readings for line in evidence.lines if line.note.role == "prompt"]
    return 2 * sum(are_read) < len(are_read)


def _size(lines: Sequence[Line]) -> int:
    shown = _Shown()
    shown.add(map(Passage.of, lines), is_evidence=False)
    return shown.tokens


def pieces(lines: Sequence[Line], capacity: int) -> Iterator[tuple[Sequence[Line], int]]:
    """Yield notes whole, with their sizes. A long one is cut into its sections, and a long section in halves."""
    if (size := _size(lines)) <= capacity // 3 or len(lines) == 1:
        yield lines, size
        return
    sections = [list(own) for _, own in groupby(lines, lambda line: line.section)]
    for part in sections if len(sections) > 1 else (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
        yield from pieces(part, capacity)


def _by_subject(lines: Sequence[Line], evidence: Evidence, capacity: int) -> Iterator[list[Line]]:
    """Each packet starts from the first piece that is left, and takes in those whose lines bear most on its own."""
    notes = (list(own) for _, own in groupby(lines, lambda line: line.note))
    parts = [piece for own in notes for piece in pieces(own, capacity)]
    holder = {line: at for at, (own, _) in enumerate(parts) for line in own}
    ties = [Counter[int]() for _ in parts]
    for line, at in holder.items():
        for passage, score in evidence.related[line]:
            if passage.line in holder:
                ties[at][holder[passage.line]] += round(100 * score**2)
                ties[holder[passage.line]][at] += round(100 * score**2)
    left = dict.fromkeys(range(len(parts)))
    while left:
        taken, used, pull = [], 0, Counter[int]()
        while fitting := [at for at in left if not taken or used + parts[at][1] <= capacity]:
            at = max(fitting, key=lambda at: pull[at] / parts[at][1])
            del left[at]
            taken.append(at)
            used += parts[at][1]
            pull.update(ties[at])
        yield [line for at in sorted(taken) for line in parts[at][0]]


def _packet(
    evidence: Evidence, role: str, due: dict[Line, list[Passage]], room: int, share: float, now: datetime
) -> Packet:
    shown = _Shown()
    shown.add(map(Passage.of, due), is_evidence=False)
    checked = dict(shown.passages)
    room -= sum(estimate_tokens(fact) + 3 for line in due for fact in evidence.facts(line))
    _add_evidence(shown, evidence, due, room, share)
    extra = [passage for place, passage in shown.passages.items() if place not in checked]
    text = render(now, checked.values(), extra, evidence.facts)
    lines: dict[str, dict[str, object]] = {
        evidence.ledger.keys[line]: {"path": line.note.path, "line": line.number, "seen": evidence.seen(line)}
        for line in due
    }
    files = list(dict.fromkeys(f"{corpus}:{path}" for corpus, path, _ in shown.passages))
    return Packet(evidence.ledger.agent, role, text, lines, files, len(lines))


def _add_evidence(shown: _Shown, evidence: Evidence, due: dict[Line, list[Passage]], room: int, share: float) -> None:
    """`share` is the tokens of evidence for each token of the lines."""
    allowance = min(room - shown.tokens, int(shown.tokens * share))
    limit = shown.tokens + allowance
    # Why a line is read again, and what its last verdict rested on, come before the allowance.
    earlier = (one for line in due for verdict in evidence.ledger.against.get(line, ()) for one in verdict.evidence)
    shown.add(chain(*due.values(), (one for one in earlier if evidence.is_shown(one))), True, room)
    shown.add(
        (one for line in due for one in evidence.state(line)), True, min(room, shown.tokens + 1000 + allowance // 5)
    )
    limit += _add_code(shown, evidence, due, room)
    limit = min(limit, room)
    # Each line's best passage outranks another line's second best, unless that is far stronger.
    ranked = sorted(
        (
            (score / (1 + nth / 2), passage)
            for line in due
            for nth, (passage, score) in enumerate(one for one in evidence.related[line] if one.passage.line not in due)
            if score >= _WORTH_SHOWING
        ),
        key=lambda pair: -pair[0],
    )
    strong = (passage for score, passage in ranked if score >= _STRONG)
    if next(iter(due)).note.role == "prompt" and _is_first_reading(evidence):
        shown.add(strong, True, limit - allowance * _RECENT_SHARE)
        shown.add(evidence.recent, True, min(limit, shown.tokens + allowance * _RECENT_SHARE))
        shown.add((passage for _, passage in ranked), True, limit - allowance * _RECENT_SHARE / 2)
        shown.add(evidence.orders, True, limit)
        shown.add(evidence.recent, True, limit)
    # A few changed lines still get their best evidence, however short they are.
    shown.add((passage for _, passage in ranked), True, min(room, max(limit, shown.tokens + 300)))


def _add_code(shown: _Shown, evidence: Evidence, due: Collection[Line], room: int) -> int:
    """Return the tokens that it took. It is outside the allowance, and the stalest line goes first."""
    before, code = shown.tokens, evidence.code
    limit = before + int((room - before) * _CODE_SHARE)
    order = sorted(due, key=lambda line: -code.commit_count(line))
    shown.add(code.manifests(order[0]) if _is_first_reading(evidence) else (), True, limit)
    for line in order:
        shown.add(chain(code.code(line), code.commits(line)), True, limit)
    return shown.tokens - before
