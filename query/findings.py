"""`Memory.findings`: the review queue."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ..analysis.search import engine, evaluation
from ..analysis.search.filters import Moment, build_filters
from ..analysis.view import View
from ..quality import review
from ..quality.patching import Patch, propose_patch
from ..store import snapshots
from ..store.errors import UsageError
from .reader import Reader

Kinds = Sequence[str] | str | None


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

    def groups(self, kinds: Kinds = None, status: str = "open") -> pl.DataFrame:
        """One row per common cause, the most harmful first."""
        return self._reader.read(lambda view: review.finding_groups(view, review.finding_filter(kinds, status)))

    def list(self, kinds: Kinds = None, status: str = "open", group: str | None = None) -> pl.DataFrame:
        """One row per finding, the most harmful first. `status` can also be `all`."""

        def call(view: View) -> pl.DataFrame:
            if group:
                review.named_findings(view, group)
            where = review.finding_filter(kinds, status, group)
            return view.frame(
                f"select * exclude (content_key, document_id) from findings where {where} order by harm desc, finding_id"
            )

        return self._reader.read(call)

    def review(self, target: str, action: str, note: str | None = None, *, date: Moment | None = None) -> int:
        """Record a decision, and return how many findings or chunks it changed.

        `resolve`, `dismiss`, `reopen` and `defer` (until `date`, or for 30 days) take a finding's id or a group's.
        `block`, `release` and `set_date` also take a chunk's id or a citation. A chunk that is released from quarantine
        is served once the next run has embedded it.
        """
        return review.record(self._reader.view(), target, action, note, date)

    def patch(self, kinds: Kinds = None, group: str | None = None, min_confidence: float = 0.8) -> Patch:
        """Source edits for the open and resolved findings, as a diff. No file is changed."""

        def call(view: View) -> Patch:
            view.access.require_owner("read source files")
            if not 0 <= min_confidence <= 1:
                raise UsageError("min_confidence must be from 0 to 1.")
            if group:
                review.named_findings(view, group)
            # A person who resolved a finding has agreed with it, however unsure the judge was.
            is_wanted = f"(status = 'resolved' or (status = 'open' and confidence >= {min_confidence:f}))"
            where = review.finding_filter(kinds, None, group)
            return propose_patch(
                view,
                view.rows(
                    f"from findings where {where} and {is_wanted} and action in ('remove', 'merge', 'supersede') order by finding_id"
                ),
            )

        return self._reader.read(call)

    def what_if(self, patch: Patch, questions: str | os.PathLike[str] | None = None, k: int = 5) -> WhatIf:
        """What a patch would save, and how recall on your questions (as for `evaluate`) would change."""
        asked = evaluation.read_questions(Path(questions)) if questions else []

        def measured(view: View) -> evaluation.Evaluation:
            filters = build_filters(view)
            return evaluation.evaluate(lambda text: engine.search(view, engine.Request(text, filters, k))[0], asked, k)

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
