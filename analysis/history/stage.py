"""Follow each standing note through its commits, or through runs where Git does not hold it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, NamedTuple

from ...sources.history.git import Repositories, Repository
from ...sources.tools.memory_files import clean_lines, fingerprint
from ...store.decoding import UnreadableError, decode
from ...store.hashing import digest
from ...store.journal.database import Journal, insert, timestamp
from ...store.stages import Build, Metrics, Stage
from ...store.tables.history import FILE_HISTORY, FINDING_DAYS, HISTORY_MARKS, LINE_HISTORY

Row = dict[str, Any]
_FILES = """select document_id, d.corpus, agent, d.scope, path, root, text,
        document_id in (select document_id from prompt_files where loaded != 'description') as is_prompt
    from documents d join corpora using (corpus)
    where text is not null and document_id in (select document_id from standing_lines) order by 1"""
_PLACE = ("document_id", "corpus", "agent", "scope", "path")
_VERSIONS_AT_ONCE = 200


class _Version(NamedTuple):
    at: datetime
    commit_id: str | None
    hashes: Sequence[str]
    characters: int
    lines: int


class _Hashes:
    """A file's versions share most of their paragraphs, and redacting is slow, so each paragraph is hashed once."""

    def __init__(self) -> None:
        self._known: dict[str, list[str]] = {}

    def of(self, text: str) -> list[str]:
        paragraphs = text.replace("\r\n", "\n").split("\n\n")
        # A secret may be known by a label in the paragraph above it.
        for above, paragraph in zip(["", *paragraphs], paragraphs, strict=False):
            if paragraph not in self._known:
                label = above.rpartition("\n")[2]
                lines = clean_lines(f"{label}\n\n{paragraph}")[2:]
                self._known[paragraph] = list(filter(None, map(fingerprint, lines)))
        return [one for paragraph in paragraphs for one in self._known[paragraph]]


def _from_git(repository: Repository, path: str, since: str | None, encoding: str | None) -> Iterable[_Version]:
    changes, hashes = repository.versions_of(path, since), _Hashes()
    for batch in (changes[at : at + _VERSIONS_AT_ONCE] for at in range(0, len(changes), _VERSIONS_AT_ONCE)):
        contents = repository.contents({content for _, content in batch})
        for commit, content in batch:
            try:
                text = decode(contents.get(content, b""), encoding).text
            except UnreadableError:
                continue
            yield _Version(commit.time, commit.id, hashes.of(text), len(text), len(text.splitlines()))


def _from_runs(journal: Journal, file: Row) -> Iterable[_Version]:
    """The journal keeps each version as the hashes that came and went."""
    standing: set[str] = set()
    size = None
    for row in journal.rows("select * from note_versions where document_id = ? order by rowid", file["document_id"]):
        standing, size = standing ^ set(json.loads(row["changed"])), (row["characters"], row["lines"])
        yield _Version(datetime.fromisoformat(row["at"]), None, sorted(standing), *size)
    lines, now = file["text"].splitlines(), datetime.now(UTC)
    hashes, today = set(filter(None, map(fingerprint, lines))), (len(file["text"]), len(lines))
    if (hashes, today) != (standing, size):
        row = {
            "document_id": file["document_id"],
            "at": timestamp(now),
            "changed": json.dumps(sorted(hashes ^ standing)),
        }
        with journal.writing() as connection:
            insert(connection, "note_versions", row | {"characters": today[0], "lines": today[1]})
        yield _Version(now, None, sorted(hashes), *today)


def _follow(file: Row, versions: Iterable[_Version], lines: list[Row], sizes: list[Row]) -> None:
    """Add the versions to the file's rows."""
    standing = {row["text_hash"]: row for row in lines if row["last_seen"] is None}
    for version in versions:
        # Authors' dates can run backwards, as after a rebase.
        at = max(version.at, sizes[-1]["changed_at"]) if sizes else version.at
        for gone in standing.keys() - set(version.hashes):
            standing.pop(gone).update(last_seen=at, removed_in=version.commit_id)
        for new in (one for one in version.hashes if one not in standing):
            standing[new] = {
                "version_id": digest(file["document_id"], new, len(sizes))[:12],
                "text_hash": new,
                "basis": "git" if version.commit_id else "run",
                "first_seen": at,
                "added_in": version.commit_id,
                "last_seen": None,
                "removed_in": None,
            }
            lines.append(standing[new])
        size = {"characters": version.characters, "lines": version.lines}
        sizes.append({"number": len(sizes) + 1, "changed_at": at, "commit_id": version.commit_id, **size})
    numbers = {fingerprint(line): number for number, line in reversed(list(enumerate(file["text"].split("\n"), 1)))}
    for row in lines:
        row["line"] = None if row["last_seen"] else numbers.get(row["text_hash"])
    for row in (*lines, *sizes):
        row.update({name: file[name] for name in (*_PLACE, "is_prompt")})


def _by_file(build: Build, query: str) -> defaultdict[str, list[Row]]:
    return defaultdict(list, build.warehouse.frame(query).rows_by_key("document_id", named=True, include_key=True))


def _update(build: Build) -> Metrics:
    warehouse, repositories, journal = build.warehouse, Repositories(), Journal(build.home)
    lines, sizes = _by_file(build, "from line_history"), _by_file(build, "from file_history order by number")
    read_to = dict(warehouse.rows("select document_id, head from history_marks where head is not null"))
    states = dict(warehouse.rows("select document_id, state from history_marks"))
    marks, files = [], warehouse.frame(_FILES).to_dicts()
    versions_read = 0
    for file in files:
        key, location, corpus = (
            file["document_id"],
            Path(file["root"], file["path"]),
            build.settings.corpora.get(file["corpus"]),
        )
        repository = repositories.holding(location.parent) if corpus and corpus.git else None
        path = location.relative_to(repository.folder).as_posix() if repository else ""
        head = repository.head if repository and path in repository.files else None
        marks.append({"document_id": key, "head": head, "state": digest(file, head)})
        if marks[-1]["state"] == states.get(key):
            continue
        if corpus and repository and head:
            since = read_to[key] if key in read_to and repository.descends_from(read_to[key]) else None
            versions = _from_git(repository, path, since, corpus.encoding)
        else:
            since, versions = None, _from_runs(journal, file)
        if not since:
            lines[key], sizes[key] = [], []
        known = len(sizes[key])
        _follow(file, versions, lines[key], sizes[key])
        versions_read += len(sizes[key]) - known
    for table, rows in ((LINE_HISTORY, lines), (FILE_HISTORY, sizes)):
        warehouse.replace(table, [row for file in files for row in rows[file["document_id"]]])
    warehouse.replace(HISTORY_MARKS, marks)
    return {"versions_read": versions_read}


def _copy_days(build: Build) -> Metrics:
    rows = Journal(build.home).rows("select * from finding_days order by rowid")
    latest = {(row["day"], row["agent"]): row | {"day": date.fromisoformat(row["day"])} for row in rows}
    build.warehouse.replace(FINDING_DAYS, list(latest.values()))
    return {}


TRACE_HISTORY = Stage(
    "trace_history",
    (LINE_HISTORY, FILE_HISTORY, HISTORY_MARKS),
    _update,
    group="5_audit",
    kinds=("duckdb", "git"),
    version=2,
    reads=("corpora", "documents", "repositories", "prompt_files", "standing_lines"),
)
COPY_DAYS = Stage(
    "copy_days",
    (FINDING_DAYS,),
    _copy_days,
    group="5_audit",
    reads=("sources",),
    after=("memory_days",),
    watch=lambda build: Journal(build.home).mark("finding_days"),
)
