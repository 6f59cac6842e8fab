"""Count how many candidates break each expectation, and draw those counts as Great Expectations' Data Docs."""

import shutil
from collections import Counter

from ...store.hashing import digest
from ...store.journal.database import Journal
from ...store.journal.decisions import standing_overrides
from ...store.stages import Build, Metrics, Stage
from ...store.tables.audits import GATE_RESULTS
from ...store.tables.chunks import CANDIDATE_CHUNKS
from .rules import RULES, codes_of
from .stage import blocked_counts
from .user_expectations import gate_expectations

# Drawing takes seconds, which is not worth it when all that is new is a total that has moved by less than this.
_TOTAL_MAY_LAG_BY = 0.01


def _broken_counts(build: Build) -> dict[str, int]:
    """The gate has measured every passage already. Only those that a reviewer released are not in quarantine."""
    counts = Counter(blocked_counts(build.warehouse))
    overrides = standing_overrides(Journal(build.home), build.warehouse, "candidate_chunks")
    with build.warehouse.lend(released=overrides.filter(serving="release")):
        query = "select text, machine_reason from candidate_chunks semi join released using (chunk_id)"
        counts.update(code for passage in build.warehouse.rows(query) for code in codes_of(*passage))
    return {rule.code: counts[rule.code] for rule in RULES}


def _update(build: Build) -> Metrics:
    own, folder = gate_expectations(build.home), build.home.data_docs
    total, counts = build.warehouse.count(CANDIDATE_CHUNKS), _broken_counts(build)
    drawn = folder / f"total-{digest(counts, own)}"
    drawn_total = int(drawn.read_text() or 0) if drawn.exists() else None
    if own or drawn_total is None or abs(total - drawn_total) > _TOTAL_MAY_LAG_BY * drawn_total:
        from .suite import Suite

        columns = {"text", "machine_reason", *(expectation.arguments["column"] for expectation in own)}
        passages = build.warehouse.frame(f"select {', '.join(sorted(columns))} from candidate_chunks")
        shutil.rmtree(folder, ignore_errors=True)
        counts = Suite(own).write_data_docs(passages, folder)
        drawn.write_text(str(total))
    only_warn = {expectation.code for expectation in own if not expectation.is_blocking}
    rows = [
        {"code": code, "is_blocking": code not in only_warn, "unexpected": count, "evaluated": total}
        for code, count in counts.items()
    ]
    build.warehouse.replace(GATE_RESULTS, rows)
    return {"data_docs": str(folder / "index.html")}


DOCUMENT_GATE = Stage(
    "document_gate",
    (GATE_RESULTS,),
    _update,
    group="3_gate",
    kinds=("greatexpectations",),
    reads=("candidate_chunks", "chunks", "quarantine"),
    watch=lambda build: build.home.data_docs.exists(),
)
