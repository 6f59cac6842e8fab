"""`Memory.findings`: the review queue."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ..analysis.search import engine, evaluation
from ..analysis.search.filters import Moment, build_filters
from ..analysis.view import View
from ..quality.audits.history import end_of_the_run_before
from ..quality.fixes.edits import from_json
from ..quality.fixes.patching import Patch
from ..quality.linter.registry import registry
from ..quality.review import decisions as review
from ..quality.review.accepted import accepted_by_key, draft_patch, with_removed_chunks
from ..quality.review.baselines import read_baseline, write_baseline
from ..store.access import literal, literals
from ..store.errors import UsageError
from ..store.journal.database import Journal
from ..store.tables.audits import FINDINGS
from ..store.warehouse import snapshots
from .reader import Reader

Kinds = Sequence[str] | str | None
File = str | os.PathLike[str]
_LISTED = ", ".join(column.name for column in FINDINGS.public_columns if column.name != "document_id")


@dataclass(frozen=True)
class WhatIf:
    chunks_removed: int
    tokens_saved: int
    share_of_tokens: float
    recall_before: float | None = None
    recall_after: float | None = None
    lost_questions: tuple[str, ...] = ()
    """Those that are answered now and would not be."""


class Findings:
    """Anyone can list the findings that they may see. Only the owner reviews, and each decision shows at once."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def groups(
        self,
        kinds: Kinds = None,
        status: str = "open",
        *,
        tier: str = "all",
        new: bool = False,
        baseline: File | None = None,
        best_leads: bool = False,
    ) -> pl.DataFrame:
        """One row per common cause: the sure ones first, and then by harm. The arguments are those of `list`."""

        def call(view: View) -> pl.DataFrame:
            where = f"{review.finding_filter(kinds, status, None, tier)} and {_is_new(view, new, baseline)}"
            return review.finding_groups(view, review.only_best_leads(view, where) if best_leads else where)

        return self._reader.read(call)

    def list(
        self,
        kinds: Kinds = None,
        status: str = "open",
        group: str | None = None,
        *,
        tier: str = "all",
        new: bool = False,
        baseline: File | None = None,
        best_leads: bool = False,
    ) -> pl.DataFrame:
        """One row per finding: the sure ones first, and then by harm.

        `status` can also be `all`. `tier` is `sure`, `lead` or `all`. `new` keeps those that appeared in the last run,
        and `baseline` those that are not in a file from `save_baseline`. `best_leads` keeps only each agent's ten best
        open leads, as the commands do.
        """

        def call(view: View) -> pl.DataFrame:
            if group:
                review.named_findings(view, group)
            where = f"{review.finding_filter(kinds, status, group, tier)} and {_is_new(view, new, baseline)}"
            where = review.only_best_leads(view, where) if best_leads else where
            return view.frame(f"select {_LISTED} from findings where {where} order by tier desc, harm desc, finding_id")

        return self._reader.read(call)

    def save_baseline(self, file: File) -> int:
        """Write today's findings to a file, as hashes, and return how many there are."""
        return write_baseline(
            Path(file), self._reader.read(lambda view: view.frame("select content_key from findings")["content_key"])
        )

    def prompt_files(self) -> pl.DataFrame:
        """The files that a host puts into the prompt, with their tokens, their room and the lines that are lost."""
        query = (
            "select * exclude (document_id) from prompt_files order by agent, host, lines_lost desc, tokens desc, path"
        )
        return self._reader.read(lambda view: view.frame(query))

    def todos(self) -> pl.DataFrame:
        """The open to-dos in notes, the oldest first. `age_days` is null where a note has no date."""
        query = """select * exclude (document_id, block_id), date_diff('day', opened_at, now()) as age_days
            from todos order by opened_at nulls last, corpus, path, line"""
        return self._reader.read(lambda view: view.frame(query))

    def review(
        self,
        target: str,
        action: str,
        note: str | None = None,
        *,
        date: Moment | None = None,
        reviewer: str = "owner",
        text: str | None = None,
    ) -> int:
        """Record a decision, and return how many findings or chunks it changed.

        `resolve`, `dismiss`, `reopen` and `defer` (until `date`, or for 30 days) take a finding's id or a group's.
        So does `confirm`, which makes a lead sure, with `reviewer` as its judge. `edit` resolves one finding with
        your own `text`, which the patch puts in place of its lines. Blocking a finding's chunks also resolves it.
        `block`, `release` and `set_date` also take a chunk's id or a citation. A chunk that is released from quarantine
        is served once the next run has embedded it.
        """
        return review.record(self._reader.view(), target, action, note, date, reviewer, text)

    def patch(
        self, kinds: Kinds = None, group: str | None = None, min_confidence: float = 0.8, *, accepted: bool = False
    ) -> Patch:
        """The safe fixes of the sure findings, and the fixes that were accepted, as a diff. No file is changed.

        `accepted` keeps to the accepted ones.
        """

        def call(view: View) -> Patch:
            view.access.require_owner("read source files")
            if not 0 <= min_confidence <= 1:
                raise UsageError("min_confidence must be from 0 to 1.")
            if group:
                review.named_findings(view, group)
            where = review.finding_filter(kinds, None, group)
            findings = view.rows(f"from findings where {where} order by harm desc, finding_id")
            all_kinds = [kinds] if isinstance(kinds, str) else kinds or registry().kinds
            sure = (row for row in findings if row["status"] == "open" and row["confidence"] >= min_confidence)
            safe = [] if accepted else [edit for row in sure for edit in from_json(row["edits"]) if edit.is_safe]
            draft = draft_patch(view, accepted_by_key(view, findings, None if group else all_kinds), safe)
            return with_removed_chunks(view, draft)

        return self._reader.read(call)

    def what_if(self, patch: Patch, questions: File | None = None, k: int = 5) -> WhatIf:
        """What a patch would save, and how recall on your questions (as for `evaluate`) would change."""
        asked = evaluation.read_questions(Path(questions)) if questions else []

        def measured(view: View) -> evaluation.Evaluation:
            filters = build_filters(view)
            return evaluation.evaluate(
                lambda text: engine.search(view, engine.Request(text, k, filters=filters))[0], asked, k
            )

        def call(view: View) -> WhatIf:
            total = view.frame("select greatest(sum(token_count), 1)::bigint from chunks").item()
            saving = len(patch.removed_chunks), patch.tokens_saved, patch.tokens_saved / total
            if not asked:
                return WhatIf(*saving)
            patched = View.of_snapshot(
                view.home, view.settings, view.access, snapshots.current(view.home), patch.removed_chunks
            )
            before, after = measured(view), measured(patched)
            pairs = zip(before.questions, after.questions, strict=True)
            return WhatIf(
                *saving,
                before.recall,
                after.recall,
                tuple(was["question"] for was, now in pairs if was["rank"] and not now["rank"]),
            )

        return self._reader.read(call)


def _is_new(view: View, since_last_run: bool, baseline: File | None) -> str:
    if baseline:
        saved = read_baseline(Path(baseline))
        return f"content_key not in {literals(saved)}" if saved else "true"
    before = end_of_the_run_before(Journal(view.home)) if since_last_run else None
    return f"first_seen_at > {literal(before.isoformat())}::timestamptz" if before else "true"
