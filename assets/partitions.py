"""The days through which response audits are scheduled and backfilled.

The job `responses` has the partitions, and no asset does, so that "Materialize all" has none to ask for.
"""

import dagster as dg

from ..analysis.responses.judging import backfill
from ..store.stages import Build


@dg.asset(deps=["exchanges"], group_name="responses", kinds={"duckdb"})
def response_days(context: dg.AssetExecutionContext, home: dg.ResourceParam[Build]) -> dg.MaterializeResult:
    """The day of the job `responses`, whose exchanges are audited even if it lies before the look-back."""
    day = context.run.tags.get("dagster/partition")
    return dg.MaterializeResult(metadata=dict(backfill(home, [day])) if day else {})
