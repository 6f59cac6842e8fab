"""The layouts that tie a value to a credential's label: beside it, below it, or in a pair with a user's name."""

import re
from collections.abc import Iterator

from .secret_commands import in_commands
from .secret_doubts import is_in_doubt
from .secret_labels import ONLY_BEFORE_TWELVE_WORDS, Label, Sort, is_about_it, labels_in, sort_of_name
from .secret_nearby import near_label
from .secret_spans import Span, several_words, value_at
from .secret_tables import in_table
from .secret_values import Tie, judge

_ASSIGNS = re.compile(r"""(?::=|::|=>|[=:：](?!//))|(?<![ -])>(?=[^<\n]{1,300}</)|["'] value=""")
_SAYS = re.compile(
    r"(?i) (?:is|was|are|'s|ist|lautet|est|es|é|è|to|это)(?: (?:now|still|just|set to|changed to|reset to))?:? | [-–—→]+ | -> "
    r"|(?:改|设置?)?[是为為]|改成|は|[는은]"
)
_ENDS_A_SENTENCE = re.compile(r"[.!?;] |[。；，|]|, (?![^()\[\]]*[)\]])")
_LONGEST_QUALIFIER, _LONGEST_ROW, _LINES_BELOW = 60, 1000, 30
_LAYOUT_LINE = re.compile(r"\s*(?:>\s*)*(?:```\w*|~~~|[-=]{3,})?\s*")
_LINE_MARK = re.compile(r"\s*(?:>\s*)*(?:[-*+:•]\s+|\d\d?[.)]\s+)?")
_SPECIFIC_KEY = re.compile(
    r"(?:api|access|secret|private|auth|account|licen[sc]e|signing|encryption|master|client|app|admin|service)[ _-]?$"
)
_PAIR = re.compile(r"(?<![\w/.:@-])[`*]{0,2}(?P<user>[\w.@+\\-]{2,60})[`*]{0,2}(?P<sign> ?[/:] ?| \| )(?!/)")
SCREEN = r"(?i)admin|root|@[\w.-]+\W{0,2} / |\bu[:=]"
"""Any text with a pair that has no label matches it, in Polars's dialect too."""
_SLASH = re.compile(r"/(?:(?<= /) |(?<=admin/)|(?<=root/))")
_ACCOUNT = re.compile(
    r"(?i)(?<![\w/.@-])(?:admin|root|administrator|[\w.+-]{1,40}@[\w.-]{1,40}\.[a-z]{2,8})[`*]{0,2} ?$"
)
_PAIR_FOLLOWS = re.compile(r"\**[:：=](?!//)| (?:is|are|with|->|[-–—→]) ")
_WITH = re.compile(r" as \S+ (?:with|using|and) ")
_SHORT_PAIR = re.compile(r"(?i)\b(?:u|user)[:=] ?\S+,? (?:/ )?p[:=]")
_COOKIE = re.compile(r"[\w.-]{1,60}=(?P<value>[^\s;\"'`]{12,})")
_URL_UP_TO_PASSWORD = re.compile(r"://[^\s/@:]*:[\w<{$-]*$")
_REST_OF_URL_PASSWORD = re.compile(r"[\w>}-]{0,40}@")
_MAKES_AN_ADJECTIVE = ("-less", "-free", "-like", "-based", "-style")


def labelled_secrets(text: str, lower: str) -> Iterator[Span]:
    """Yield the sure ones first, so that a vague label does not hide a plain one for the same value."""
    spans = [span._replace(is_sure=False) if is_in_doubt(text, span) else span for span in _candidates(text, lower)]
    yield from sorted(spans, key=lambda span: not span.is_sure)


