"""Audit files by rule alone: with no home, no model and no Dagster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from ..analysis.chunking.splitting import EstimatedTokens
from ..analysis.chunking.stage import CHUNK, Chunker, chunk_documents
from ..analysis.reading_progress import reading_progress
from ..analysis.usage.stage import TRACE_USAGE
from ..quality.audits.linting import Audit
from ..quality.fixes.edits import from_json
from ..quality.fixes.patching import Draft, Patch
from ..quality.gate.stage import GATE, gate_by_rules
from ..quality.linter.choices import Choices
from ..quality.linter.running import Linter
from ..quality.notes.earlier import commit_named
from ..sources.finding.agent_files import is_code_repository
from ..sources.history.git import Repositories
from ..sources.ingest import INGEST
from ..store.cleaning.expunged import Cleaner, hidden_entries
from ..store.errors import UsageError
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.journal.decisions import standing_decisions
from ..store.settings.corpus import AgentFilesOnly
from ..store.settings.declared import Settings
from ..store.settings.file import load_settings, plan_corpora, resolve_path, split_glob
from ..store.stages import Build, in_order
from ..store.warehouse.database import Warehouse
from .unread_secrets import search_unread_files


def _estimating_chunker(build: Build) -> Chunker:
    return Chunker(EstimatedTokens(), build.settings.chunking.max_tokens, ZoneInfo(build.settings.timezone))


@contextmanager
def read_afresh(home: Home, settings: Settings, folder: Path, journal: Journal) -> Iterator[Build]:
    """Read the corpora into a warehouse in `folder`, with no model. What `journal` withholds stays withheld."""
    scratch = Home(folder.resolve())
    # A relative path starts at the real home.
    corpora = {
        name: corpus.model_copy(update={"path": str(resolve_path(home, corpus.path))})
        for name, corpus in settings.corpora.items()
    }
    for entry in hidden_entries(journal):
        Journal(scratch).add("expunged", entry)
    for sender in journal.rows("select * from erased_senders"):
        Journal(scratch).add("erased_senders", sender)
    stages = (
        INGEST,
        replace(CHUNK, update=lambda build: chunk_documents(build, _estimating_chunker)),
        replace(GATE, update=lambda build: gate_by_rules(build, journal)),
        TRACE_USAGE,
    )
    warehouse = Warehouse(scratch.warehouse)
    try:
        # It is never committed, so nothing is written unless memory runs short.
        warehouse.connection.begin()
        build = Build(scratch, settings.model_copy(update={"corpora": corpora}), warehouse)
        for stage in in_order(stages):
            stage.update(build)
        yield build
    finally:
        warehouse.close()


@dataclass(frozen=True)
class Checked:
    findings: list[dict[str, Any]]
    """Rows of `findings`, the sure ones first and then by harm, with the `file` of each."""
    files_read: int
    unread_files: list[dict[str, Any]]
    """The `path` and `detail` of each file that should have been read and could not be."""
    linter: Linter
    build: Build
    progress: dict[str, Any]
    """How much a model has read."""
    agent_files: Sequence[str] | None = None
    """The files that were read, if a code repository was checked."""
    unsearched: Sequence[str] = ()
    """The text files that were to be searched for secrets, and could not be."""

    def safe_patch(self, findings: Sequence[dict[str, Any]]) -> Patch:
        draft = Draft(self.build.warehouse, self.build.settings, Cleaner.load(Journal(self.build.home)).text)
        draft.add([edit for row in findings for edit in from_json(row["edits"]) if edit.is_safe])
        return draft.patch(Path.cwd())


@contextmanager
def check_paths(
    paths: Sequence[Path],
    exclude: Sequence[str] = (),
    home: Home | None = None,
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    searches_every_file: bool = False,
    since: str | None = None,
) -> Iterator[Checked]:
    """With `home`, its settings, dismissals and expunged strings hold. Nothing is written to it.

    With `searches_every_file`, text files that are no memory are searched for secrets too.
    """
    for path in paths if since else ():
        if not (repository := Repositories().holding(split_glob(path)[0])):
            raise UsageError(f"--since needs Git, and {path} is in no repository with a commit.")
        commit_named(repository, since or "")
    with TemporaryDirectory(prefix="memlens-check-") as folder:
        scratch = Home(Path(folder).resolve())
        settings, within = _settings(scratch, home, paths, exclude)
        linter, journal = Linter(Choices(settings.audit, select, ignore)), Journal(home or scratch)
        with read_afresh(scratch, settings, scratch.root, journal) as build:
            searched, unsearched = search_unread_files(build, paths, searches_every_file)
            checked = _checked(Audit(build, linter, datetime.now(UTC), journal, since), within)
            yield replace(checked, files_read=checked.files_read + searched, unsearched=unsearched)


def _settings(
    scratch: Home, home: Home | None, paths: Sequence[Path], exclude: Sequence[str]
) -> tuple[Settings, list[Path]]:
    """A path inside one of the home's corpora is read with that whole corpus, so that its findings are the same ones.

    Also returns the paths whose findings are wanted, or none if all are.
    """
    own, chosen, outside = load_settings(home or scratch), {}, []
    roots = {name: resolve_path(home or scratch, corpus.path).resolve() for name, corpus in own.corpora.items()}
    for path in paths:
        holders = [name for name, root in roots.items() if path.is_relative_to(root)]
        outside += [] if holders else [path]
        for name in holders:
            corpus = own.corpora[name]
            chosen[name] = corpus.model_copy(update={"path": str(roots[name]), "exclude": [*corpus.exclude, *exclude]})
    planned = plan_corpora(scratch, outside, exclude=list(exclude))[0].corpora
    corpora = {f"{name}-checked" if name in chosen else name: corpus for name, corpus in planned.items()} | chosen
    for name, corpus in corpora.items():
        root = resolve_path(home or scratch, corpus.path).resolve()
        if root in paths and not corpus.code and is_code_repository(root):
            corpora[name] = AgentFilesOnly(**dict(corpus))
    is_partial = any(path not in outside and path not in roots.values() for path in paths)
    return own.model_copy(update={"corpora": corpora}), list(paths) if is_partial else []


def _checked(audit: Audit, within: Sequence[Path]) -> Checked:
    build, linter, journal, warehouse = audit.build, audit.linter, audit.journal, audit.build.warehouse
    audit.run(("notes", "transcripts"))
    roots = dict(
        warehouse.rows("select distinct s.corpus, root from sources s join corpora c on c.corpus = configured_corpus")
    )
    closed = standing_decisions(journal).filter(pl.col("decided").is_in(["dismissed", "deferred"]))["content_key"]
    findings = audit.findings().with_columns(file=pl.format("{}/{}", pl.col("corpus").replace(roots), "path"))
    open_findings = findings.filter(~pl.col("content_key").is_in(closed.implode()))
    linter.silenced += len(findings) - len(open_findings)
    is_code = any(isinstance(corpus, AgentFilesOnly) for corpus in build.settings.corpora.values())
    rows = open_findings.sort("tier", "harm", "finding_id", descending=[True, True, False]).to_dicts()
    return Checked(
        [row for row in rows if not within or _lies_in(Path(row["file"]), within)],
        warehouse.value("select count(*) from sources where status = 'read'"),
        warehouse.frame("select path, detail from sources where status = 'failed' order by path").to_dicts(),
        linter,
        build,
        reading_progress(audit.standing_lines),
        [
            path
            for (path,) in warehouse.rows("select path from sources where status = 'read' order by length(path), path")
        ]
        if is_code
        else None,
    )


def _lies_in(file: Path, paths: Sequence[Path]) -> bool:
    return any(file.is_relative_to(path) or fnmatch(str(file), str(path).replace("**/", "*")) for path in paths)
