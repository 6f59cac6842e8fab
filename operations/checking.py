"""Audit files by rule alone: with no home, no model and no Dagster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..analysis.reading_progress import ReadingProgress, reading_progress
from ..quality.audits.linting import Audit
from ..quality.fixes.edits import from_json
from ..quality.fixes.patching import Draft, Patch
from ..quality.linter.choices import Choices
from ..quality.linter.running import Linter
from ..quality.notes.earlier import commit_named
from ..quality.notes.store import NoteStore
from ..sources.finding.agent_files import is_code_repository
from ..sources.history.git import Repositories, asking_once
from ..store.cleaning.expunged import Cleaner
from ..store.errors import UsageError
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.journal.decided import latest_decisions
from ..store.settings.corpus import AgentFilesOnly
from ..store.settings.declared import Settings
from ..store.settings.file import load_settings, plan_corpora, resolve_path, split_glob
from .afresh import read_afresh
from .unread_secrets import search_unread_files


@dataclass(frozen=True)
class Checked:
    findings: list[dict[str, Any]]
    """Rows of `findings`, the sure ones first, then those of prompt files, and then by harm, with the `file` of each."""
    files_read: int
    unread_files: list[dict[str, Any]]
    """The `path` and `detail` of each file that should have been read and could not be."""
    linter: Linter
    store: NoteStore
    progress: ReadingProgress
    """How much a model has read."""
    agent_files: Sequence[str] | None = None
    """The files that were read, if a code repository was checked."""
    unsearched: Sequence[str] = ()
    """The text files that were to be searched for secrets, and could not be."""

    def safe_patch(self, findings: Sequence[dict[str, Any]]) -> Patch:
        draft = Draft(self.store.unread_notes, self.store.settings, Cleaner.load(self.store.journal).text)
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
    with asking_once(), TemporaryDirectory(prefix="memlens-check-") as folder:
        scratch = Home(Path(folder).resolve())
        settings, within = _settings(scratch, home, paths, exclude)
        linter, journal = Linter(Choices(settings.audit, select, ignore)), Journal(home or scratch)
        with read_afresh(scratch, settings, journal) as store:
            searched, unsearched = search_unread_files(store, paths, searches_every_file)
            checked = _checked(Audit(store, linter, datetime.now(UTC), journal, since), within)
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
    store = audit.store
    audit.run()
    roots = {row["corpus"]: store.roots[row["configured_corpus"]] for row in store.sources}
    closed = {
        row["content_key"] for row in latest_decisions(audit.journal) if row["decided"] in ("dismissed", "deferred")
    }
    findings: list[dict[str, Any]] = [
        row | {"file": f"{roots.get(row['corpus'], row['corpus'])}/{row['path']}"} for row in audit.findings()
    ]
    rows = [row for row in findings if row["content_key"] not in closed]
    audit.linter.silenced += len(findings) - len(rows)
    prompts = {row["document_id"] for row in audit.standing_lines if row["role"] == "prompt"}
    rows.sort(
        key=lambda row: (row["tier"] != "sure", row["document_id"] not in prompts, -row["harm"], row["finding_id"])
    )
    read = sorted((row["path"] for row in store.sources if row["status"] == "read"), key=len)
    is_code = any(isinstance(corpus, AgentFilesOnly) for corpus in store.settings.corpora.values())
    return Checked(
        [row for row in rows if not within or _lies_in(Path(row["file"]), within)],
        len(read),
        [{"path": row["path"], "detail": row["detail"]} for row in store.sources if row["status"] == "failed"],
        audit.linter,
        store,
        reading_progress(audit.standing_lines),
        read if is_code else None,
    )


def _lies_in(file: Path, paths: Sequence[Path]) -> bool:
    return any(file.is_relative_to(path) or fnmatch(str(file), str(path).replace("**/", "*")) for path in paths)
