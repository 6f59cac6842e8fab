"""Audit files by rule alone: with no home, no model and no Dagster."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from ..analysis.chunking.splitting import EstimatedTokens
from ..analysis.chunking.stage import Chunker, chunk_documents
from ..analysis.usage.stage import TRACE_USAGE
from ..sources.ingest import INGEST
from ..store.home import Home
from ..store.settings.file import plan_corpora
from ..store.stages import Build
from ..store.warehouse.database import Warehouse
from .audits.by_rule import Audit
from .gate.stage import gate_by_rules


@dataclass(frozen=True)
class Checked:
    findings: pl.DataFrame
    """Rows of `findings`, the sure ones first and then by harm, with the `file` of each."""
    files_read: int
    failed_files: list[dict[str, Any]]
    """The `path` and `detail` of each file that should have been read and could not be."""


def check_paths(paths: Sequence[Path], exclude: Sequence[str] = ()) -> Checked:
    with TemporaryDirectory(prefix="memlens-check-") as scratch:
        home = Home(Path(scratch).resolve())
        settings, _ = plan_corpora(home, paths, exclude=list(exclude))
        warehouse = Warehouse(home.warehouse)
        try:
            # It is never committed, so nothing is written unless memory runs short.
            warehouse.connection.begin()
            return _check(Build(home, settings, warehouse))
        finally:
            warehouse.close()


def _check(build: Build) -> Checked:
    warehouse, settings = build.warehouse, build.settings
    INGEST.update(build)
    chunker = Chunker(EstimatedTokens(), settings.chunking.max_tokens, ZoneInfo(settings.timezone))
    chunk_documents(build, lambda _: chunker)
    gate_by_rules(warehouse)
    TRACE_USAGE.update(build)
    audit = Audit(build, datetime.now(UTC))
    audit.apply_rules()
    roots = dict(
        warehouse.rows("select distinct s.corpus, root from sources s join corpora c on c.corpus = configured_corpus")
    )
    findings = audit.findings().with_columns(
        file=pl.format("{}/{}", pl.col("corpus").replace(roots), "path"),
    )
    return Checked(
        findings.sort("tier", "harm", "finding_id", descending=[True, True, False]),
        warehouse.value("select count(*) from sources where status = 'read'"),
        warehouse.frame("select path, detail from sources where status = 'failed' order by path").to_dicts(),
    )
