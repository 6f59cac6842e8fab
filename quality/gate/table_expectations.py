"""Hold whole tables to the user's expectations, before they are published."""

from collections.abc import Iterator

from ...store import tables
from ...store.stages import Build, revisions
from .user_expectations import UserExpectation, load_expectations


def broken_table_expectations(build: Build) -> Iterator[tuple[UserExpectation, str]]:
    """Yield each with a sentence that quotes no text. A table that no run has built yet is passed over."""
    built = revisions(build.warehouse)
    for own in (one for one in load_expectations(build.home) if not one.is_gate and one.table in built):
        from .suite import outcome_on_table

        is_of_one_column = "column" in own.arguments and "row_condition" not in own.arguments
        names = (
            [own.arguments["column"]] if is_of_one_column else [c.name for c in tables.ALL[own.table].public_columns]
        )
        rows = build.warehouse.frame(f"select {', '.join(names)} from {own.table}")
        if (outcome := outcome_on_table(own, rows)) is not None:
            yield own, f"The table {own.table} breaks [{own.code}] in expectations.toml. {outcome}".strip()
