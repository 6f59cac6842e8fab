"""Links to notes that do not exist."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from ...sources.parsing.markdown import front_matter
from .model import Line, Note

_LINK = re.compile(
    r"\[\[(?P<wiki>[^\[\]|#\n]{1,200})[^\[\]\n]{0,200}\]\]|\]\((?:<(?P<spaced>[^>\n]{1,300})>|(?P<path>[^()\s]{1,300}))[^()\n]{0,100}\)"
)
_CODE = re.compile(r"`[^`\n]*`")
_NOT_YET = re.compile(r"(?i)\b(?:planned|to be|todo|tbd|coming|future|not yet)\b|计划|待|予定")
# OpenClaw's directives, such as [[reply_to_current]], look like wikilinks.
_NOT_A_FILE = re.compile(r"[a-zA-Z][\w+.-]*:|[#/~$]|www\.|reply_to|audio_as")


class BrokenLink(NamedTuple):
    line: Line
    written: str
    target: str
    is_proved: bool
    """Whether it gives a file's name in a folder that is here, in a note that the agent takes for current.

    A wikilink also marks a note that is still to be written, and a missing folder may be one that Git leaves out.
    """


class Links:
    """`paths` has the files of each corpus that is a whole folder. Any other has not seen what its notes link to."""

    def __init__(self, notes: Sequence[Note], paths: Mapping[str, Mapping[str, bool]]) -> None:
        self._notes, self._paths = notes, paths

    @cached_property
    def _names(self) -> set[str]:
        """What a wikilink can name: the end of a path, or a `name` in front matter."""
        paths = (path.split("/") for own in self._paths.values() for path in own)
        names = {"/".join(parts[depth:]) for parts in paths for depth in range(len(parts))}
        declared = (front_matter(note.text).fields.get("name") for note in self._notes if note.role != "other")
        return {_wiki_name(str(name)) for name in (*names, *declared) if name}

    @cached_property
    def broken(self) -> list[BrokenLink]:
        notes = (note for note in self._notes if note.role != "other" and note.format == "markdown")
        lines = (line for note in notes if note.corpus in self._paths for line in note.lines)
        linking = (line for line in lines if ("](" in line.text or "[[" in line.text) and line.is_prose)
        return [link for line in linking for link in self._broken_in(line)]

    def _broken_in(self, line: Line) -> Iterator[BrokenLink]:
        for written, link in {match[0]: match for match in _LINK.finditer(_CODE.sub("", line.whole_raw))}.items():
            target = (link["wiki"] or unquote(link["spaced"] or link["path"])).strip().removesuffix("\\")
            if _NOT_A_FILE.match(target) or not re.search(r"[^\W\d]", target):
                continue
            is_by_name = link["wiki"] and not target.startswith(("./", "../"))
            if not (_wiki_name(target) in self._names if is_by_name else self._has_path(line.note, target)):
                has_folder = os.path.isdir((line.note.location.parent / target).parent)  # noqa: PTH112  (It never raises.)
                is_a_file = not link["wiki"] and "." in target and has_folder
                is_planned = _NOT_YET.search(" ".join([line.text, *line.context()[:1]]))
                yield BrokenLink(line, written, target, is_a_file and line.note.is_standing and not is_planned)

    def _has_path(self, note: Note, target: str) -> bool:
        """Agents write links from the note's own folder, and as often from one above it. A site's pages are built from notes."""
        target = re.sub(r"\.html$", "", re.split(r"[#?]", target)[0])
        paths, folders = self._paths[note.corpus], note.path.split("/")[:-1]
        tried = [posixpath.normpath("/".join([*folders[:depth], target])) for depth in range(len(folders), -1, -1)]
        if tried[0].startswith("..") or tried[0] == ".":
            return True
        is_listed = any(f"{path}{ending}" in paths for path in tried for ending in ("", ".md", ".html"))
        is_in_unread_folder = any(
            paths.get(path[: end.start()]) is False for path in tried for end in re.finditer("/", path)
        )
        return is_listed or is_in_unread_folder or any(os.path.lexists(up / target) for up in note.location.parents[:4])


def _wiki_name(path: str) -> str:
    """Agents spell one note's name with spaces, dashes or underscores."""
    return re.sub(r"[ _]", "-", path.casefold().removesuffix(".md"))
