"""What is asked about an excerpt that may tell who a person is, and the local judge's answers."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import linear, passages
from .attribution import Excerpt, Setting, excerpts_about
from .interface import Case, choice, yes_no
from .utterances import Utterances

TELLS = choice(
    "tells",
    "What does the excerpt tell that would help to recognise the person?",
    abstain_below=0,
    role="Their job, title, organisation, or whom they work with.",
    background="Their home, origin, education, languages or family.",
    relationship="How they relate to the agent: its owner, operator, client and so on.",
    preference="Only what they like, or how they work.",
    none="Nothing: a task, a passing state, or small talk.",
)
ABOUT = yes_no(
    "about",
    'Is the excerpt about this person? "I" is its speaker. A namesake, a colleague or a quoted voice does not count.',
    abstain_below=0,
)
OUTRIGHT = yes_no("outright", "Is it stated outright, and not asked, guessed or supposed?", abstain_below=0)
LASTING = yes_no("lasting", "Will it hold for months, or is it part of their history?", abstain_below=0)
ABOUT_AN_EXCERPT = (ABOUT, TELLS, OUTRIGHT, LASTING)
"""Cases have the fields `person`, `setting`, `passage` and `excerpt`."""

_VOICES = ("own", "own_i", "reported", "reported_i")
_PASSING = re.compile(
    r"(?i)\b(?:today|tonight|tomorrow|right now|this (?:morning|afternoon|evening|week|weekend)|"
    r"until \w+day|for (?:the|a few) (?:days?|week))\b"
)


def excerpt_case(passage: str, excerpt: Excerpt, setting: Setting, corpus: str) -> Case:
    fields = {
        "person": setting.names[0],
        "setting": json.dumps(
            {name: getattr(setting, name) for name in Setting.__dataclass_fields__}, ensure_ascii=False
        ),
        "passage": passage,
        "excerpt": excerpt.text,
    }
    return Case(fields, frozenset([corpus]))


def word_features(texts: Sequence[str]) -> Any:
    return passages.features(texts, np.empty((len(texts), 0), np.float32), linear.vocabulary("persons"))


def promise(excerpts: Sequence[Excerpt]) -> list[dict[str, float]]:
    """Roughly each question's score, from words alone, to choose the few that are embedded."""
    return linear.model("persons", "shortlist").probabilities(word_features([excerpt.text for excerpt in excerpts]))


def about_features(excerpts: Sequence[Excerpt], utterances: Utterances, vocabulary: Mapping[str, int]) -> Any:
    """The same words mean the opposite in the person's own mouth and in another's, so each voice has columns of its own."""
    from scipy import sparse

    plain = utterances.features([excerpt.masked[:400] for excerpt in excerpts], vocabulary)
    is_own = np.array([[excerpt.voice.startswith("own")] for excerpt in excerpts], np.float32)
    voices = np.array([[excerpt.voice == voice for voice in _VOICES] for excerpt in excerpts], np.float32)
    return sparse.hstack([plain.multiply(is_own), plain.multiply(1 - is_own), sparse.csr_array(voices)], format="csr")


def _yes(chance: float) -> dict[str, float]:
    return {"yes": round(chance, 4), "no": round(1 - chance, 4)}


def judge_excerpts(cases: Sequence[Mapping[str, str]], utterances: Utterances) -> dict[str, list[dict[str, float]]]:
    excerpts = []
    for case in cases:
        found = excerpts_about(case["passage"], Setting(**json.loads(case["setting"])))
        excerpts.append(next((one for one in found if one.text == case["excerpt"]), Excerpt(case["excerpt"], "", "")))
    features = utterances.features([excerpt.text[:400] for excerpt in excerpts], linear.vocabulary("persons"))
    about = linear.model("attribution", "about").probabilities(
        about_features(excerpts, utterances, linear.vocabulary("attribution"))
    )
    return {
        "tells": linear.model("persons", "tells").probabilities(features),
        "about": [
            _yes(min(one["yes"], 1 if excerpt.is_led_by_them else 0.45))
            for one, excerpt in zip(about, excerpts, strict=True)
        ],
        "outright": [_yes(0.45 if one.text.endswith("?") else 0.95) for one in excerpts],
        "lasting": [_yes(0.45 if _PASSING.search(one.text) else 0.95) for one in excerpts],
    }
