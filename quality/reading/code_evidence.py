"""The code that a line of instructions names, and the commits that have touched it since the line was written."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from ...sources.history.git import Commit
from ..code.codebase import IS_A_TEST
from ..code.instructions import Instructions
from ..code.manifests import TARGET_FILES
from ..code.mentions import code_in, names_in, paths_in, targets_in
from ..linter.agent_notes import AgentNotes
from ..notes.model import Line
from .places import COMMITS, Passage, Places

_LINES_OF_A_DEFINITION, _LINES_ABOVE, _LINES_OF_AN_OUTLINE = 8, 2, 14
_MOST_DEFINITIONS, _MOST_FILES, _COMMITS_SHOWN = 2, 3, 4
_DECLARES = re.compile(
    r"(?:export |pub |public |async )*(?:def|class|fn|func|function|struct|enum|trait|type|interface|const)\b"
)
# Redaction finds most secrets, and a file that is made for them is not worth the rest.
_MADE_FOR_SECRETS = re.compile(
    r"(?i)(?:^|/)\.env|(?:secret|credential|passw)[^/]*\.(?:json|ya?ml|toml|txt|ini)$|\.(?:pem|key)$|\.npmrc$"
)
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod")
_LINES_OF_A_MANIFEST = 90


class CodeEvidence:
    def __init__(self, memory: AgentNotes, places: Places) -> None:
        self._references, self._places = memory.references, places
        self._projects = {line: project for project in memory.references.instructions for line in project.lines}
        self._named, self._touching = (
            cache(self._find_named),
            cache(lambda project, path: project.repository.commits_touching(path)),
        )

    def code(self, line: Line) -> Iterator[Passage]:
        """Yield the definitions of its names and targets, and an outline of each of its files."""
        for path, numbers in self._named(line):
            passages = self._places.passages(line.note.corpus, path)
            yield from (passages[number] for number in numbers if number in passages)

    def manifests(self, line: Line) -> Iterator[Passage]:
        project = self._projects.get(line)
        for path in filter(None, (project.nearest(line, name) for name in _MANIFESTS) if project else ()):
            yield from islice(self._places.passages(line.note.corpus, path).values(), _LINES_OF_A_MANIFEST)

    def commits(self, line: Line) -> Iterator[Passage]:
        """Yield the subjects of the latest of those commits."""
        project, times = self._projects.get(line), set()
        for path, _ in self._named(line) if project else ():
            times |= {commit.time for commit in self._since(line, path)[:_COMMITS_SHOWN]}
        if times:
            yield from (
                one
                for one in self._places.passages(line.note.corpus, COMMITS).values()
                if one.written.earliest in times
            )

    def commit_count(self, line: Line) -> int:
        return len({commit for path, _ in self._named(line) for commit in self._since(line, path)})

    def staleness(self, line: Line) -> list[str]:
        counts = {path: len(self._since(line, path)) for path, _ in self._named(line)}
        changed = [f"{path} {count}" for path, count in counts.items() if count]
        return [f"Commits since it was written: {', '.join(changed)}"] if changed else []

    def _since(self, line: Line, path: str) -> list[Commit]:
        written = line.written.latest
        return [commit for commit in self._touching(self._projects[line], path) if written and commit.time > written]

    def _find_named(self, line: Line) -> list[tuple[str, list[int]]]:
        if not (project := self._projects.get(line)) or line.note.is_skill:
            return []
        found = [*self._definitions(project, line), *self._targets(project, line), *self._outlines(project, line)]
        return [(path, numbers) for path, numbers in found if not _MADE_FOR_SECRETS.search(path)]

    def _definitions(self, project: Instructions, line: Line) -> Iterator[tuple[str, list[int]]]:
        capitalised = (
            word for code in code_in(line) if line.shape != "code" for word in re.findall(r"^[A-Z][a-z]{2,}$", code)
        )
        for name in (*names_in(line), *capitalised):
            places = sorted(project.code.definitions(name), key=lambda one: bool(IS_A_TEST.search(one.path)))
            for place in places[: _MOST_DEFINITIONS if len(places) <= 4 else 0] or places[:1]:
                yield place.path, list(range(place.number - _LINES_ABOVE, place.number + _LINES_OF_A_DEFINITION))

    def _targets(self, project: Instructions, line: Line) -> Iterator[tuple[str, list[int]]]:
        for tool, name in targets_in(line):
            for path in filter(None, (project.nearest(line, file) for file in TARGET_FILES[tool.split()[0]])):
                if found := re.search(rf'(?m)^[ \t]*["@]?{re.escape(name)}"?[ :]', text := project.text(path)):
                    first = text.count("\n", 0, found.start()) + 1
                    yield path, list(range(first, first + (1 if path.endswith(".json") else _LINES_OF_A_DEFINITION)))

    def _outlines(self, project: Instructions, line: Line) -> Iterator[tuple[str, list[int]]]:
        tree = self._references.project_of(line.note)
        meant = (paths for written in paths_in(line) if tree and len(paths := tree.ending_in(written)) == 1)
        for (path,) in islice(meant, _MOST_FILES):
            if text := project.text(path):
                declaring = [at for at, raw in enumerate(text.split("\n"), 1) if at <= 4 or _DECLARES.match(raw)]
                yield path, declaring[:_LINES_OF_AN_OUTLINE]
