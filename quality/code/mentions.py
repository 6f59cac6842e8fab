"""The paths, commands and names of code that a line mentions."""

import re
from collections.abc import Iterator, Sequence

from ..notes.model import Line

CODE_SPAN = re.compile(r"`([^`]+)`|\]\(([^()\s]+)\)")
EXTENSION = re.compile(r"\w\.[a-zA-Z][a-zA-Z\d]{0,9}$")
_PATH = re.compile(
    r"(?<![\w/.~$%{}<>*\\:@\]-])@?(?P<path>(?:\.\.?/)*\.?\w[\w.@+-]*(?:/[\w.@+-]+)*/?)(?:(?<=/)(?=\*)|(?![\w/*{<\[$=(-]|\.[*{<]))",
    re.ASCII,
)
_MAY_HOLD_A_PATH = re.compile(r"/|\.[a-zA-Z]")
_BOLD = re.compile(r"(?<!/)\*\*(.+?)\*\*")
_URL = re.compile(r"\w+://\S+")
_TARGET = re.compile(
    r"(?:^|[;&|$(] *)(?:[A-Z_]+=\S+ +)*"
    r"(?P<tool>make|just|task|(?:npm|pnpm|yarn|bun|composer) run|deno task) +(?P<name>[a-zA-Z][\w:.-]*\w)(?![\w*<{:=/-])"
)
_PYTHON_MODULE = re.compile(r"(?:python3? -m|unittest(?: -\w)*) +((?:[a-z_]\w*\.)+[a-z_]\w*)(?![\w.])")
_PLACEHOLDER = re.compile(r"YYYY|MM-DD|XXX|NNN|(?<![a-z])(?:foo|bar|baz|xxx|path/to|example|your|my)(?![a-z])|\.\.\.")
_IN_A_TREE = re.compile(r"(?P<indent>[\s│├└─┬|`+-]*)(?P<name>\.?\w[\w.@+/-]*)(?:\s.*)?")
_NAME = re.compile(
    r"(?<![\w/<{$-])(?:--[a-z][a-z\d]*(?:-[a-z\d]+)*|\$?[A-Za-z_]\w*)(?![\w/*{<>-]|\.(?:[a-z]{1,4}\b(?![(.])))"
)
_OF_SEVERAL_WORDS = re.compile(r"[a-z\d][A-Z][a-z]|[a-zA-Z\d]_[a-zA-Z]|[A-Z]{2}[a-z]{3}")
_FEWEST_LETTERS = 5


def _without_urls(text: str) -> str:
    return _URL.sub(" ", text) if "://" in text else text


def code_in(line: Line) -> list[str]:
    raw = line.whole_raw
    if line.shape != "code" and "`" not in raw and "](" not in raw:
        return []
    raw = _without_urls(raw)
    return [raw.strip()] if line.shape == "code" else [span or link for span, link in CODE_SPAN.findall(raw)]


def paths_in(line: Line) -> Iterator[str]:
    """In prose a path needs an extension. In code a slash will do, and two mark a folder. Of a glob, its folder counts."""
    if not _MAY_HOLD_A_PATH.search(raw := line.whole_raw):
        return
    in_code = {match["path"].rstrip(".") for code in code_in(line) if "/" in code for match in _PATH.finditer(code)}
    for match in _PATH.finditer(_without_urls(_BOLD.sub(r" \1 ", raw))):
        path = match["path"].rstrip(".")
        if "." not in path and "/" not in path:
            continue
        is_path = EXTENSION.search(path) or (
            "/" in path and (path in in_code or (path.endswith("/") and path.count("/") > 1))
        )
        if is_path and not _PLACEHOLDER.search(path):
            yield path


def modules_in(line: Line) -> list[str]:
    """Return the dotted names of Python modules that a command runs."""
    return [name for code in code_in(line) for name in _PYTHON_MODULE.findall(code)]


def targets_in(line: Line) -> Iterator[tuple[str, str]]:
    for code in code_in(line):
        yield from ((match["tool"], match["name"]) for match in _TARGET.finditer(code))


def names_in(line: Line) -> list[str]:
    """Return its flags, and its identifiers of several words. One word, such as `config`, is in any code."""
    text = _without_urls(line.whole_raw)
    names = (match[0].lstrip("$") for match in _NAME.finditer(text))
    specific = (name for name in names if name.startswith("--") or _OF_SEVERAL_WORDS.search(name))
    return list(dict.fromkeys(name for name in specific if len(name) >= _FEWEST_LETTERS))


def tree_paths(block: Sequence[Line]) -> dict[Line, str]:
    """Return the whole path of each entry, if this block of code draws a tree of folders."""
    found: dict[Line, str] = {}
    above: list[tuple[int, str]] = []
    for line in block:
        if not (entry := _IN_A_TREE.fullmatch(line.raw.rstrip())):
            continue
        depth, name = len(entry["indent"]), entry["name"]
        while above and above[-1][0] >= depth:
            above.pop()
        is_drawn = any(mark in entry["indent"] for mark in "├└")
        if is_drawn or "/" in name or EXTENSION.search(name):
            found[line] = "".join(folder for _, folder in above) + name
            above += [] if EXTENSION.search(name) else [(depth, name.rstrip("/") + "/")]
    is_a_tree = any(path != line.text.split()[0] and "/" in path for line, path in found.items())
    return {line: path for line, path in found.items() if not _PLACEHOLDER.search(path)} if is_a_tree else {}
