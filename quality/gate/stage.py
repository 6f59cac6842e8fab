"""Split candidate chunks into `chunks` and `quarantine`.

The gate is a data step, not only a check: later stages read `chunks`, so however they are launched they
never see a blocked passage. It judges single blocks, and packs the short ones that it accepts afterwards.
"""

from collections.abc import Sequence

import polars as pl

from ...store.journal.database import Journal
from ...store.journal.decisions import BLOCKED_BY_REVIEW, standing_overrides, with_set_times
from ...store.stages import Build, Metrics, Stage
from ...store.tables.audits import GATE_WARNINGS
from ...store.tables.chunks import CHUNKS, PACKED_BLOCKS, PACKED_NOTES, QUARANTINE
from ...store.warehouse.database import Database, Warehouse
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from .moves import follow_moves
from .packing import pack_notes, packing_recipe, unpack_changed_notes
from .recut_blocks import follow_recut_blocks
from .rules import broken_rules
from .user_expectations import UserExpectation, gate_expectations

RULES_VERSION = 1
_ROWS_PER_BATCH = 50_000
_UNJUDGED = f"candidate_chunks anti join {ACCEPTED_BLOCKS} using (row_hash) anti join quarantine using (row_hash)"


def _update(build: Build) -> Metrics:
    warehouse, own = build.warehouse, gate_expectations(build.home)
    follow_recut_blocks(build)
    follow_moves(warehouse, Journal(build.home))
    warehouse.keep("overrides", standing_overrides(Journal(build.home), warehouse, "candidate_chunks"))
    changed_notes = unpack_changed_notes(warehouse)
    for table in (CHUNKS, QUARANTINE):
        warehouse.execute(
            f"""delete from {table.name} where block != 'pack' and (
                row_hash not in (select row_hash from candidate_chunks) or chunk_id in (select chunk_id from overrides))"""
        )
    warehouse.execute("delete from gate_warnings where chunk_id not in (select chunk_id from chunks)")
    pending = warehouse.frame(f"select row_hash from {_UNJUDGED}")
    warning_codes = [expectation.code for expectation in own if not expectation.is_blocking]
    for batch in pending.iter_slices(_ROWS_PER_BATCH):
        with warehouse.lend(batch=batch):
            candidates = with_set_times("candidate_chunks")
            rows = warehouse.frame(f"from ({candidates}) semi join batch using (row_hash) order by path, position")
        _file(warehouse, rows.with_columns(codes=_codes(rows, own)), warning_codes)
    pack_notes(build, changed_notes)
    return {"chunks_judged": len(pending)}


def _codes(rows: pl.DataFrame, own: Sequence[UserExpectation]) -> pl.Series:
    """Great Expectations takes seconds to load, so it judges only where the user has expectations of their own."""
    built_in = broken_rules(rows.select("text", "machine_reason").iter_rows())
    if not own:
        return pl.Series(built_in, dtype=pl.List(pl.String))
    from .suite import Suite

    return pl.Series(Suite(own).reasons(rows), dtype=pl.List(pl.String))


def gate_by_rules(build: Build, journal: Journal) -> Metrics:
    """Fill `chunks` and `quarantine` once, by the built-in rules and the reviews in `journal`, and pack nothing."""
    build.warehouse.keep("overrides", standing_overrides(journal, build.warehouse, "candidate_chunks"))
    rows = build.warehouse.frame(with_set_times("candidate_chunks"))
    _file(build.warehouse, rows.with_columns(codes=_codes(rows, ())), [])
    return {"chunks_judged": len(rows)}


def _file(warehouse: Warehouse, rows: pl.DataFrame, warning_codes: list[str]) -> None:
    """A reviewer's block or release outranks the rules."""
    is_warning, serving = pl.element().is_in(warning_codes), pl.col("serving")
    broken = pl.col("codes").list.eval(pl.element().filter(~is_warning))
    rows = rows.with_columns(
        reasons=pl.when(serving == "block").then(broken.list.concat(pl.lit([BLOCKED_BY_REVIEW]))).otherwise(broken),
        code=pl.col("codes").list.eval(pl.element().filter(is_warning)),
    )
    is_blocked = (pl.col("reasons").list.len() > 0) & serving.ne_missing("release")
    accepted = rows.filter(~is_blocked)
    warehouse.insert(CHUNKS, accepted)
    warehouse.insert(QUARANTINE, rows.filter(is_blocked))
    warehouse.insert(GATE_WARNINGS, accepted.select("chunk_id", "code").explode("code").drop_nulls())


def blocked_counts(database: Database) -> dict[str, int]:
    query = "select reason, count(*) from (select unnest(reasons) as reason from quarantine) group by 1"
    return dict(database.rows(query + " order by 2 desc, 1"))


def gate_problems(database: Database) -> list[str]:
    """Every candidate must be in exactly one chunk or in quarantine, and they must hold nothing else."""
    astray = database.value(
        f"""select count(*) from (
            select row_hash from (
                select row_hash, 1 as side from candidate_chunks
                union all select row_hash, -1 from {ACCEPTED_BLOCKS} where served_as in (select chunk_id from chunks)
                union all select row_hash, -1 from quarantine)
            group by 1 having sum(side) != 0)"""
    )
    astray += database.value(
        "select count(*) from chunks where block = 'pack' and chunk_id not in (select served_as from packed_blocks)"
    )
    if not astray:
        return []
    return [f"The gate is broken: {astray:,} chunks are not accounted for. Run `memlens run --rebuild`."]


GATE = Stage(
    "gate",
    (CHUNKS, QUARANTINE, GATE_WARNINGS, PACKED_BLOCKS, PACKED_NOTES),
    _update,
    group="3_gate",
    kinds=("duckdb", "greatexpectations"),
    version=RULES_VERSION,
    reads=("candidate_chunks", "documents"),
    recipe=lambda build: (RULES_VERSION, gate_expectations(build.home), packing_recipe(build)),
    watch=lambda build: Journal(build.home).mark("overrides"),
)
