"""The jobs that the command line, the UI, the schedule and the sensor all run."""

from typing import Any

import dagster as dg

from ..analysis.knowledge.maintenance import MAINTENANCE_JOB
from ..assets.extensions import extensions
from ..assets.graph import RUN_TAGS
from ..assets.partitions import DAILY
from ..operations.stages import INDEX_STAGES

_INDEX_TABLES = [table.name for stage in INDEX_STAGES for table in stage.tables if not table.is_internal]

# Every event is in the UI, so the terminal that started it needs only the warnings.
_QUIET = {"loggers": {"console": {"config": {"log_level": "WARNING"}}}}


def jobs() -> dict[str, Any]:
    """Return them by the names that the command line uses. Dagster reserves the name "all"."""
    theirs = (spec for one in extensions() for asset in one.assets or () for spec in getattr(asset, "specs", ()))
    daily = [*map(dg.AssetKey, DAILY), *(spec.key for spec in theirs if spec.partitions_def)]
    everything = dg.AssetSelection.all() - dg.AssetSelection.assets(*daily)
    index = dg.AssetSelection.assets(*_INDEX_TABLES, "early_snapshot", "snapshot")
    responses = dg.AssetSelection.assets("memory_gaps").upstream()
    wanted = {
        "all": ("everything", everything, "Every asset that is not made a day at a time."),
        "index": ("index", index, "Read, chunk, gate, embed, index and publish."),
        "responses": (
            "responses",
            index | responses,
            "Audit some days' responses, trace their corrections to memory, and publish.",
        ),
        "history": (
            "history",
            index | dg.AssetSelection.assets("memory_days", "finding_days"),
            "Check some past days' notes, and publish.",
        ),
        "maintenance": (
            MAINTENANCE_JOB,
            everything,
            "Bring everything up to date, relink claims to their evidence, and leave a dated summary.",
        ),
    }
    return {
        key: dg.define_asset_job(name, selection, description=description, tags=RUN_TAGS, config=_QUIET)
        for key, (name, selection, description) in wanted.items()
    }
