"""The jobs that the command line, the UI, the schedule and the sensor all run."""

from typing import Any

import dagster as dg

from ..analysis.knowledge.maintenance import MAINTENANCE_JOB
from ..assets.graph import RUN_TAGS
from ..operations.stages import INDEX_STAGES
from ..store.settings.declared import Settings

_INDEX_TABLES = [table.name for stage in INDEX_STAGES for table in stage.tables if not table.is_internal]

# Every event is in the UI, so the terminal that started it needs only the warnings.
_QUIET = {"loggers": {"console": {"config": {"log_level": "WARNING"}}}}


def jobs(settings: Settings) -> dict[str, Any]:
    """Return them by the names that the command line uses. Dagster reserves the name "all"."""
    days = dg.DailyPartitionsDefinition(
        settings.responses.first_day.isoformat(), timezone=settings.timezone, end_offset=1
    )
    return {
        "all": dg.define_asset_job("everything", description="Every asset.", tags=RUN_TAGS, config=_QUIET),
        "index": dg.define_asset_job(
            "index",
            dg.AssetSelection.assets(*_INDEX_TABLES, "early_snapshot", "snapshot"),
            description="Read, chunk, gate, embed, index and publish.",
            tags=RUN_TAGS,
            config=_QUIET,
        ),
        "responses": dg.define_asset_job(
            "responses",
            dg.AssetSelection.assets("report").upstream(),
            description="Audit the responses of one day, trace their corrections to memory, and publish.",
            tags=RUN_TAGS,
            config=dg.PartitionedConfig(days, run_config_for_partition_key_fn=lambda day: _QUIET),
        ),
        "maintenance": dg.define_asset_job(
            MAINTENANCE_JOB,
            description="Bring everything up to date, relink claims to their evidence, and leave a dated summary.",
            tags=RUN_TAGS,
            config=_QUIET,
        ),
    }
