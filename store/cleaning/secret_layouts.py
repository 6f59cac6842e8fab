"""The layouts that tie a value to a credential's label: beside it, below it, in a pair, a table or a command."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .secret_labels import Label, Sort, is_about_it, labels_in, sort_of_name
from .secret_values import Tie, Verdict, is_placeholder, judge


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    is_sure: bool = True


_QUOTES = "\"'`“”‘’「」«»"
_VALUE = re.compile(
    rf"""[ \t*]*(?:\\{{0,3}}[{_QUOTES}](?P<quoted>[^\n{_QUOTES}\\]{{1,300}})\\{{0,3}}[{_QUOTES}]
    |(?P<bare>[^\s{_QUOTES}\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef]{{1,2000}}))""",
    re.VERBOSE,
)
_ASSIGNS = re.compile(r"""(?::=|=>|[=:：](?!//))|(?<![ -])>(?=[^<\n]{1,300}</)|["'] value=""")
_SAYS = re.compile(
    r"(?i) (?:is|was|are|ist|lautet|est|es|é|è|to|это)(?: (?:now|still|just|set to|changed to|reset to))?:? | [-–—→]+ | -> "
    r"|(?:改|设置?)?[是为為]|改成|は|[는은]"
)
_ENDS_A_SENTENCE = re.compile(r"[.!?;] |[。；，|]|, (?![^()\[\]]*[)\]])")
_BARE_END = re.compile(r"</\w|&\w+=|\\[nrt\"]|\*\*$|\*\*[.,]")
_LONGEST_QUALIFIER, _LONGEST_ROW, _LINES_BELOW = 60, 1000, 30
_LAYOUT_LINE = re.compile(r"\s*(?:>\s*)*(?:```\w*|~~~|[-=]{3,})?\s*")
_LINE_MARK = re.compile(r"\s*(?:>\s*)*(?:[-*+:•]\s+|\d\d?[.)]\s+)?")
_SPECIFIC_KEY = re.compile(
    r"(?:api|access|secret|private|auth|account|licen[sc]e|signing|encryption|master|client|app|admin|service)[ _-]?$"
)
_GROUPS = re.compile(
    r"(?<![\w-])(?:[a-z\d]{4}([ -])(?:[a-z\d]{4}\1){2,14}[a-z\d]{4}|[A-Z\d]{4}([ -])(?:[A-Z\d]{4}\2){2,14}[A-Z\d]{4})(?![\w-])"
)
_PHRASE = re.compile(r"(?:(?:\d\d?[.)] ?)?[a-z]{3,9},?\s{1,8}){11,23}(?:\d\d?[.)] ?)?[a-z]{3,9}(?![\w'])")
_SHORT_PHRASE = re.compile(r"[A-Za-z]+(?:[ -][a-z\d]+){2,9}(?=[.`\"']?[ \t]*(?:$|\n|\())")
_FUNCTION_WORDS = re.compile(
    r"(?i)\b(?:the|in|on|is|are|was|and|for|to|of|with|see|ask|not|at|by|from|as|that|this|stored|kept|same|none)\b"
)
_CODE = re.compile(r"(?<![\w./:-])(?:\d{3,5} \d{3,5}|[A-Za-z\d]{4,}(?:-[A-Za-z\d]{3,})*)(?![\w/:-])")
_PAIR = re.compile(r"(?<![\w/.:@-])[`*]{0,2}(?P<user>[\w.@+\\-]{2,60})[`*]{0,2}(?P<sign> ?[/:] ?| \| )(?!/)")
_SLASH = re.compile(r"/(?:(?<= /) |(?<=admin/)|(?<=root/))")
_ACCOUNT = re.compile(
    r"(?i)(?<![\w/.@-])(?:admin|root|administrator|[\w.+-]{1,40}@[\w.-]{1,40}\.[a-z]{2,8})[`*]{0,2} ?$"
)
_PAIR_FOLLOWS = re.compile(r"\**[:：=](?!//)| (?:is|are|with|->|[-–—→]) ")
_WITH = re.compile(r" as \S+ (?:with|using|and) ")
_SHORT_PAIR = re.compile(r"(?i)\b(?:u|user)[:=] ?\S+,? (?:/ )?p[:=]")
_COOKIE = re.compile(r"[\w.-]{1,60}=(?P<value>[^\s;\"'`]{12,})")
# What comes before the value, for each program that takes a password on its command line.
_ARGUMENTS = r"\b(?:[^\n|;&]|\\\n){0,200}? "
_COMMANDS = {
    "sshpass": r" +-p ?",
    "mysql": r"\w*" + _ARGUMENTS + r"-p(?! )",
    "mariadb": r"[\w-]*" + _ARGUMENTS + r"-p(?! )",
    "curl": _ARGUMENTS + r"(?:-u|--(?:proxy-)?user)[ =]?[\"']?[^\s:]+:",
    "redis-cli": _ARGUMENTS + r"(?:-a|AUTH) ",
    "login": _ARGUMENTS + r"-p ",
    "mongo": r"\w*" + _ARGUMENTS + r"-p ",
    "mosquitto_": r"\w+" + _ARGUMENTS + r"-P ",
    "ldap": r"\w+" + _ARGUMENTS + r"-w ",
    "smbclient": _ARGUMENTS + r"-U ?[\"']?[^\s%]+%",
    "ipmitool": _ARGUMENTS + r"-P ",
    "sqlcmd": _ARGUMENTS + r"-P ",
    "sqlplus": r" +\w+/",
    "zip": _ARGUMENTS + r"-P ",
    "7z": r"\w?" + _ARGUMENTS + r"-p(?! )",
    "rar": _ARGUMENTS + r"-h?p(?! )",
    "lftp": _ARGUMENTS + r"-u [\"']?[^\s,]+,",
    "plink": _ARGUMENTS + r"-pw ",
    "htpasswd": r" -\w*b\w* (?:-\w+ )*(?:[/.~]\S+ )?\S+ ",
    "keytool": _ARGUMENTS + r"-\w*(?:store|key)pass ",
    "net use": _ARGUMENTS + r"/user:\S+ ",
    "identified": r"(?i: (?:with \w+ )?by) (?=['\"])",
    "requirepass": r" ",
}
_COMMAND_PATTERNS = {name: re.compile(rest) for name, rest in _COMMANDS.items()}
_PIPED = re.compile(
    r"""(?:echo|printf) +(?:-n +)?["']?(?:\w+:)?(?P<value>[^\s"'|\\]+)(?:\\n)?["']?"""
    r""" *\| *(?:sudo +(?:-k )?-k?S|(?:sudo )?chpasswd|[^\n|]{0,80}--(?:password-)?stdin)"""
)
SCREEN = "(?i)" + "|".join(
    [*map(re.escape, _COMMANDS), r"echo |printf |admin|root|@[\w.-]+\W{0,2} / |\bu[:=]"]
).replace("\\ ", " ")
"""Any text with a command or a pair that has no label matches it, in Polars's dialect too."""


def labelled_secrets(text: str, lower: str) -> Iterator[Span]:
    start, end, is_tried_as_table = 0, -1, False
    for label in labels_in(text, lower):
        if label.start > end:
            start, end = text.rfind("\n", 0, label.start) + 1, text.find("\n", label.start)
            end = len(text) if end < 0 else end
            is_tried_as_table = end - start > _LONGEST_ROW
        if label.sort != "login" and not is_tried_as_table:
            is_tried_as_table = True
            yield from _in_table(text, start, end)
        yield from _after_label(text, lower, label, max(start, label.start - 200), min(end, label.end + 4000))
    yield from _in_commands(text, lower)
    for slash in _SLASH.finditer(lower):
        if _ACCOUNT.search(text, max(0, slash.start() - 90), slash.start()):
            yield from _value_at(text, slash.end(), "password", Tie.LOOSE)
    for pair in _SHORT_PAIR.finditer(text) if "p:" in lower or " p=" in lower else ():
        yield from _value_at(text, pair.end(), "password", Tie.SAID)


def _value_at(text: str, at: int, sort: Sort, tie: Tie, must_be_alone: bool = False) -> Iterator[Span]:
    if not (match := _VALUE.match(text, at)):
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


def _after_label(text: str, lower: str, label: Label, line_start: int, line_end: int) -> Iterator[Span]:
    reach = min(line_end, label.end + _LONGEST_QUALIFIER)
    stop = _ENDS_A_SENTENCE.search(text, label.end, reach)
    reach = stop.start() if stop else reach
    if label.sort == "login":
        yield from _in_pair(text, label, reach, line_end)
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
    found = list(_several_words(text, label.sort, link.end(), line_end, tie))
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
    if re.search(r"(?:user|login|mail)\w*\W{0,2}[/:&]\W?$", before) and (
        pair := list(_second_of_pair(text, at, at + 200, Tie.SAID))
    ):
        return pair
    # These words have other meanings, so only a value that looks like a credential counts.
    is_vague = word in ("pass", "clave", "parola") and not before.endswith("_")
    found = list(_value_at(text, at, label.sort, min(tie, Tie.SAID) if is_vague else tie))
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
            span._replace(kind="api_key") for span in _value_at(text, at, "password", Tie.LOOSE, must_be_alone=True)
        ]
    return found


def _directly_after(text: str, label: Label) -> Iterator[Span]:
    yield from _several_words(text, label.sort, label.end, label.end + 300, Tie.LOOSE)
    if text[label.end : label.end + 1] == " " and (label.sort != "pin" or text[label.start : label.end] != "pin"):
        yield from _value_at(text, label.end, label.sort, Tie.LOOSE)


def _several_words(text: str, sort: Sort, at: int, end: int, tie: Tie) -> Iterator[Span]:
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
                    _several_words(
                        text, sort, start if sort == "passphrase" and line[:1].isdigit() else at, end, Tie.SAID
                    )
                )
            )
            found = found or list(
                _value_at(text, at, sort, Tie.SAID if sort == "pin" else Tie.LOOSE, must_be_alone=True)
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
        yield from _value_at(text, said.end(), "password", Tie.LOOSE)
    link = _PAIR_FOLLOWS.search(text, label.end, reach + 1)
    is_plain = text[label.start : label.end].lower().startswith(("log", "cred", "sign", "логин", "zugang", "账", "帳"))
    if link and (is_plain or link.start() == label.end or "asic" in text[max(0, label.start - 6) : label.start]):
        is_direct = is_plain and link.start() == label.end
        yield from _second_of_pair(text, link.end(), line_end, Tie.SAID if is_direct else Tie.LOOSE)


def _second_of_pair(text: str, at: int, end: int, tie: Tie) -> Iterator[Span]:
    at += len(text[at : at + 4]) - len(text[at : at + 4].lstrip(" *\"'"))
    if (pair := _PAIR.match(text, at, end)) and not sort_of_name(pair["user"]):
        for span in _value_at(text, pair.end(), "login", tie):
            value = text[span.start : span.end]
            # With no spaces it may be a repository, a model or a host and its port.
            if pair["sign"].strip() != pair["sign"] or not re.fullmatch(r"[a-z\d._/-]*[._/-][a-z\d._/-]*|\d+", value):
                yield span


def _cells(line: str, start: int, delimiter: str) -> list[tuple[int, str]]:
    pattern = r'(?:^|(?<={0}))(?: *"[^"]*" *|[^{0}]*)(?={0}|$)'.format(re.escape(delimiter))
    return [(start + match.start(), match[0]) for match in re.finditer(pattern, line)]


def _in_table(text: str, start: int, end: int) -> Iterator[Span]:
    """The line has a label. If that is a whole cell, it names the rest of its row or its column."""
    line = text[start:end]
    if not (delimiter := next((one for one in "|\t;," if one in line), None)):
        return
    cells = _cells(line, start, delimiter)
    named = [
        (column, sort)
        for column, (_, cell) in enumerate(cells)
        if (sort := sort_of_name(cell)) and not re.search(r"[:=]\s*\S", cell)
    ]
    is_markdown, following = delimiter == "|", text[end + 1 : end + 300].partition("\n")[0]
    is_header = (
        bool(re.fullmatch(r"[\s|:-]+", following))
        if is_markdown
        else delimiter not in text[text.rfind("\n", 0, max(0, start - 1)) + 1 : start]
    )
    if not named or (not is_markdown and any(cell.count(" ") > 3 for _, cell in cells)):
        return
    for column, sort in named if is_header else ():
        for row_start, row in _lines_after(text, end):
            own = _cells(row, row_start, delimiter) if delimiter in row else []
            if len(own) != len(cells):
                break
            yield from _in_cell(*own[column], sort, Tie.ASSIGNED)
    column, sort = named[0]
    for at, cell in (
        cells[column + 1 :]
        if not (is_header and is_markdown) and "PASS" not in cells[column][1].strip(" `*").split()
        else ()
    ):
        is_only_value = is_markdown and sum(bool(cell.strip()) for _, cell in cells) == 2
        yield from _in_cell(at, cell, sort, Tie.ASSIGNED if is_only_value else Tie.SAID)


def _lines_after(text: str, end: int) -> Iterator[tuple[int, str]]:
    while end < len(text):
        start, end = end + 1, text.find("\n", end + 1)
        end = len(text) if end < 0 else end
        yield start, text[start:end]


def _in_cell(at: int, cell: str, sort: Sort, tie: Tie) -> Iterator[Span]:
    found = list(_several_words(cell, sort, 0, len(cell), tie)) or list(
        _value_at(cell, 0, sort, tie, must_be_alone=True)
    )
    yield from (span._replace(start=at + span.start, end=at + span.end) for span in found)


def _in_commands(text: str, lower: str) -> Iterator[Span]:
    for name, pattern in _COMMAND_PATTERNS.items():
        at = lower.find(name)
        while at >= 0:
            if match := pattern.match(text, at + len(name)):
                # More arguments follow it, and none of them is a word of a sentence.
                value = _VALUE.match(text, match.end())
                yield from _value_at(text[: value.end()], match.end(), "password", Tie.ASSIGNED) if value else ()
            at = lower.find(name, at + len(name))
    for piped in _PIPED.finditer(text) if "|" in text and ("echo " in lower or "printf " in lower) else ():
        if verdict := judge(piped["value"], "password", Tie.ASSIGNED, True):
            yield Span(*piped.span("value"), "password", verdict is Verdict.SURE)
