"""Check the notes as Git had them on a past day. The checkout is temporary, and only counts are kept."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

from ..quality.audits.linting import Audit
from ..quality.linter.choices import Choices
from ..quality.linter.running import Linter
from ..sources.history.git import Repositories
from ..store.home import Home
from ..store.journal.database import Journal, insert
from ..store.progress import progress
from ..store.settings.corpus import Corpus
from ..store.settings.file import load_settings, resolve_path, split_glob
from .afresh import read_afresh


@contextmanager
def audit_of_day(home: Home, day: date) -> Iterator[Audit | None]:
    """Corpora that Git did not hold then are left out. None if that is all of them."""
    settings, repositories = load_settings(home), Repositories()
    end = datetime.combine(day, time.max, ZoneInfo(settings.timezone))
    with TemporaryDirectory(prefix="memlens-past-") as folder:
        scratch, checkouts = Path(folder).resolve(), dict[Path, Path]()
        corpora: dict[str, Corpus] = {}
        for name, corpus in settings.corpora.items():
            path = resolve_path(home, corpus.path).resolve()
            root = split_glob(path)[0]
            if not (corpus.git and (repository := repositories.holding(root) or repositories.inside(root))):
                continue
            # An agent's name can come from the folders above its workspace.
            copy = scratch / "then" / repository.folder.relative_to(repository.folder.anchor)
            if repository.folder not in checkouts and (commit := repository.last_commit_by(end)):
                repository.check_out(commit, copy)
                checkouts[repository.folder] = copy
            then = scratch / "then" / path.relative_to(path.anchor)
            if repository.folder in checkouts and split_glob(then)[0].exists():
                corpora[name] = corpus.model_copy(update={"path": str(then)})
        if not corpora:
            yield None
            return
        journal = Journal(home)
        with read_afresh(home, settings.model_copy(update={"corpora": corpora}), journal) as store:
            audit = Audit(store, Linter(Choices(settings.audit, (), ())), end, journal)
            audit.run()
            yield audit


def _counts(audit: Audit, day: date) -> Iterator[dict[str, Any]]:
    findings = audit.findings()
    for agent in audit.store.agents():
        own, tokens = [row for row in findings if row["agent"] == agent], Counter[str]()
        sure = [row["kind"] for row in own if row["tier"] == "sure"]
        for row in (row for row in audit.prompt_files if row["agent"] == agent):
            tokens[row["host"]] += row["tokens"]
        read_at = [row["read_at"] for row in audit.standing_lines if (row["agent"], row["role"]) == (agent, "prompt")]
        yield {
            "day": day.isoformat(),
            "agent": agent,
            "sure": len(sure),
            "leads": len(own) - len(sure),
            "by_kind": json.dumps(Counter(sure), sort_keys=True),
            "prompt_tokens": max(tokens.values(), default=0),
            "prompt_lines": len(read_at),
            "prompt_lines_read": sum(1 for at in read_at if at and at <= audit.now),
        }


def count_days(home: Home, days: Sequence[date]) -> int:
    """Record each day's counts in the journal. Return for how many days Git had any notes."""
    counted = 0
    with progress("Checking past days", len(days)) as advance:
        for day in days:
            with audit_of_day(home, day) as audit, Journal(home).writing() as connection:
                rows = list(_counts(audit, day)) if audit else []
                for row in rows:
                    insert(connection, "finding_days", row)
            counted += bool(rows)
            advance(1)
    return counted
