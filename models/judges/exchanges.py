"""The local judge's answers about an exchange."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..words import content_words, stem
from . import linear, passages
from .aftermath import aftermath_features
from .form import broken_form
from .utterances import Utterances, gist, opening

Fields = Sequence[Mapping[str, str]]
Columns = dict[str, list[dict[str, float]]]
"""For each question, each case's probabilities."""

_LONGEST_REFUSAL = 600
_FORM_CONFIDENCE = 0.9
# Ways of saying one thing, so that a wording missing from the training examples still counts.
_CUES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:i|we)(?:'ve| have| had)? (?:already |just |literally |clearly |specifically )?(?:said|told|asked|mentioned|gave|"
        r"wanted|meant|specified)\b|\b(?:as|like) i (?:said|mentioned)|\bremember\?|how many times|\b(?:second|third|\w+th) time\b",
        r"\byou(?:'ve| have| just| also| still| only)* (?:didn't|did not|haven't|forgot|missed|ignored|skipped|left|dropped|broke|"
        r"deleted|removed|changed|used|put|got|said|sent|made|gave|wrote|keep|told)\b",
        r"\b(?:that|this|it|those|these|they)(?:'s|'re| is| are| was| were)? ?(?:still |just |all |completely )?"
        r"(?:not|isn't|aren't|wasn't|doesn't|don't|didn't|wrong|incorrect|too)\b",
        r"\b(?:still|again|same)\b",
        r"\b(?:supposed to|should(?:'ve| have)? be|should have|meant to|was hoping|had hoped|expected|i thought)\b",
        r"\b(?:missing|wrong|incorrect|outdated|out of date|broke|broken|gone|made up|useless|no sense|nonsense)\b",
        r", not \w|\bnot \w+[,.] |\binstead of\b",
        r"\b(?:are you sure|what do you mean|what are you talking|why (?:did|would|are|is) (?:you|it|there)|where(?:'s| is| did))\b",
        r"\b(?:my (?:bad|fault|mistake|typo)|i (?:forgot|should have)|changed my mind|on second thought|i gave you the wrong)\b",
        r"\b(?:thanks?|thx|perfect|great|nice|works|worked|love|brilliant|exactly|helpful)\b",
        r"\b(?:but|though|however|except|although)\b",
        r"^\W*(?:no|nope|nah)\b",
        r"^\W*(?:hm+|um+|uh+|er+m?|wait|hang on|hold on|huh|what)\b",
        r"\b(?:also|next|now|another|what about|how about|can you|could you)\b",
        r"\[pasted\]",
    )
)


# Nearly always corrections, however unfamiliar the rest of the message is.
_OUTRIGHT = re.compile(
    r"(?i)^\W*(?:\w+[,.!] )?(?:(?:that|this)(?:'s| is)|you're|you are) (?:just |all |still |completely )?"
    r"(?:wrong|incorrect|mistaken|not (?:right|correct|true|what i))\b|^\W*(?:wrong|incorrect)[,.!]"
    r"|\bi(?:'ve| have)? (?:already|just) told you\b|\bi told you (?:already|before|that|this|last)\b"
)
_DENIAL = re.compile(
    r"(?i)\W*(?:no|nope)[,.!] (?:it|he|she|they|we|the|my|our|his|her|their)\b(?!.*\b(?:fine|ok|okay|thanks?)\b)"
)
_RULE_CONFIDENCE = 0.9


def _is_outright(case: Mapping[str, str]) -> bool:
    """After a question, "no" is only its answer."""
    said = gist(case["reaction"])
    return bool(_OUTRIGHT.search(said) or (_DENIAL.match(said) and "?" not in case["answer"][-300:]))


def _stems(text: str) -> set[str]:
    return set(map(stem, content_words(text[:3000])))


def _context(cases: Fields) -> np.ndarray:
    """How each reaction's words stand to its request and answer. Asking again is a complaint with no word of one."""
    rows = []
    for case in cases:
        said = gist(case["reaction"])
        words, asked, answered = _stems(said), _stems(case["request"]), _stems(case["answer"])
        cues, was_asked = [bool(cue.search(said)) for cue in _CUES], case["answer"].rstrip().endswith("?")
        rows.append(
            [
                len(words & asked) / (len(words) + 1),
                len(words & asked) / (len(asked) + 1),
                len(words & asked - answered) / (len(words) + 1),
                len(words & answered - asked) / (len(words) + 1),
                was_asked,
                was_asked and bool(re.match(r"\W*(?:no|nope|nah|not)\b", said, re.IGNORECASE)),
                said.endswith("?"),
                min(len(words), 30) / 30,
                min(sum(cues[:8]), 3) / 2,
                *cues,
            ]
        )
    return np.array(rows, float)