def _candidates(text: str, lower: str) -> Iterator[Span]:
    start, end, is_tried_as_table = 0, -1, False
    for label in labels_in(text, lower):
        if _is_a_urls_password(lower, label):
            continue
        if label.start > end:
            start, end = text.rfind("\n", 0, label.start) + 1, text.find("\n", label.start)
            end = len(text) if end < 0 else end
            is_tried_as_table = end - start > _LONGEST_ROW
        if label.sort != "login" and not is_tried_as_table:
            is_tried_as_table = True
            yield from in_table(text, start, end)
        reach = max(start, label.start - 200), min(end, label.end + 4000)
        is_adjective = lower.startswith(_MAKES_AN_ADJECTIVE, label.end)
        for span in list(_after_label(text, lower, label, *reach)) or near_label(text, lower, label, *reach):
            yield span._replace(is_sure=False) if is_adjective else span
    yield from in_commands(text, lower)
    for slash in _SLASH.finditer(lower):
        if _ACCOUNT.search(text, max(0, slash.start() - 90), slash.start()):
            yield from value_at(text, slash.end(), "password", Tie.LOOSE)
    for pair in _SHORT_PAIR.finditer(text) if "p:" in lower or " p=" in lower else ():
        yield from value_at(text, pair.end(), "password", Tie.SAID)


def _is_a_urls_password(lower: str, label: Label) -> bool:
    """In "://user:password@host:5432" the word stands for the value, and the next colon gives a port."""
    return bool(
        _REST_OF_URL_PASSWORD.match(lower, label.end)
        and _URL_UP_TO_PASSWORD.search(lower, max(0, label.start - 100), label.start)
    )


def _after_label(text: str, lower: str, label: Label, line_start: int, line_end: int) -> Iterator[Span]:
    reach = min(line_end, label.end + _LONGEST_QUALIFIER)
    stop = _ENDS_A_SENTENCE.search(text, label.end, reach)
    reach = stop.start() if stop else reach
    if label.sort == "login":
        yield from _in_pair(text, label, reach, line_end)
        return
    if lower[label.start : label.end] in ONLY_BEFORE_TWELVE_WORDS:
        return
    links = [
        (match, tie)
        for pattern, tie in ((_ASSIGNS, Tie.ASSIGNED), (_SAYS, Tie.SAID))
        if (match := pattern.search(text, label.end, reach + 20)) and match.start() <= reach
    ]
    link, tie = min(links, key=lambda pair: pair[0].start(), default=(None, Tie.LOOSE))
    between = lower[label.end : link.start() if link else reach]
    word, before = lower[label.start : label.end], lower[max(line_start, label.start - 12) : label.start]
    is_plain_word = word in ("key", "keys", "pass", "clave", "cookie") and not (
        _SPECIFIC_KEY.search(before) or before.endswith("--")
    )
    if (not link or between.strip(" *")) and not is_plain_word:
        yield from _directly_after(text, label)
    if is_about_it(between) or (before.endswith("<") and word == "key"):  # A property list names each of its values so.
        return
    if not link:
        is_title = (
            text[line_start : label.start].lstrip().startswith(("#", "**", "<summary", "<details"))
            or len(lower[line_start:line_end].split()) <= 5
        )
        if is_title and reach == line_end and (word not in ("pass", "key", "keys") or _SPECIFIC_KEY.search(before)):
            yield from _below(text, label.sort, line_end)
        return
    is_qualified = bool(re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\s*\"'`\\]|^[_\d]\w*", "", between))
    tie = Tie.SAID if is_qualified else tie
    found = list(several_words(text, label.sort, link.end(), line_end, tie))
    found = found or _one_value(text, label, link.end(), tie, word, before, between)
    if not text[link.end() : line_end].strip(" \t*|>"):
        found += _below(text, label.sort, line_end)
    elif not found and label.sort == "password" and re.search(r"(?:user|login|mail|логин|账号)\w*\W{1,3}$", before):
        found += _second_of_pair(text, link.end(), line_end, Tie.SAID)
    yield from found


