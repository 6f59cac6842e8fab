"""The text of a repository's code, now and at the commits in which its instructions were written."""

import hashlib
import os
import re
import string
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from ...sources.history.git import Commit, Repository

_LARGEST_FILE = 1 << 20
# Prose, recorded output and what was generated can name a thing long after the code has lost it.
_NOT_CODE = re.compile(
    r"\.(?:mdx?|mdc|rst|snap|lock|sum|svg|png|jpe?g|gif|webp|ico|pdf|woff2?|ttf|zip|gz|jar|mp4|map|csv|jsonl|min\.js|golden|code-workspace)$"
    r"|(?:^|/)(?:[\w-]*-lock\.\w+|\.cursorrules|\.windsurfrules|\.clinerules|\.env|\.env\.local)$"
)
IS_A_TEST = re.compile(r"(?i)(?<![a-z])(?:tests?|spec|fixtures?|mocks?)(?![a-z])")
_COMMENT = re.compile(rb"\n[ \t]*(?:# |//|\* )[^\n]*")
_IN_A_NAME = (string.ascii_letters + string.digits + "_").encode()
_ONLY_NAMES = bytes(byte if byte in _IN_A_NAME else 32 for byte in range(256))
# Up to this many are searched for one by one. For more it is faster to split a file into words.
_FEW = 24
_MAX_FILES_FOLLOWED, _SHARED_WORDS = 20, 3


class Removal(NamedTuple):
    commit: Commit | None
    path: str
    is_own: bool
    """Whether the project defined it, and did not only use it."""
    new_name: str | None


class Place(NamedTuple):
    path: str
    number: int
    text: str


def spellings(name: str) -> list[bytes]:
    """A flag's parser may declare it as a field."""
    if not name.startswith("--"):
        return [name.encode()]
    first, *rest = words = name[2:].split("-")
    forms = ("-".join(words), "_".join(words), first + "".join(map(str.title, rest)))
    return [form.encode() for form in dict.fromkeys(forms)]


def definition(name: str) -> re.Pattern[str]:
    """Matches a line that brings the name into being, in the common languages."""
    word = re.escape(name)
    if name.startswith("--"):
        return re.compile(rf"(?:add_argument|[oO]ption|[fF]lag|[aA]rg)\w*\(.*{word}\b|case [\"']{word}[\"']")
    keyword = (
        r"def|class|fn|func(?: \([^)]*\))?|function\*?|struct|enum|trait|type|interface|const|let|var|val|static|mod"
    )
    of_the_environment = rf"|(?:env|ENV|secrets|vars)\W{{1,4}}(?:\w+\W{{1,3}})?{word}\b" if name.isupper() else ""
    return re.compile(
        rf"\b(?:{keyword}) +(?:mut )?{word}\b|^[ \t]*(?:(?:export|pub|public|private|async|readonly|static) )*\"?{word}\"?\??"
        rf"(?: *[:=](?!=)|\([^)\n]*\)[^;\n]*\{{$){of_the_environment}",
        re.MULTILINE,
    )