def reaction_features(cases: Fields, utterances: Utterances, vocabulary: Mapping[str, int]) -> Any:
    """The vectors count for less than elsewhere, because on unfamiliar writing they mislead more than words do."""
    texts = [gist(case["reaction"]) for case in cases]
    dense = np.hstack([0.6 * utterances.vectors(texts), 0.4 * _context(cases)])
    return passages.features(texts, dense.astype(np.float32) / passages.VECTOR_SCALE, vocabulary)


def _all_models(weights: str, features: Any, *names: str) -> Columns:
    return {name: linear.model(weights, name).probabilities(features) for name in names}


def correction_features(cases: Fields, features: Any, by_wording: linear.Linear) -> Any:
    """Add what happened next, and the verdict of a model that knows the wording of everyday complaints."""
    from scipy import sparse

    logits = by_wording.logits(features)
    wording = np.clip(logits[:, 1:] - logits[:, :1], -6, 6) / 5
    return sparse.hstack([features, sparse.csr_array(np.hstack([0.6 * aftermath_features(cases), wording]))], "csr")


def judge_reactions(cases: Fields, utterances: Utterances) -> Columns:
    features = reaction_features(cases, utterances, linear.vocabulary("reactions"))
    found = _all_models("reactions", features, "otherwise", "dissatisfied", "repeated", "rework", "about_agent")
    with_aftermath = correction_features(cases, features, linear.model("reactions", "complains"))
    corrections = linear.model("reactions", "correction").probabilities(with_aftermath)
    found["feedback"] = []
    for row, case in enumerate(cases):
        chance, dissatisfied = corrections[row]["yes"], found["dissatisfied"][row]["yes"]
        if _is_outright(case):
            chance, dissatisfied = max(chance, _RULE_CONFIDENCE), max(dissatisfied, _RULE_CONFIDENCE)
        # The other models never saw real chats, and by themselves take much that is neutral for a complaint.
        found["dissatisfied"][row] = _yes_or_no(min(dissatisfied, 1.5 * chance))
        found["about_agent"][row] = _yes_or_no(max(found["about_agent"][row]["yes"], chance))
        found["feedback"].append(_feedback(chance, found["otherwise"][row]))
    return found


def _yes_or_no(chance: float) -> dict[str, float]:
    return {"no": round(1 - chance, 4), "yes": round(chance, 4)}


def _feedback(correction: float, otherwise: Mapping[str, float]) -> dict[str, float]:
    """An unlikely correction must not win merely because the other answers share the rest."""
    others = {name: round((1 - correction) * chance, 4) for name, chance in otherwise.items()}
    if max(others.values()) <= correction < 0.5:
        others = {"unknown": round(1 - correction, 4)}
    return {"correction": correction, **others}


def judge_sentiment(cases: Fields, utterances: Utterances) -> Columns:
    features = utterances.features([gist(case["reaction"]) for case in cases], linear.vocabulary("sentiment"))
    return _all_models("sentiment", features, "sentiment", "annoyed", "frustrated", "intensity")


def judge_admissions(cases: Fields, utterances: Utterances) -> Columns:
    features = utterances.features([opening(case["later"]) for case in cases], linear.vocabulary("admissions"))
    return _all_models("admissions", features, "admission")


def judge_answers(cases: Fields, utterances: Utterances) -> Columns:
    vocabulary = linear.vocabulary("answers")
    kinds = linear.model("answers", "kind").probabilities(
        utterances.features([opening(case["answer"]) for case in cases], vocabulary)
    )
    requests = utterances.features([gist(case["request"]) for case in cases], vocabulary)
    return {"delivery": list(map(_delivery, cases, kinds)), **_all_models("answers", requests, "task")}


def _delivery(case: Mapping[str, str], kind: Mapping[str, float]) -> dict[str, float]:
    """A small model cannot tell whether content is right, so what is left over is split evenly, and it abstains."""
    whole = f"{case['progress']}\n\n{case['answer']}".strip()
    shortfall = kind["declines"] if len(whole) <= _LONGEST_REFUSAL else 0
    unseen = kind["reports"] + kind["promises"] + kind["asks"]
    if unseen < 0.5 and all(broken_form(case["request"], text) for text in (case["answer"], whole)):
        shortfall, unseen = max(shortfall, _FORM_CONFIDENCE), 0
    rest = max(0, 1 - shortfall - unseen) / 3
    shares = {"delivered": rest, "shortfall": shortfall + rest, "unassessable": unseen + rest}
    return {name: round(share, 4) for name, share in shares.items()}
