"""What happened around a reaction. Real corrections seldom say "wrong", and show more plainly in what follows them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from .utterances import gist

_SIGNS = (
    "interrupted",
    "rejected_a_call",
    "answered_a_question",
    "typed_while_busy",
    "used_tools",
    "edited_files",
    "redone",
)
_OPENING_CHARACTERS = 250
_IN_THE_NEXT_REPLY = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"you(?:'re| are| were) (?:\w+ )?(?:right|correct)",
        r"good (?:catch|point|call|eye)|fair (?:point|enough)|\bvalid|thanks? (?:you )?for (?:catching|pointing|the correction)",
        r"sorry|apolog|my (?:bad|mistake|fault|error)",
        r"\bI (?:was|should(?:n't)? have|missed|forgot|misunderstood|misread|overlooked|incorrectly|accidentally|didn't|assumed)",
        r"^\W*(?:ah|oh|oops|hm+|right|got it|understood|i see)\b",
        r"\b(?:fix|revert|undo|instead|issue|problem|bug|wrong|error|fail)",
        r"(?:good|great) (?:question|idea)",
    )
)
_IN_THE_REACTION = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"^\W*(?:(?:yeah|yes|ok|okay|hm+)\W+)?(?:but|no|nope|nah|wait|um+|erm|ugh)\b",
        r"\b(?:is|are|does|do|did|would|should|could|can|was|were|have|has)(?:n't|'t) (?:it|that|this|we|you|there|the|these)\b",
        r"\b(?:fail(?:s|ed|ing|ures?)?|errors?|broken|crash\w*|not working)\b",
        r"\b(?:i|we)(?:'m| am|'re| are)? (?:still |now )?(?:don't|do not|can't|cannot|not|didn't) (?:see|get|find|think)",
        r"\bi (?:mean|meant|was talking|am talking|expected|would have)",
        r"\b(?:revert|undo|roll back|put (?:it )?back|don't|do not|let's not|stop)\b",
        r"\bwhy\b",
        r"^\W*(?:yes|yeah|yep|ok|okay|sure|go|great|cool|nice|commit|push|continue|please)\b",
    )
)


def aftermath_features(cases: Sequence[Mapping[str, str]]) -> np.ndarray:
    rows = []
    for case in cases:
        signs, said = case.get("signs", "").split(", "), gist(case["reaction"])
        reply = case.get("later", "")[:_OPENING_CHARACTERS].replace("’", "'")
        rows.append(
            [
                *(sign in signs for sign in _SIGNS),
                *(bool(cue.search(reply)) for cue in _IN_THE_NEXT_REPLY),
                *(bool(cue.search(said)) for cue in _IN_THE_REACTION),
            ]
        )
    return np.array(rows, np.float32)
