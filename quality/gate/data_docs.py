"""Count how many candidates break each expectation, and draw those counts as Great Expectations' Data Docs."""

import shutil

from ...store.hashing import digest
from ...store.stages import Build, Metrics, Stage
from ...store.tables.audits import GATE_RESULTS
from .rules import RULES, measure
from .user_expectations import gate_expectations

# Drawing takes seconds, which is not worth it when all that is new is a total that has moved by less than this.
_TOTAL_MAY_LAG_BY = 0.01


def _update(build: Build) -> Metrics:
    own, folder = gate_expectations(build.home), build.home.data_docs
    columns = {"text", "machine_reason", *(expectation.arguments["column"] for expectation in own)}
    passages = build.warehouse.frame(f"select {', '.join(sorted(columns))} from candidate_chunks")
    counts: dict[str, int] = measure(passages).select((~rule.is_kept).sum() for rule in RULES).row(0, named=True)
    drawn = folder / f"total-{digest(counts, own)}"
    drawn_total = int(drawn.read_text() or 0) if drawn.exists() else None
    if own or drawn_total is None or abs(len(passages) - drawn_total) > _TOTAL_MAY_LAG_BY * drawn_total:
        from .suite import Suite

        shutil.rmtree(folder, ignore_errors=True)
        counts = Suite(own).write_data_docs(passages, folder)
        drawn.write_text(str(len(passages)))
    only_warn = {expectation.code for expectation in own if not expectation.is_blocking}
    rows = [
        {"code": code, "is_blocking": code not in only_warn, "unexpected": count, "evaluated": len(passages)}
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
