"""Find the names, numbers, paths and addresses that a rewrite has and its sources lack."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from datetime import datetime

from ...models.words import STOP_WORDS, WORD, stem

# A word with all that makes it one value: `10.0.0.5`, `ana@example.org`, `~/bin/run.sh`, `--force`, `C++`, `$40`, `5%`.
_VALUE = re.compile(r"(?a:[~./$#@-]*\w+(?:[-./:@_,=?&%\\]+\w+)*[+#%]*)(?![^\W\u2e80-\uffff])|[^\W\u2e80-\uffff]+")
_PLAIN_WORD = re.compile(r"[^\W\d_]+")
_OPENS_A_SENTENCE = re.compile(r"(?:^|[.!?:;|(—–→]|\s-|\[[ xX]\])[\W_]*$")
_LIST_NUMBER = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_PARTICIPLE = re.compile(r"[a-z]{4,}(?:ed|ing)|fixed|moved|ended|used|added")
_NUMBER_WORDS = re.compile(
    r"two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million"
)
# Words that open a corrected line, and are no name.
_OPENERS = {"done", "complete", "live", "active", "current", "currently", "status", "use", "run", "see", "note", "last"}
_ACRONYM_IN_PLURAL = re.compile(r"([A-Z]{2,})s")
_LIST_OF_NAMES = re.compile(r"[A-Z]\w*(?:/[A-Z]\w*)+")


def _folded(text: str) -> str:
    # A full-width colon or comma ends a value, and its narrow form would join two.
    return unicodedata.normalize("NFKC", re.sub("[：，？]", r"\g<0> ", text)).replace("**", "")


def _without_dates(text: str, dates: Iterable[datetime]) -> str:
    """Take out each of these dates, however it is written."""
    for date in dates:
        day, month, year = rf"0?{date.day}(?:st|nd|rd|th)?", rf"(?:{date:%B}|{date:%b}\.?)", rf"(?:,? {date.year})?"
        forms = (
            f"{date:%Y-%m-%d}|{day} {month}{year}|{month} {day}{year}|{month} {date.year}",
            rf"(?:{date.year}年)?{date.month}月{date.day}日",
        )
        text = re.sub(rf"(?<![\d-])(?:{'|'.join(forms)})(?![\d])", " , ", text)
    return text


def lower_case_stems(texts: Iterable[str]) -> set[str]:
    words = {word for text in texts for word in WORD.findall(text)}
    return {stem(word) for word in words if word.islower()}


def invented_values(
    rewrite: str, sources: Iterable[str], dates: Iterable[datetime], lower_case_words: Collection[str]
) -> list[str]:
    """A capital at the start of a sentence marks no name if the notes also have that word in lower case.

    `lower_case_words` holds the stems of those. A name in a script with no capitals cannot be told from other words.
    """
    known = _folded("\n".join(sources)).casefold()
    text = _without_dates(_LIST_NUMBER.sub("", _folded(rewrite)), dates)
    in_code = {word for span in _CODE_SPAN.findall(text) for word in WORD.findall(span)}

    def is_known(value: str) -> bool:
        if _LIST_OF_NAMES.fullmatch(value):
            return all(map(is_known, value.split("/")))
        if (plural := _ACRONYM_IN_PLURAL.fullmatch(value)) and is_known(plural[1]):
            return True
        edge = r"[a-z0-9]" if value.isascii() else r"\w"
        # 8140 is not in 18140 or 8140.5, though it is in `host:8140`.
        start = rf"(?<!{edge})(?<!\d[.,])" if value[0].isalnum() or value[0] == "-" else ""
        pattern = rf"{start}{re.escape(value.casefold())}(?!{edge})(?![.,]\d)"
        return bool(re.search(pattern, known))

    def is_ordinary(word: str, is_first: bool) -> bool:
        lower = word.lower()
        if not _PLAIN_WORD.fullmatch(word) or word in in_code or _NUMBER_WORDS.fullmatch(lower):
            return False
        is_common = lower in STOP_WORDS or lower in _OPENERS or stem(lower) in lower_case_words
        may_be_capitalised = word.isupper() or (is_first and word.istitle())
        return word == lower or (may_be_capitalised and (is_common or bool(_PARTICIPLE.fullmatch(lower))))

    invented = []
    for match in _VALUE.finditer(text):
        line_so_far = text[: match.start()].rpartition("\n")[2]
        is_first, value = bool(_OPENS_A_SENTENCE.search(line_so_far)), match[0]
        parts = value.split("-") if value[0] != "-" else [value]
        if not is_known(value) and not all(
            is_ordinary(part, is_first and not at) or (part.isalpha() and is_known(part))
            for at, part in enumerate(parts)
        ):
            invented.append(value)
    return list(dict.fromkeys(invented))
