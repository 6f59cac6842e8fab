"""Make a stage into assets: one per table, with the table's own description, schema and contract."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from ..operations.stages import STAGES
from ..store.schema import Table
from ..store.stages import Build, Stage, revisions
from ..store.warehouse.contracts import broken_contracts
from ..store.warehouse.database import Database

Details = Callable[[Database], Mapping[str, Any]]


@dataclass(frozen=True)
class Verdict:
    problems: Sequence[str]
    counts: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    evaluate: Callable[[Database], Verdict]
    is_blocking: bool = True

    def result(self, asset: str, database: Database) -> dg.AssetCheckResult:
        verdict = self.evaluate(database)
        return dg.AssetCheckResult(
            asset_key=asset,
            check_name=self.name,
            passed=not verdict.problems,
            description=" ".join(verdict.problems) or None,
            severity=dg.AssetCheckSeverity.ERROR if self.is_blocking else dg.AssetCheckSeverity.WARN,
            metadata=dict(verdict.counts),
        )


def stage_assets(
    stage: Stage, checks: Sequence[Check] = (), details: Mapping[str, Details] | None = None
) -> dg.AssetsDefinition:
    """Return the stage's assets. The checks, and the stage's metrics, are shown on its first table.

    `details` gives more metadata for the tables that it names.
    """
    shown = [table for table in stage.tables if not table.is_internal]
    first = shown[0]
    contract = Check(
        "contract",
        f"Columns, types, keys and allowed values are as declared in: {', '.join(table.name for table in shown)}.",
        lambda database: Verdict(broken_contracts(database, shown)),
    )
    checks = (contract, *checks)

    @dg.multi_asset(
        name=f"{stage.name}_stage",
        specs=[_spec(stage, table) for table in shown],
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=first.name, description=check.description, blocking=check.is_blocking)
            for check in checks
        ],
        # One transaction writes all of a stage's tables, so asking for one of them builds them all.
        can_subset=True,
    )
    def assets(context: dg.AssetExecutionContext, home: dg.ResourceParam[Build]) -> Iterator[object]:
        metrics = stage.run(home) if context.selected_asset_keys else {}
        for table in shown:
            if dg.AssetKey(table.name) in context.selected_asset_keys:
                metadata = {"dagster/row_count": home.warehouse.count(table), **metrics}
                if details and table.name in details:
                    metadata |= details[table.name](home.warehouse)
                version = dg.DataVersion(revisions(home.warehouse)[table.name].revision)
                yield dg.MaterializeResult(asset_key=table.name, metadata=metadata, data_version=version)
        selected = {key.name for key in context.selected_asset_check_keys}
        yield from (check.result(first.name, home.warehouse) for check in checks if check.name in selected)

    return assets


def _upstream(stage: Stage, table: Table) -> list[str]:
    """An internal table is no asset, so the first table of its stage stands for it."""
    if not stage.reads:
        return [] if table is stage.tables[0] else [stage.tables[0].name]
    shown_as = {
        one.name: writer.tables[0].name if one.is_internal else one.name for writer in STAGES for one in writer.tables
    }
    return sorted({*(shown_as[name] for name in stage.reads), *stage.after})


def _spec(stage: Stage, table: Table) -> dg.AssetSpec:
    columns = [
        dg.TableColumn(column.name, column.type, column.meaning, dg.TableColumnConstraints(nullable=column.optional))
        for column in table.public_columns
    ]
    return dg.AssetSpec(
        table.name,
        deps=_upstream(stage, table),
        code_version=str(stage.version),
        description=f"One row: {table.meaning[0].lower()}{table.meaning[1:]}",
        group_name=stage.group,
        kinds=set(stage.kinds),
        skippable=True,
        metadata={"dagster/column_schema": dg.TableSchema(columns)},
    )
