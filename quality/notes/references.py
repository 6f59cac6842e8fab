"""Paths, scripts and targets that a standing note or a skill names, and that do not exist."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from ...sources.history.git import Repositories, Repository
from ...store.settings.declared import SKILLS_SUFFIX, Settings
from ..code.hedges import is_a_statement, may_be_an_example, may_not_mean_it, says_it_is_old
from ..code.instructions import Instructions
from ..code.mentions import modules_in, paths_in, targets_in, tree_paths
from ..code.tree import KEPT_IN_GIT, Dead, Project
from .model import Line, Note
from .parsing import note_from_text
from .runs import fences

_LARGEST_DOCUMENT = 300_000


class References:
    """Looks up what the lines of one agent's standing notes name."""

    def __init__(self, notes: Sequence[Note], settings: Settings) -> None:
        self._notes, self._corpora, self._repositories = notes, settings.corpora, Repositories()
        self._projects: dict[Path, Project] = {}
        self.project_of = cache(self._project_of)
        self._check_path, self._check_target = cache(Project.check_path), cache(Project.check_target)

    def _project_of(self, note: Note) -> Project | None:
        corpus = self._corpora.get(note.corpus) or self._corpora.get(note.corpus.removesuffix(SKILLS_SUFFIX))
        if not (corpus and note.root and note.text and note.root.is_dir()):
            return None
        repository = self._repositories.holding(note.location.parent) if corpus.git else None
        folder = repository.folder if repository else note.root
        if folder not in self._projects:
            self._projects[folder] = Project(
                folder, repository, (one.path for one in self._notes if one.root == folder)
            )
        return self._projects[folder]

    def describes_code(self, note: Note) -> bool:
        """Whether it is one of the instructions of a code repository."""
        project = self.project_of(note) if note.gives_orders else None
        return bool(project and project.repository and project.is_code)

    @cached_property
    def instructions(self) -> list[Instructions]:
        """Of each code repository. Its auto-memory tells of work that is over too, and is left out."""
        own = {
            repository: [note for note in notes if self.describes_code(note) and note.name != "MEMORY.md"]
            for repository, notes in self.notes_by_repository().items()
        }
        return [Instructions(repository, notes) for repository, notes in own.items() if notes]

    @cached_property
    def dead(self) -> dict[Line, list[Dead]]:
        """Each line that names something which does not exist, with those things."""
        found: dict[Line, list[Dead]] = {}
        for note in (note for note in self._notes if note.is_standing or note.gives_orders):
            for line in filter(is_a_statement, note.lines):
                if own := [one for one in self.names_dead(line) if not says_it_is_old(line, self._focus(line, one))]:
                    found[line] = own
        return found

    def _focus(self, line: Line, dead: Dead) -> str:
        """A line of instructions is often a paragraph, of which only one sentence is about the thing. A note's line is one thought."""
        return dead.name if self.describes_code(line.note) else ""

    @cached_property
    def _in_trees(self) -> dict[Line, dict[Line, str]]:
        trees = (tree_paths(block) for note in self._notes if note.gives_orders for block in fences(note))
        return {line: tree for tree in trees for line in tree}

    def names_dead(self, line: Line) -> list[Dead]:
        if not (project := self.project_of(line.note)):
            return []
        folder = line.note.location.parent
        dead = [self._check_path(project, path, folder, f"]({path})" in line.raw) for path in paths_in(line)]
        dead += [self._check_target(project, *target) for target in targets_in(line)]
        dead += map(project.check_module, modules_in(line))
        if not any(dead) and self.describes_code(line.note):
            dead.append(self._missing_among_siblings(line, project))
        return list(dict.fromkeys(filter(None, dead)))

    def _missing_among_siblings(self, line: Line, project: Project) -> Dead | None:
        """An entry of a tree or a list of files is not there, though most of the others are."""
        entries = self._in_trees.get(line) or _listed_files(line)
        if line not in entries or not KEPT_IN_GIT.search(entries[line]):
            return None
        # A tree's first line is often the project's own name.
        for skipped in (0, 1):
            paths = {one: "/".join(path.split("/")[skipped:]) for one, path in entries.items()}
            present = [one for one, path in paths.items() if path and project.ending_in(path)]
            if len(present) >= 2 and 2 * len(present) > len(entries):
                is_ignored = line not in present and project.repository and project.repository.ignored([paths[line]])
                if line in present or is_ignored:
                    return None
                return project.check_path(paths[line], line.note.location.parent, False) or Dead(paths[line])
        return None

    def notes_by_repository(self) -> dict[Repository, list[Note]]:
        found: dict[Repository, list[Note]] = {}
        for note in self._notes:
            if (project := self.project_of(note)) and project.repository:
                found.setdefault(project.repository, []).append(note)
        return found

    def unread_documents(self) -> Iterator[Note]:
        """Yield a code repository's other Markdown files, which were not read as memory. They are not redacted: never quote them."""
        read = {note.location for note in self._notes if note.root}
        for project in self.instructions:
            files = (project.repository.folder / path for path in project.repository.listed if path.endswith(".md"))
            for file in (file for file in files if file not in read and file.is_file() and not file.is_symlink()):
                yield note_from_text(file, file.read_text("utf-8-sig", "replace")[:_LARGEST_DOCUMENT])

    def removed(self) -> Iterator[tuple[Line, list[Dead]]]:
        """Yield the lines that name something which a commit took away."""
        for line, dead in self.dead.items():
            if proven := [one for one in dead if one.commit and not one.is_guessed and self._is_meant(one, line)]:
                yield line, proven

    def _is_meant(self, dead: Dead, line: Line) -> bool:
        """A note that was written after the removal may know of it. Instructions are edited in part, and stay wrong."""
        written = line.written.earliest
        if dead.commit and written and written < dead.commit.time:
            return True
        is_sure_of_its_file = not line.note.is_skill or "/" in dead.name
        return (written is None or self.describes_code(line.note)) and not dead.has_namesake and is_sure_of_its_file

    def deleted(self) -> Iterator[tuple[Line, list[Dead]]]:
        """Yield those of them whose thing has no new path."""
        for line, dead in self.removed():
            if gone := [one for one in dead if not one.new_path and not may_not_mean_it(line, self._focus(line, one))]:
                yield line, gone

    def never_there(self) -> Iterator[tuple[Line, list[Dead], bool]]:
        """Yield the lines that name something of which Git knows nothing, and whether the project proves them wrong."""
        for line, dead in self.dead.items():
            if missing := [one for one in dead if not one.commit and not may_not_mean_it(line, self._focus(line, one))]:
                is_sample = may_be_an_example(line) or (
                    line.shape == "code" and line not in self._in_trees and " " not in missing[0].name
                )
                yield line, missing, self.describes_code(line.note) and not is_sample


def _listed_files(line: Line) -> dict[Line, str]:
    """Return the file that opens each item of its list, or each row of its table."""
    if line.shape not in ("item", "row") or not _opening_file(line):
        return {}
    siblings = (one for one in line.section.body if one.shape == line.shape and one.parent is line.parent)
    return {one: name for one in siblings if (name := _opening_file(one))}


def _opening_file(line: Line) -> str | None:
    name = next(paths_in(line), None)
    return name if name and line.text.lstrip("|` ").startswith(name) and "." in posixpath.basename(name) else None
