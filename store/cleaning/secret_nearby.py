"""Values that no known layout ties to a label, and that look like a credential by themselves and stand near one.

People word the tie in endless ways, and in every language. What they choose for a password varies far less.
"""

import re
from collections.abc import Iterator

from .secret_labels import ONLY_BEFORE_TWELVE_WORDS, Label, is_about_it
from .secret_spans import Span, several_words
from .secret_values import Tie, Verdict, is_random, judge, looks_chosen

_WORD = re.compile(
    r"(?<![\w.\\@$#%<{-])(?<![\w.]/(?=[\w.-]*[/.]\w))[A-Za-z\d][A-Za-z\d!@#$%^&*+?_-]{3,80}(?![\w(\\]|[./]\w)", re.ASCII
)
_AFTER_A_USER = re.compile(r"""[\w.@-]{2,}["'`]?(?: [/:|+] |:|["'`](?:,| and) )["'`]?$""")
_WORDS_FROM = re.compile(r"(?<![\w-])(?=[A-Za-z\d])")
_BASE32 = re.compile(r"\b(?=[A-Z]*[2-7])[A-Z2-7]{16,64}\b")
_SENTENCE_END = re.compile(r"[.!?] +[A-Z]|。")
_CHARACTERS_AFTER, _CHARACTERS_BEFORE, _LONGEST_LEAD_IN = 70, 30, 70


def near_label(text: str, lower: str, label: Label, line_start: int, line_end: int) -> Iterator[Span]:
    end = min(line_end, label.end + _CHARACTERS_AFTER)
    end = stop.start() if (stop := _SENTENCE_END.search(text, label.end, end)) else end
    word = lower[label.start : label.end]
    if is_about_it(
        lower[label.end : min(end, label.end + 12)].partition("<")[0].partition('="')[0].removesuffix(" type")
    ):
        return
    if label.sort == "login":
        yield from _chosen(text, label.end, end, needs_a_user=True)
    elif label.sort == "password" and (word != "pass" or _is_a_label(text, label, line_start)):
        before = _chosen(text, max(line_start, label.start - _CHARACTERS_BEFORE), label.start) if word != "pass" else ()
        yield from (
            list(_chosen(text, label.end, end))[-1:]
            or _alone_below(text, line_start, line_end)
            or [
                span
                for span in before
                if re.fullmatch(r"""["'`]? (?:is|as) (?:the|my|our|its)(?: \w+){0,2} """, text[span.end : label.start])
            ]
        )
    elif label.sort in ("passphrase", "recovery_code"):
        yield from _phrase(text, label, end, line_end)
    elif label.sort == "one_time_secret":
        yield from (
            Span(*match.span(), label.sort) for match in _BASE32.finditer(text, label.end, min(len(text), end + 70))
        )
    elif label.sort == "cookie" or (
        label.sort == "api_key" and re.search(r"api|token", lower[max(0, label.start - 4) : label.end])
    ):
        for match in _WORD.finditer(text, label.end, min(line_end, end + 60)):
            is_key = (
                match.start() < end
                and len(match[0]) >= 20
                and judge(match[0], "api_key", Tie.LOOSE, True) is Verdict.SURE
            )
            if is_key and is_random(match[0]) and not is_about_it(lower[label.end : match.start()]):
                yield Span(*match.span(), label.sort, is_sure=word != "token")


def _is_a_label(text: str, label: Label, line_start: int) -> bool:
    """ "Pass" is a common word, so it counts only where it opens a line or follows a comma."""
    before = text[line_start : label.start].strip(" \t#*->")
    return text[label.start : label.end] != "PASS" and (not before or before.endswith(","))


def _chosen(text: str, start: int, end: int, needs_a_user: bool = False) -> Iterator[Span]:
    for match in _WORD.finditer(text, start, min(len(text), end + 40)):
        value = match[0].removesuffix("**")
        if (
            match.start() < end
            and looks_chosen(value)
            and (not needs_a_user or _AFTER_A_USER.search(text, start, match.start()))
        ):
            yield Span(match.start(), match.start() + len(value), "password")


def _alone_below(text: str, line_start: int, line_end: int) -> list[Span]:
    """Return a word that has the next line to itself, but for tags or a key, under a short line."""
    below = re.compile(
        r"\s{1,12}(?:[-*>] |<\w+>|value\W{1,4})?[`\"']?([^\s`\"'<]+)[`\"']?(?:</\w+>)?[ \t]*(?:\n|$)"
    ).match(text, line_end)
    is_short = line_end - line_start <= _LONGEST_LEAD_IN
    return [Span(*below.span(1), "password")] if below and is_short and looks_chosen(below[1]) else []


def _phrase(text: str, label: Label, end: int, line_end: int) -> Iterator[Span]:
    """Try each word after the label, and the first of the next line, as the start of a phrase or of codes."""
    starts = [
        match.start()
        for match in _WORDS_FROM.finditer(text, label.end, end)
        if not text[match.start() - 2].isalpha() or text.endswith((" is ", " are "), 0, match.start())
    ]
    for start in (*starts, line_end + 1):
        stop = text.find("\n", start)
        is_plain = label.sort == "passphrase" and text[label.start : label.end].lower() not in ONLY_BEFORE_TWELVE_WORDS
        tie = Tie.ASSIGNED if is_plain else Tie.LOOSE
        if found := list(several_words(text, label.sort, start, len(text) if stop < 0 else stop, tie)):
            yield from found
            return
