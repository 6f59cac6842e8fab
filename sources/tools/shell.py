"""What a plain shell command does to memory: redirects, `tee`, `sed -i`, copies, and the usual readers."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from .memory_files import MAY_NAME_MEMORY, is_memory_file, is_memory_folder
from .touches import Touch, by_patch

_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"\\]?(\w+)['\"]?([^\n]*)\n(.*?)^\s*\1\s*$", re.DOTALL | re.MULTILINE)
_SUBSTITUTION = re.compile(r"\$\([^()]*\)")
_READERS = {"cat", "head", "tail", "less", "nl", "sed", "bat"}
_SEARCHERS = {"grep", "rg", "ag"}
_LONGEST_COMMAND = 200_000


def by_shell(command: str) -> Iterator[Touch]:
    """A program that opens the file itself, such as a Python script, is not seen."""
    if len(command) > _LONGEST_COMMAND or not MAY_NAME_MEMORY.search(command):
        return
    if "*** Begin Patch" in command:
        yield from by_patch(command)
        return
    folder, piped = "", ""
    for words, given in _simple_commands(command):
        if words[0] == "cd" and len(words) > 1:
            folder = posixpath.join(folder, words[1])
        text = given or _printed(words) or (piped if words[0] == "tee" else "")
        yield from _touches(words, text, folder)
        piped = text


def _simple_commands(command: str) -> Iterator[tuple[list[str], str]]:
    """Yield each command's words, with its here-document."""
    documents: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        documents.append(match[3])
        return f" here-document-{len(documents) - 1} {match[2]}\n"

    # A name such as `memory/$(date +%F).md` is known only by its folder.
    script = _SUBSTITUTION.sub("*", _HERE_DOCUMENT.sub(set_aside, command)).replace("\\\n", " ")
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        tokens = list(lexer)
    except ValueError:  # An unclosed quote, which the shell refused too.
        return
    words, given = list[str](), ""
    for token in (*tokens, ";"):
        if token and not token.strip(";&|\n"):
            if words:
                yield words, given
            words, given = [], ""
        elif match := re.fullmatch(r"here-document-(\d+)", token):
            given = "".join(documents[int(match[1]) :][:1])
        else:
            words.append(token)


def _printed(words: list[str]) -> str:
    if words[0] not in ("echo", "printf"):
        return ""
    end = next((at for at, word in enumerate(words) if word in (">", ">>")), len(words))
    said = [word for word in words[1:end] if not re.fullmatch(r"-[neE]+|(?:%s|\\n)+", word)]
    return (" " if words[0] == "echo" else "\n").join(said).replace("\\n", "\n")


def _touches(words: list[str], text: str, folder: str) -> Iterator[Touch]:
    program, flags = posixpath.basename(words[0]), [word for word in words if word.startswith("-")]
    for at, word in enumerate(words[1:], 1):
        path = posixpath.join(folder, word)
        if program in _SEARCHERS and at > 1 and is_memory_folder(path):
            yield Touch("search", "shell", path)
        if not is_memory_file(path) or "\n" in word:
            continue
        if words[at - 1] in (">", ">>") or program == "tee":
            appends = words[at - 1] == ">>" or (program == "tee" and ("-a" in flags or "--append" in flags))
            yield Touch("edit" if appends else "write", "shell", path, text)
        elif program == "sed" and any(flag.startswith(("-i", "--in-place")) for flag in flags):
            yield Touch("edit", "shell", path)
        elif program in ("cp", "mv") and at == len(words) - 1:
            yield Touch("write", "shell", path)
        elif program in _READERS | _SEARCHERS:
            yield Touch("read" if program in _READERS else "search", "shell", path)
