"""Walk a corpus and account for everything in it, without reading any file whole."""

import os
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

from ...store.decoding import UnreadableError, tidy
from ...store.errors import UsageError
from ...store.hashing import digest
from ...store.home import Home
from ...store.journal.database import Journal
from ...store.journal.senders import named_speakers
from ...store.settings.declared import Settings
from ...store.settings.file import resolve_path, split_glob
from ..chats.slack import DAY_FILE, ChannelFolder
from ..openclaw import layout
from ..openclaw.database import FILE_NAME
from ..records import Source
from ..tables.lance import is_lance_table
from . import archives, limits
from .archives import ArchivePath
from .fingerprints import fingerprint
from .places import Place
from .skipping import OTHER_CORPUS, SkipRules

_NOT_MEMORY = ("not_memory", "Part of OpenClaw's state that holds no notes or transcripts.")


class CorpusWalk:
    def __init__(self, home: Home, settings: Settings, name: str) -> None:
        self.name = name
        self._home, self._corpus, self._zone = home, settings.corpora[name], ZoneInfo(settings.timezone)
        self.target, self._pattern = split_glob(resolve_path(home, self._corpus.path).resolve())
        self.root = self.target.parent if self.target.is_file() or is_lance_table(self.target) else self.target
        # A file that two corpora reach belongs to the one that names it more closely.
        others = {resolve_path(home, c.path).resolve() for key, c in settings.corpora.items() if key != name}
        self._rules = SkipRules(self._corpus, self.target, self._pattern, home.root, others - {self.target})
        self._rules.roots.append(self.root)
        self._speakers = named_speakers(Journal(home))

    def __iter__(self) -> Iterator[Source]:
        if self._pattern:
            yield from self._matches(self._pattern)
        elif self.target.exists():
            yield from self._visit(self.target, Place.of(self.target))

    def require_target(self) -> None:
        if not self.target.exists():
            raise UsageError(f"Corpus {self.name!r}: no such file or folder: {self.target}. Fix {self._home.settings}.")

    def _matches(self, pattern: str) -> Iterator[Source]:
        """The folders above a match place it, or rule it out, as they would on the way down."""
        top = Place.of(self.root).inside(self.root, _names_in(self.root), {})
        places: dict[Path, Place | None] = {}
        for match in sorted(self.root.glob(pattern)):
            if not self._rules.visited.isdisjoint(match.parents):
                continue
            place = top
            for folder in reversed([parent for parent in match.parents if self.root in parent.parents]):
                if folder not in places:
                    source = self._source(folder, place)
                    source.skipped = self._rules.reason_by_name(source, place)
                    places[folder] = None if source.skipped else place.inside(folder, _names_in(folder), {})
                    if source.skipped:
                        yield source
                if not (place := places[folder]):
                    break
            else:
                yield from self._visit(match, place)

    def _source(self, path: Path, place: Place, skipped: tuple[str, str] | None = None) -> Source:
        relative = Path(os.path.relpath(path, self.root)).as_posix()
        relative, facts = relative if relative.isascii() else _printable(relative), place.facts(path.name)
        if speakers := self._speakers.get((self.name, relative)):
            facts = {**facts, "speakers": speakers}
        if path in place.imported and path.suffix != ".md":
            facts = {**facts, "is_imported": True}
        return Source(
            location=path,
            path=relative,
            corpus=self._corpus,
            agent=self._corpus.agent or place.agent,
            timezone=self._zone,
            is_skill=place.is_skill,
            is_workspace_file=path.parent == place.workspace,
            facts=facts,
            skipped=skipped,
            root=path.archive.file if isinstance(path, ArchivePath) else self.root,
        )

    def _visit(self, path: Path, place: Place) -> Iterator[Source]:
        source = self._source(path, place)
        try:
            source.skipped = self._rules.reason(source, place)
            if not source.skipped and self._is_archive(path):
                path = archives.enter(path, self._zone)
            if not source.skipped and path.is_dir() and not is_lance_table(path):
                if source.path.count("/") >= limits.MAX_FOLDER_DEPTH:
                    raise limits.folders_too_deep()
                if isinstance(path, ArchivePath) and not any(path.iterdir()):
                    yield replace(source, skipped=("empty", "The archive holds no files."))
                names = sorted(entry.name for entry in path.iterdir())
                yield from self._folder(path, names, place)
                return
        except OSError as error:
            source.skipped = ("unreadable_folder", f"It could not be listed: {error.strerror}.")
        except UnreadableError as error:
            source.skipped, source.is_refused = (error.reason, str(error)), True
        yield source

    def _is_archive(self, path: Path) -> bool:
        is_bare_download = path == self.target and not path.suffix and path.is_file()
        return archives.is_archive(path) or (is_bare_download and zipfile.is_zipfile(path))

    def _folder(self, folder: Path, names: list[str], place: Place) -> Iterator[Source]:
        self._rules.visited.add(Path(os.path.realpath(folder)))
        if folder not in self._rules.workspaces and layout.is_state_folder(folder, names):
            yield from self._state_folder(folder, names)
            return
        if folder.parent.name == "agents" and layout.is_agent_folder(folder):
            yield from self._agent_folder(folder, names, replace(place, agent=folder.name))
            return
        place = place.inside(folder, names, self._rules.workspaces)
        days = (folder / name for name in names if DAY_FILE.fullmatch(name))
        days = [day for day in days if not self._rules.reason(self._source(day, place), place)]
        place = replace(place, channel=ChannelFolder(days) if days else None)
        for name in names:
            yield from self._visit(folder / name, place)

    def _state_folder(self, state: Path, names: list[str]) -> Iterator[Source]:
        workspaces = layout.workspaces(state)
        self._rules.workspaces |= workspaces
        agent_names = {agent: layout.agent_name(folder) for folder, agent in workspaces.items()}
        outermost = [folder for folder in workspaces if not any(parent in workspaces for parent in folder.parents)]
        for folder in outermost:
            if folder.is_dir() and folder != state:
                if not folder.is_symlink():
                    self._rules.roots.append(folder.resolve())
                yield from self._visit(folder, Place(workspaces[folder]))
            elif folder != state:
                yield self._source(
                    folder, Place(), ("workspace_not_found", "openclaw.json names it, but it is not there.")
                )
        stores = layout.memory_stores(state)
        for table, agent in stores.items():
            if not table.is_symlink():
                self._rules.roots.append(table.resolve())
            yield from self._visit(table, Place(agent, agent_names.get(agent)))
        for path in (state / name for name in names):
            if path.name == "agents" and path.is_dir():
                for folder in sorted(path.iterdir()):
                    place = Place(folder.name, agent_names.get(folder.name))
                    is_agent = layout.is_agent_folder(folder)
                    yield from (self._visit(folder, place) if is_agent else [self._source(folder, place, _NOT_MEMORY)])
            elif path.name == "skills" or path.suffix == ".md":
                yield from self._visit(path, Place(is_skill=path.name == "skills"))
            elif not any(folder.is_relative_to(path) for folder in outermost):
                yield from self._beside_stores(path, stores)

    def _beside_stores(self, path: Path, stores: Iterable[Path]) -> Iterator[Source]:
        if not any(table.is_relative_to(path) for table in stores):
            yield self._source(path, Place(), _NOT_MEMORY)
        elif path not in stores:
            for child in sorted(path.iterdir()):
                yield from self._beside_stores(child, stores)

    def _agent_folder(self, folder: Path, names: list[str], place: Place) -> Iterator[Source]:
        for path in (folder / name for name in names):
            if path.name == "sessions":
                yield from self._visit(path, place)
            elif path.name == "agent" and path.is_dir():
                for file in sorted(path.iterdir()):
                    if file.name == FILE_NAME:
                        yield from self._visit(file, place)
                    elif not file.name.startswith(FILE_NAME):
                        yield self._source(file, place, _NOT_MEMORY)
            elif path.name == "session-sqlite-import-archive":
                yield from self._import_archive(path, place)
            elif path not in self._rules.workspaces:
                yield self._source(path, place, _NOT_MEMORY)

    def _import_archive(self, folder: Path, place: Place) -> Iterator[Source]:
        """OpenClaw moves here the transcripts that it imported, and as `archive-tier` those that it did not."""
        place = replace(place, sessions=layout.SessionFolder(folder))
        for file in sorted(folder.iterdir()):
            if file.name.startswith("archive-tier.") and ".jsonl" in file.name:
                yield from self._visit(file, place)
            else:
                yield self._source(file, place, ("copy", "A transcript that was moved into the database."))


def claim(sources: Iterable[Source], claimed: set[str]) -> Iterator[Source]:
    """Pass over the files that an earlier corpus has taken."""
    for source in sources:
        if str(source.location) in claimed:
            source.skipped = OTHER_CORPUS
        elif not source.skipped:
            claimed.add(str(source.location))
        yield source


def _names_in(folder: Path) -> list[str]:
    """A glob can pass through a folder that may not be listed."""
    try:
        return [entry.name for entry in folder.iterdir()]
    except OSError:
        return []


def _printable(path: str) -> str:
    raw = os.fsencode(path)
    try:
        return tidy(raw.decode())
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def sources_digest(home: Home, settings: Settings) -> str:
    """Changes when any source does. The sensor compares it from tick to tick."""
    return digest([(s.path, fingerprint(s)) for name in settings.corpora for s in CorpusWalk(home, settings, name)])
