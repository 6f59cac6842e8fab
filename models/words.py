"""Words that carry no subject, for labels and for matching."""

import re
from functools import lru_cache

STOP_WORDS = frozenset(
    """a about above after again all also am an and any are as at be because been before being below between both
    but by can could d did didn do does doesn doing don down during each few for from further had has have having he
    her here hers herself him himself his how i if in into is isn it its itself just ll m me more most my myself no
    nor not now of off on once only or other our ours ourselves out over own re s same she should so some such t than
    that the their theirs them themselves then there these they this those through to too under until up ve very was
    wasn we were what when where which while who whom whose why will with won would you your yours yourself""".split()  # noqa: SIM905
)
# Python counts a vowel sign or an accent of its own as no part of a word. These blocks hold those of Indic scripts, Thai and others.
_MARKS = (
    r"\u0300-\u036f\u0483-\u0487\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
    r"\u0e31-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ecd\u102b-\u103e"
)
WORD = re.compile(rf"[^\W_]+(?:[{_MARKS}]+[^\W_]*)*")
# Not after an initial, a title or a list number.
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|vs)\.)(?<!Mrs\.)(?<!\be\.g\.)(?<!^\d\.)(?:(?<=[.!?])|(?<=\w[.!?][\"”)]))\s+|\n+",
    re.MULTILINE,
)
_LATIN = re.compile(r"[a-zA-Z]")
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f\u1e00-\u1eff]")
_ENGLISH_WORD = re.compile(r"\b(?:the|and|to|of|is|are|was|with|for|in|on|not|it|that|from|has|at|by)\b", re.IGNORECASE)
# Common words of Portuguese, Spanish, French, Italian, German, Dutch, Turkish, Polish and Indonesian.
_FOREIGN_WORD = re.compile(
    r"(?<![\w./-])(?:de|que|não|para|com|uma|um|os|em|da|foi|é|el|la|los|las|en|por|una|con|del|es|y|le|les|des|est|et|une|pour"
    r"|dans|il|di|che|è|der|die|das|und|ist|nicht|mit|ein|eine|für|het|een|van|niet|ve|bir|için|bu|nie|się|jest|yang|dan|untuk)(?![\w/-])"
)
_UNSPACED = re.compile(r"[\u30a1-\u30ff\u3400-\u9fff]+")
_HANGUL = re.compile(r"[\uac00-\ud7a3]+")
DATED = re.compile(r"\d{4}-?W?\d\d")
"""In the path of a note that logs a day, a week or a month."""
_FOLDED = str.maketrans("İıςάέήίόύώϊϋΐΰΆΈΉΊΌΎΏΪΫ", "IiσαεηιουωιυιυΑΕΗΙΟΥΩΙΥ")
_ENDING = re.compile(r"(?:ing|ed|ies|es|e|s|y)$")


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Rough, but the same for "live", "lives" and "living"."""
    return (_ENDING.sub("", word) if len(word) > 3 else word)[:7]


def content_words(text: str) -> list[str]:
    return [word for word in WORD.findall(text.lower()) if word not in STOP_WORDS]


def is_english(text: str) -> bool:
    """Terse notes have no function words of any language, so English is assumed until another shows."""
    if text.isascii() and not _FOREIGN_WORD.search(text):
        return True
    other_script = len(_NOT_LATIN.findall(text))
    # One character of Chinese or Japanese says about as much as three Latin letters.
    if 3 * other_script > 0.5 * len(_LATIN.findall(text)):
        return False
    foreign = len(_FOREIGN_WORD.findall(text))
    return foreign < 2 or foreign <= len(_ENGLISH_WORD.findall(text))


def is_in_latin_script(text: str) -> bool:
    return 3 * len(_NOT_LATIN.findall(text)) <= len(_LATIN.findall(text))


def split_unspaced(word: str) -> list[str]:
    """Return a run of Chinese or Japanese as pairs of characters, which stand in for its words. Particles are left out."""
    if word.isascii() or not (runs := _UNSPACED.findall(word)):
        return [word]
    pairs = [run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))]
    return pairs + re.findall(r"[a-zA-Z0-9]+", word)


def is_foreign_stop_word(word: str) -> bool:
    return bool(_FOREIGN_WORD.fullmatch(word.lower()))


def for_matching(text: str) -> str:
    """Return text as the word index and its queries both hold it.

    Some Greek and Turkish letters change in more than case between capitals and lower case. Korean joins endings
    to a word, even to a Latin one, so its words are matched by pairs of syllables.
    """
    return text if text.isascii() else _HANGUL.sub(_in_pairs, text.translate(_FOLDED))


def _in_pairs(found: re.Match[str]) -> str:
    run = found[0]
    return f" {' '.join(run[at : at + 2] for at in range(max(1, len(run) - 1)))} "
