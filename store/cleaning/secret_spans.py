"""Read the value that begins at some place in a text: one word, a quotation, or a phrase of several."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .secret_labels import Sort
from .secret_values import Tie, Verdict, is_placeholder, judge


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    is_sure: bool = True


_QUOTES = "\"'`“”‘’「」«»"
VALUE = re.compile(
    rf"""[ \t*]*(?:\\{{0,3}}[{_QUOTES}](?P<quoted>[^\n{_QUOTES}\\]{{1,300}})\\{{0,3}}[{_QUOTES}]
    |(?P<bare>[^\s{_QUOTES}\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef]{{1,2000}}))""",
    re.VERBOSE,
)
_BARE_END = re.compile(r"</\w|&\w+=|\\[nrt\"]|\*\*$|\*\*[.,]")
_GROUPS = re.compile(
    r"(?<![\w-])(?:[a-z\d]{4}([ -])(?:[a-z\d]{4}\1){2,14}[a-z\d]{4}|[A-Z\d]{4}([ -])(?:[A-Z\d]{4}\2){2,14}[A-Z\d]{4})(?![\w-])"
)
_PHRASE = re.compile(r"(?:(?:\d\d?[.)] ?)?[a-z]{3,9},?\s{1,8}){11,23}(?:\d\d?[.)] ?)?[a-z]{3,9}(?![\w'])")
_SHORT_PHRASE = re.compile(r"[A-Za-z]+(?:[ -][a-z\d]+){2,9}(?=[.`\"']?[ \t]*(?:$|\n|\())")
_FUNCTION_WORDS = re.compile(
    r"(?i)\b(?:the|in|on|is|are|was|and|for|to|of|with|see|ask|not|at|by|from|as|that|this|stored|kept|same|none)\b"
)
_CODE = re.compile(r"(?<![\w./:-])(?:\d{3,5} \d{3,5}|[A-Za-z\d]{4,}(?:-[A-Za-z\d]{3,})*)(?![\w/:-])")


def value_at(text: str, at: int, sort: Sort, tie: Tie, must_be_alone: bool = False) -> Iterator[Span]:
    if not (match := VALUE.match(text, at)):
        return
    start, end = match.span("quoted" if match["quoted"] else "bare")
    if match["bare"]:
        cut = _BARE_END.search(match["bare"])
        end = start + len(match["bare"][: cut.start() if cut else None].rstrip(".,;:)]}\\"))
        end -= 2 * text.endswith("**", start, end)
    is_alone = not re.match(r"[ \t]+[^\W\d]", text[match.end() : match.end() + 4]) or text[match.end() - 1] in ",.;"
    if must_be_alone and re.match(r"[ \t]*[^\s(#—–-]", text[match.end() : match.end() + 4]):
        return
    if verdict := judge(text[start:end], sort, tie, is_alone, bool(match["quoted"])):
        yield Span(start, end, "password" if sort in ("login", "passphrase") else sort, verdict is Verdict.SURE)


def several_words(text: str, sort: Sort, at: int, end: int, tie: Tie) -> Iterator[Span]:
    """Yield a seed phrase, a passphrase, recovery codes, or a value in groups of four."""
    at += len(text[at : at + 8]) - len(text[at : at + 8].lstrip(" \t*" + _QUOTES))
    if sort == "recovery_code" and tie > Tie.LOOSE:
        for code in _CODE.finditer(text, at, end):
            if (
                re.search(r"\d", code[0])
                and len(code[0]) >= 6
                and not is_placeholder(code[0])
                and not re.match(r"20\d\d-\d\d", code[0])
            ):
                yield Span(*code.span(), sort)
        return
    patterns = (_PHRASE, _SHORT_PHRASE)[: 1 + (tie is Tie.ASSIGNED)] if sort == "passphrase" else ()
    for pattern in (*patterns, _GROUPS) if sort != "pin" else ():
        match = pattern.match(text, at, end if pattern is not _PHRASE else at + 400)
        words = _FUNCTION_WORDS.findall(match[0]) if match else []
        if (
            match
            and not is_placeholder(match[0])
            and len(words) <= (pattern is _PHRASE)
            and not re.search(r"word ?\d", match[0])
        ):
            yield Span(*match.span(), sort)
            return
