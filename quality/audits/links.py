"""Links to notes that do not exist."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from urllib.parse import unquote

from ...store.settings.file import resolve_path
from ...store.stages import Build
from .finding import AgentNotes, Finding, excerpt, in_file
from .notes import Line

_LINK = re.compile(
    r"\[\[(?P<wiki>[^\[\]|#\n]{1,200})[^\[\]\n]{0,200}\]\]|\]\((?:<(?P<spaced>[^>\n]{1,300})>|(?P<path>[^()\s]{1,300}))[^()\n]{0,100}\)"
)
_CODE = re.compile(r"`[^`\n]*`")
_NOT_A_FILE = re.compile(r"[a-zA-Z][\w+.-]*:|[#/~$]|www\.")


class LinkTargets:
    """The files that the corpora hold, read or not."""

    def __init__(self, build: Build) -> None:
        self._paths: dict[str, set[str]] = defaultdict(set)
        self._names: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._unlisted: dict[str, set[str]] = defaultdict(set)
        query = "select configured_corpus, agent, path, status = 'read' from sources"
        for corpus, agent, path, is_read in build.warehouse.rows(query):
            parts = path.split("/")
            self._paths[corpus].update("/".join(parts[:depth]) for depth in range(1, len(parts) + 1))
            endings = ("/".join(parts[depth:]) for depth in range(len(parts)))
            self._names[corpus, agent].update(map(_wiki_name, endings))
            self._unlisted[corpus].update(() if is_read else [path + "/"])
        roots = build.warehouse.rows("select corpus, root from corpora")
        self.whole_corpora = {name for name, root in roots if _is_whole_folder(build, name, root)}
        """A corpus made of one file or a glob has not seen the files that its notes link to."""

    def has_name(self, line: Line, name: str) -> bool:
        return _wiki_name(name) in self._names[line.note.corpus, line.note.agent]

    def has_path(self, line: Line, target: str) -> bool:
        """Agents write links from the note's own folder, and as often from one above it."""
        note, target = line.note, re.split(r"[#?]", target)[0]
        paths, unlisted, folders = self._paths[note.corpus], self._unlisted[note.corpus], note.path.split("/")[:-1]
        tried = [posixpath.normpath("/".join([*folders[:depth], target])) for depth in range(len(folders), -1, -1)]
        if tried[0].startswith("..") or tried[0] == ".":
            return True
        is_listed = any(path in paths or f"{path}.md" in paths for path in tried)
        is_unlisted = any(path[: end.end()] in unlisted for path in tried for end in re.finditer("/", path))
        return is_listed or is_unlisted or any(os.path.lexists(above / target) for above in note.location.parents[:4])


def _wiki_name(path: str) -> str:
    """Agents spell one note's name with spaces, dashes or underscores."""
    return re.sub(r"[ _]", "-", path.casefold().removesuffix(".md"))


def _is_whole_folder(build: Build, corpus: str, root: str) -> bool:
    configured = build.settings.corpora.get(corpus)
    return bool(configured) and str(resolve_path(build.home, configured.path).resolve()) == root


def find_broken_links(memory: AgentNotes, targets: LinkTargets, known_dead: Collection[Line]) -> Iterator[Finding]:
    """`known_dead` are the lines for which Git has already told what became of a path."""
    for note in memory.notes:
        if note.format != "markdown" or note.corpus not in targets.whole_corpora:
            continue
        for line in note.lines:
            if (
                line.is_prose
                and re.search(r"\]\(|\[\[", line.whole_raw)
                and line not in known_dead
                and line not in memory.spare
            ):
                links = {match[0]: match for match in _LINK.finditer(_CODE.sub("", line.whole_raw))}
                yield from filter(None, (_broken(line, link, targets) for link in links.values()))


def _broken(line: Line, link: re.Match[str], targets: LinkTargets) -> Finding | None:
    target = (link["wiki"] or unquote(link["spaced"] or link["path"])).strip().removesuffix("\\")
    if link["wiki"] and not target.startswith(("./", "../")):
        is_found = targets.has_name(line, target) or not re.search(r"[^\W\d]", target)
    else:
        is_found = bool(_NOT_A_FILE.match(target)) or targets.has_path(line, target)
    if is_found or target.startswith(("reply_to", "audio_as")):
        return None
    # A wikilink to nothing is also how people mark a note that is still to be written.
    # A folder that is missing altogether may be another repository, or one that Git leaves out.
    has_folder = (line.note.location.parent / target).parent.is_dir()
    is_sure = line.note.is_standing and not link["wiki"] and "." in target and has_folder
    return Finding(
        kind="broken_link",
        rule="link_in_standing_note" if is_sure else "other_link",
        is_sure=is_sure,
        cause=f"Links in {in_file(line.note)} to notes that do not exist",
        action="repair",
        confidence=0.95 if is_sure else 0.6,
        evidence=f"Nothing in the corpus is named {excerpt(target)}.",
        suggested_fix="Correct the link, or write the note.",
        lines=[line],
        about=link[0],
        details={"target": target},
    )
