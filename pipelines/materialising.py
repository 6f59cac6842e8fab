"""The assets of one home, with the jobs that materialise them."""

from typing import Any

import dagster as dg

from ..assets.extensions import extensions
from ..assets.graph import ASSETS
from ..assets.partitions import daily_assets
from ..assets.resources import HomeResource
from ..assets.tables_io import tables_io
from ..store.settings.declared import Settings


def with_assets(resource: HomeResource, settings: Settings, **definitions: Any) -> dg.Definitions:
    """`definitions` are the jobs, and any schedules and sensors."""
    own = dg.Definitions(
        assets=[*ASSETS, *daily_assets(settings)],
        resources={"home": resource, "io_manager": tables_io},
        # DuckDB has one writer, so steps share a process and its lock.
        executor=dg.in_process_executor,
        **definitions,
    )
    return dg.Definitions.merge(own, *extensions()) if extensions() else own
