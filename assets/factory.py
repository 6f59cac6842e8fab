"""Make a stage into assets: one per table, with the table's own description, schema and contract."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import dagster as dg

from ..store.contracts import broken_contracts
from ..store.schema import Table
from ..store.stages import Build, Stage
from ..store.warehouse import Database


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
    stage: Stage,
    group: str,
    checks: Sequence[Check] = (),
    kinds: Sequence[str] = ("duckdb",),
    after: Sequence[str] = (),
) -> dg.AssetsDefinition:
    """The checks, and the stage's metrics, are shown on its first table. `after` names assets that are not tables."""
    first, *others = shown = [table for table in stage.tables if not table.is_internal]
    contract = Check(
        "contract",
        f"Columns, types, keys and allowed values are as declared in: {', '.join(table.name for table in shown)}.",
        lambda database: Verdict(broken_contracts(database, shown)),
    )
    checks, upstream = (contract, *checks), [*(table.name for table in stage.reads), *after]

    @dg.multi_asset(
        name=f"{stage.name}_stage",
        specs=[_spec(table, upstream or [first.name] * (table in others), group, kinds) for table in shown],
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
                yield dg.MaterializeResult(asset_key=table.name, metadata=metadata)
        selected = {key.name for key in context.selected_asset_check_keys}
        yield from (check.result(first.name, home.warehouse) for check in checks if check.name in selected)

    return assets


def _spec(table: Table, upstream: Sequence[str], group: str, kinds: Sequence[str]) -> dg.AssetSpec:
    columns = [
        dg.TableColumn(column.name, column.type, column.meaning, dg.TableColumnConstraints(nullable=column.optional))
        for column in table.public_columns
    ]
    return dg.AssetSpec(
        table.name,
        deps=upstream,
        description=f"One row: {table.meaning[0].lower()}{table.meaning[1:]}",
        group_name=group,
        kinds=set(kinds),
        skippable=True,
        metadata={"dagster/column_schema": dg.TableSchema(columns)},
    )
