"""Date the lines of notes from Git, where their names give no date."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ...store.hashing import digest
from ...store.settings.declared import Settings
from ...store.tables.sources import BLAMED_DOCUMENTS, LINE_DATES, REPOSITORIES
from ...store.warehouse.database import Database, Warehouse
from ..writing.rows import Row
from .blaming import dated_runs, is_dated_by_git
from .git import Repositories, Repository

_NOTES = """select document_id, d.corpus, d.agent, d.scope, d.path, revision, root, event_time_basis, kind, syntax
    from documents d join corpora using (corpus)
    where kind = 'note' and syntax != 'code' and text is not null and not contains(d.path, '#')"""
_BLAMES_AT_ONCE = 4


@dataclass(frozen=True)
class _Tracked:
    note: Row
    repository: Repository
    path: str
    """From the top of the repository."""

    @property
    def state(self) -> str:
        """A commit that does not touch the note leaves this as it was, so the note is not blamed again."""
        is_shallow = (self.repository.folder / ".git" / "shallow").exists()
        return digest(self.note["revision"], self.repository.files[self.path], is_shallow)


def update_line_dates(warehouse: Warehouse, settings: Settings) -> int:
    """Returns how many notes were blamed. The notes of a corpus that has vanished keep their dates."""
    away = {corpus for corpus, root in warehouse.rows("select corpus, root from corpora") if not Path(root).exists()}
    repositories, done = Repositories(), dict(warehouse.rows("select document_id, state from blamed_documents"))
    tracked = {one.note["document_id"]: one for one in _tracked(warehouse, settings, repositories)}
    kept = {key for (key,) in warehouse.rows("select document_id from documents where corpus in ?", [list(away)])}
    kept |= {key for key, one in tracked.items() if done.get(key) == one.state}
    for table in (LINE_DATES, BLAMED_DOCUMENTS):
        warehouse.delete(table, "document_id", list(done.keys() - kept))
    pending = [one for key, one in tracked.items() if key not in kept]
    query = "select document_id, text from documents where document_id in (select unnest(?::varchar[]))"
    texts = dict(warehouse.rows(query, [[one.note["document_id"] for one in pending]]))
    with ThreadPoolExecutor(_BLAMES_AT_ONCE) as pool:
        runs = pool.map(lambda one: _date_rows(one, texts[one.note["document_id"]], settings), pending)
        rows = [row for own in runs for row in own]
    warehouse.insert(LINE_DATES, rows)
    warehouse.insert(
        BLAMED_DOCUMENTS, [{"document_id": one.note["document_id"], "state": one.state} for one in pending]
    )
    if _heads(repositories) != _stored_heads(warehouse):
        warehouse.replace(REPOSITORIES, [{"head": head} for head in _heads(repositories)])
    return len(pending)


def repositories_are_unchanged(database: Database, settings: Settings) -> bool:
    repositories = Repositories()
    list(_in_repositories(database, settings, repositories))
    return _heads(repositories) == _stored_heads(database)


def _heads(repositories: Repositories) -> list[str]:
    return sorted(repository.head for repository in repositories)


def _stored_heads(database: Database) -> list[str]:
    return sorted(head for (head,) in database.rows("select head from repositories"))


def _in_repositories(database: Database, settings: Settings, repositories: Repositories) -> Iterator[_Tracked]:
    for note in database.frame(_NOTES).iter_rows(named=True):
        corpus, location = settings.corpora.get(note["corpus"]), Path(note["root"], note["path"])
        if corpus and corpus.git and (repository := repositories.holding(location.parent)):
            yield _Tracked(note, repository, location.relative_to(repository.folder).as_posix())


def _tracked(database: Database, settings: Settings, repositories: Repositories) -> Iterator[_Tracked]:
    for one in _in_repositories(database, settings, repositories):
        if is_dated_by_git(one.note) and one.path in one.repository.files:
            yield one


def _date_rows(tracked: _Tracked, text: str, settings: Settings) -> list[Row]:
    shared = {name: tracked.note[name] for name in ("document_id", "corpus", "agent", "scope", "path")}
    encoding = settings.corpora[tracked.note["corpus"]].encoding
    return [shared | run for run in dated_runs(tracked.repository, tracked.path, text, encoding)]