class Codebase:
    def __init__(self, repository: Repository) -> None:
        self.repository, self._definitions = repository, dict[str, list[Place]]()

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Each file of code or settings that Git tracks or would, as it is on disk."""
        found, top = {}, str(self.repository.folder)
        for path in (path for path in self.repository.listed if not _NOT_CODE.search(path)):
            with suppress(OSError), open(os.open(f"{top}/{path}", os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:  # noqa: PTH123
                content = file.read(_LARGEST_FILE) or b""
                if b"\0" not in content[:1000]:
                    found[path] = content
        return found

    def absent(self, names: Collection[str]) -> set[str]:
        """Return those that are in no path and no code, but for comments and for tests that do not define them."""
        words = {name.encode() for name in names if not name.startswith("--")}
        flags = {name: spellings(name) for name in names if name.startswith("--")}
        code = (_COMMENT.sub(b"", content) for path, content in self.files.items() if not IS_A_TEST.search(path))
        for content in chain(["\n".join(self.repository.listed).encode(errors="replace")], code):
            words -= _found_in(content, words)
            flags = {name: forms for name, forms in flags.items() if not any(form in content for form in forms)}
        return {name for name in (*map(bytes.decode, words), *flags) if not self.definitions(name)}

    def has_word(self, name: str) -> bool:
        """Whether it is anywhere at all, if only in a comment or a test."""
        return any(name.encode() in content for content in self.files.values())

    def removals(self, written_at: Mapping[str, Iterable[str]]) -> dict[str, Removal]:
        """Of absent names, return those that the code had at one of their commits."""
        wanted: dict[str, set[str]] = {}
        for name, commits in written_at.items():
            for commit in commits:
                wanted.setdefault(commit, set()).add(name)
        current = {blob for path, blob in self.repository.files.items() if wanted and self._is_as_committed(path, blob)}
        found = {}
        trees = {commit: self._code_at(commit, current) for commit in wanted}
        contents = self.repository.contents({blob for tree in trees.values() for blob in tree.values()})
        for commit, names in wanted.items():
            for name in names - found.keys():
                needle = name.encode()
                texts = {
                    path: contents[blob].decode(errors="replace")
                    for path, blob in trees[commit].items()
                    if needle in contents.get(blob, b"")
                }
                holders = {path: text for path, text in texts.items() if _whole(name).search(text)}
                # A name that lingers is gone only if the project's own definition of it is.
                if holders and (not self.has_word(name) or any(map(definition(name).search, holders.values()))):
                    found[name] = self._removal(name, commit, holders)
        return found

    def _is_as_committed(self, path: str, blob: str) -> bool:
        content = self.files.get(path, b"")
        return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest() == blob

    def mentions(self, word: str) -> bool:
        """Whether a word is in the code, in any case, and not only in comments."""
        pattern = re.compile(rf"(?m)^(?![ \t]*(?:#|//|/?\*)).*(?<![a-z]){re.escape(word)}(?![a-z])".encode())
        return any(word.encode() in (lower := one.lower()) and pattern.search(lower) for one in self.files.values())

    def name_like(self, name: str) -> str | None:
        """Return a name that the project defines, and that differs from this one of three words or more only in its end."""
        words = re.findall(r"_?[A-Z]?[a-z\d]+|_?[A-Z\d]+", name)
        if len(words) < _SHARED_WORDS:
            return None
        start = "".join(words[: max(_SHARED_WORDS, len(words) - 2)]).encode()
        pattern = re.compile(rb"\b%b\w*" % re.escape(start))
        found = {
            one.decode() for content in self.files.values() if start in content for one in pattern.findall(content)
        }
        return next((one for one in get_close_matches(name, sorted(found), cutoff=0.75) if self.definitions(one)), None)

    def _code_at(self, commit: str, current: Collection[str]) -> dict[str, str]:
        """A file that has not changed since cannot hold a name that is absent now."""
        files = self.repository.files_at(commit)
        return {path: blob for path, blob in files.items() if blob not in current and not _NOT_CODE.search(path)}

    def _removal(self, name: str, since: str, holders: Mapping[str, str]) -> Removal:
        defining = [path for path, text in holders.items() if definition(name).search(text)]
        paths = (defining or list(holders))[:_MAX_FILES_FOLLOWED]
        committed = self.repository.contents({self.repository.files.get(path, "") for path in paths} - {""})
        pattern = definition(name) if defining else _whole(name)
        is_committed = not any(pattern.search(one.decode(errors="replace")) for one in committed.values())
        commit, patch = self.repository.last_to_change(name, paths, since) if is_committed else (None, "")
        new_name = _renamed_to(name, patch)
        is_there = new_name and not self.absent([new_name])
        return Removal(commit, paths[0], bool(defining), new_name if is_there else None)

    def definitions(self, name: str) -> list[Place]:
        if name not in self._definitions:
            self._definitions[name] = list(islice(self._find_definitions(name), _MAX_FILES_FOLLOWED))
        return self._definitions[name]

    def _find_definitions(self, name: str) -> Iterator[Place]:
        pattern, needle = definition(name), name.encode()
        for path, content in self.files.items():
            end, number = 0, 1
            while (at := content.find(needle, end)) >= 0:
                start = content.rfind(b"\n", 0, at) + 1
                number += content.count(b"\n", end, start)
                end = content.find(b"\n", at) % (len(content) + 1)  # With no line end it is the file's end.
                if pattern.search(text := content[start:end].decode(errors="replace")):
                    yield Place(path, number, text)


def _whole(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")


def _found_in(content: bytes, words: set[bytes]) -> set[bytes]:
    likely = words if len(words) > _FEW else {word for word in words if word in content}
    return likely.intersection(content.translate(_ONLY_NAMES).split()) if likely else set()


def _renamed_to(name: str, patch: str) -> str | None:
    """Return the one name that stands in its place in lines that a commit otherwise left as they were."""
    lines = patch.split("\n")
    added, found = [line[1:].strip() for line in lines if line.startswith("+")], set()
    for line in (line[1:].strip() for line in lines if line.startswith("-") and name in line):
        before, *rest = _whole(name).split(line, maxsplit=1)
        if rest and len(before + rest[0]) >= 4:
            like = re.compile(rf"{re.escape(before)}([\w-]+){re.escape(rest[0])}")
            found |= {match[1] for one in added if (match := like.fullmatch(one)) and match[1] != name}
    return found.pop() if len(found) == 1 else None
