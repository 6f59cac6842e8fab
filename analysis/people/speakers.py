"""Propose who the unnamed speakers of a recording are, from introductions and forms of address."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ...models.words import STOP_WORDS, sentences
from ..citations import cite
from ..view import View

Row = dict[str, Any]
_NAME = r"(?P<name>[A-ZÀ-Þ][a-zß-ÿ]+(?:[ -][A-ZÀ-Þ][a-zß-ÿ]+){0,2})\b(?!['’]s)"
_GREETING = r"(?:(?i:hi|hello|hey|morning|good \w+|everyone|all|so|okay|yes|and)\W+)+"
_SAYS_OWN_NAME = (
    (0.9, re.compile(rf"(?i:my name is|my name['’]s) {_NAME}")),
    (0.8, re.compile(rf"^(?:{_GREETING})?(?i:I['’]m|I am) {_NAME}(?:[.,!]|$| and | from | with )")),
    # "This is Ida" also introduces somebody else.
    (0.6, re.compile(rf"^{_GREETING}(?i:this is|it['’]s) {_NAME}(?:[.,!]|$| from | speaking| here)")),
    (0.6, re.compile(rf"^(?:{_GREETING})?{_NAME} (?:here|speaking)[.,!]")),
)
_THANKS = re.compile(rf"^(?i:thanks|thank you|good point|agreed|exactly|welcome),? {_NAME}")
_HANDS_OVER = (
    re.compile(rf"^(?:{_GREETING})?{_NAME}, .*\b(?:you|your|go ahead)\b"),
    re.compile(rf", {_NAME}\?$"),
    re.compile(rf"(?i:over to(?: you,)?|go ahead,?) {_NAME}\W*$"),
)
_ADDRESS, _PROPOSED_FROM = 0.5, 0.5
# A sentence opens with a capital whatever its first word is.
_NO_NAMES = STOP_WORDS | set(
    """okay well yeah yes right sorry great good sure everyone everybody guys folks team thanks now actually anyway also
    alright honestly please look listen first next finally perfect cool basically otherwise maybe fine today hello hey""".split()  # noqa: SIM905
)


def recordings(view: View) -> Iterator[list[Row]]:
    """Yield the turns of each recording that has a label among its speakers."""
    rows = view.rows(
        """select m.corpus, m.path, m.document_id, line, speaker, speaker_id, channel, null as account,
            string_agg(c.text, ' ' order by c.position) as text
        from (from messages where channel = 'meeting') m
        join (select document_id, message_position, position, text from chunks) c
            on c.document_id = m.document_id and c.message_position = m.position
        group by all order by m.corpus, m.path, line, min(c.position)"""
    )
    for _, group in groupby(rows, lambda row: row["document_id"]):
        turns = list(group)
        if any(turn["speaker_id"] for turn in turns):
            yield turns


def _clues(turns: Sequence[Row]) -> Iterator[tuple[Row, str, float, Row, str]]:
    """Yield whose name it may be, the name, how much the clue weighs, and the turn and sentence that give it."""
    for at, turn in enumerate(turns):
        said = sentences(turn["text"]) or [""]
        for sentence in said:
            for weight, pattern in _SAYS_OWN_NAME:
                if match := pattern.search(sentence):
                    yield turn, match["name"], weight, turn, sentence
        if at and (match := _THANKS.search(said[0])):
            yield turns[at - 1], match["name"], _ADDRESS, turn, said[0]
        if at + 1 < len(turns) and (match := next(filter(None, (one.search(said[-1]) for one in _HANDS_OVER)), None)):
            yield turns[at + 1], match["name"], _ADDRESS, turn, said[-1]


def proposed_names(turns: Sequence[Row]) -> dict[str, Row]:
    """Return the likeliest `name` for each speaker id that has one, with its `confidence` and `evidence`."""
    found: dict[tuple[str, str], list[tuple[str, float, str]]] = defaultdict(list)
    named = {turn["speaker"].split()[0] for turn in turns if turn["speaker"] and not turn["speaker_id"]}
    for meant, name, weight, turn, sentence in _clues(turns):
        first = name.split()[0]
        is_talking_to_themselves = weight == _ADDRESS and meant["speaker_id"] == turn["speaker_id"]
        if (
            meant["speaker_id"]
            and first.lower() not in _NO_NAMES
            and first not in named
            and not is_talking_to_themselves
        ):
            place = cite(turn["corpus"], turn["path"], turn["line"], turn["line"])
            found[meant["speaker_id"], first].append((name, weight, f'"{sentence[:200]}" ({place})'))
    ranked = []
    for (speaker_id, first), clues in found.items():
        doubt = 1.0
        for _, weight, _ in clues:
            doubt *= 1 - weight
        ranked.append((round(1 - doubt, 2), speaker_id, first, clues))
    best: dict[str, Row] = {}
    taken: set[str] = set()
    for confidence, speaker_id, first, clues in sorted(ranked, key=lambda one: -one[0]):
        if confidence >= _PROPOSED_FROM and speaker_id not in best and first not in taken:
            taken.add(first)
            fullest = max((name for name, _, _ in clues), key=len)
            best[speaker_id] = {
                "name": fullest,
                "confidence": confidence,
                "evidence": [quoted for _, _, quoted in clues[:3]],
            }
    return best
