"""Word what somebody said as a sentence that stands alone, or decline to."""

import re

from ...models.judges.claims import in_third_person
from ...models.words import sentences

_WRAPPED = re.compile(r"</?[a-zA-Z][\w-]*(?: [^<>]*)?>|```|\[(?:pasted|media|file)\b")
_POINTS_ELSEWHERE = re.compile(
    r"(?i)\?|\b(?:you|your|yours|it|its|this|these|those|them|they|their|he|she|him|his|her|here|myself|mine|ours|us|instead)\b"
    r"|^(?:that|there)\b|\bthat\W*$|\bI(?:'ll|'d)"
)
_HOUSEHOLD = re.compile(r"(?i)\b(?:we|our)\b")
_ADVERBS = r"(?:(?:also|still|now|mostly|currently|usually|only|always|never|really|often|just) )*"
_FIRST_PERSON = re.compile(rf"\bI ({_ADVERBS})([a-z]+(?:'t)?)")
_IRREGULAR = {"have": "has", "do": "does", "don't": "doesn't", "haven't": "hasn't", "go": "goes", "am": "is"}
_SAME_IN_THE_THIRD_PERSON = re.compile(
    r"\w*[^e]ed|\w+n't|can|cannot|could|will|would|should|must|may|might|was|had|did|went|got|left|took|made|bought|sold|met|grew|came"
    r"|began|became|lost|won|built|gave|ran|wrote|told|said|quit"
)
# "I live in Leeds and work at a mill" has a second verb, which only a parser could tell from a noun.
_SECOND_VERB = re.compile(
    r"\b(?:and|but) "
    + _ADVERBS
    + r"(?:am|have|do|don't|live|work|run|own|use|like|love|hate|prefer|speak|teach|keep)\b"
)


def stand_alone(text: str, speaker: str) -> str | None:
    """Return None where the result could be garbled, or would need its conversation to be understood."""
    text = text.replace("’", "'").strip()
    if (
        _WRAPPED.search(text)
        or _POINTS_ELSEWHERE.search(text)
        or not all(len(one.split()) >= 3 for one in sentences(text))
    ):
        return None
    if _HOUSEHOLD.search(text):  # Who "we" are is not known, so the words stay the speaker's own.
        return f'{speaker} said: "{text}"'
    text = _SECOND_VERB.sub(_conjugate_last_word, re.sub(r"\bi\b", "I", text))
    named = _FIRST_PERSON.sub(lambda match: f"\0 {match[1]}{_conjugated(match[2])}", text)
    said = in_third_person(named, speaker).replace("\0", speaker)
    # Each sentence names them once.
    name = re.escape(speaker)
    said = re.sub(rf"^{name}, (?={name})", "", said)
    return re.sub(rf"({name}\b[^.!?]*? (?:and|but|so)) {name}(?= [a-z])", r"\1", said)


def _conjugate_last_word(match: re.Match[str]) -> str:
    if not re.match(r"I\b", match.string):
        return match[0]
    start, _, verb = match[0].rpartition(" ")
    return f"{start} {_conjugated(verb)}"


def _conjugated(verb: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if _SAME_IN_THE_THIRD_PERSON.fullmatch(verb):
        return verb
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return f"{verb}es" if verb.endswith(("s", "sh", "ch", "x", "z")) else f"{verb}s"
