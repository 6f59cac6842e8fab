"""The assets that are made a day at a time. The job `everything` leaves them out, so it asks for no partition."""

import warnings
from datetime import date

import dagster as dg

from ..analysis.responses.judging import backfill
from ..operations.past import count_days
from ..store.settings.declared import Settings
from ..store.stages import Build

DAILY = ("response_days", "memory_days")


def daily_assets(settings: Settings) -> list[dg.AssetsDefinition]:
    # One run for a range of days is in beta, and a run for each day would repeat the steps around it.
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return _daily_assets(settings)


def _daily_assets(settings: Settings) -> list[dg.AssetsDefinition]:
    days = dg.DailyPartitionsDefinition(
        settings.responses.first_day.isoformat(), timezone=settings.timezone, end_offset=1
    )
    policy = dg.BackfillPolicy.single_run()

    @dg.asset(deps=["exchanges"], group_name="5_audit", kinds={"duckdb"}, partitions_def=days, backfill_policy=policy)
    def response_days(context: dg.AssetExecutionContext, home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
        """A day whose exchanges are audited, even if it lies before the look-back."""
        return dg.MaterializeResult(metadata=dict(backfill(home, context.partition_keys)))

    @dg.asset(deps=["sources"], group_name="5_audit", kinds={"git"}, partitions_def=days, backfill_policy=policy)
    def memory_days(context: dg.AssetExecutionContext, home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
        """A day whose last commit is checked by the rules. Only counts are kept."""
        counted = count_days(home.home, list(map(date.fromisoformat, context.partition_keys)))
        return dg.MaterializeResult(metadata={"days_checked": counted})

    return [response_days, memory_days]
