"""Word evidence in the third person, and tell when two excerpts disagree."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...models.judges.claims import in_third_person
from ...models.sensitive import private_wording
from ...models.words import WORD

MAX_BLURB_WORDS, MAX_BLURB_CHARACTERS = 70, 1200
_PLACE = r"(?:the )?(?P<value>[A-Z][\w&'-]*(?: [A-Z][\w&'-]*)*)"
# Of these a person has one at a time.
_SLOTS = {
    "home": re.compile(
        rf"\b(?i:liv(?:e|es|ing) in|based (?:in|out of)|(?:moved|relocated) (?:back )?to|settled in) {_PLACE}"
    ),
    "employer": re.compile(rf"(?:\b(?i:at|joined|works? for|working for|employed by)) {_PLACE}"),
}
_FORMER = re.compile(
    r"(?i)\b(?:used to|formerly|previously|former|ex-|years ago|back (?:in|when)|before that|trained|studied|was|were|worked|lived)\b"
)
_HAS_LEFT = re.compile(rf"\b(?i:left|quit|resigned from|retired from|no longer (?:\w+ )?(?:at|with|for|in)) {_PLACE}")
_OPENERS = re.compile(
    r"(?i)^(?:(?:hi|hey|hello|oh|ok|okay|so|well|yes|yeah|no|and|but|also|btw|fyi|by the way|for context|actually|"
    r"just so you know|quick intro|remember|update|note)\b[\s,:;!.-]*)+"
)
_STANDING = re.compile(
    r"(?i)\b(?:(?:i|we) (?:also |still |only |usually |mostly )?(?:always|never|prefer|like|love|hate|live|work|run|own|use|speak|teach|"
    r"manage|keep|have an?|(?:don't|do not|can't|cannot) (?:eat|drink|drive|work|use|like))|i(?:'m| am) (?:an?|the|allergic|vegan|"
    r"vegetarian|based|from|in charge)|(?:my|our) (?:[\w'-]+ ){1,3}(?:is|are|lives|works))\b"
)
_PASSING = re.compile(
    r"(?i)\?|\b(?:it|this|that|these|those|them|if|today|tonight|tomorrow|yesterday|right now|next week|would|please|you)\b"
)


def conflicts(question: str, older: str, newer: str) -> bool:
    """Whether both give a present employer or home, and not the same one, or the newer says that it has ended."""
    slot = _SLOTS.get({"role": "employer", "background": "home"}.get(question, ""))
    if not slot or _FORMER.search(older):
        return False
    before, after, ended = (
        {word for match in pattern.finditer(text) for word in WORD.findall(match["value"].lower())}
        for pattern, text in ((slot, older), (slot, newer), (_HAS_LEFT, newer))
    )
    return bool(before & ended) or (bool(before and after) and not before & after and not _FORMER.search(newer))


def tells_of_an_end(text: str) -> bool:
    """Whether it gives a job that is over, and no present one."""
    is_over = _HAS_LEFT.search(text) or re.search(r"(?i)\b(?:used to|former(?:ly)?|no longer|retired)\b", text)
    return bool(is_over) and not re.search(r"(?i)\b(?:now|joined|these days)\b", text)


def as_statement(own_words: str, name: str, agent_name: str, speaker: str, addressee: str) -> str | None:
    """None where a pronoun would be left with nobody to stand for."""
    text = _OPENERS.sub("", re.sub(r"\*\*| ?\([^)]*$", "", own_words)).strip(" ,;:-*")
    if speaker == "person":
        first = re.escape(name.split()[0])
        text = re.sub(
            rf"(?i)^(?:i'm |i am |this is |it's )?{first}(?: (?-i:[A-Z])\w+)?(?: here)?(?:,| and|\.) ", "I'm ", text
        )
        text = re.sub(r"(?i)^I'm (?:and )?(?=i\b)", "", text)
        # What follows "so" is a remark on the fact, and a second "I" reads badly as a second name.
        text = re.sub(r",? (?:so|but|because) .*", "", re.sub(r"\bi\b", "I", text))
        text = re.sub(rf"(?<= and ){re.escape(name)} ", "", in_third_person(text, name))
        text = in_third_person(_you_as_i(text), agent_name) if addressee == "agent" else text
    elif speaker == "agent":
        text = in_third_person(text, agent_name)
    if not text or re.search(r"(?i)\b(?:i|me|my|we|our|us|you|your)\b|'(?:ll|d)\b", text):
        return None
    text = re.sub(r"^(?:[Hh]e|[Ss]he)\b", name.replace("\\", ""), text)
    is_named = any(word.casefold() in text.casefold() for word in name.split())
    return (text[0].upper() + text[1:] if is_named else f"{name}: {text}").rstrip(".!") + "."


def _you_as_i(text: str) -> str:
    for pattern, replacement in (
        (r"you(?:'re| are)", "I am"),
        ("your", "my"),
        (r"(?:^|(?<=, )|(?<=and ))you", "I"),
        ("you", "me"),
    ):
        text = re.sub(rf"(?i)\b{pattern}\b", replacement, text)
    return text


def draft_blurb(evidence: Sequence[Mapping[str, Any]]) -> tuple[str, list[str]]:
    """The best current statement for each question, within the limits of a blurb, and their citations."""
    chosen: dict[str, Mapping[str, Any]] = {}
    for row in evidence:
        text = " ".join(dict.fromkeys(one["statement"] for one in (*chosen.values(), row) if one["statement"]))
        fits = len(text.split()) <= MAX_BLURB_WORDS and len(text) <= MAX_BLURB_CHARACTERS
        if row["statement"] and not row["has_ended"] and fits and not private_wording(row["statement"]):
            chosen.setdefault(row["question"], row)
    parts = [list(dict.fromkeys(row[name] for row in chosen.values())) for name in ("statement", "citation")]
    return " ".join(parts[0]), parts[1]


def states_something_lasting(sentence: str) -> bool:
    """Whether it has the shape of a standing fact about the speaker, and needs nothing around it to be understood."""
    return 4 <= len(sentence.split()) <= 40 and bool(_STANDING.search(sentence)) and not _PASSING.search(sentence)