def _one_value(text: str, label: Label, at: int, tie: Tie, word: str, before: str, between: str) -> list[Span]:
    if label.sort == "cookie" and word.endswith(("cookie", "cookies")):
        pairs = _COOKIE.finditer(text, at, at + len(text[at : at + 4000].partition("\n")[0]))
        if found := [
            Span(*pair.span("value"), "cookie") for pair in pairs if judge(pair["value"], "cookie", tie, True)
        ]:
            return found
    if (word in ("u/p", "l/p") or re.search(r"(?:user|login|mail)\w*\W{0,2}[/:&]\W?$", before)) and _PAIR.match(
        text, at + text.startswith(" ", at)
    ):
        return list(_second_of_pair(text, at, at + 200, Tie.SAID))
    # These words have other meanings, so only a value that looks like a credential counts.
    is_vague = word in ("pass", "clave", "parola") and not before.endswith("_")
    found = list(value_at(text, at, label.sort, min(tie, Tie.SAID) if is_vague else tie))
    if word == "pass":  # It is also the result of a test.
        is_result = text[label.start : label.end] == "PASS" and not before.endswith("_") and text[at - 1] != "="
        is_given = tie is Tie.ASSIGNED and not is_result and not between.strip(" *\"'")
        found = [
            one
            for one in found
            if is_given and not re.fullmatch(r"\d+|[a-z]+(?:[_-][a-z]+)+", text[one.start : one.end])
        ]
    is_variable = text[label.start - 1 : label.end] == "_KEY"
    is_specific = is_variable or _SPECIFIC_KEY.search(before) or "api" in before + between
    if word in ("key", "keys", "ключ", "chave", "clé") and not is_specific:
        found = [
            span._replace(is_sure=False)
            for span in found
            if span.end - span.start >= 20 and "-" not in text[span.start : span.end]
        ]
    if not found and word == "secret" and tie is Tie.ASSIGNED:
        found = [
            span._replace(kind="api_key") for span in value_at(text, at, "password", Tie.LOOSE, must_be_alone=True)
        ]
    return found


def _directly_after(text: str, label: Label) -> Iterator[Span]:
    yield from several_words(text, label.sort, label.end, label.end + 300, Tie.LOOSE)
    if text[label.end : label.end + 1] == " " and (label.sort != "pin" or text[label.start : label.end] != "pin"):
        yield from value_at(text, label.end, label.sort, Tie.LOOSE)


def _below(text: str, sort: Sort, line_end: int) -> Iterator[Span]:
    """Yield what stands alone under a label: on the next line, or for a list of codes on each of the next."""
    start, has_found = line_end + 1, False
    for line in text[start : start + 4000].split("\n")[:_LINES_BELOW]:
        end, mark = start + len(line), _LINE_MARK.match(line)
        at = start + (mark.end() if mark else 0)
        if not _LAYOUT_LINE.fullmatch(line):
            is_prose = sort == "recovery_code" and re.search(r"(?<![\w-])[^\W\d]{2,} [^\W\d]{2,}(?![\w-])", line)
            found = (
                []
                if is_prose
                else list(
                    several_words(
                        text, sort, start if sort == "passphrase" and line[:1].isdigit() else at, end, Tie.SAID
                    )
                )
            )
            found = found or list(
                value_at(text, at, sort, Tie.SAID if sort == "pin" else Tie.LOOSE, must_be_alone=True)
            )
            yield from found
            if not found or sort != "recovery_code":
                return
            has_found = True
        elif has_found and line.strip():
            return
        start = end + 1


def _in_pair(text: str, label: Label, reach: int, line_end: int) -> Iterator[Span]:
    if said := _WITH.match(text, label.end):
        yield from value_at(text, said.end(), "password", Tie.LOOSE)
    link = _PAIR_FOLLOWS.search(text, label.end, reach + 1)
    is_plain = text[label.start : label.end].lower().startswith(("log", "cred", "sign", "логин", "zugang", "账", "帳"))
    if link and (is_plain or link.start() == label.end or "asic" in text[max(0, label.start - 6) : label.start]):
        is_direct = is_plain and link.start() == label.end
        yield from _second_of_pair(text, link.end(), line_end, Tie.SAID if is_direct else Tie.LOOSE)


def _second_of_pair(text: str, at: int, end: int, tie: Tie) -> Iterator[Span]:
    at += len(text[at : at + 4]) - len(text[at : at + 4].lstrip(" *\"'"))
    if (pair := _PAIR.match(text, at, end)) and not sort_of_name(pair["user"]):
        for span in value_at(text, pair.end(), "login", tie):
            value = text[span.start : span.end]
            # With no spaces it may be a repository, a model or a host and its port.
            if pair["sign"].strip() != pair["sign"] or not re.fullmatch(r"[a-z\d._/-]*[._/-][a-z\d._/-]*|\d+", value):
                yield span
